"""Matching two trees' brackets. Every score and report counts with this."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence

from fewparse.trees.tree import Span

Equivalents = Mapping[str, Collection[str]]


def equivalents(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    """The names that each name also stands for: symmetric, but not transitive."""
    table: dict[str, set[str]] = {}
    for first, second in pairs:
        table.setdefault(first, set()).add(second)
        table.setdefault(second, set()).add(first)
    return table


def match(
    gold: Sequence[Span], predicted: Sequence[Span], equal: Equivalents
) -> tuple[int, list[bool]]:
    """How many brackets match without labels, and which gold ones match with them.

    As in evalb, brackets match one to one, and each gold bracket takes the first that fits.
    """
    unused: dict[tuple[int, int], list[str]] = {}
    for start, end, label in predicted:
        unused.setdefault((start, end), []).append(label)
    room = {extent: len(labels) for extent, labels in unused.items()}
    unlabeled = 0
    found = []
    for start, end, label in gold:
        extent = start, end
        labels = unused.get(extent)
        if labels is None:
            found.append(False)
            continue
        if room[extent]:
            room[extent] -= 1
            unlabeled += 1
        for other in labels:
            if other == label or other in equal.get(label, ()):
                labels.remove(other)
                found.append(True)
                break
        else:
            found.append(False)
    return unlabeled, found


def crossing(gold: Sequence[Span], predicted: Sequence[Span]) -> list[Span]:
    """The predicted brackets that overlap a gold one without either containing the other."""
    extents = {(start, end) for start, end, _ in gold}
    return [
        span
        for span in predicted
        if (span.start, span.end) not in extents
        and any(s < span.start < e < span.end or span.start < s < span.end < e for s, e in extents)
    ]
