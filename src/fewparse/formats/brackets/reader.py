"""Turning balanced brackets into trees, exactly as written."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from fewparse._support.errors import InputError
from fewparse._support.files import INVISIBLE, split_tokens
from fewparse.formats.brackets.records import (
    Record,
    hide_brackets,
    missing_bracket,
    show_brackets,
    surplus_bracket,
)
from fewparse.trees.dialects.dialect import Leaf
from fewparse.trees.markup import Bracket, Style, Written
from fewparse.trees.skeleton import in_context
from fewparse.trees.symbols import EMPTY_ELEMENT, ROUND, escape, unescape

# A piece is the text from one opening bracket to the next, as (label, leaf, closes, rest).
# For a tagged leaf, `closes` counts the phrases that end after it. Any other piece opens a phrase;
# `rest` lists its bare leaves and, as None, its closing brackets.
_Piece = tuple[str, Leaf | None, int, tuple[Leaf | None, ...]]

_PIECE_CACHE_SIZE = 1 << 17
_WRAPPER_AT_LINE_START = re.compile(r"^[(\[](?: ?[(\[]|(?:TOP|ROOT)\b)", re.MULTILINE)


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
    """Reads records in one style.

    Pieces such as `DT the) ` recur all the time, so each is analysed only once. With `as_evalb`,
    empty brackets are dropped, `(TAG )` is an empty word, and no leaf is interpreted.
    """

    def __init__(self, style: Style, source: str, *, as_evalb: bool = False) -> None:
        self.style, self._source, self._as_evalb = style, source, as_evalb
        self._dialect, self._notation = style
        self._tagged = self._notation.first == "tag or label"
        self._needs_context = self._notation.first == "label"
        self._pieces: dict[str, _Piece] = {}
        self._leaves: dict[tuple[str, str], Leaf] = {}

    def read(self, record: Record) -> Iterator[Written]:
        """Yield the record's trees."""
        if len(self._pieces) > _PIECE_CACHE_SIZE:
            self._pieces, self._leaves = {}, {}
        known = self._pieces
        text = hide_brackets(self._dialect.nested, self._checked_text(record))
        before, *pieces = text.split(self._notation.brackets[0])
        remaining = iter(pieces)
        leaves: list[Leaf] = []
        spans: list[Bracket] = []
        open_phrases: list[tuple[int, int, str]] = []
        unfinished = (0, 0, "")
        try:
            if before.strip():
                raise _MalformedError(f"{before.strip()[:40]!r} stands outside any bracket")
            for piece in remaining:
                label, leaf, closes, rest = known.get(piece) or self._analyse(piece)
                if leaf is None:
                    open_phrases.append((len(spans), len(leaves), label))
                    spans.append(unfinished)
                    for item in rest:
                        if item is None:
                            index, start, label = open_phrases.pop()
                            spans[index] = start, len(leaves), label
                        elif open_phrases:
                            leaves.append(item)
                        else:
                            raise _MalformedError(f"{item.written!r} stands outside any bracket")
                else:
                    leaves.append(leaf)
                    while closes:
                        index, start, label = open_phrases.pop()
                        spans[index] = start, len(leaves), label
                        closes -= 1
                if not open_phrases:
                    if self._needs_context:
                        in_context(leaves, spans, self._dialect)
                    yield Written(leaves, spans)
                    leaves, spans = [], []
        except (_MalformedError, IndexError) as error:
            reached = len(pieces) - 1 - sum(1 for _ in remaining)
            line = record.line + sum(piece.count("\n") for piece in pieces[:reached])
            surplus = isinstance(error, IndexError)
            problem = surplus_bracket(self._notation.brackets) if surplus else str(error)
            raise InputError(self._source, line, problem) from None
        if open_phrases:
            raise InputError(self._source, record.line, missing_bracket(self._notation.brackets))

    def _checked_text(self, record: Record) -> str:
        text = record.text
        if record.inner_comment_line is not None and not self._tagged:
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

    def _analyse(self, piece: str) -> _Piece:
        inside, *after = piece.split(self._notation.brackets[1])
        # Word processors leave no-break spaces between brackets.
        items = [] if inside.isspace() else split_tokens(inside)
        label = items.pop(0) if items and self._notation.first != "word" else ""
        if not self._as_evalb:
            if len(parts := label.split(maxsplit=1)) == 2:
                label, items = parts[0], [parts[1], *items]
            label = label.strip().strip(INVISIBLE)
        is_note = not self._as_evalb and bool(self._dialect.is_note(label))
        bare = [[] if part.isspace() else split_tokens(part) for part in after]
        if after and not items:
            is_note |= bool(label) and self._dialect.wordless_nodes
            if not (self._as_evalb or is_note):
                raise _MalformedError(self._wordless(label))
            if is_note or (label and inside != inside.rstrip()):
                items = [""]
        if not self._tagged:
            rest: list[Leaf | None] = [self._leaf("", item) for item in items]
            for part in bare:
                rest += [None, *(self._leaf("", item) for item in part)]
            analysed: _Piece = (label, None, 0, tuple(rest))
        elif items[:1] == [EMPTY_ELEMENT] and len(items) == 2 and after and not self._as_evalb:
            # An empty element that lacks its own bracket.
            self._refuse_bare(bare)
            analysed = (label, None, 0, (self._leaf(*items), *[None] * len(after)))
        elif items and after:
            if len(items) > 1 and not (is_note or self._dialect.spaces_in_leaves):
                raise _MalformedError(self._crowded(label, items))
            # A label that is only some kind of space is no tag.
            self._refuse_bare(bare if label or self._as_evalb else [items])
            analysed = (label, self._leaf(label, " ".join(items)), len(after) - 1, ())
        else:
            self._refuse_bare([items, *bare])
            self._needs_context |= is_note or (label == EMPTY_ELEMENT and not self._as_evalb)
            analysed = (label, None, 0, (None,) * len(after))
        self._pieces[piece] = analysed
        return analysed

    def _leaf(self, tag: str, text: str) -> Leaf:
        if (leaf := self._leaves.get((tag, text))) is None:
            brackets = self._notation.brackets
            if self._as_evalb:
                leaf = Leaf(text, tag, True, "word", text, tag)
            elif self._notation.first == "word":
                leaf = Leaf(unescape(unescape(text, brackets)), "", True, "word", text, "")
            else:
                leaf = self._dialect.leaf(tag, show_brackets(text), brackets)
            self._leaves[tag, text] = leaf
        return leaf

    def _wordless(self, label: str) -> str:
        brackets = self._notation.brackets
        return (
            f"{brackets[0]}{label}{brackets[1]} has no word in it. If a bracket is itself the "
            f"word, write {escape(brackets[0], brackets)} or {escape(brackets[1], brackets)}"
        )

    def _refuse_bare(self, groups: list[list[str]]) -> None:
        for word in chain(*groups):
            problem = (
                f"the word {show_brackets(word)[:40]!r} has no tag of its own, as in (NN word)"
            )
            raise _MalformedError(problem + self._advice(""))

    def _crowded(self, tag: str, items: list[str]) -> str:
        problem = f"the tag {tag[:40]!r} has {len(items)} words under it, {' '.join(items)[:40]!r}"
        return problem + self._advice(
            "; if leaves hold a word and its lemma, --dialect word-and-lemma; "
            "if words have spaces in them, --dialect spaced-words"
        )

    def _advice(self, more: str) -> str:
        other = "no-tags" if self._notation.brackets == ROUND else "square-no-tags"
        return (
            ""
            if self._as_evalb
            else f". If these trees have no tags, pass --notation {other}{more}"
        )
