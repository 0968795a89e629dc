"""Empty elements, and the phrases that they are linked to."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from fewparse._support.memo import Memo
from fewparse.trees.dialects.dialect import INDEX, Dialect, Leaf
from fewparse.trees.layers import continuous, dressed, layers_of, style_of
from fewparse.trees.markup import Bracket, Layers, Written
from fewparse.trees.skeleton import words_before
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


EmptyFields = tuple[int, str, str, tuple[int, int] | None]
"""An `Empty` as a plain tuple, which is several times cheaper to make."""


class Filler(NamedTuple):
    """One of a tree's spans or, if it `is_empty`, of its inserts."""

    is_empty: bool
    number: int


class Link(NamedTuple):
    """An empty element, as a leaf of an insert, and the node that has its index."""

    insert: int
    leaf: int
    kind: str
    filler: Filler | None
    is_on_text: bool
    """Whether the index is written as in `(NP *T*-1)`, rather than as in `(NP-1 *T*)`."""


def kind_of(leaf: Leaf) -> str:
    return _KIND_AND_INDEX[leaf.word][0]


def _kind_and_index(text: str) -> tuple[str, int | None]:
    indices = {mark: int(number) for mark, number in INDEX.findall(text)}
    return INDEX.sub("", text), indices.get("-")


_KIND_AND_INDEX = Memo(_kind_and_index)


def top_label(subtree: Written) -> str:
    return subtree.brackets[0][2] if subtree.brackets else subtree.leaves[0].tag


def links_of(tree: Tree, layers: Layers | None = None) -> list[Link]:
    """One for each empty element. Pass the tree's `layers` if you have them."""
    layers, dialect, links = layers or layers_of(tree), style_of(tree).dialect, []
    for number, (_, _, subtree) in enumerate(layers.inserts):
        for place, leaf in enumerate(subtree.leaves):
            if leaf.kind == "empty":
                kind, index = _meaning(leaf, top_label(subtree), dialect)
                filler = None if index is None else _filler(index, layers, dialect, number)
                links.append(Link(number, place, kind, filler, kind != leaf.word))
    return links


def _meaning(leaf: Leaf, top: str, dialect: Dialect) -> tuple[str, int | None]:
    """An empty element's kind and index, which may stand on its text or on the `top` label."""
    kind, index = _KIND_AND_INDEX[leaf.word]
    # A null word is a filler and no trace, so the index over it is not its own.
    return kind, index if kind != leaf.word or "0" in kind else dialect.label(top).coindex


def _filler(index: int, layers: Layers, dialect: Dialect, trace: int) -> Filler | None:
    """The node with an index. Where traces have it too, phrases come first, and then null words."""
    for number, label in enumerate(layers.labels or ()):
        if dialect.label(label).coindex == index:
            return Filler(False, number)
    subtrees = ((n, insert.subtree) for n, insert in enumerate(layers.inserts) if n != trace)
    bearers = [
        (_is_trace(leaves[0]), number)
        for number, (leaves, brackets) in subtrees
        for label in (*(label for _, _, label in brackets), *(leaf.tag for leaf in leaves))
        if dialect.label(label).coindex == index
    ]
    return Filler(True, min(bearers)[1]) if bearers else None


def _is_trace(leaf: Leaf) -> bool:
    return "0" not in kind_of(leaf)


def empties_of(tree: Tree, layers: Layers | None = None) -> list[Empty]:
    """From left to right. Pass `layers` to read those in place of the tree's own."""
    written = continuous(dressed(tree, layers, tree.markup) if layers else tree)
    before = words_before(written)
    return list(map(Empty._make, find_empties(written, style_of(tree).dialect, before, before)))


def find_empties(
    written: Written, dialect: Dialect, before: Sequence[int], edges: Sequence[int]
) -> list[EmptyFields]:
    """The fields of each `Empty`, as `links_of` links them but without taking the tree apart.

    `before` counts the words before each leaf, and `edges` numbers the ends of antecedents.
    """
    leaves, brackets = written
    found = []
    for place in [place for place, leaf in enumerate(leaves) if leaf.kind == "empty"]:
        words, top = before[place], (place, place + 1, leaves[place].tag)
        # Only a bracket that opens after the last word can be without words.
        for node in islice(brackets, bisect_left(brackets, (before.index(words),)), None):
            if node[0] > place:
                break
            if place < node[1] and before[node[1]] == words:
                top = node
                break
        kind, index = _meaning(leaves[place], top[2], dialect)
        filler = None if index is None else _antecedent(index, written, dialect, before, top)
        category = dialect.category(top[2]) or EMPTY_ELEMENT
        found.append((words, category, kind, filler and (edges[filler[0]], edges[filler[1]])))
    return found


def _antecedent(
    index: int, written: Written, dialect: Dialect, before: Sequence[int], trace: Bracket
) -> Bracket | None:
    (leaves, brackets), digits, split = written, str(index), dialect.label
    nodes = []
    for node in brackets:
        if digits in node[2] and split(node[2]).coindex == index:
            if before[node[0]] < before[node[1]]:
                return node
            nodes.append(node)
    nodes += [
        (place, place + 1, leaf.tag)
        for place, leaf in enumerate(leaves)
        if not leaf.is_word and split(leaf.tag).coindex == index
    ]
    others = [node for node in nodes if not trace[0] <= node[0] < trace[1]]
    return min(others, key=lambda node: (_is_trace(leaves[node[0]]), node), default=None)
