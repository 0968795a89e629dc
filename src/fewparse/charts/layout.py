"""What the kernels share: the chart layout, and how scores and a mask are read into it.

A chart is a flat array with the cell of a span at `width * stride + start`. The spans of one width
are then adjacent, and so are their left and their right parts at one split, which lets the
innermost loops run on vector instructions.
"""

import numpy as np

from fewparse._support.kernels import Array, kernel

FREE, REQUIRED, FORBIDDEN = 0, 1, -1
CROSSING = -2
"""A span that crosses a required one, and so can hold no part of a derivation."""

UNROLLED = 4
"""Splits for each pass over a row. Rows are so short that starting a loop is most of its cost."""
_LARGEST_SCORE = float(np.finfo(np.float32).max)


@kernel
def parts(width: int, split: int, stride: int) -> tuple[np.uint64, np.uint64]:
    """Where the left and the right parts at a split begin. A split past the last gives the last.

    Unsigned indices spare Numba the check for negative ones, which prevents vectorising.
    """
    split = min(split, width - 1)
    return np.uint64(split * stride), np.uint64((width - split) * stride + split)


@kernel
def highest_sums(lefts: Array, rights: Array, width: int, stride: int, highest: Array) -> None:
    """Raise `highest[start]` to the largest sum of a left and a right part over all splits."""
    for first in range(1, width, UNROLLED):
        for start in range(np.uint64(stride - width)):
            top = highest[start]
            for step in range(UNROLLED):
                left, right = parts(width, first + step, stride)
                total = lefts[left + start] + rights[right + start]
                top = total if total > top else top
            highest[start] = top


@kernel
def load_chart(
    scores: Array, mask: Array, sentence: int, length: int, values: Array, states: Array
) -> None:
    """Fill `values` with one sentence's scores, -inf where ruled out, and `states` with its mask."""
    stride = length + 1
    states[: stride * stride] = FREE
    if mask.size:
        _load_mask(mask[sentence], length, states)
    for start in range(length):
        for end in range(start + 1, stride):
            cell = (end - start) * stride + start
            score = scores[sentence, start, end]
            allowed = states[cell] >= FREE and not np.isnan(score)
            values[cell] = min(score, _LARGEST_SCORE) if allowed else -np.inf


@kernel
def _load_mask(mask: Array, length: int, states: Array) -> None:
    stride = length + 1
    furthest_end = np.zeros(stride, np.int64)
    earliest_start = np.full(stride, length, np.int64)
    for start in range(length):
        for end in range(start + 1, stride):
            if mask[start, end] == REQUIRED:
                furthest_end[start] = end
                earliest_start[end] = min(earliest_start[end], start)
    for start in range(length):
        # The reach of required spans that have one edge strictly inside this span.
        left, right = start, start
        for end in range(start + 1, stride):
            crossing = left < start or right > end
            states[(end - start) * stride + start] = CROSSING if crossing else mask[start, end]
            left, right = min(left, earliest_start[end]), max(right, furthest_end[end])
