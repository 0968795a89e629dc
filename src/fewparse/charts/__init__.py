"""Dynamic programs over n-ary trees, compiled with Numba.

A tree is a set of spans of which no two cross, and its score is the sum of theirs. Every array is
`[batch, start, end]` with exclusive ends, so `n` words need the shape `[batch, n + 1, n + 1]`.
Cells outside `0 <= start < end <= length` are ignored. A score of NaN forbids its span, like -inf.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewparse.charts import cky, inside_outside
from fewparse.charts.layout import FORBIDDEN, FREE, REQUIRED

__all__ = [
    "FORBIDDEN",
    "FREE",
    "REQUIRED",
    "Mask",
    "Scores",
    "best_trees",
    "marginals",
    "preorder",
]

Scores = NDArray[np.float32]
Mask = NDArray[np.int8]

_THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
# With less work than this, starting a thread costs more than it saves.
_CELLS_FOR_A_THREAD = 2_000_000


def best_trees(
    scores: ArrayLike, lengths: ArrayLike, mask: Mask | None = None
) -> NDArray[np.bool_]:
    """Mark the spans of each sentence's highest-scoring tree (CKY).

    Leaving a span out is the empty label, with score 0, and wins ties. `mask` holds `FREE`,
    `REQUIRED` or `FORBIDDEN` for each span. If required spans cross, none of them is marked.
    """
    scores, lengths, mask = _checked(scores, lengths, mask)
    chosen = np.zeros(scores.shape, np.bool_)
    _in_parallel(cky.decode, scores, lengths, mask, chosen)
    return chosen


def preorder(chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The marked spans as rows (sentence, start, end), in the order in which a tree holds them."""
    rows = np.argwhere(chosen[:, :, ::-1])
    rows[:, 2] = chosen.shape[2] - 1 - rows[:, 2]
    return rows


def marginals(
    scores: ArrayLike, lengths: ArrayLike, mask: Mask | None = None
) -> tuple[NDArray[np.float64], Scores]:
    """The log-partition, and its gradient: the probability of each span."""
    scores, lengths, mask = _checked(scores, lengths, mask)
    totals, probabilities = np.empty(len(lengths)), np.zeros(scores.shape, np.float32)
    _in_parallel(inside_outside.run, scores, lengths, mask, totals, probabilities)
    return totals, probabilities


def _in_parallel(kernel: Callable[..., None], *batched: NDArray[Any]) -> None:
    """Share a large batch among the cores. The kernels release the GIL."""
    batch, posts, _ = batched[0].shape
    threads = min(batch, _THREADS, batch * posts**3 // _CELLS_FOR_A_THREAD)
    if threads < 2:
        kernel(*batched)
        return
    own, *others = zip(*(np.array_split(array, threads) for array in batched), strict=True)
    with ThreadPoolExecutor(threads - 1) as pool:
        futures = [pool.submit(kernel, *share) for share in others]
        kernel(*own)
    for future in futures:
        future.result()


def _checked(
    scores: ArrayLike, lengths: ArrayLike, mask: Mask | None
) -> tuple[Scores, NDArray[np.int64], Mask]:
    """The kernels do not check bounds, and are compiled for one layout."""
    chart = np.ascontiguousarray(scores, np.float32)
    sizes = np.ascontiguousarray(lengths, np.int64)
    if chart.ndim != 3 or chart.shape[1] != chart.shape[2] or sizes.shape != chart.shape[:1]:
        raise ValueError("expected scores of shape [batch, n + 1, n + 1] and one length for each")
    if sizes.size and not 1 <= sizes.min() <= sizes.max() < chart.shape[1]:
        raise ValueError(f"lengths must be between 1 and {chart.shape[1] - 1}")
    if mask is None:
        return chart, sizes, np.zeros((0, 0, 0), np.int8)
    if mask.shape != chart.shape:
        raise ValueError("the mask must have the shape of the scores")
    return chart, sizes, np.ascontiguousarray(mask, np.int8)
