"""Turning balanced brackets into trees, exactly as written."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal, NamedTuple

from fewparse._support.errors import InputError
from fewparse._support.files import INVISIBLE, split_tokens
from fewparse.formats.brackets.records import Record, missing_bracket, surplus_bracket
from fewparse.trees.symbols import ROUND, SQUARE, escape, unescape
from fewparse.trees.tree import Bracket


@dataclass(frozen=True)
class Notation:
    """How trees are spelled. `first` says what the first item in a bracket is."""

    brackets: str
    first: Literal["tag or label", "label", "word"]


NOTATIONS = {
    "penn": Notation(ROUND, "tag or label"),
    "no-tags": Notation(ROUND, "label"),
    "unlabeled": Notation(ROUND, "word"),
    "square-tags": Notation(SQUARE, "tag or label"),
    "square-no-tags": Notation(SQUARE, "label"),
    "square-unlabeled": Notation(SQUARE, "word"),
}

# A piece is the text from one opening bracket to the next, as (label, word, closes, rest).
# A tagged word has its tag as `label`, and `closes` counts the phrases that end after it.
# Any other piece opens a phrase; `rest` lists its bare words and, as None, its closing brackets.
_Piece = tuple[str, str | None, int, tuple[str | None, ...]]

_PIECE_CACHE_SIZE = 1 << 18
_WRAPPER_AT_LINE_START = re.compile(r"^[(\[](?: ?[(\[]|(?:TOP|ROOT)\b)", re.MULTILINE)


class RawTree(NamedTuple):
    """A tree as written: wrappers are brackets like any other. Without tags, `tags` is empty."""

    words: list[str]
    brackets: list[Bracket]
    tags: list[str]


class _MalformedError(Exception):
    """A fault in the piece being read."""


def _swallows_trees(text: str) -> bool:
    """Whether a missing bracket and a later surplus one have made several trees into one.

    The sign is a later line that starts, unindented, like a tree of its own.
    """
    if _WRAPPER_AT_LINE_START.match(text):
        return bool(_WRAPPER_AT_LINE_START.search(text, 1))
    first, second = text.split("\n", 1)
    opening, closing = ("[", "]") if text[0] == "[" else ("(", ")")
    lacks_one = (
        first.rstrip().endswith(closing) and first.count(opening) == first.count(closing) + 1
    )
    return (
        lacks_one
        and second.lstrip("\n").split()[:1] == first.split()[:1]
        and not second.startswith((" ", "\t"))
    )


class BracketReader:
    """Reads records in one notation.

    Pieces such as `DT the) ` recur all the time, so each is analysed only once. With `as_evalb`,
    empty brackets are dropped, `(TAG )` is an empty word, and escapes are left alone.
    """

    def __init__(self, notation: Notation, source: str, *, as_evalb: bool = False) -> None:
        self._notation, self._source, self._as_evalb = notation, source, as_evalb
        self._tagged = notation.first == "tag or label"
        self._pieces: dict[str, _Piece] = {}

    def read(self, record: Record) -> Iterator[RawTree]:
        """Yield the record's trees."""
        self._check_layout(record)
        if len(self._pieces) > _PIECE_CACHE_SIZE:
            self._pieces.clear()
        known = self._pieces
        opening = self._notation.brackets[0]
        before, *pieces = record.text.split(opening)
        remaining = iter(pieces)
        words: list[str] = []
        tags: list[str] = []
        spans: list[Bracket] = []
        open_phrases: list[tuple[int, int, str]] = []
        unfinished = (0, 0, "")
        try:
            if before.strip():
                raise _MalformedError(f"{before.strip()[:40]!r} stands outside any bracket")
            for piece in remaining:
                label, word, closes, rest = known.get(piece) or self._analyse(piece)
                if word is None:
                    open_phrases.append((len(spans), len(words), label))
                    spans.append(unfinished)
                    for item in rest:
                        if item is None:
                            index, start, label = open_phrases.pop()
                            spans[index] = start, len(words), label
                        elif open_phrases:
                            words.append(item)
                        else:
                            raise _MalformedError(f"{item!r} stands outside any bracket")
                else:
                    words.append(word)
                    tags.append(label)
                    while closes:
                        index, start, label = open_phrases.pop()
                        spans[index] = start, len(words), label
                        closes -= 1
                if not open_phrases:
                    yield RawTree(words, spans, tags)
                    words, tags, spans = [], [], []
        except (_MalformedError, IndexError) as error:
            reached = len(pieces) - 1 - sum(1 for _ in remaining)
            line = record.line + sum(piece.count("\n") for piece in pieces[:reached])
            surplus = isinstance(error, IndexError)
            problem = surplus_bracket(self._notation.brackets) if surplus else str(error)
            raise InputError(self._source, line, problem) from None
        if open_phrases:
            raise InputError(self._source, record.line, missing_bracket(self._notation.brackets))

    def _check_layout(self, record: Record) -> None:
        if record.inner_comment_line is not None and not self._tagged:
            raise InputError(
                self._source,
                record.inner_comment_line,
                "this could be a comment or words of the tree. Move a comment out of the tree; "
                "keep words on one line with a bracket that closes after them",
            )
        if "\n" in record.text and self._notation.first != "word" and _swallows_trees(record.text):
            raise InputError(self._source, record.line, missing_bracket(self._notation.brackets))

    def _analyse(self, piece: str) -> _Piece:
        inside, *after = piece.split(self._notation.brackets[1])
        # Word processors leave no-break spaces between brackets.
        items = [] if inside.isspace() else split_tokens(inside)
        label = items.pop(0) if items and self._notation.first != "word" else ""
        if not self._as_evalb and len(parts := label.split(maxsplit=1)) == 2:
            label, items = parts[0], [parts[1], *items]
        bare = [[] if part.isspace() else split_tokens(part) for part in after]
        if after and not items:
            if not self._as_evalb:
                raise _MalformedError(self._wordless(label))
            if label and inside != inside.rstrip():
                items = [""]
        if self._tagged and items[:1] == ["-NONE-"] and len(items) == 2 and not self._as_evalb:
            label = items.pop(0)  # An empty element that lacks its own bracket.
        if not self._tagged:
            rest: list[str | None] = [*map(self._spell, items)]
            for part in bare:
                rest += [None, *map(self._spell, part)]
            analysed: _Piece = (self._name(label), None, 0, tuple(rest))
        elif len(items) > bool(after) or any(bare):
            raise _MalformedError(self._untagged(next(chain(items[bool(after) :], *bare))))
        elif items and not (self._as_evalb or self._name(label)):
            # Its tag is only some kind of space that does not separate tokens.
            raise _MalformedError(self._untagged(items[0]))
        elif items:
            analysed = (self._name(label), self._spell(items[0]), len(after) - 1, ())
        else:
            analysed = (self._name(label), None, 0, (None,) * len(after))
        self._pieces[piece] = analysed
        return analysed

    def _spell(self, word: str) -> str:
        return word if self._as_evalb else unescape(unescape(word, self._notation.brackets))

    def _name(self, label: str) -> str:
        return label if self._as_evalb else label.strip().strip(INVISIBLE)

    def _wordless(self, label: str) -> str:
        brackets = self._notation.brackets
        return (
            f"{brackets[0]}{label}{brackets[1]} has no word in it. If a bracket is itself the "
            f"word, write {escape(brackets[0], brackets)} or {escape(brackets[1], brackets)}"
        )

    def _untagged(self, word: str) -> str:
        problem = f"the word {word[:40]!r} has no tag of its own, as in (NN word)"
        if self._as_evalb:
            return problem
        other = "no-tags" if self._notation.brackets == ROUND else "square-no-tags"
        return f"{problem}. If these trees have no tags, pass --notation {other}"
