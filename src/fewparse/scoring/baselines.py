"""Trees that take no learning, which put a parser's score in its place."""

import random
from collections.abc import Callable, Iterable, Iterator

from fewparse._support.errors import check_choice
from fewparse.formats.nltk_trees import as_tree
from fewparse.scoring.conventions import Convention, find_convention, fitted
from fewparse.trees.skeleton import clean
from fewparse.trees.transforms import binarize, chains, keep_words
from fewparse.trees.tree import Span, Tree

_SPLITS: dict[str, Callable[[int, int, random.Random], int]] = {
    "left-branching": lambda start, end, rng: end - 1,
    "right-branching": lambda start, end, rng: start + 1,
    "balanced": lambda start, end, rng: (start + end) // 2,
    "random": lambda start, end, rng: rng.randrange(start + 1, end),
}
BASELINES = (*_SPLITS, "best-binary")


def baseline(
    kind: str,
    trees: Iterable[Tree],
    *,
    punctuation: bool = True,
    convention: str | Convention = "default",
    seed: int = 0,
) -> Iterator[Tree]:
    """Yield a binary tree without labels over the words of each tree.

    `best-binary` has every gold bracket that a binary tree can have. It, and any baseline without
    `punctuation`, covers only the words that `convention` scores.
    """
    check_choice("baseline", kind, BASELINES)
    rng, cleaned = random.Random(seed), map(clean, map(as_tree, trees))
    for tree, rules in fitted(find_convention(convention), cleaned, lambda tree: tree):
        if kind == "best-binary" or not punctuation:
            tree = keep_words(tree, rules.kept_words(tree))
        if len(tree) == 1:
            yield Tree(tree.words, (Span(0, 1),), tree.tags)
            continue
        if kind == "best-binary":
            extents = dict.fromkeys([(0, len(tree)), *chains(tree)])
            spans = tuple(Span(start, end) for start, end in extents if end - start > 1)
            yield binarize(Tree(tree.words, spans, tree.tags))
            continue
        found, pending = [], [Span(0, len(tree))]
        while pending:
            start, end, _ = span = pending.pop()
            if end - start > 1:
                split = _SPLITS[kind](start, end, rng)
                found.append(span)
                pending += [Span(split, end), Span(start, split)]
        yield Tree(tree.words, tuple(found), tree.tags)
