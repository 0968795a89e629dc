"""Learning from how probable a teacher finds each span, which says more than its best tree."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fewparse.models.span.model import SpanModel
from fewparse.text.sentences import Words
from fewparse.trees.tree import Tree

# A teacher is too sure of itself, which hides its second thoughts.
_SOFTENING = 0.5
_LEAST_PROBABILITY = 0.01


class Beliefs(NamedTuple):
    """The spans of one sentence that a teacher finds possible."""

    starts: NDArray[np.int16]
    ends: NDArray[np.int16]
    probabilities: NDArray[np.float16]


def consult(teacher: SpanModel, batch: Sequence[Tree]) -> list[tuple[Tree, Beliefs]]:
    """The teacher's tree for each of these bare sentences, and its beliefs."""
    scored = teacher.score([tree.words for tree in batch], [tree.tags for tree in batch])
    beliefs = []
    for chart in teacher.span_probabilities(scored._replace(chart=scored.chart * _SOFTENING)):
        starts, ends = np.argwhere(chart > _LEAST_PROBABILITY).T.astype(np.int16)
        beliefs.append(Beliefs(starts, ends, chart[starts, ends].astype(np.float16)))
    return list(zip(teacher.decode(scored, batch), beliefs, strict=True))


class Pupil(SpanModel):
    """For a sentence that is among its `beliefs`, it learns those instead of the tree's brackets."""

    beliefs: Mapping[Words, Beliefs] = {}

    def span_targets(self, trees: Sequence[Tree], spans: Tensor, scores: Tensor) -> Tensor:
        targets = super().span_targets(trees, spans, scores).numpy(force=True)
        for chart, tree in zip(targets, trees, strict=True):
            if known := self.beliefs.get(tree.words):
                chart.fill(0)
                chart[known.starts, known.ends] = known.probabilities
        return torch.from_numpy(targets).to(scores)

    def finish(self) -> None:
        super().finish()
        self.beliefs = {}
