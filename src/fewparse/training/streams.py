"""Endless streams of training trees."""

import random
from collections.abc import Iterator, Sequence
from itertools import chain

from fewparse.trees.substitution import Method, substitutions
from fewparse.trees.tree import Tree


def epochs(trees: Sequence[Tree], rng: random.Random) -> Iterator[Tree]:
    """Every tree once in random order, again and again."""
    order = list(trees)
    while order:
        rng.shuffle(order)
        yield from order


def mixture(
    first: Iterator[Tree], second: Iterator[Tree], share: float, rng: random.Random
) -> Iterator[Tree]:
    """Draw from `second` with probability `share`, and otherwise from `first`."""
    while True:
        yield next(second if rng.random() < share else first)


def with_substitution(
    trees: Sequence[Tree], parts: Sequence[Tree], share: float, method: Method, rng: random.Random
) -> Iterator[Tree]:
    """`trees`, with the share `share` of new ones, each made of two of `parts`."""
    new = substitutions(parts, rng, method=method, grow=False, only_true_layers=True)
    made = chain(new, epochs(trees, rng))
    return mixture(epochs(trees, rng), made, share, rng)
