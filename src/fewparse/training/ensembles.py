"""One tree from several systems' trees of a sentence."""

from collections.abc import Iterator, Sequence

import numpy as np

from fewparse import charts
from fewparse._support.errors import FewparseError
from fewparse.formats.reading import TreeReader, TreeSource
from fewparse.scoring.alignment import align
from fewparse.trees.transforms import chains
from fewparse.trees.tree import Span, Tree


def ensemble(systems: Sequence[TreeSource]) -> Iterator[Tree]:
    """Yield, for each sentence, the binary tree with the highest mean F1 against the systems' trees.

    All must have the first system's words, or those without punctuation. A span's `probability` is
    the share of systems that have it. This is tree averaging (Shayegh et al. 2024).
    """
    if len(systems) < 2:
        raise FewparseError("an ensemble needs the trees of at least two systems")
    reader = TreeReader()
    first = list(reader.locate(systems[0], "<system 1>"))
    others = [
        align(first, reader.locate(system, f"<system {n}>"))
        for n, system in enumerate(systems[1:], 2)
    ]
    for located, *pairs in zip(first, *others, strict=True):
        yield _average(located.tree.words, [located.tree, *(tree for _, tree in pairs)])


def _average(words: tuple[str, ...], trees: Sequence[Tree]) -> Tree:
    length = len(words)
    votes, holders = np.zeros((2, 1, length + 1, length + 1), np.float32)
    count = len(trees)
    for tree in trees:
        spans = {(start, end) for start, end, _ in tree.spans if 1 < end - start < length}
        for span in spans:
            # A match is worth more F1 against a tree with fewer spans. For a binary tree this is 1.
            votes[0][span] += 2 * (length - 2) / (len(spans) + length - 2)
            holders[0][span] += 1
    holders[0, 0, length] = count
    # Every span gains from being chosen, so the tree is binary. Ties take the shortest left child.
    chosen = charts.preorder(charts.best_trees(votes + 1, [length]))[:, 1:].tolist()
    kept = tuple(Span(start, end) for start, end in chosen if end - start > 1 or length == 1)
    return Tree(
        words, kept, None, tuple(float(holders[0, start, end]) / count for start, end, _ in kept)
    )


def pool(trees: Sequence[Tree], threshold: float) -> Tree:
    """One tree from several parsers' trees of a sentence, by the mean probability of each span."""
    first = trees[0]
    means = np.zeros((1, len(first) + 1, len(first) + 1), np.float32)
    labels: dict[tuple[int, int], tuple[str, ...]] = {}
    for tree in reversed(trees):
        labels |= chains(tree)
        values = tree.probabilities or [1.0] * len(tree.spans)
        for extent, value in {
            span[:2]: value for span, value in zip(tree.spans, values, strict=True)
        }.items():
            means[0][extent] += value / len(trees)
    chosen = charts.preorder(charts.best_trees(means - threshold, [len(first)]))[:, 1:].tolist()
    spans = tuple(Span(start, end, name) for start, end in chosen for name in labels[start, end])
    return Tree(
        first.words, spans, first.tags, tuple(min(1.0, float(means[0][span[:2]])) for span in spans)
    )
