"""Turning balanced brackets into trees, exactly as written."""

import re
from collections.abc import Iterable
from typing import Any, cast

from fewparse._support.errors import InputError
from fewparse.formats.brackets.pieces import MalformedError, Piece, analyser
from fewparse.formats.brackets.records import (
    Record,
    hide_brackets,
    missing_bracket,
    surplus_bracket,
)
from fewparse.trees.dialects.dialect import Leaf
from fewparse.trees.markup import Style, Written
from fewparse.trees.skeleton import in_context

_WRAPPER_AT_LINE_START = re.compile(r"^[(\[](?: ?[(\[]|(?:TOP|ROOT)\b)", re.MULTILINE)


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


def _assemble(pieces: Iterable[Piece]) -> list[Written] | None:
    """None if a bracket stays open. One that closes too many raises `IndexError`."""
    trees: list[Written] = []
    leaves: list[Leaf] = []
    # A phrase is its label until it closes.
    spans: list[Any] = []
    open_phrases: list[tuple[int, int]] = []
    count = 0
    for label, leaf, closes, rest in pieces:
        if leaf is None:
            open_phrases.append((len(spans), count))
            spans.append(label)
            if not rest:
                continue
            for item in rest:
                if item is None:
                    index, start = open_phrases.pop()
                    spans[index] = start, count, spans[index]
                elif open_phrases:
                    leaves.append(item)
                    count += 1
                else:
                    raise MalformedError(f"{item.written!r} stands outside any bracket")
        else:
            leaves.append(leaf)
            count += 1
            while closes:
                index, start = open_phrases.pop()
                spans[index] = start, count, spans[index]
                closes -= 1
        if not open_phrases:
            trees.append(Written(leaves, spans))
            leaves, spans, count = [], [], 0
    return None if open_phrases else trees


class BracketReader:
    """Reads records in one style.

    With `as_evalb`, empty brackets are dropped, `(TAG )` is an empty word, and no leaf is interpreted.
    """

    def __init__(self, style: Style, source: str, *, as_evalb: bool = False) -> None:
        self.style, self._source = style, source
        self._dialect, self._notation = style
        self._analyser = analyser(style, as_evalb)

    def read(self, record: Record) -> list[Written]:
        """The record's trees."""
        text = hide_brackets(self._dialect.nested, self._checked_text(record))
        before, *pieces = text.split(self._notation.brackets[0])
        remaining = iter(pieces)
        try:
            if before.strip():
                raise MalformedError(f"{before.strip()[:40]!r} stands outside any bracket")
            trees = _assemble(map(self._analyser.piece, remaining))
        except (MalformedError, IndexError) as error:
            reached = len(pieces) - 1 - sum(1 for _ in remaining)
            line = record.line + sum(piece.count("\n") for piece in pieces[:reached])
            surplus = isinstance(error, IndexError)
            problem = surplus_bracket(self._notation.brackets) if surplus else str(error)
            raise InputError(self._source, line, problem) from None
        if trees is None:
            raise InputError(self._source, record.line, missing_bracket(self._notation.brackets))
        if self._notation.first == "label" or self._analyser.may_hide_words(text):
            for leaves, spans in trees:
                in_context(cast(list[Leaf], leaves), spans, self._dialect)
        return trees

    def _checked_text(self, record: Record) -> str:
        text = record.text
        if record.inner_comment_line is not None and not self._notation.has_tags:
            if record.uncut is None:
                raise InputError(
                    self._source,
                    record.inner_comment_line,
                    "this could be a comment or words of the tree. Move a comment out of the tree; "
                    "keep words on one line with a bracket that closes after them",
                )
            text = record.uncut
        if "\n" in text and self._notation.first != "word" and _swallows_trees(text):
            raise InputError(self._source, record.line, missing_bracket(self._notation.brackets))
        return text
