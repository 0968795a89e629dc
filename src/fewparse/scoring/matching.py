"""Matching two trees' brackets one to one."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from fewparse.trees.tree import Bracket

Equivalents = Mapping[str, Collection[str]]
Outcome = bool | None
"""True for a match, False if only the words were bracketed, and None if not even they were."""


def equivalents(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    """The names that each name also stands for: symmetric, but not transitive."""
    table: dict[str, set[str]] = {}
    for first, second in pairs:
        table.setdefault(first, set()).add(second)
        table.setdefault(second, set()).add(first)
    return table


def match(
    gold: Sequence[Bracket], predicted: Sequence[Bracket], equal: Equivalents
) -> tuple[int, list[Outcome]]:
    """How many brackets match without labels, and the outcome for each gold one with them.

    As in evalb, brackets match one to one, and each gold bracket takes the first that fits.
    """
    if gold == predicted:
        return len(gold), [True] * len(gold)
    unused: dict[tuple[int, int], list[str]] = {}
    for start, end, label in predicted:
        unused.setdefault((start, end), []).append(label)
    outcomes: list[Outcome] = []
    mislabeled = []
    for start, end, label in gold:
        labels = unused.get((start, end))
        if labels is None:
            outcomes.append(None)
            continue
        for other in labels:
            if other == label or other in equal.get(label, ()):
                labels.remove(other)
                outcomes.append(True)
                break
        else:
            outcomes.append(False)
            mislabeled.append(labels)
    unlabeled = outcomes.count(True)
    for labels in mislabeled:
        if labels:
            labels.pop()
            unlabeled += 1
    return unlabeled, outcomes
