"""Ways to choose between checkpoints."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from fewparse.models.base import Model
from fewparse.nn.learner import TextLearner
from fewparse.scoring.score import Score, score_pairs
from fewparse.text.batching import by_size
from fewparse.text.sentences import Words
from fewparse.trees.tree import Tree


@dataclass(frozen=True)
class Criterion:
    """Maps a model to a number."""

    name: str
    measure: Callable[[Any], float]
    higher_is_better: bool
    sentences_parsed: int = 0
    """By each measurement."""

    def merit(self, check: dict[str, float]) -> float:
        """This criterion's value at a check, with the sign that makes higher better."""
        return check[self.name] if self.higher_is_better else -check[self.name]

    def best(self, history: Sequence[dict[str, float]]) -> dict[str, float]:
        """The best of the checks so far; of equals, the latest."""
        return max(reversed(history), key=self.merit)


def evaluate(model: Model, gold: Sequence[Tree]) -> Score:
    """The default score of a model on trees."""
    return score_pairs(zip(gold, model.parse([tree.words for tree in gold]), strict=True))


def f1_on(gold: Sequence[Tree], name: str = "dev F1") -> Criterion:
    """Unlabeled F1 on trees."""
    return Criterion(name, lambda model: evaluate(model, gold).unlabeled.f1, True, len(gold))


def surprise_on(sentences: Sequence[Words], name: str) -> Criterion:
    """A model's own criterion on held-out text: a perplexity, or else a loss for each token."""

    @torch.no_grad()
    def measure(model: TextLearner) -> float:
        batches = by_size([model.size(words) for words in sentences], 256, slack=0)
        totals, counts = zip(
            *(model.surprise([sentences[i] for i in batch]) for batch in batches), strict=True
        )
        mean: float = float(sum(totals)) / sum(counts)
        return math.exp(min(mean, 700)) if model.criterion_is_perplexity else mean

    return Criterion(name, measure, higher_is_better=False)
