"""Marking where predicted trees differ from gold ones."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate
from operator import itemgetter

from fewparse.scoring.conventions import find_convention, fitted
from fewparse.scoring.layers import items_of
from fewparse.scoring.matching import equivalents, match
from fewparse.trees.drawing.figure import Figure, Mark
from fewparse.trees.empties import EmptyFields
from fewparse.trees.tree import Span, Tree

_Tagged = tuple[int, int, frozenset[str]]
_RULES = find_convention("default")


def worst_first(
    pairs: Iterable[tuple[Tree, Tree]], *, layers: bool = False
) -> list[tuple[Figure, Figure]]:
    """Marked gold and predicted figures under the default score, by rising sentence F1.

    With `layers`, function tags and empty elements are marked too, if both sides have any.
    """
    pairs = [(gold, predicted or Tree(gold.words)) for gold, predicted in pairs]
    sides = list(zip(*pairs, strict=True)) if layers else [()]
    functions = all(any(any(tree.functions) for tree in side) for side in sides)
    empties = all(any(tree.empties for tree in side) for side in sides)
    labels = [
        {span.label for tree in side for span in tree.spans} for side in zip(*pairs, strict=True)
    ]
    labeled = bool(labels) and any(labels[0] & labels[1])
    ranked = []
    for number, ((gold, predicted), rules) in enumerate(fitted(_RULES, pairs, itemgetter(0)), 1):
        position = list(accumulate(rules.kept_words(gold), initial=0))
        gold_spans, spans = (
            [
                Span(position[start], position[end], label if labeled else "")
                for start, end, label in tree.spans
            ]
            for tree in (gold, predicted)
        )
        gold_marks = _marks(gold_spans, spans, "missed")
        marks = _marks(spans, gold_spans, "wrong")
        errors = sum(map(bool, gold_marks + marks))
        f1 = 100 - 100 * errors / max(1, sum(s.start < s.end for s in gold_spans + spans))
        caption = (
            f"Sentence {number}, predicted: {'labeled' if labeled else 'unlabeled'} F1 {f1:.1f}"
        )
        if functions:
            right, given = _tagged(gold_spans, gold), _tagged(spans, predicted)
            gold_marks = _with_functions(gold_marks, right, given)
            marks = _with_functions(marks, given, right)
        sought, found = (
            items_of(tree, position)[1] if empties else [] for tree in (gold, predicted)
        )
        figures = (
            Figure(gold, f"Sentence {number}, gold", gold_marks, _unlike(sought, found, "missed")),
            Figure(predicted, caption, marks, _unlike(found, sought, "wrong")),
        )
        errors = sum(bool(mark) for f in figures for mark in (*(f.marks or ()), *f.empty_marks))
        ranked.append(((f1, -errors), figures))
    return [figures for _, figures in sorted(ranked, key=lambda item: item[0])]


def _marks(spans: list[Span], others: list[Span], absent: Mark) -> tuple[Mark, ...]:
    equal = equivalents(_RULES.equal_labels)
    _, found = match(spans, others, equal)
    _, answered = match(others, spans, equal)
    spare = {other[:2] for other, hit in zip(others, answered, strict=True) if not hit}
    return tuple(
        "" if hit or span.start == span.end else "mislabeled" if span[:2] in spare else absent
        for span, hit in zip(spans, found, strict=True)
    )


def _tagged(spans: list[Span], tree: Tree) -> list[_Tagged]:
    return [(s, e, frozenset(tags)) for (s, e, _), tags in zip(spans, tree.functions, strict=True)]


def _with_functions(
    marks: tuple[Mark, ...], spans: list[_Tagged], others: list[_Tagged]
) -> tuple[Mark, ...]:
    return tuple(
        mark or ("" if span in others or span[0] == span[1] else "mislabeled")
        for mark, span in zip(marks, spans, strict=True)
    )


def _unlike(
    empties: list[EmptyFields], others: list[EmptyFields], absent: Mark
) -> tuple[Mark, ...]:
    unlinked = {other[:3] for other in others}
    return tuple(
        "" if empty in others else "mislabeled" if empty[:3] in unlinked else absent
        for empty in empties
    )
