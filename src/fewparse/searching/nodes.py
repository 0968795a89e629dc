"""A whole tree as the linked nodes that NLTK's patterns walk."""

from typing import Literal

import nltk

from fewparse.trees.layers import written_of
from fewparse.trees.tree import Tree, walk


class _Word(str):
    """A leaf as it is written, which the word alone matches too: `hafði` finds `hafði-hafa`."""

    word: str
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return other in (str(self), self.word)


class Node(nltk.Tree):  # type: ignore[misc]
    """A bracket, a tag or a word, over the leaves `start:end` of the written tree.

    NLTK's own words are bare strings, which have no parent or sisters, and its nodes are equal
    when they look alike. Either gives wrong matches.
    """

    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__

    def __init__(
        self,
        label: str,
        kind: Literal["bracket", "tag", "word"],
        number: int,
        extent: tuple[int, int],
        parent: Node | None,
    ) -> None:
        self._label, self.kind, self._parent = label, kind, parent
        self.number = number
        """Its index among the brackets, or else among the leaves."""
        self.start, self.end = extent
        self._place = 0 if parent is None else len(parent)
        if parent is not None:
            parent.append(self)

    def parent(self) -> Node | None:
        return self._parent

    def parent_index(self) -> int:
        return self._place

    def left_sibling(self) -> Node | None:
        return self._sister(-1)

    def right_sibling(self) -> Node | None:
        return self._sister(1)

    def _sister(self, step: int) -> Node | None:
        sisters, place = self._parent or (), self._place + step
        return sisters[place] if 0 <= place < len(sisters) else None

    def root(self) -> Node:
        return self if self._parent is None else self._parent.root()

    def treeposition(self) -> tuple[int, ...]:
        return () if self._parent is None else (*self._parent.treeposition(), self._place)

    def __bool__(self) -> bool:
        """A word has no children, but is a node."""
        return True

    def __str__(self) -> str:
        return (
            self._label if self.kind == "word" else f"({' '.join([self._label, *map(str, self)])})"
        )


def nodes_of(tree: Tree) -> list[Node]:
    """All nodes as the file has them, in preorder."""
    leaves, brackets = written_of(tree)
    nodes: list[Node] = []
    above: list[Node | None] = [None]
    for position, opened, closed in walk(len(leaves), brackets):
        for index in opened:
            start, end, label = brackets[index]
            nodes.append(Node(label, "bracket", index, (start, end), above[-1]))
            above.append(nodes[-1])
        leaf, parent, extent = leaves[position], above[-1], (position, position + 1)
        if leaf.written_tag:
            nodes.append(parent := Node(leaf.written_tag, "tag", position, extent, parent))
        spelling = leaf.written
        if spelling != leaf.word:
            spelling = _Word(spelling)
            spelling.word = leaf.word
        nodes.append(Node(spelling, "word", position, extent, parent))
        del above[len(above) - closed :]
    return nodes
