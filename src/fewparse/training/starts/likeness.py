"""How like the user's trees those of a start are, before it has seen them."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from statistics import fmean

from fewparse.models.span.model import Counterparts, SpanModel
from fewparse.text.sentences import Words
from fewparse.trees.punctuation import content_mask
from fewparse.trees.transforms import chains, keep_words
from fewparse.trees.tree import Span, Tree

_MOST_SENTENCES = 200
# The share of brackets that a start gets wrong in its own scheme, which a few trees cannot mend.
_USUAL_ERROR = 0.04
# What each further error adds to the reach, and the brackets that make it whole without any.
_PER_ERROR, _MANY_BRACKETS = 4, 10_000


def counterparts(start: SpanModel, trees: Sequence[Tree]) -> Counterparts:
    """For each of the user's chains of labels and tags, what the start most often has there."""
    trees = _some(trees)
    unlabeled = [Tree(t.words, tuple(Span(*extent) for extent in chains(t))) for t in trees]
    votes: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
    for tree, labeled in zip(trees, start.parse(unlabeled), strict=True):
        names = chains(labeled)
        for extent, chain in chains(tree).items():
            votes[chain][names[extent]] += 1
        for tag, guess in zip(tree.tags or (), labeled.tags or (), strict=False):
            votes[tag][guess] += 1
    return {name: count.most_common(1)[0][0] for name, count in votes.items()}


def error_on_trees(start: SpanModel, trees: Sequence[Tree]) -> float:
    """One less the F1 of the start's brackets, without labels or punctuation."""
    trees, shared, total = _some(trees), 0, 0
    for tree, parsed in zip(trees, start.parse([tree.words for tree in trees]), strict=True):
        keep = content_mask(Tree(tree.words))
        own, found = (chains(keep_words(one, keep)).keys() for one in (tree, parsed))
        shared += 2 * len(own & found)
        # What a partial tree leaves open is no disagreement.
        total += len(own) + len(own if tree.partial else found)
    return 1 - shared / max(1, total)


def error_on_text(start: SpanModel, text: Sequence[Words]) -> float:
    """The share of its brackets that the start itself expects to be wrong."""
    parsed = start.parse(text[:_MOST_SENTENCES])
    return 1 - fmean([chance for tree in parsed for chance in tree.probabilities or ()] or [0])


def reach(error: float, brackets: int) -> float:
    """The share of what training changes that is kept, for a start with this error.

    Where the start is nearly right, the changes mostly fit the accidents of a few trees.
    """
    return min(
        1.0, _PER_ERROR * max(0, error - _USUAL_ERROR) + math.sqrt(brackets / _MANY_BRACKETS)
    )


def _some(trees: Sequence[Tree]) -> Sequence[Tree]:
    return trees[:: max(1, math.ceil(len(trees) / _MOST_SENTENCES))]
