"""Scores for function tags, empty elements and their antecedents."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from fewparse.trees.empties import Empty, empties_of
from fewparse.trees.layers import labels_of
from fewparse.trees.tree import Tree

LAYERS = ("functions", "empties", "antecedents")


@dataclass(frozen=True)
class LayerScore:
    """Precision, recall and F1 from 0 to 100, and the same for each function tag or kind."""

    precision: float
    recall: float
    f1: float
    matched: int
    gold: int
    predicted: int
    by_kind: dict[str, LayerScore] = field(default_factory=dict)

    @classmethod
    def of(cls, counts: Sequence[int], by_kind: dict[str, LayerScore]) -> LayerScore:
        matched, gold, predicted = counts
        precision, recall = 100 * matched / (predicted or 1), 100 * matched / (gold or 1)
        f1 = 200 * matched / (gold + predicted or 1)
        return cls(precision, recall, f1, matched, gold, predicted, by_kind)


def scored_empties(tree: Tree, position: Sequence[int]) -> list[Empty]:
    """A tree's empty elements, with antecedents over the scored words, like brackets."""
    return [
        Empty(*empty[:3], (position[span[0]], position[span[1]]))
        if (span := empty.antecedent)
        else empty
        for empty in empties_of(tree)
    ]


class LayerTally:
    """Counts matched, gold and predicted items of each layer, by function tag or kind."""

    def __init__(self) -> None:
        self._counts = {name: defaultdict[str, list[int]](lambda: [0, 0, 0]) for name in LAYERS}
        self._in_gold: set[str] = set()

    def add(self, gold: Tree, predicted: Tree, keep: Sequence[bool]) -> None:
        """Count one sentence, whose scored words `keep` marks."""
        if gold.markup is None and predicted.markup is None:
            return
        position = list(accumulate(keep, initial=0))
        sought, found = _functions(gold, position), _functions(predicted, position)
        if sought:
            self._in_gold.add("functions")
        self._count("functions", _on(predicted, sought, position), _on(gold, found, position))
        right, given = scored_empties(gold, position), scored_empties(predicted, position)
        if right or given:
            self._count("empties", [e[:3] for e in right], [e[:3] for e in given])
            self._count("antecedents", *([e for e in side if e[3]] for side in (right, given)))

    def _count(self, layer: str, gold: list[Any], predicted: list[Any]) -> None:
        """The third field of an item is its function tag or kind."""
        counts = self._counts[layer]
        for item in predicted:
            counts[item[2]][2] += 1
        for item in gold:
            counts[item[2]][1] += 1
            if item in predicted:
                predicted.remove(item)
                counts[item[2]][0] += 1

    def scores(self) -> dict[str, LayerScore]:
        """For the layers that the gold trees have."""
        scores = {}
        for layer, counts in self._counts.items():
            totals = [sum(row[column] for row in counts.values()) for column in range(3)]
            if totals[1] or layer in self._in_gold:
                kinds = sorted(counts, key=lambda kind: (-counts[kind][1], kind))
                scores[layer] = LayerScore.of(
                    totals, {k: LayerScore.of(counts[k], {}) for k in kinds}
                )
        return scores


_Function = tuple[tuple[int, int], str, str]


def _functions(tree: Tree, position: Sequence[int]) -> list[_Function]:
    if tree.markup is None:
        return []
    return [
        ((position[start], position[end]), category, tag)
        for (start, end, category), label in zip(tree.spans, labels_of(tree), strict=True)
        for tag in label.functions
    ]


def _on(tree: Tree, items: list[_Function], position: Sequence[int]) -> list[_Function]:
    """The items whose bracket `tree` has too."""
    if not items:
        return items
    brackets = {((position[start], position[end]), category) for start, end, category in tree.spans}
    return [item for item in items if item[:2] in brackets and item[0][0] < item[0][1]]
