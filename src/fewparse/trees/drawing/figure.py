"""What a picture shows, and where each node goes."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal

from fewparse.trees.symbols import PARTIAL
from fewparse.trees.tree import Span, Tree

Mark = Literal["", "missed", "wrong", "mislabeled"]
MARK_SIGNS: dict[Mark, str] = {"": "", "missed": "-", "wrong": "+", "mislabeled": "~"}
LEGEND: dict[Mark, str] = {
    "missed": "only in the gold tree",
    "wrong": "only in the prediction",
    "mislabeled": "same words, another label",
}

# Control characters would drive a terminal or break XML; Unicode has a picture for each.
_VISIBLE = {code: 0x2400 + code for code in range(0x20)} | {0x7F: 0x2421}
_VISIBLE |= dict.fromkeys([*range(0x80, 0xA0), 0x2028, 0x2029, 0xFFFE, 0xFFFF], 0xFFFD)


@dataclass(frozen=True)
class Figure:
    """A tree to draw, with a caption and a mark for each span."""

    tree: Tree
    caption: str = ""
    marks: tuple[Mark, ...] | None = None

    @property
    def directions(self) -> tuple[int, int]:
        """How many letters run left to right, and how many right to left."""
        kinds = [unicodedata.bidirectional(letter) for word in self.tree.words for letter in word]
        return kinds.count("L"), kinds.count("R") + kinds.count("AL")


@dataclass
class Node:
    """A word, tag or phrase. Words are on level 0, and a phrase is above all its children."""

    text: str
    kind: Literal["word", "tag", "phrase"]
    start: int
    end: int
    children: list[Node] = field(default_factory=list)
    mark: Mark = ""
    probability: float | None = None
    level: int = 0
    centre: float = 0


def nodes(figure: Figure) -> list[Node]:
    """A figure's nodes, children before parents. The last is the root."""
    tree = figure.tree
    finished: list[Node] = []
    stack = [Node(PARTIAL * tree.partial, "phrase", 0, len(tree))]

    def finish(node: Node) -> Node:
        node.text = node.text.translate(_VISIBLE)
        node.level = 1 + max((child.level for child in node.children), default=-1)
        finished.append(node)
        return node

    for position, opened, closed in tree.walk():
        stack += [_phrase(figure, index, tree.spans[index]) for index in opened]
        leaf = finish(Node(tree.words[position], "word", position, position + 1))
        if tree.tags:
            leaf = finish(Node(tree.tags[position], "tag", position, position + 1, [leaf]))
        stack[-1].children.append(leaf)
        for _ in range(closed):
            phrase = finish(stack.pop())
            stack[-1].children.append(phrase)
    if len(stack[0].children) != 1 or tree.partial:
        finish(stack[0])
    return finished


def _phrase(figure: Figure, index: int, span: Span) -> Node:
    mark = figure.marks[index] if figure.marks else ""
    probability = figure.tree.probabilities[index] if figure.tree.probabilities else None
    return Node(span.label, "phrase", span.start, span.end, mark=mark, probability=probability)


def place(placed: list[Node], measure: Callable[[Node], int], gap: int) -> int:
    """Set each node's `centre` so that no two texts overlap, and return the total width."""
    columns = [0] * placed[-1].end
    for node in placed:
        if columns:
            columns[node.end - 1] += max(
                0, measure(node) + gap - sum(columns[node.start : node.end])
            )
    edges = [0, *accumulate(columns)]
    for node in placed:
        left, right, half = edges[node.start], edges[node.end] - gap, measure(node) / 2
        ends = (
            (node.children[0].centre, node.children[-1].centre) if node.children else (left, right)
        )
        node.centre = min(max(sum(ends) / 2, left + half), right - half)
    return max(0, edges[-1] - gap)
