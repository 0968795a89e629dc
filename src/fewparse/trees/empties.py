"""Empty elements, and the phrases that they are linked to."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from fewparse.trees.crossing import uncrossed
from fewparse.trees.dialects.dialect import INDEX, Dialect, Leaf
from fewparse.trees.layers import style_of, written_of
from fewparse.trees.markup import Bracket
from fewparse.trees.symbols import EMPTY_ELEMENT
from fewparse.trees.tree import Tree


class Empty(NamedTuple):
    """An empty element, such as the trace in `(NP-SBJ (-NONE- *T*-1))`."""

    position: int
    """How many words come before it."""
    category: str
    """That of the highest node over it that has no words, here `NP`."""
    kind: str
    """Its text without the index, here `*T*`."""
    antecedent: tuple[int, int] | None = None
    """The start and end of the phrase with its index. They are equal if that is empty too."""


def kind_and_index(leaf: Leaf, parent: str, dialect: Dialect) -> tuple[str, int | None]:
    """The index is that by which a trace points at its filler: its own or, as in CRAFT, its parent's.

    A null word (`0`) is a filler and no trace, so the index of its parent is not its own.
    """
    if own := INDEX.search(leaf.word):
        return INDEX.sub("", leaf.word), int(own[2])
    return leaf.word, None if "0" in leaf.word else dialect.label(parent).coindex


def empties_of(tree: Tree) -> list[Empty]:
    if tree.markup is None:
        return []
    leaves, brackets = uncrossed(written_of(tree))[0]
    places = [place for place, leaf in enumerate(leaves) if leaf.kind == "empty"]
    if not places:
        return []
    dialect, found = style_of(tree).dialect, []
    before = list(accumulate([leaf.is_word for leaf in leaves], initial=0))
    wordless = [node for node in brackets if before[node[0]] == before[node[1]]]
    bearers: list[Bracket] | None = None
    for place in places:
        leaf = leaves[place]
        labels = [name for start, end, name in wordless if start <= place < end] + [leaf.tag]
        labels = [name for name in labels if name not in ("", EMPTY_ELEMENT)]
        kind, index = kind_and_index(leaf, labels[-1] if labels else "", dialect)
        filler = None
        if index is not None:
            if bearers is None:
                bearers = [*brackets, *((n, n + 1, x.written_tag) for n, x in enumerate(leaves))]
                bearers = [node for node in bearers if node[2][-1:].isdigit()]
            filler = _filler(bearers, place, index, dialect, before, leaves)
        category = dialect.category(labels[0]) if labels else leaf.tag
        found.append(Empty(before[place], category, kind, filler))
    return found


def _filler(
    bearers: list[Bracket],
    place: int,
    index: int,
    dialect: Dialect,
    before: list[int],
    leaves: Sequence[Leaf],
) -> tuple[int, int] | None:
    """Where other traces have the index on their labels too, words win, and then a null word."""
    candidates = [
        (before[start] == before[end], "0" not in leaves[start].word, before[start], before[end])
        for start, end, label in bearers
        if dialect.label(label).coindex == index and (start, end) != (place, place + 1)
    ]
    return min(candidates)[2:] if candidates else None
