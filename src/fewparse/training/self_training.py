"""Parsing plain text in order to learn from the result."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from fewparse import charts
from fewparse.models.base import Model
from fewparse.training.data import Words
from fewparse.training.run import Run
from fewparse.trees.transforms import chains
from fewparse.trees.tree import Span, Tree


def label(teacher: Model, sentences: Sequence[Words], stage: str, run: Run) -> list[Tree]:
    """The teacher's trees for the sentences."""

    def parse() -> list[Tree]:
        run.progress.start(stage, len(sentences))
        return run.parse(teacher, sentences)

    return run.trees(stage, parse)


def most_confident(trees: Sequence[Tree], share: float) -> list[Tree]:
    """The trees whose spans are most probable on average. Without probabilities, all of them."""
    if not any(tree.probabilities for tree in trees):
        return list(trees)
    ranked = sorted(trees, key=lambda tree: -fmean(tree.probabilities or [0]))
    return ranked[: max(1, round(share * len(ranked)))]


def pool(trees: Sequence[Tree], threshold: float) -> Tree:
    """One tree from several parsers' trees of a sentence, by the mean probability of each span."""
    first = trees[0]
    means = np.zeros((1, len(first) + 1, len(first) + 1), np.float32)
    labels: dict[tuple[int, int], tuple[str, ...]] = {}
    for tree in reversed(trees):
        labels |= chains(tree)
        values = tree.probabilities or [1.0] * len(tree.spans)
        for extent, value in {
            span[:2]: value for span, value in zip(tree.spans, values, strict=True)
        }.items():
            means[0][extent] += value / len(trees)
    chosen = charts.preorder(charts.best_trees(means - threshold, [len(first)]))[:, 1:].tolist()
    spans = tuple(Span(start, end, name) for start, end in chosen for name in labels[start, end])
    return Tree(
        first.words, spans, first.tags, tuple(min(1.0, float(means[0][span[:2]])) for span in spans)
    )
