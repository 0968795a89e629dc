"""Ruling trees out cheaply, before a pattern is tried on them. This needs no NLTK."""

from fewparse.trees.layers import written_of
from fewparse.trees.tree import Tree


def searchable_text(tree: Tree) -> str:
    """Every label and leaf, among which all that `Pattern.required` lists must be."""
    leaves, brackets = written_of(tree)
    names = [name for leaf in leaves for name in (leaf.written_tag, leaf.written, leaf.word)]
    return " ".join(dict.fromkeys([*(label for _, _, label in brackets), *names]))
