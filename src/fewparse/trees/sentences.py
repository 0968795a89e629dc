"""Sentences that wait to be parsed: trees with words, tags, lemmas and notes, but no phrases."""

from collections.abc import Sequence

from fewparse.trees.dialects.dialect import Leaf
from fewparse.trees.layers import carry, dressed, layers_of
from fewparse.trees.markup import Markup, Style, Written
from fewparse.trees.skeleton import project
from fewparse.trees.tree import Tree


def from_leaves(leaves: Sequence[Leaf], style: Style) -> Tree:
    """The sentence of some leaves, which `Dialect.leaf` reads and `Dialect.write_leaf` makes."""
    written = Written(leaves, [(0, len(leaves), "")])
    return project(written, style).with_markup(Markup(style, written))


def sentence_of(tree: Tree) -> Tree:
    """A tree without its phrases and empty elements."""
    sentence = carry(tree, Tree(tree.words, (), tree.tags, None, tree.offsets))
    if sentence.markup is None:
        return sentence
    layers = layers_of(sentence)
    notes = [
        insert._replace(subtree=subtree)
        for insert in layers.inserts
        for subtree in _notes_in(insert.subtree)
    ]
    return dressed(sentence, layers._replace(inserts=notes), sentence.markup)


def _notes_in(subtree: Written) -> list[Written]:
    if subtree.is_note:
        return [subtree]
    return [Written([leaf], []) for leaf in subtree.leaves if leaf.kind == "note"]
