"""`convert` and `augment`, which change skeletons and keep what they can of the rest."""

from collections.abc import Iterable, Iterator
from typing import Literal

from fewparse.formats.nltk_trees import as_tree
from fewparse.formats.reading import TreeReader, TreeSource
from fewparse.trees import substitution
from fewparse.trees.layers import carry
from fewparse.trees.punctuation import PunctuationFinder, content_mask
from fewparse.trees.symbols import PUNCTUATION_TAGS
from fewparse.trees.transforms import binarize, collapse_unaries, drop_labels, keep_words
from fewparse.trees.tree import Tree


def convert(
    trees: Iterable[Tree],
    *,
    punctuation: bool = True,
    labels: bool = True,
    unaries: bool = True,
    binary: Literal["left", "right"] | None = None,
    layers: bool = True,
) -> Iterator[Tree]:
    """Drop punctuation, collapse unary chains, binarise and drop labels, as asked and in that order.

    Without `layers`, a changed tree is a bare skeleton, which takes less time.
    """
    given = map(as_tree, trees)
    if punctuation and labels and unaries and binary is None:
        yield from given
        return
    finder = PunctuationFinder()
    for old in given if punctuation else finder.along(given, lambda tree: tree):
        keep = None if punctuation else content_mask(old, PUNCTUATION_TAGS | finder.tags)
        tree = old if keep is None else keep_words(old, keep)
        tree = tree if unaries else collapse_unaries(tree)
        tree = tree if binary is None else binarize(tree, binary)
        tree = tree if labels else drop_labels(tree)
        yield carry(old, tree, keep) if layers else tree


def augment(
    trees: TreeSource,
    size: int = 10_000,
    *,
    method: substitution.Method = "same-label",
    max_length: int = 60,
    grow: bool = True,
    seed: int = 0,
) -> list[Tree]:
    """The given trees, then new ones by subtree substitution, up to `size` in all.

    `any-label` is the paper's method; `same-label` swaps only phrases of one category.
    """
    originals = list(TreeReader().stream(trees))
    return substitution.augment(
        originals, size, method=method, max_length=max_length, grow=grow, seed=seed
    )
