"""What the kernels share: the chart layout, and how scores and a mask are read into it.

A chart is a flat array with the cell of a span at `width * stride + start`. The spans of one width
are then adjacent, and so are their left and their right parts at one split, which lets the
innermost loops run on vector instructions.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

FREE, REQUIRED, FORBIDDEN = 0, 1, -1
CROSSING = -2
"""A span that crosses a required one, and so can hold no part of a derivation."""

Array = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])
_LARGEST_SCORE = float(np.finfo(np.float32).max)


def kernel(function: _Function) -> _Function:
    """Compile once, keep the result on disk, and release the GIL."""
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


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
