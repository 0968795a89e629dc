"""evalb's report, column for column."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import zip_longest
from operator import add

from fewparse._support.errors import FewparseError, InputError
from fewparse._support.files import PathLike, source_name
from fewparse.scoring.evalb.parameters import Parameters
from fewparse.scoring.evalb.sentences import (
    ERROR,
    SCORED,
    SKIPPED,
    Counts,
    RawTree,
    Sentence,
    SentenceScorer,
    read_sentences,
)

_RULE = "=" * 76
_HEADER = (
    "  Sent.                        Matched  Bracket   Cross        Correct Tag",
    " ID  Len.  Stat. Recal  Prec.  Bracket gold test Bracket Words  Tags Accracy",
    _RULE,
)
_NO_TREE, _ENDED = RawTree([], [], []), RawTree([], [], [])


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0


class _Totals:
    def __init__(self) -> None:
        self.statuses: Counter[int] = Counter()
        self.counts = Counts()
        self.complete = self.no_crossing = self.little_crossing = 0

    def add(self, sentence: Sentence) -> None:
        self.statuses[sentence.status] += 1
        if sentence.status == SCORED:
            counts = sentence.counts
            self.counts = Counts(*map(add, self.counts, counts))
            self.complete += counts.matched == counts.gold == counts.test
            self.no_crossing += counts.crossing == 0
            self.little_crossing += counts.crossing <= 2

    def row(self) -> str:
        matched, gold, test, crossing, words, tags = self.counts
        brackets = (
            f"                {_percent(matched, gold):6.2f} {_percent(matched, test):6.2f} "
            f"{matched:6d} {gold:5d} {test:5d}  {crossing:5d}"
        )
        return (
            brackets if gold and test else ""
        ) + f"  {words:5d} {tags:5d}   {_percent(tags, words):6.2f}"

    def summary(self, title: str) -> Iterator[str]:
        matched, gold, test, crossing, words, tags = self.counts
        valid = self.statuses[SCORED]
        recall, precision = _percent(matched, gold), _percent(matched, test)
        rows = {
            "Number of sentence": self.statuses.total(),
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


def _row(number: int, sentence: Sentence) -> str:
    matched, gold, test, crossing, words, tags = sentence.counts
    return (
        f"{number:4d}  {sentence.length:3d}    {sentence.status}  "
        f"{_percent(matched, gold):6.2f} {_percent(matched, test):6.2f}   "
        f"{matched:3d}    {gold:3d}  {test:3d}    {crossing:3d}   "
        f"{words:4d}  {tags:4d}   {_percent(tags, words):6.2f}"
    )


def _listing(trees: tuple[RawTree, ...]) -> Iterator[str]:
    """The words and brackets that were compared, gold beside test."""
    words = [
        [
            f"{i:3d} : {tag:<6}  {word}"
            for i, (tag, word) in enumerate(zip(t.tags, t.words, strict=True))
        ]
        for t in trees
    ]
    spans = [
        [f"{start:3d} {end:3d} : {label}" for start, end, label in tree.brackets] for tree in trees
    ]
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
    scorer, everything, short = SentenceScorer(parameters), _Totals(), _Totals()
    pairs = zip_longest(
        read_sentences(gold, encoding), read_sentences(test, encoding), fillvalue=_ENDED
    )
    unpaired = None
    yield from _HEADER
    for number, (gold_tree, test_tree) in enumerate(pairs, 1):
        if gold_tree is _ENDED or test_tree is _ENDED:
            if gold_tree is None or test_tree is None:
                continue
            side, path = ("test", test) if gold_tree is _ENDED else ("gold", gold)
            problem = f"Number of lines unmatch (too many lines in {side} file)"
            unpaired = InputError(source_name(path), number, problem)
            break
        sentence = scorer(gold_tree or _NO_TREE, test_tree or _NO_TREE)
        if sentence.status == ERROR:
            warn(f"{number} : {sentence.error}")
            if everything.statuses[ERROR] > parameters.max_errors:
                raise FewparseError(
                    f"too many error sentences; the limit (-e) is {parameters.max_errors}"
                )
        everything.add(sentence)
        if sentence.length <= parameters.cutoff:
            short.add(sentence)
        yield _row(number, sentence)
        if parameters.debug and sentence.compared:
            yield from _listing(sentence.compared)
    yield from (_RULE, everything.row(), "=== Summary ===")
    yield from everything.summary("All")
    yield from short.summary(f"len<={parameters.cutoff}")
    if unpaired is not None:
        raise unpaired
