"""Trees as another language or a less careful writer would have them."""

import random
from typing import NamedTuple

from fewparse.trees.transforms import keep_words
from fewparse.trees.tree import Span, Tree

_CLAUSES_AND_PPS = ("S", "SBAR", "PP")
_COORDINATOR, _PUNCTUATION = "CCONJ", "PUNCT"
_FINAL_MARKS = (".", "。")


class _Node(NamedTuple):
    """A phrase, or without children the word at `position`, which is then labelled by its tag."""

    label: str
    position: int
    children: list[_Node]


def casual(tree: Tree, rng: random.Random) -> Tree:
    """The skeleton in lower case, or without its full stop, or both."""
    is_lower, loses_stop = rng.choice([(True, False), (False, True), (True, True)])
    words = tuple(word.lower() for word in tree.words) if is_lower else tree.words
    tree = Tree(words, tree.spans, tree.tags)
    if loses_stop and len(words) > 1 and words[-1] in _FINAL_MARKS:
        return keep_words(tree, [*[True] * (len(words) - 1), False])
    return tree


def head_final(tree: Tree) -> Tree:
    """Put verbs, adpositions and nouns after the phrases that depend on them.

    The tree must have the labels and the tags of the multilingual model.
    """
    tags = tree.tags or ("",) * len(tree)
    stack = [_Node("", 0, [])]
    for position, opened, closed in tree.walk():
        for index in opened:
            stack[-1].children.append(node := _Node(tree.spans[index].label, position, []))
            stack.append(node)
        stack[-1].children.append(_Node(tags[position], position, []))
        del stack[len(stack) - closed :]
    order: list[int] = []
    spans: list[Span] = []

    def visit(node: _Node) -> None:
        if not node.children:
            order.append(node.position)
            return
        slot, start = len(spans), len(order)
        spans.append(Span(start, start))
        for child in _reordered(node):
            visit(child)
        spans[slot] = Span(start, len(order), node.label)

    for top in stack[0].children:
        visit(top)
    return Tree(tuple(tree.words[i] for i in order), tuple(spans), tuple(tags[i] for i in order))


def _reordered(node: _Node) -> list[_Node]:
    """Coordinations stay as they are, and punctuation keeps its places."""
    movable = [child for child in node.children if child.label != _PUNCTUATION]
    if any(child.label in (_COORDINATOR, "CONJP") for child in movable[1:]):
        return node.children

    def is_head(child: _Node) -> bool:
        if node.label == "NP":
            return child.label not in _CLAUSES_AND_PPS
        return not child.children and child.label != _COORDINATOR

    moved = iter(sorted(movable, key=is_head))
    return [child if child.label == _PUNCTUATION else next(moved) for child in node.children]
