"""The breakdown of a score by phrase label."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

from fewparse.trees.tree import Span


@dataclass(frozen=True)
class LabelScore:
    """How the phrases of one label fared. Output without labels has only `span_recall`."""

    gold: int
    span_recall: float | None
    """The share of gold phrases with this label whose words were bracketed at all."""
    predicted: int
    precision: float | None
    recall: float | None
    f1: float | None


class LabelTally:
    """Counts brackets by label. Of two equal labels, the second is listed under the first."""

    def __init__(self, equal_labels: Iterable[tuple[str, str]]) -> None:
        self._listed_as = {second: first for first, second in equal_labels}
        self._counts: list[Counter[str]] = [Counter() for _ in range(4)]
        # Gathering labels and counting them in bulk is much the faster.
        self._pending: list[list[str]] = [[] for _ in range(4)]

    def add(self, gold: list[Span], predicted: list[Span], found: list[bool]) -> None:
        """Count one sentence; `found` marks the gold brackets matched with their label."""
        all_gold, all_predicted, matched, mislabeled = self._pending
        labels = [span[2] for span in gold]
        all_gold += labels
        all_predicted += [span[2] for span in predicted]
        matched += compress(labels, found)
        if not all(found):
            extents = {span[:2] for span in predicted}
            mislabeled += [
                s[2] for s, hit in zip(gold, found, strict=True) if not hit and s[:2] in extents
            ]
        if len(all_gold) > 100_000:
            self._flush()

    def _flush(self) -> None:
        for counter, labels in zip(self._counts, self._pending, strict=True):
            for label, count in Counter(labels).items():
                counter[self._listed_as.get(label, label)] += count
            labels.clear()

    def table(self) -> tuple[dict[str, LabelScore], bool]:
        """Rows by falling gold count, and whether both sides have labels."""
        self._flush()
        gold, predicted, matched, mislabeled = self._counts
        # Unlabeled parsers often write one dummy label.
        has_labels = any(gold) and (len(predicted) > 1 or any(filter(None, matched)))

        def share(part: int, whole: float, known: bool = has_labels) -> float | None:
            return 100 * part / whole if whole and known else None

        names = (gold | predicted) if has_labels else gold
        return {
            label: LabelScore(
                gold[label],
                share(matched[label] + mislabeled[label], gold[label], known=True),
                predicted[label],
                share(matched[label], predicted[label]),
                share(matched[label], gold[label]),
                share(matched[label], (gold[label] + predicted[label]) / 2),
            )
            for label in sorted(filter(None, names), key=lambda label: (-gold[label], label))
        }, has_labels
