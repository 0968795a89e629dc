"""Marking where predicted trees differ from gold ones."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate

from fewparse.scoring.conventions import find_convention
from fewparse.scoring.matching import equivalents, match
from fewparse.trees.drawing.figure import Figure, Mark
from fewparse.trees.tree import Span, Tree

_RULES = find_convention("default")


def worst_first(pairs: Iterable[tuple[Tree, Tree]]) -> list[tuple[Figure, Figure]]:
    """Marked gold and predicted figures under the default score, by rising sentence F1."""
    pairs = list(pairs)
    labels = [
        {span.label for tree in side for span in tree.spans} for side in zip(*pairs, strict=True)
    ]
    labeled = bool(labels) and any(labels[0] & labels[1])
    ranked = []
    for number, (gold, predicted) in enumerate(pairs, 1):
        position = list(accumulate(_RULES.kept_words(gold), initial=0))
        gold_spans, spans = (
            [
                Span(position[start], position[end], label * labeled)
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
        figures = (
            Figure(gold, f"Sentence {number}, gold", gold_marks),
            Figure(predicted, caption, marks),
        )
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
