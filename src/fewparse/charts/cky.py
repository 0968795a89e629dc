"""CKY: the best binary tree in which any node may take the empty label and vanish."""

import numpy as np

from fewparse._support.kernels import Array, kernel
from fewparse.charts.layout import CROSSING, REQUIRED, highest_sums, load_chart


@kernel
def decode(scores: Array, lengths: Array, mask: Array, chosen: Array) -> None:
    """Mark each sentence's best spans in `chosen`."""
    cells = scores.shape[1] ** 2
    values, best = np.empty(cells), np.empty(cells)
    states = np.empty(cells, np.int8)
    pending = np.empty((scores.shape[1], 2), np.int64)
    for sentence in range(len(lengths)):
        load_chart(scores, mask, sentence, lengths[sentence], values, states)
        _fill(values, states, lengths[sentence], best)
        _trace(values, states, lengths[sentence], best, pending, chosen[sentence])


@kernel
def _fill(values: Array, states: Array, length: int, best: Array) -> None:
    stride = length + 1
    inner = np.empty(stride)
    for width in range(1, stride):
        row, count = np.uint64(width * stride), np.uint64(stride - width)
        inner[:count] = 0.0 if width == 1 else -np.inf
        highest_sums(best, best, width, stride, inner)
        for start in range(count):
            state, value = states[row + start], values[row + start]
            gain = value if state in (REQUIRED, CROSSING) else max(value, 0.0)
            best[row + start] = inner[start] + gain


@kernel
def _trace(
    values: Array, states: Array, length: int, best: Array, pending: Array, chosen: Array
) -> None:
    """Every step splits a span in two, so this ends whatever the scores are."""
    stride = length + 1
    pending[0, 0], pending[0, 1] = 0, length
    waiting = 1
    while waiting:
        waiting -= 1
        start, width = pending[waiting, 0], pending[waiting, 1]
        cell = width * stride + start
        chosen[start, start + width] = values[cell] > 0 or states[cell] == REQUIRED
        if width == 1:
            continue
        best_split, highest = 1, -np.inf
        for split in range(1, width):
            total = best[split * stride + start] + best[(width - split) * stride + start + split]
            if total > highest:
                best_split, highest = split, total
        pending[waiting, 0], pending[waiting, 1] = start, best_split
        pending[waiting + 1, 0], pending[waiting + 1, 1] = start + best_split, width - best_split
        waiting += 2
