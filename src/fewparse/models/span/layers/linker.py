"""Pointing from each trace at its antecedent, or at none."""

import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewparse.trees.dialects.dialect import Dialect, Label
from fewparse.trees.empties import Filler, Link, kind_of, top_label
from fewparse.trees.layers import parents_of
from fewparse.trees.markup import OUTSIDE, Layers
from fewparse.trees.tree import Tree

# Features are hashed, so the weights have one size for all treebanks.
_BUCKETS, _GAIN = 1 << 15, 10.0
# An antecedent is a child of one of the trace's ancestors, or this much further down.
_DEEPEST, _HIGHEST = 2, 12


class _Node(NamedTuple):
    filler: Filler
    label: Label
    start: int
    end: int
    kind: str
    """For an empty node, that of its first element."""


class Question(NamedTuple):
    """A trace, its possible antecedents with None first, and the features of each."""

    insert: int
    leaf: int
    candidates: list[Filler | None]
    features: list[list[int]]


class Linker(nn.Module):
    """A linear model over where a candidate stands: a few trees have too few links for more."""

    def __init__(self, kinds: Mapping[str, bool]) -> None:
        super().__init__()
        self._kinds = kinds
        self.weights = nn.Parameter(torch.zeros(_BUCKETS, 1))

    def questions(self, tree: Tree, layers: Layers, dialect: Dialect) -> list[Question]:
        traces = [
            (number, place, kind)
            for number, (_, parent, subtree) in enumerate(layers.inserts)
            if parent != OUTSIDE and subtree.leaves[0].kind == "empty"
            for place, leaf in enumerate(subtree.leaves)
            if leaf.kind == "empty" and (kind := kind_of(leaf)) in self._kinds
        ]
        if not traces:
            return []
        family = _Family(tree, layers, dialect)
        return [family.question(*trace) for trace in traces]

    def forward(self, questions: Sequence[Question]) -> Tensor:
        """Logits `[question, candidate]`."""
        lists = [features for question in questions for features in question.features]
        device = self.weights.device
        ids = torch.tensor([feature for features in lists for feature in features], device=device)
        offsets = torch.tensor([0, *map(len, lists[:-1])], device=device).cumsum(0)
        scores = _GAIN * functional.embedding_bag(ids, self.weights, offsets, mode="sum")[:, 0]
        rows = scores.split([len(question.candidates) for question in questions])
        return nn.utils.rnn.pad_sequence(list(rows), batch_first=True, padding_value=-1e4)


def answers(questions: Sequence[Question], links: Sequence[Link]) -> Iterator[int | None]:
    """The right candidate of each question, or None if the antecedent is out of reach."""
    fillers = {(link.insert, link.leaf): link.filler for link in links}
    for insert, leaf, candidates, _ in questions:
        right = fillers.get((insert, leaf))
        yield candidates.index(right) if right in candidates else None


class _Family:
    """A tree's phrases and empty subtrees, by their parents."""

    def __init__(self, tree: Tree, layers: Layers, dialect: Dialect) -> None:
        self._inserts, self._parents = layers.inserts, parents_of(tree)
        labels = layers.labels or [span.label for span in tree.spans]
        self._spans = [
            _Node(Filler(False, index), dialect.label(label), start, end, "")
            for index, ((start, end, _), label) in enumerate(zip(tree.spans, labels, strict=True))
        ]
        self._children: dict[int, list[_Node]] = {}
        for node, parent in zip(self._spans, self._parents, strict=True):
            self._children.setdefault(parent, []).append(node)
        self._empty: dict[int, _Node] = {}
        for index, (position, parent, subtree) in enumerate(layers.inserts):
            if (first := subtree.leaves[0]).kind == "empty":
                label = dialect.label(top_label(subtree))
                node = _Node(Filler(True, index), label, position, position, kind_of(first))
                self._empty[index] = node
                self._children.setdefault(parent, []).append(node)

    def question(self, insert: int, leaf: int, kind: str) -> Question:
        position, parent, _ = self._inserts[insert]
        path = [parent]
        while len(path) < _HIGHEST and self._parents[path[-1]] != OUTSIDE:
            path.append(self._parents[path[-1]])
        trace = self._empty[insert]
        about = _Trace(kind, trace.label.category, trace.label.functions)
        above = tuple(self._spans[span].label[:2] for span in path[:3])
        question = Question(insert, leaf, [None], [_features_of_none(about, above)])
        nearer = Counter[object]()
        for height, ancestor in enumerate(path):
            level = [n for n in self._children[ancestor] if n.filler[0] or n.filler[1] not in path]
            for depth in range(_DEEPEST):
                level.sort(key=lambda node: abs(node.start + node.end - 2 * position))
                for node in (node for node in level if node is not trace):
                    side = _Side(node.end <= position, depth, *node.label[:2])
                    place = min(height, 5), min(nearer[side], 2), self._spans[ancestor].label[0]
                    nearer[side] += 1
                    question.candidates.append(node.filler)
                    question.features.append(_features(about, side, node.kind, *place))
                phrases = (node.filler.number for node in level if not node.filler.is_empty)
                level = [child for span in phrases for child in self._children.get(span, ())]
        return question


class _Trace(NamedTuple):
    kind: str
    category: str
    functions: tuple[str, ...]


class _Side(NamedTuple):
    """A candidate, less how far off it is."""

    is_left: bool
    depth: int
    category: str
    functions: tuple[str, ...]


def _hashed(*features: tuple[object, ...]) -> list[int]:
    return [zlib.crc32(ascii(feature).encode()) % _BUCKETS for feature in enumerate(features)]


@lru_cache(1 << 14)
def _features_of_none(trace: _Trace, above: tuple[tuple[str, tuple[str, ...]], ...]) -> list[int]:
    kind, categories = trace.kind, [category for category, _ in above]
    return _hashed(
        ("none",),
        ("none", kind),
        ("none", *trace),
        ("none", kind, above[0]),
        ("none", kind, categories[:2]),
        ("none", kind, categories),
    )


@lru_cache(1 << 16)
def _features(
    trace: _Trace, side: _Side, own_kind: str, height: int, rank: int, ancestor: str
) -> list[int]:
    """`rank` counts the like candidates that are nearer, and `ancestor` is the lowest shared one."""
    kind, (is_left, depth, category, functions) = trace.kind, side
    # Schemes name a moved phrase after its category, as in WHNP, WNP and WADVP.
    match = 2 if category == trace.category else int(category.endswith(trace.category))
    return _hashed(
        (depth,),
        (rank,),
        (match,),
        (height,),
        (kind, is_left, depth),
        (kind, match),
        (kind, height),
        (kind, category[:1]),
        (kind, own_kind),
        (kind, functions),
        (kind, functions, rank),
        (kind, trace.category, category, functions),
        (kind, ancestor, depth, is_left),
        (kind, trace.functions, functions, height),
    )
