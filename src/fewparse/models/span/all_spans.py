"""Running a small network over every span in bounded memory."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

_SPANS_AT_ONCE = 1 << 15
# Blocks leave out the cells whose end is before their first start, up to half of the chart.
_FEWEST_BLOCKS, _FEWEST_SPANS = 4, 1 << 12


def score_all_spans(network: Callable[[slice, slice], Tensor], batch: int, posts: int) -> Tensor:
    """Assemble `[batch, start, end]` from `network(starts, ends)`, a block of starts at a time."""
    cells = batch * posts * posts
    rows = max(
        1, min(_SPANS_AT_ONCE, max(_FEWEST_SPANS, cells // _FEWEST_BLOCKS)) // (batch * posts)
    )

    def block(first: int) -> Tensor:
        return functional.pad(network(slice(first, first + rows), slice(first, None)), (first, 0))

    recompute = torch.is_grad_enabled() and cells > _FEWEST_BLOCKS * _SPANS_AT_ONCE
    firsts = range(0, posts, rows)
    return torch.cat(
        [checkpoint(block, i, use_reentrant=False) if recompute else block(i) for i in firsts], 1
    )


def at_posts(table: Tensor, sentences: Tensor, posts: Tensor) -> Tensor:
    """Rows of `[batch, fencepost, width]`. Unlike indexing, this sums gradients in a fixed order."""
    return table.flatten(0, 1).index_select(0, sentences * table.shape[1] + posts)
