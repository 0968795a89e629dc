"""Empty elements, and the phrases that they are linked to."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from fewparse.trees.dialects.dialect import INDEX, Dialect, Leaf
from fewparse.trees.layers import layers_of, style_of
from fewparse.trees.markup import Layers, Written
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
    return INDEX.sub("", leaf.word) if leaf.word[-1:].isdigit() else leaf.word


def top_label(subtree: Written) -> str:
    return subtree.brackets[0][2] if subtree.brackets else subtree.leaves[0].tag


def links_of(tree: Tree, layers: Layers | None = None) -> list[Link]:
    """One for each empty element. Pass the tree's `layers` if you have them."""
    layers, dialect = layers or layers_of(tree), style_of(tree).dialect
    links, bearers = [], None
    for number, (_, _, subtree) in enumerate(layers.inserts):
        for place, leaf in enumerate(subtree.leaves):
            if leaf.kind != "empty":
                continue
            kind, filler = kind_of(leaf), None
            if own := kind != leaf.word:
                index = dialect.label(f"X{leaf.word.removeprefix(kind)}").coindex
            else:
                # A null word is a filler and no trace, so the index over it is not its own.
                index = None if "0" in kind else dialect.label(top_label(subtree)).coindex
            if index is not None:
                bearers = _bearers(layers, dialect) if bearers is None else bearers
                filler = next((node for node in bearers[index] if node != (True, number)), None)
            links.append(Link(number, place, kind, filler, own))
    return links


def _bearers(layers: Layers, dialect: Dialect) -> dict[int | None, list[Filler]]:
    """The nodes with each index. Where traces have it too, phrases come first, and then null words."""
    bearers = defaultdict(list)
    for number, label in enumerate(layers.labels or ()):
        if not label.isalpha():
            bearers[dialect.label(label).coindex].append(Filler(False, number))
    subtrees = enumerate(insert.subtree for insert in layers.inserts)
    for number, subtree in sorted(subtrees, key=lambda item: "0" not in kind_of(item[1].leaves[0])):
        for label in [*(label for _, _, label in subtree.brackets), subtree.leaves[0].tag]:
            bearers[dialect.label(label).coindex].append(Filler(True, number))
    return bearers


def empties_of(tree: Tree, layers: Layers | None = None) -> list[Empty]:
    layers, dialect = layers or layers_of(tree), style_of(tree).dialect
    found = []
    for insert, _, kind, filler, _ in links_of(tree, layers):
        position, _, subtree = layers.inserts[insert]
        antecedent = None
        if filler and filler.is_empty:
            antecedent = (layers.inserts[filler.number].position,) * 2
        elif filler:
            antecedent = tree.spans[filler.number][:2]
        category = dialect.category(top_label(subtree)) or EMPTY_ELEMENT
        found.append(Empty(position, category, kind, antecedent))
    return found
