"""evalb's report, column for column."""

from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any

import numpy as np

from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike
from fewparse.scoring.evalb.forest import Flags, Numbers
from fewparse.scoring.evalb.parameters import Parameters
from fewparse.scoring.evalb.reading import Batch, UnpairedError, read_batches
from fewparse.scoring.evalb.sentences import ERROR, SCORED, SKIPPED, Sentences, score_batch

_RULE = "=" * 76
_HEADER = (
    "  Sent.                        Matched  Bracket   Cross        Correct Tag",
    " ID  Len.  Stat. Recal  Prec.  Bracket gold test Bracket Words  Tags Accracy",
    _RULE,
)
_ROW = "%4d  %3d    %d  %6.2f %6.2f   %3d    %3d  %3d    %3d   %4d  %4d   %6.2f"


def _percent(part: Numbers | int, whole: Numbers | int) -> Any:
    return 100 * part / np.maximum(whole, 1)


class _Totals:
    def __init__(self) -> None:
        self.statuses, self.counts = np.zeros(3, np.int64), np.zeros(6, np.int64)
        self.complete = self.no_crossing = self.little_crossing = 0

    def add(self, sentences: Sentences, chosen: Flags | bool = True) -> None:
        self.statuses += [np.sum(chosen & (sentences.statuses == status)) for status in range(3)]
        counts = sentences.counts[:, chosen & (sentences.statuses == SCORED)]
        matched, gold, test, crossing, _, _ = counts
        self.counts += counts.sum(axis=1)
        self.complete += np.sum((matched == gold) & (gold == test))
        self.no_crossing += np.sum(crossing == 0)
        self.little_crossing += np.sum(crossing <= 2)

    def row(self) -> str:
        matched, gold, test, crossing, words, tags = self.counts.tolist()
        brackets = (
            f"                {_percent(matched, gold):6.2f} {_percent(matched, test):6.2f} "
            f"{matched:6d} {gold:5d} {test:5d}  {crossing:5d}"
        )
        return (
            brackets if gold and test else ""
        ) + f"  {words:5d} {tags:5d}   {_percent(tags, words):6.2f}"

    def summary(self, title: str) -> Iterator[str]:
        matched, gold, test, crossing, words, tags = self.counts.tolist()
        valid = int(self.statuses[SCORED])
        recall, precision = _percent(matched, gold), _percent(matched, test)
        rows = {
            "Number of sentence": self.statuses.sum(),
            "Number of Error sentence": self.statuses[ERROR],
            "Number of Skip  sentence": self.statuses[SKIPPED],
            "Number of Valid sentence": valid,
            "Bracketing Recall": recall,
            "Bracketing Precision": precision,
            "Bracketing FMeasure": 2 * precision * recall / (precision + recall)
            if matched
            else "-nan",
            "Complete match": _percent(self.complete, valid),
            "Average crossing": crossing / valid if valid else 0.0,
            "No crossing": _percent(self.no_crossing, valid),
            "2 or less crossing": _percent(self.little_crossing, valid),
            "Tagging accuracy": _percent(tags, words),
        }
        yield from ("", f"-- {title} --")
        for name, value in rows.items():
            yield f"{name:<26}= {value:{'6.2f' if isinstance(value, float) else '>6'}}"


def _rows(sentences: Sentences, first: int) -> Iterator[str]:
    matched, gold, test, _, words, tags = sentences.counts
    columns = (
        first + np.arange(len(matched)),
        sentences.lengths,
        sentences.statuses,
        _percent(matched, gold),
        _percent(matched, test),
        *sentences.counts,
        _percent(tags, words),
    )
    return map(_ROW.__mod__, zip(*(column.tolist() for column in columns), strict=True))


def _listing(compared: Batch, index: int) -> Iterator[str]:
    """The words and brackets that were compared, gold beside test."""
    words, spans = [], []
    for forest in (compared.gold, compared.test):
        first, last = edges = forest.edges[index : index + 2]
        leaves = (compared.codes.spell(part[first:last]) for part in (forest.tags, forest.words))
        words.append(
            [
                f"{i:3d} : {tag:<6}  {word}"
                for i, (tag, word) in enumerate(zip(*leaves, strict=True))
            ]
        )
        brackets = forest.brackets(slice(*np.searchsorted(forest.starts, edges)))
        spans.append(
            [f"{start - first:3d} {end - first:3d} : {name}" for start, end, name in brackets]
        )
    for columns in (words, spans):
        yield from (
            f"{left:<38}  {right}".rstrip() for left, right in zip_longest(*columns, fillvalue="")
        )
    yield "========"


def evalb(
    gold: PathLike,
    test: PathLike,
    parameters: Parameters | None = None,
    *,
    warn: Callable[[str], None] = lambda message: None,
    encoding: str = "utf-8",
) -> Iterator[str]:
    """Yield the lines of evalb's report. Its messages about error sentences go to `warn`.

    Raises for a malformed file, past the limit on errors, and, after the summary of the lines
    that could be paired, if one file has more trees than the other.
    """
    parameters = parameters or Parameters()
    everything, short = _Totals(), _Totals()
    errors, unpaired = 0, None
    yield from _HEADER
    try:
        for batch in read_batches(gold, test, encoding):
            sentences, first = score_batch(batch, parameters), int(everything.statuses.sum()) + 1
            for index, row in enumerate(_rows(sentences, first)):
                if index in sentences.errors:
                    warn(f"{first + index} : {sentences.errors[index]}")
                    if errors > parameters.max_errors:
                        raise FewparseError(
                            f"too many error sentences; the limit (-e) is {parameters.max_errors}"
                        )
                    errors += 1
                yield row
                if parameters.debug and sentences.statuses[index] == SCORED:
                    yield from _listing(sentences.compared, index)
            everything.add(sentences)
            short.add(sentences, sentences.lengths <= parameters.cutoff)
    except UnpairedError as error:
        unpaired = error
    yield from (_RULE, everything.row(), "=== Summary ===")
    yield from everything.summary("All")
    yield from short.summary(f"len<={parameters.cutoff}")
    if unpaired is not None:
        raise unpaired
