"""Marking where predicted trees differ from gold ones, and counting the kinds of error."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from fewparse.scoring.conventions import Convention, fitted
from fewparse.scoring.layers import items_of
from fewparse.scoring.matching import equivalents, match
from fewparse.scoring.score import Score
from fewparse.trees.drawing.figure import Figure, Mark
from fewparse.trees.empties import EmptyFields
from fewparse.trees.markup import Bracket
from fewparse.trees.tree import Tree

_PLAIN = "unlabeled"


class Error(NamedTuple):
    kind: str
    label: str


class Comparison(NamedTuple):
    """A sentence's two marked trees, and what is wrong in the predicted one."""

    number: int
    gold: Figure
    predicted: Figure
    f1: float
    errors: list[Error]


class _Side:
    """One of a sentence's trees: the brackets that count, by their spans' indices, and its marks."""

    def __init__(self, tree: Tree, position: list[int], rules: Convention, labeled: bool) -> None:
        self.tree = tree
        numbered = [(position[s], position[e], n) for n, (s, e, _) in enumerate(tree.spans)]
        counted = rules.counted_brackets([b for b in numbered if b[0] < b[1]], position[-1])
        self.brackets = {n: (s, e, tree.spans[n].label if labeled else "") for s, e, n in counted}
        if rules.duplicates != "counted":
            first = {bracket: n for n, bracket in reversed(self.brackets.items())}
            self.brackets = {n: b for n, b in self.brackets.items() if first[b] == n}
        self.marks: list[Mark] = [""] * len(tree.spans)
        self.empty_marks: tuple[Mark, ...] = ()

    def unmatched(self, other: _Side, rules: Convention) -> list[int]:
        own, others = (list(side.brackets.values()) for side in (self, other))
        _, found = match(own, others, equivalents(rules.equal_labels))
        return [index for index, hit in zip(self.brackets, found, strict=True) if not hit]

    def label(self, index: int) -> str:
        return self.tree.spans[index].label or _PLAIN

    def figure(self, caption: str) -> Figure:
        return Figure(self.tree, caption, tuple(self.marks), self.empty_marks)


def worst_first(
    pairs: Sequence[tuple[Tree, Tree]], result: Score, named: Convention, *, layers: bool = False
) -> list[Comparison]:
    """The sentences that the convention `named` scores, by falling number of errors.

    `result` is their score. With `layers`, those that both sides have are compared too.
    """
    shown = {name for name, layer in result.layers.items() if layers and layer.predicted}
    compared = []
    for number, ((gold, predicted), rules) in enumerate(fitted(named, pairs, itemgetter(0)), 1):
        position = list(accumulate(rules.kept_words(gold), initial=0))
        if position[-1] < rules.fewest_words or rules.is_too_long(position[-1]):
            continue
        right, given = (
            _Side(tree, position, rules, result.has_labels)
            for tree in (gold, predicted or Tree(gold.words))
        )
        errors = list(_bracket_errors(right, given, rules))
        wrong = sum(map(bool, right.marks + given.marks))
        f1 = 100 - 100 * wrong / max(1, len(right.brackets) + len(given.brackets))
        if "functions" in shown:
            errors += _function_errors(right, given)
        if "empties" in shown:
            errors += _empty_errors(right, given, position)
        kind = "labeled" if result.has_labels else "unlabeled"
        figures = (
            right.figure(f"Sentence {number}, gold"),
            given.figure(f"Sentence {number}, predicted: {kind} F1 {f1:.1f}"),
        )
        compared.append(Comparison(number, *figures, f1, errors))
    return sorted(compared, key=lambda item: (-len(item.errors), item.f1))


def _bracket_errors(gold: _Side, predicted: _Side, rules: Convention) -> Iterator[Error]:
    """Each spare bracket can be the wrong label of one missed bracket, and no more."""
    spare = defaultdict(list)
    for index in predicted.unmatched(gold, rules):
        spare[predicted.brackets[index][:2]].append(index)
    for index in gold.unmatched(predicted, rules):
        if others := spare[gold.brackets[index][:2]]:
            other = others.pop(0)
            gold.marks[index] = predicted.marks[other] = "mislabeled"
            yield Error("wrong label", f"{predicted.label(other)} for {gold.label(index)}")
        else:
            gold.marks[index] = "missed"
            yield Error("missed bracket", gold.label(index))
    for index in (index for others in spare.values() for index in others):
        predicted.marks[index] = "wrong"
        yield Error("extra bracket", predicted.label(index))


def _function_errors(gold: _Side, predicted: _Side) -> Iterator[Error]:
    found: dict[Bracket, list[int]] = defaultdict(list)
    for index, bracket in predicted.brackets.items():
        found[bracket].append(index)
    right, given = gold.tree.functions, predicted.tree.functions
    for index, bracket in gold.brackets.items():
        if found[bracket] and set(right[index]) != set(given[other := found[bracket].pop(0)]):
            gold.marks[index] = predicted.marks[other] = "mislabeled"
            yield from (
                Error("missed function tag", t) for t in right[index] if t not in given[other]
            )
            yield from (
                Error("extra function tag", t) for t in given[other] if t not in right[index]
            )


def _empty_errors(gold: _Side, predicted: _Side, position: list[int]) -> Iterator[Error]:
    right, given = (items_of(side.tree, position)[1] for side in (gold, predicted))
    gold.empty_marks = _unlike(right, given, "missed")
    predicted.empty_marks = _unlike(given, right, "wrong")
    kinds: dict[Mark, str] = {"missed": "missed empty element", "mislabeled": "wrong antecedent"}
    for mark, empty in zip(gold.empty_marks, right, strict=True):
        if mark:
            yield Error(kinds[mark], empty[2])
    for mark, empty in zip(predicted.empty_marks, given, strict=True):
        if mark == "wrong":
            yield Error("extra empty element", empty[2])


def _unlike(
    empties: list[EmptyFields], others: list[EmptyFields], absent: Mark
) -> tuple[Mark, ...]:
    unlinked = {other[:3] for other in others}
    return tuple(
        "" if empty in others else "mislabeled" if empty[:3] in unlinked else absent
        for empty in empties
    )


def commonest_errors(compared: Sequence[Comparison], most: int) -> list[tuple[str, int, str]]:
    """Each kind of error, how often it was made, and its `most` commonest labels."""
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    for kind, label in (error for item in compared for error in item.errors):
        labels[kind][label] += 1
    return [
        (kind, counts.total(), ", ".join(f"{name} ({n:,})" for name, n in counts.most_common(most)))
        for kind, counts in sorted(labels.items(), key=lambda item: -item[1].total())
    ]
