"""Kitaev and Klein's span scorer: a small network over the difference of two fenceposts."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewparse.models.span.all_spans import at_posts, score_all_spans

_WIDTH = 250


class DifferenceScorer(nn.Module):
    """W2 relu(LN(W1 (f_end - f_start) + b1)) + b2, where each word is f_after - f_before.

    W1 is linear, so it is applied once for each word and not for each span.
    """

    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.project, self.norm = nn.Linear(width, _WIDTH), nn.LayerNorm(_WIDTH)
        self.phrase, self.label = nn.Linear(_WIDTH, 1), nn.Linear(_WIDTH, labels)

    def forward(self, words: Tensor, lengths: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        """Return scores `[batch, start, end]`, and the fenceposts that `label_logits` takes."""
        projected = functional.linear(words.to(dtype), self.project.weight.to(dtype))
        posts = functional.pad(projected.float().cumsum(1), (0, 0, 1, 0))
        biased = posts + self.project.bias

        def network(starts: slice, ends: slice) -> Tensor:
            scores: Tensor = self.phrase(
                self.norm(biased[:, None, ends] - posts[:, starts, None]).relu_()
            )
            return scores[..., 0]

        return score_all_spans(network, *posts.shape[:2]), posts

    def label_logits(self, posts: Tensor, spans: Tensor) -> Tensor:
        """Logits `[span, label]` for `spans`, whose rows are (sentence, start, end)."""
        sentence, start, end = spans.T
        hidden = (
            at_posts(posts, sentence, end) - at_posts(posts, sentence, start) + self.project.bias
        )
        logits: Tensor = self.label(self.norm(hidden).relu())
        return logits
