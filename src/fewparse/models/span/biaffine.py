"""Scores for spans and their labels, from word vectors."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewparse.models.span.all_spans import at_posts, score_all_spans
from fewparse.nn.dropout import Dropout

_WIDTH_BUCKETS = 16
# Most spans are not phrases, and the whole sentence nearly always is.
_SPAN_PRIOR, _ROOT_PRIOR = -2.0, 4.0
# Lets the few bias terms move as fast as the matrices do at one learning rate.
_BIAS_GAIN = 4.0


class SpanFeatures(NamedTuple):
    """Vectors `[batch, fencepost, width]` from which any span's own vector follows."""

    starts: Tensor
    ends: Tensor
    sums: Tensor
    """Running sums over the words, for the mean of a span's inside."""


class BiaffineScorer(nn.Module):
    """Says how good a phrase each span is, and apart from that, which label it would take.

    A fencepost is the two words around it. A span's score is a biaffine product of its two
    fenceposts, plus a small network over them and its mean word, plus a bias for its width.
    """

    def __init__(self, width: int, labels: int, dropout: float, edge_width: int) -> None:
        super().__init__()
        label_width = edge_width // 2
        self._widths = [2 * edge_width, label_width, label_width]
        self.boundaries = nn.Parameter(torch.zeros(2, width))
        self.fenceposts = nn.Linear(2 * width, 2 * (edge_width + label_width))
        self.inside = nn.Linear(width, label_width)
        self.pairing = nn.Parameter(torch.zeros(edge_width + 1, edge_width + 1))
        self.phrase = nn.Linear(label_width, 1)
        self.label = nn.Linear(label_width, labels)
        self.width_bias = nn.Parameter(torch.zeros(_WIDTH_BUCKETS))
        self.root_bias = nn.Parameter(torch.zeros(()))
        self.dropout = Dropout(dropout)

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
        edges, starts, ends = fenceposts.float().split(self._widths, -1)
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
            left @ self.pairing @ right.mT * (len(self.pairing) - 1) ** -0.5
            + self._phrase_scores(features, widths)
            + (
                _SPAN_PRIOR
                + _BIAS_GAIN * functional.embedding(buckets, self.width_bias[:, None])[..., 0]
            )
            + is_root * (_ROOT_PRIOR + _BIAS_GAIN * self.root_bias)
        )
        return scores, features

    def _phrase_scores(self, features: SpanFeatures, widths: Tensor) -> Tensor:
        def network(starts: slice, ends: slice) -> Tensor:
            inside = features.sums[:, None, ends] - features.sums[:, starts, None]
            hidden = features.starts[:, starts, None] + features.ends[:, None, ends]
            scores: Tensor = self.phrase(
                hidden.addcdiv_(inside, widths[starts, ends, None]).relu_()
            )
            return scores[..., 0]

        return score_all_spans(network, *features.sums.shape[:2])

    def label_logits(self, features: SpanFeatures, spans: Tensor) -> Tensor:
        """Logits `[span, label]` for `spans`, whose rows are (sentence, start, end)."""
        sentence, start, end = spans.T
        sums = at_posts(features.sums, sentence, end) - at_posts(features.sums, sentence, start)
        edges = at_posts(features.starts, sentence, start) + at_posts(features.ends, sentence, end)
        hidden = edges + sums / (end - start)[:, None]
        logits: Tensor = self.label(self.dropout(functional.gelu(hidden)))
        return logits
