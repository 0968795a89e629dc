"""Parsing plain text in order to learn from the result."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean

from fewparse.models.base import Model
from fewparse.text.sentences import Words
from fewparse.training.run import Run
from fewparse.trees.tree import Tree


def label(teacher: Model, sentences: Sequence[Words], stage: str, run: Run) -> list[Tree]:
    """The teacher's trees for the sentences."""

    def parse() -> list[Tree]:
        run.progress.start(stage, len(sentences))
        return run.parse(teacher, sentences)

    return run.checkpoints.trees(stage, parse)


def most_confident(trees: Sequence[Tree], share: float) -> list[Tree]:
    """The trees whose spans are most probable on average. Without probabilities, all of them."""
    if not any(tree.probabilities for tree in trees):
        return list(trees)
    ranked = sorted(trees, key=lambda tree: -fmean(tree.probabilities or [0]))
    return ranked[: max(1, round(share * len(ranked)))]
