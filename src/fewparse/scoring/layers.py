"""Scores for function tags, empty elements and their antecedents."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from fewparse.trees.empties import EmptyFields, find_empties
from fewparse.trees.layers import continuous
from fewparse.trees.markup import Bracket
from fewparse.trees.skeleton import words_before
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


class LayerTally:
    """Counts matched, gold and predicted items of each layer, by function tag or kind."""

    def __init__(self) -> None:
        self._counts = {name: defaultdict[str, list[int]](lambda: [0, 0, 0]) for name in LAYERS}
        self._has_functions = False

    def add(
        self,
        trees: tuple[Tree, Tree],
        brackets: tuple[list[Bracket], list[Bracket]],
        position: Sequence[int],
    ) -> None:
        """Count a gold and a predicted tree, whose scored `brackets` are renumbered by `position`."""
        sought, right = items_of(trees[0], position)
        found, given = items_of(trees[1], position)
        if sought or found:
            self._has_functions |= bool(sought)
            sought = [item for item in sought if item[0] in brackets[1]]
            found = [item for item in found if item[0] in brackets[0]]
            self._count("functions", sought, found, kind=1)
        if right or given:
            self._count("empties", [e[:3] for e in right], [e[:3] for e in given], kind=2)
            self._count("antecedents", [e for e in right if e[3]], [e for e in given if e[3]], 2)

    def _count(self, layer: str, gold: list[Any], predicted: list[Any], kind: int) -> None:
        """`kind` is the field by which items are listed."""
        counts = self._counts[layer]
        for item in predicted:
            counts[item[kind]][2] += 1
        for item in gold:
            row = counts[item[kind]]
            row[1] += 1
            if item in predicted:
                predicted.remove(item)
                row[0] += 1

    def scores(self) -> dict[str, LayerScore]:
        """For the layers that the gold trees have."""
        scores = {}
        for layer, counts in self._counts.items():
            totals = [sum(row[column] for row in counts.values()) for column in range(3)]
            if totals[1] or (layer == "functions" and self._has_functions):
                kinds = sorted(counts, key=lambda kind: (-counts[kind][1], kind))
                by_kind = {kind: LayerScore.of(counts[kind], {}) for kind in kinds}
                scores[layer] = LayerScore.of(totals, by_kind)
        return scores


def items_of(
    tree: Tree, position: Sequence[int]
) -> tuple[list[tuple[Bracket, str]], list[EmptyFields]]:
    """A tree's function tags, each after its bracket, and its empty elements.

    Brackets and antecedents are over the scored words, which `position` counts.
    """
    if tree.markup is None:
        return [], []
    written, dialect = continuous(tree), tree.markup.style.dialect
    edges, empties = position, []
    if len(written.leaves) > len(tree.words):
        before = words_before(written)
        edges = [position[count] for count in before]
        empties = find_empties(written, dialect, before, edges)
    functions = [
        ((edges[start], edges[end], parts.category), tag)
        for start, end, label in written.brackets
        if not label.isalpha() and edges[start] < edges[end]
        for parts in [dialect.label(label)]
        for tag in parts.functions
    ]
    return functions, empties
