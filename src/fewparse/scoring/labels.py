"""The breakdown of a score by phrase label."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from operator import itemgetter

from fewparse.scoring.matching import Outcome
from fewparse.trees.tree import Bracket

_LABEL = itemgetter(2)
_BATCH = 1000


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
        self._gold: Counter[tuple[str, Outcome]] = Counter()
        self._predicted: Counter[str] = Counter()
        self._waiting: tuple[list[Bracket], list[Bracket], list[Outcome]] = [], [], []

    def add(self, gold: list[Bracket], predicted: list[Bracket], outcomes: list[Outcome]) -> None:
        """Count one sentence. Counting many at once takes less time."""
        all_gold, all_predicted, all_outcomes = self._waiting
        all_gold += gold
        all_predicted += predicted
        all_outcomes += outcomes
        if len(all_gold) + len(all_predicted) > _BATCH:
            self._count()

    def _count(self) -> None:
        (gold, predicted, outcomes), self._waiting = self._waiting, ([], [], [])
        self._gold.update(zip(map(_LABEL, gold), outcomes, strict=True))
        self._predicted.update(map(_LABEL, predicted))

    def table(self) -> tuple[dict[str, LabelScore], bool]:
        """Rows by falling gold count, and whether both sides have labels."""
        self._count()
        gold, predicted, matched, mislabeled = (Counter[str]() for _ in range(4))
        for label, count in self._predicted.items():
            predicted[self._listed_as.get(label, label)] += count
        for (label, outcome), count in self._gold.items():
            name = self._listed_as.get(label, label)
            gold[name] += count
            if outcome is not None:
                (matched if outcome else mislabeled)[name] += count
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
