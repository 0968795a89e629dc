"""Between span scores and trees: constraints, calibration, and putting the trees together."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from fewparse import charts
from fewparse.trees.symbols import MISSING_TAG
from fewparse.trees.transforms import chains
from fewparse.trees.tree import Tree, make_span

# A float32 marginal says nothing beyond this.
_SUREST = 1e-6

_Tags = tuple[str, ...] | None


class Scored(NamedTuple):
    """What the network says of a batch."""

    chart: charts.Scores
    lengths: NDArray[np.int64]
    features: Any
    tags: list[tuple[str, ...]] | None
    words: Tensor
    tag_parts: Tensor


def root_mask(lengths: ArrayLike, shape: Sequence[int], *, rooted: bool) -> charts.Mask:
    """If `rooted`, require a span over each sentence."""
    mask = np.zeros(shape, np.int8)
    if rooted:
        mask[np.arange(shape[0]), 0, np.asarray(lengths)] = charts.REQUIRED
    return mask


def constraint_mask(trees: Sequence[Tree], shape: Sequence[int], *, rooted: bool) -> charts.Mask:
    """Require each tree's spans, and if `rooted` one over the sentence, unless that is forbidden."""
    mask = root_mask([len(tree.words) for tree in trees], shape, rooted=rooted)
    for number, tree in enumerate(trees):
        for start, end, _ in tree.spans:
            mask[number, start, end] = charts.REQUIRED
        for start, end in tree.forbidden:
            mask[number, start, end] = charts.FORBIDDEN
    return mask


def calibrated(marginals: charts.Scores, calibration: Sequence[float]) -> NDArray[np.float64]:
    """Scale and shift the log-odds (Platt 1999), and round to four places."""
    slope, shift = calibration
    values = marginals.astype(np.float64).clip(_SUREST, 1 - _SUREST)
    odds = (values / (1 - values)) ** slope * np.exp(shift)
    probabilities: NDArray[np.float64] = (odds / (1 + odds)).round(4)
    return probabilities


def assemble(
    given: Sequence[Tree],
    chosen: NDArray[np.int64],
    labels: list[Sequence[str]],
    probabilities: NDArray[np.float64] | None,
    tags: Sequence[tuple[str, ...]] | None,
) -> list[Tree]:
    """`chosen` has a row (sentence, start, end) for each chain of `labels`. Given labels and tags win."""
    numbers = np.arange(len(given) + 1)
    firsts = np.searchsorted(chosen[:, 0], numbers).tolist()
    for number, tree in enumerate(given):
        fixed = chains(tree) if tree.spans else {}
        for index in range(firsts[number], firsts[number + 1]) if fixed else ():
            names = fixed.get((chosen[index, 1], chosen[index, 2]), ())
            labels[index] = [name for name in names if name] or labels[index]

    rows = np.repeat(np.arange(len(chosen)), list(map(len, labels)))
    sentences, starts, ends = chosen[rows].T
    fields = zip(starts.tolist(), ends.tolist(), chain.from_iterable(labels), strict=True)
    spans = tuple(map(make_span, fields))
    values = None if probabilities is None else tuple(probabilities[rows].tolist())
    bounds = pairwise(np.searchsorted(sentences, numbers).tolist())
    return [
        Tree(
            tree.words,
            spans[first:last],
            _merged(tree.tags, tags[number] if tags else None),
            None if values is None else values[first:last],
        )
        for number, (tree, (first, last)) in enumerate(zip(given, bounds, strict=True))
    ]


def _merged(given: _Tags, predicted: _Tags) -> _Tags:
    if not (given and predicted):
        return given or predicted
    pairs = zip(given, predicted, strict=True)
    return tuple(guess if own == MISSING_TAG else own for own, guess in pairs)
