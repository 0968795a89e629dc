"""What the text from one opening bracket to the next means."""

import re
import sys
from functools import lru_cache
from itertools import chain

from fewparse._support.files import INVISIBLE, split_tokens
from fewparse._support.memo import Memo
from fewparse.formats.brackets.records import show_brackets
from fewparse.trees.dialects.dialect import Leaf
from fewparse.trees.markup import Style
from fewparse.trees.symbols import EMPTY_ELEMENT, ROUND, escape, unescape

Piece = tuple[str, Leaf | None, int, tuple[Leaf | None, ...]]
"""`(label, leaf, closes, rest)`. After a tagged leaf, `closes` phrases end. Any other piece opens a
phrase, and `rest` lists its bare leaves and, as None, its closing brackets."""

_CACHE_SIZE = 1 << 17
# A short cut for nearly all new pieces.
_USUAL_LEAF = re.compile(r"([!-(*-~]+) ([^\s)]+)\)[)\s]*")


class MalformedError(Exception):
    """A fault in the piece being read."""


@lru_cache(maxsize=4)
def analyser(style: Style, as_evalb: bool) -> Analyser:
    """Files in one style share their pieces."""
    return Analyser(style, as_evalb)


def _tokens(text: str) -> list[str]:
    """Word processors leave no-break spaces between brackets."""
    return [] if text.isspace() else split_tokens(text)


class Analyser:
    """Pieces such as `DT the) ` recur all the time, so each is analysed only once."""

    def __init__(self, style: Style, as_evalb: bool) -> None:
        self._dialect, self._notation = style
        self._as_evalb = as_evalb
        self._tagged = self._notation.has_tags
        self._is_penn = self._tagged and self._notation.brackets == ROUND
        self._leaves = Memo(self._leaf, _CACHE_SIZE)
        self.piece = Memo(self._analyse, _CACHE_SIZE).__getitem__
        self._wordless_labels: set[str] = set()

    def may_hide_words(self, text: str) -> bool:
        """Whether analysed text may have a phrase, such as `CODE`, whose leaves are no words."""
        return any(map(text.__contains__, self._wordless_labels))

    def _analyse(self, piece: str) -> Piece:
        if self._is_penn and (usual := _USUAL_LEAF.fullmatch(piece)):
            return "", self._leaves[usual[1], usual[2]], piece.count(")") - 1, ()
        inside, *after = piece.split(self._notation.brackets[1])
        label, items = self._label_and_items(inside)
        is_note = not self._as_evalb and self._dialect.is_note(label)
        bare = [_tokens(part) for part in after]
        if after and not items:
            is_note |= bool(label) and self._dialect.wordless_nodes
            if not (self._as_evalb or is_note):
                raise MalformedError(self._wordless(label))
            if is_note or (label and inside != inside.rstrip()):
                items = [""]
        if not self._tagged:
            rest: list[Leaf | None] = [self._leaves["", item] for item in items]
            for part in bare:
                rest += [None, *(self._leaves["", item] for item in part)]
            return label, None, 0, tuple(rest)
        if items[:1] == [EMPTY_ELEMENT] and len(items) == 2 and after and not self._as_evalb:
            # An empty element that lacks its own bracket.
            self._refuse_bare(bare)
            return label, None, 0, (self._leaves[items[0], items[1]], *[None] * len(after))
        if items and after:
            if len(items) > 1 and not (is_note or self._dialect.spaces_in_leaves):
                raise MalformedError(self._crowded(label, items))
            # A label that is only some kind of space is no tag.
            self._refuse_bare(bare if label or self._as_evalb else [items])
            return label, self._leaves[label, " ".join(items)], len(after) - 1, ()
        self._refuse_bare([items, *bare])
        if not self._as_evalb and (is_note or label in (EMPTY_ELEMENT, *self._dialect.headers)):
            self._wordless_labels.add(label)
        return label, None, 0, (None,) * len(after)

    def _label_and_items(self, inside: str) -> tuple[str, list[str]]:
        items = _tokens(inside)
        label = items.pop(0) if items and self._notation.first != "word" else ""
        if self._as_evalb:
            return label, items
        if len(parts := label.split(maxsplit=1)) == 2:
            label, items = parts[0], [parts[1], *items]
        return sys.intern(label.strip().strip(INVISIBLE)), items

    def _leaf(self, tag_and_text: tuple[str, str]) -> Leaf:
        (tag, text), brackets = tag_and_text, self._notation.brackets
        if self._as_evalb:
            return Leaf(text, tag, True, "word", text, tag)
        if self._notation.first == "word":
            return Leaf(unescape(unescape(text, brackets)), "", True, "word", text, "")
        return self._dialect.leaf(sys.intern(tag), show_brackets(text), brackets)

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
            raise MalformedError(problem + self._advice(""))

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
