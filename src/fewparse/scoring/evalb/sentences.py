"""Scoring one pair of lines by evalb's rules."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from itertools import compress
from typing import NamedTuple

from fewparse._support.errors import InputError
from fewparse._support.files import PathLike, read_lines, source_name
from fewparse.formats.brackets.reader import BracketReader
from fewparse.formats.brackets.records import Record
from fewparse.scoring.evalb.parameters import Parameters
from fewparse.scoring.matching import count_crossing, equivalents, match
from fewparse.trees.markup import Style, Written
from fewparse.trees.symbols import ROUND
from fewparse.trees.transforms import spans_over_kept
from fewparse.trees.tree import Bracket

SCORED, ERROR, SKIPPED = 0, 1, 2
_QUOTE_WORDS = ("'", '"', "/")


class Counts(NamedTuple):
    """What one sentence adds to the totals."""

    matched: int = 0
    gold: int = 0
    test: int = 0
    crossing: int = 0
    words: int = 0
    correct_tags: int = 0


class RawTree(NamedTuple):
    """A tree as evalb sees it: wrappers are brackets like any other."""

    words: list[str]
    brackets: list[Bracket]
    tags: list[str]


class Sentence(NamedTuple):
    """The outcome for one line."""

    length: int
    status: int
    counts: Counts = Counts()
    error: str = ""
    compared: tuple[RawTree, ...] = ()
    """The gold and the test tree after deletion."""


def read_sentences(path: PathLike, encoding: str) -> Iterator[RawTree | None]:
    """Each line as one tree, exactly as written. A blank line is None."""
    reader = BracketReader(Style(), source_name(path), as_evalb=True)
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line.count(ROUND[0]) > line.count(ROUND[1]):
            raise InputError(
                source_name(path),
                number,
                "this line lacks a ')'. evalb needs each tree on one line, "
                "as `fewparse convert` writes them",
            )
        yield _side_by_side(list(reader.read(Record(number, line)))) if line.strip() else None


def _side_by_side(trees: list[Written]) -> RawTree:
    leaves, brackets = list(trees[0].leaves), list(trees[0].brackets)
    for more, others in trees[1:]:
        brackets += [(start + len(leaves), end + len(leaves), name) for start, end, name in others]
        leaves += more
    return RawTree([leaf.word for leaf in leaves], brackets, [leaf.tag for leaf in leaves])


class SentenceScorer:
    """Applies one set of parameters."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self._labels = equivalents(parameters.equal_labels)
        self._words = equivalents(parameters.equal_words)
        self._name = cache(self._counted_name)

    def __call__(self, gold: RawTree, test: RawTree) -> Sentence:
        parameters = self._parameters
        length = sum(tag not in parameters.deleted_for_length for tag in gold.tags)
        keeps = [[tag not in parameters.deleted for tag in tree.tags] for tree in (gold, test)]
        if not any(keeps[1]):
            return Sentence(length, SKIPPED)
        if sum(keeps[0]) != sum(keeps[1]):
            self._restore_quotes((gold, test), keeps)
        gold, test = self._reduce(gold, keeps[0]), self._reduce(test, keeps[1])
        if len(gold.words) != len(test.words):
            return Sentence(
                length, ERROR, error=f"Length unmatch ({len(gold.words)}|{len(test.words)})"
            )
        if gold.words != test.words:
            for word, other in zip(gold.words, test.words, strict=True):
                if word != other and other not in self._words.get(word, ()):
                    return Sentence(length, ERROR, error=f"Words unmatch ({word}|{other})")
        unlabeled, found = match(gold.brackets, test.brackets, self._labels)
        counts = Counts(
            found.count(True) if parameters.labeled else unlabeled,
            len(gold.brackets),
            len(test.brackets),
            count_crossing(gold.brackets, test.brackets),
            len(gold.words),
            sum(
                tag == other or other in self._labels.get(tag, ())
                for tag, other in zip(gold.tags, test.tags, strict=True)
            ),
        )
        return Sentence(length, SCORED, counts, compared=(gold, test))

    def _counted_name(self, label: str) -> str | None:
        name = re.split("[-=]", label, maxsplit=1)[0]
        is_deleted = not self._parameters.deleted.isdisjoint({name, *self._labels.get(name, ())})
        return None if is_deleted else name

    def _reduce(self, tree: RawTree, keep: list[bool]) -> RawTree:
        named = [
            (start, end, name)
            for start, end, label in tree.brackets
            if (name := self._name(label)) is not None
        ]
        return RawTree(
            list(compress(tree.words, keep)),
            spans_over_kept(named, keep),
            list(compress(tree.tags, keep)),
        )

    def _restore_quotes(self, trees: tuple[RawTree, RawTree], keeps: list[list[bool]]) -> None:
        """Put back a deleted quotation mark that the other tree keeps at the same position."""
        quotes = [
            [
                index
                for index, (word, tag) in enumerate(zip(tree.words, tree.tags, strict=True))
                if word in _QUOTE_WORDS and tag in self._parameters.quote_tags
            ]
            for tree in trees
        ]
        gold_keep, test_keep = keeps
        for gold_index in quotes[0]:
            for test_index in quotes[1]:
                differs = gold_keep[gold_index] != test_keep[test_index]
                if differs and sum(gold_keep[:gold_index]) == sum(test_keep[:test_index]):
                    gold_keep[gold_index] = test_keep[test_index] = True
