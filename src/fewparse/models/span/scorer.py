"""Scores for spans and their labels, from word vectors."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

_EDGE_WIDTH, _LABEL_WIDTH, _WIDTH_BUCKETS = 256, 128, 16
# Most spans are not phrases, and the whole sentence nearly always is.
_SPAN_PRIOR, _ROOT_PRIOR = -2.0, 4.0
# Lets the few bias terms move as fast as the matrices do at one learning rate.
_BIAS_GAIN = 4.0
_SPANS_AT_ONCE = 1 << 15


class SpanFeatures(NamedTuple):
    """Vectors `[batch, fencepost, width]` from which any span's own vector follows."""

    starts: Tensor
    ends: Tensor
    sums: Tensor
    """Running sums over the words, for the mean of a span's inside."""


class SpanScorer(nn.Module):
    """Says how good a phrase each span is, and apart from that, which label it would take.

    A fencepost is the two words around it. A span's score is a biaffine product of its two
    fenceposts, plus a small network over them and its mean word, plus a bias for its width.
    """

    def __init__(self, width: int, labels: int, dropout: float) -> None:
        super().__init__()
        self.boundaries = nn.Parameter(torch.zeros(2, width))
        self.fenceposts = nn.Linear(2 * width, 2 * (_EDGE_WIDTH + _LABEL_WIDTH))
        self.inside = nn.Linear(width, _LABEL_WIDTH)
        self.pairing = nn.Parameter(torch.zeros(_EDGE_WIDTH + 1, _EDGE_WIDTH + 1))
        self.phrase = nn.Linear(_LABEL_WIDTH, 1)
        self.label = nn.Linear(_LABEL_WIDTH, labels)
        self.width_bias = nn.Parameter(torch.zeros(_WIDTH_BUCKETS))
        self.root_bias = nn.Parameter(torch.zeros(()))
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, words: Tensor, lengths: Tensor, dtype: torch.dtype
    ) -> tuple[Tensor, SpanFeatures]:
        """Return scores `[batch, start, end]`, and the features that `label_logits` takes."""
        posts = torch.arange(words.shape[1] + 1, device=words.device)
        is_last = posts == lengths[:, None]
        before = torch.cat([self.boundaries[0].expand(len(words), 1, -1), words], 1)
        after = torch.where(
            is_last[..., None], self.boundaries[1], functional.pad(words, (0, 0, 0, 1))
        )
        with torch.autocast(words.device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            fenceposts, inside = self.fenceposts(torch.cat([before, after], -1)), self.inside(words)
        edges, starts, ends = fenceposts.float().split(
            [2 * _EDGE_WIDTH, _LABEL_WIDTH, _LABEL_WIDTH], -1
        )
        features = SpanFeatures(
            starts, ends, functional.pad(inside.float().cumsum(1), (0, 0, 1, 0))
        )
        left, right = (
            functional.pad(side, (0, 1), value=1.0)
            for side in self.dropout(functional.gelu(edges)).chunk(2, -1)
        )
        widths = (posts - posts[:, None]).clamp(min=1).float()
        buckets = (2 * widths.log2()).long().clamp(max=_WIDTH_BUCKETS - 1)
        is_root = (posts == 0)[:, None] & is_last[:, None, :]
        scores = (
            left @ self.pairing @ right.mT * _EDGE_WIDTH**-0.5
            + self._phrase_scores(features, widths)
            + (
                _SPAN_PRIOR
                + _BIAS_GAIN * functional.embedding(buckets, self.width_bias[:, None])[..., 0]
            )
            + is_root * (_ROOT_PRIOR + _BIAS_GAIN * self.root_bias)
        )
        return scores, features

    def _phrase_scores(self, features: SpanFeatures, widths: Tensor) -> Tensor:
        """The network over every span, a block of starts at a time to bound the memory."""
        starts, ends, sums = features

        def block(first: int, last: int) -> Tensor:
            inside = sums[:, None, first:] - sums[:, first:last, None]
            hidden = starts[:, first:last, None] + ends[:, None, first:]
            hidden = hidden.addcdiv_(inside, widths[first:last, first:, None])
            return functional.pad(self.phrase(hidden.relu_())[..., 0], (first, 0))

        batch, posts, _ = starts.shape
        rows = max(1, _SPANS_AT_ONCE // (batch * posts))
        if rows >= posts:
            return block(0, posts)
        bounds = [(first, first + rows) for first in range(0, posts, rows)]
        return torch.cat([checkpoint(block, *pair, use_reentrant=False) for pair in bounds], 1)

    def label_logits(self, features: SpanFeatures, spans: Tensor) -> Tensor:
        """Logits `[span, label]` for `spans`, whose rows are (sentence, start, end)."""
        sentence, start, end = spans.T
        posts = features.sums.shape[1]

        def at(table: Tensor, post: Tensor) -> Tensor:
            # Unlike plain indexing, this sums its gradients in a fixed order on a CPU.
            return table.flatten(0, 1).index_select(0, sentence * posts + post)

        inside = (at(features.sums, end) - at(features.sums, start)) / (end - start)[:, None]
        hidden = at(features.starts, start) + at(features.ends, end) + inside
        logits: Tensor = self.label(self.dropout(functional.gelu(hidden)))
        return logits
