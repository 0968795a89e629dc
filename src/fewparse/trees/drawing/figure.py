"""What a picture shows, and where each node goes."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal

from fewparse._support.files import visible
from fewparse.trees.crossing import uncrossed
from fewparse.trees.dialects.dialect import Leaf
from fewparse.trees.layers import style_of, written_of
from fewparse.trees.markup import Style
from fewparse.trees.skeleton import roles
from fewparse.trees.symbols import MISSING_LABEL, MISSING_TAG, PARTIAL, unescape
from fewparse.trees.tree import Span, Tree

Mark = Literal["", "missed", "wrong", "mislabeled"]
MARK_SIGNS: dict[Mark, str] = {"": "", "missed": "-", "wrong": "+", "mislabeled": "~"}
LEGEND: dict[Mark, str] = {
    "missed": "only in the gold tree",
    "wrong": "only in the prediction",
    "mislabeled": "another label, function tag or antecedent",
}


@dataclass(frozen=True)
class Figure:
    """A tree to draw, with a caption and a mark for each span."""

    tree: Tree
    caption: str = ""
    marks: tuple[Mark, ...] | None = None
    empty_marks: tuple[Mark, ...] = ()
    """One for each empty element, which only `whole` shows."""
    leaf_marks: tuple[Mark, ...] | None = None
    probabilities: tuple[float | None, ...] | None = None
    words: tuple[str, ...] | None = None
    """The sentence, if the tree's leaves are more than that."""

    @property
    def sentence(self) -> str:
        return " ".join(self.words or self.tree.words)

    def whole(self) -> Figure:
        """The figure of all nodes, as the tree's file spells them, in place of the skeleton's."""
        tree = self.tree
        if tree.markup is None:
            return self
        written, style = written_of(tree), style_of(tree)
        ordered, gaps = uncrossed(written)
        if self.marks or tree.probabilities or not gaps:
            written = ordered
        leaves, brackets = written
        wrappers, spans = roles(written, style)
        shown = [index for index in range(len(brackets)) if index not in wrappers]
        marks = dict(zip(spans, self.marks or (), strict=False))
        probabilities = dict(zip(spans, tree.probabilities or (), strict=False))
        empty_marks = iter(self.empty_marks)
        tags = tuple(leaf.written_tag for leaf in leaves)
        plain = "" if tree.is_labeled else MISSING_LABEL
        return Figure(
            Tree(
                tuple(_spelling(leaf, style, numbered=written is not ordered) for leaf in leaves),
                tuple(
                    Span(start, end, "" if label == plain else label)
                    for start, end, label in map(brackets.__getitem__, shown)
                ),
                None if {"", MISSING_TAG}.issuperset(tags) else tags,
                partial=tree.partial,
            ),
            self.caption,
            tuple(marks.get(index, "") for index in shown),
            leaf_marks=tuple(next(empty_marks, "") if x.kind == "empty" else "" for x in leaves),
            probabilities=tuple(map(probabilities.get, shown)),
            words=tree.words,
        )

    @property
    def directions(self) -> tuple[int, int]:
        """How many letters run left to right, and how many right to left."""
        kinds = [unicodedata.bidirectional(letter) for word in self.tree.words for letter in word]
        return kinds.count("L"), kinds.count("R") + kinds.count("AL")


def _spelling(leaf: Leaf, style: Style, *, numbered: bool) -> str:
    """Export's columns are left out. Words out of their order show their places."""
    if style.notation.name != "export":
        return unescape(" ".join(leaf.written.split()))
    return f"{leaf.position}={leaf.word}" if numbered and leaf.is_word else leaf.word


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

    @property
    def confidence(self) -> str:
        return "" if self.probability is None else f" {self.probability:.0%}"


def nodes(figure: Figure) -> list[Node]:
    """A figure's nodes, children before parents. The last is the root."""
    tree = figure.tree
    finished: list[Node] = []
    stack = [Node(PARTIAL if tree.partial else "", "phrase", 0, len(tree))]

    def finish(node: Node) -> Node:
        node.text = visible(node.text)
        node.level = 1 + max((child.level for child in node.children), default=-1)
        finished.append(node)
        return node

    for position, opened, closed in tree.walk():
        stack += [_phrase(figure, index, tree.spans[index]) for index in opened]
        mark = figure.leaf_marks[position] if figure.leaf_marks else ""
        leaf = finish(Node(tree.words[position], "word", position, position + 1, mark=mark))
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
    probabilities = figure.probabilities or figure.tree.probabilities
    probability = probabilities[index] if probabilities else None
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
