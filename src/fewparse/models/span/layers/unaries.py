"""Deciding, once the brackets are known, which phrases stand alone inside others.

Whether a `VP` is a whole clause, `(S (VP ...))`, shows in its parent and sisters more than in its
words. Most empty elements are in such clauses.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from torch import Tensor, nn

from fewparse.models.span.layers import view
from fewparse.models.span.layers.chooser import Chooser
from fewparse.trees.transforms import chains
from fewparse.trees.tree import Tree, make_span

Chain = tuple[str, ...]


def _parts(chain: Chain) -> tuple[list[str], list[str]]:
    outer = list(chain[:-1])
    return [*outer, " ".join(chain), f" {len(outer)}"], outer


class UnaryHead(nn.Module):
    """Sees a tree of innermost labels, and chooses the chain of labels that ends in each."""

    def __init__(
        self, known: Sequence[Chain], tag_parts: Sequence[str], widths: tuple[int, int]
    ) -> None:
        super().__init__()
        options = defaultdict(list)
        for chain in known:
            options[chain[-1]].append(chain)
        self.viewer = view.Viewer(tag_parts, list(options), (), widths)
        self.chooser = Chooser(options, _parts, self.viewer.phrase_sizes, eagerness=0.75)

    def loss(self, words: Tensor, tags: Tensor, trees: Sequence[Tree]) -> Tensor:
        """Summed over the batch."""
        found = list(map(chains, trees))
        inner = list(map(_innermost, trees, found, strict=True))
        places = self.viewer(inner, words, tags).phrases(self.chooser.categories)
        return self.chooser.loss(places, [chain for own in found for chain in own.values()])

    def choose(
        self, words: Tensor, tags: Tensor, trees: Sequence[Tree], guesses: Sequence[Sequence[str]]
    ) -> list[Sequence[str]]:
        """A chain for each span, tree after tree. One with an unknown label keeps its guess."""
        inner = [_innermost(tree, chains(tree)) for tree in trees]
        places = self.viewer(inner, words, tags).phrases(self.chooser.categories)
        chosen = zip(
            self.chooser.choose(places)[0], places.categories.tolist(), guesses, strict=True
        )
        return [chain if is_known else guess for chain, is_known, guess in chosen]


def _innermost(tree: Tree, found: Mapping[tuple[int, int], Chain]) -> Tree:
    return Tree(tree.words, tuple(make_span((*extent, own[-1])) for extent, own in found.items()))
