"""Scoring predicted trees against gold ones."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fewparse._support.errors import FewparseError
from fewparse.formats.reading import TreeReader, TreeSource
from fewparse.scoring import statistics
from fewparse.scoring.alignment import align
from fewparse.scoring.conventions import Convention, find_convention, fitted
from fewparse.scoring.labels import LabelScore, LabelTally
from fewparse.scoring.layers import LayerScore, LayerTally
from fewparse.scoring.matching import equivalents, match
from fewparse.scoring.statistics import Counts, Difference, Measure
from fewparse.trees.transforms import moved
from fewparse.trees.tree import Bracket, Tree

_COUNTING_VERSION = 1
_LENGTH_BOUNDS = (0, 10, 20, 30, 40, 60, None)


@dataclass(frozen=True)
class LengthScore:
    """F1 on the sentences of `shortest` to `longest` tokens, punctuation included."""

    shortest: int
    longest: int | None
    sentences: int
    labeled_f1: float
    unlabeled_f1: float


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    """Per-sentence counts under one convention. Every figure derives from them."""

    convention: Convention
    labeled_counts: Counts
    unlabeled_counts: Counts
    lengths: NDArray[np.int64]
    by_label: dict[str, LabelScore]
    has_labels: bool
    """Whether both sides have labels, without which the labelled score says nothing."""
    layers: dict[str, LayerScore]
    """`functions`, `empties` and `antecedents`, as far as the gold trees have them."""
    failed: int
    """How many predictions were failed parses, which count as sentences without brackets."""

    @cached_property
    def labeled(self) -> Measure:
        return statistics.measure(self.labeled_counts, self.convention.average)

    @cached_property
    def unlabeled(self) -> Measure:
        return statistics.measure(self.unlabeled_counts, self.convention.average)

    def f1(self, average: Literal["corpus", "sentence"], *, labeled: bool = False) -> float:
        """F1 under either average, whichever the convention has."""
        counts = self.labeled_counts if labeled else self.unlabeled_counts
        return statistics.percentages(counts, average)[2]

    @property
    def signature(self) -> str:
        """The settings behind this score, to quote with it."""
        bootstrap = f"bootstrap:{statistics.RESAMPLES}"
        return f"fewparse-score:{_COUNTING_VERSION}|{self.convention.signature}|{bootstrap}"

    @cached_property
    def by_length(self) -> list[LengthScore]:
        rows = []
        for below, longest in pairwise(_LENGTH_BOUNDS):
            assert below is not None
            chosen = (self.lengths > below) & (self.lengths <= (longest or np.inf))
            if chosen.any():
                labeled, unlabeled = (
                    statistics.percentages(counts[chosen], self.convention.average)[2]
                    for counts in (self.labeled_counts, self.unlabeled_counts)
                )
                rows.append(LengthScore(below + 1, longest, int(chosen.sum()), labeled, unlabeled))
        return rows

    def against(self, other: Score) -> dict[str, Difference]:
        """Test this system's `labeled` and `unlabeled` F1 against another's on the same trees."""
        if self.convention != other.convention or not np.array_equal(self.lengths, other.lengths):
            raise FewparseError("a paired test needs the same gold trees and the same convention")
        average = self.convention.average
        return {
            "labeled": statistics.paired_test(self.labeled_counts, other.labeled_counts, average),
            "unlabeled": statistics.paired_test(
                self.unlabeled_counts, other.unlabeled_counts, average
            ),
        }

    def to_dict(self) -> dict[str, Any]:
        """What `fewparse score --json` prints."""
        return {
            "labeled": asdict(self.labeled) | self._both_averages(labeled=True),
            "unlabeled": asdict(self.unlabeled) | self._both_averages(labeled=False),
            **{name: asdict(layer) for name, layer in self.layers.items()},
            "signature": self.signature,
            "failed": self.failed,
            "sentences": len(self.lengths),
            "has_labels": self.has_labels,
            "by_label": {label: asdict(row) for label, row in self.by_label.items()},
            "by_length": [asdict(row) for row in self.by_length],
        }

    def _both_averages(self, *, labeled: bool) -> dict[str, float]:
        return {
            "corpus_f1": self.f1("corpus", labeled=labeled),
            "sentence_f1": self.f1("sentence", labeled=labeled),
        }

    def __repr__(self) -> str:
        return (
            f"<Score {self.convention.name}: F1 {self.unlabeled.f1:.2f} unlabeled, "
            f"{self.labeled.f1:.2f} labeled, {len(self.lengths)} sentences>"
        )


def score(
    gold: TreeSource,
    predicted: TreeSource,
    convention: str | Convention = "default",
    *,
    punctuation: Iterable[str] | None = None,
    max_length: int | None = None,
) -> Score:
    """Score trees, or files of trees, in the same order.

    Predictions need no tags, and may lack punctuation, case and rare words. Other differences in the
    words raise. `punctuation` names the gold tags whose words are not scored, if they are not to be
    found. `max_length` leaves out the sentences with more scored words.
    """
    rules = find_convention(convention, punctuation, max_length)
    return score_pairs(paired(gold, predicted, rules), rules)


def paired(
    gold: TreeSource, predicted: TreeSource, convention: Convention
) -> Iterator[tuple[Tree, Tree]]:
    """Each gold tree with its prediction, over the same words."""
    predictions = TreeReader(allow_failed=True).locate(predicted, "<predicted>")
    return align(TreeReader().locate(gold, "<gold>"), predictions, convention)


def score_pairs(
    pairs: Iterable[tuple[Tree, Tree]], convention: str | Convention = "default"
) -> Score:
    """Score a stream of (gold, predicted) trees over the same words."""
    rules = named = find_convention(convention)
    equal = equivalents(rules.equal_labels)
    rows = array("q")
    tally = LabelTally(rules.equal_labels)
    layers, seen, failed = LayerTally(), False, 0
    for (gold_tree, predicted_tree), rules in fitted(named, pairs, itemgetter(0)):
        keep = rules.kept_words(gold_tree)
        position = list(accumulate(keep, initial=0))
        if rules.is_too_long(length := position[-1]):
            continue
        seen, failed = True, failed + (not predicted_tree.words)
        brackets = moved(gold_tree.spans, position), moved(predicted_tree.spans, position)
        layers.add((gold_tree, predicted_tree), brackets, position)
        if length < rules.fewest_words:
            continue
        gold = rules.counted_brackets(brackets[0], length)
        predicted = rules.counted_brackets(brackets[1], length)
        if rules.duplicates == "counted":
            unlabeled, found = match(gold, predicted, equal)
            sizes = len(gold), len(predicted)
            rows.extend((found.count(True), *sizes, unlabeled, *sizes, len(keep)))
        else:
            plain = _merged_counts(
                [(start, end, "") for start, end, _ in gold],
                [(start, end, "") for start, end, _ in predicted],
                rules,
            )
            rows.extend((*_merged_counts(gold, predicted, rules), *plain, len(keep)))
            gold, predicted = list(dict.fromkeys(gold)), list(dict.fromkeys(predicted))
            _, found = match(gold, predicted, equal)
        tally.add(gold, predicted, found)
    if not seen:
        short = "" if named.max_length is None else f" of at most {named.max_length} words"
        raise FewparseError(f"there are no gold trees{short} to score against")
    table = np.array(rows, np.int64).reshape(-1, 7)
    return Score(
        rules, table[:, :3], table[:, 3:6], table[:, 6], *tally.table(), layers.scores(), failed
    )


def _merged_counts(
    gold: list[Bracket], predicted: list[Bracket], rules: Convention
) -> tuple[int, int, int]:
    copies, distinct = Counter(gold), list(dict.fromkeys(predicted))
    _, found = match(list(copies), distinct, equivalents(rules.equal_labels))
    total = len(copies)
    if rules.duplicates == "merged-if-found":
        total = sum(1 if hit else count for count, hit in zip(copies.values(), found, strict=True))
    return found.count(True), total, len(distinct)
