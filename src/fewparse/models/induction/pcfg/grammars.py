"""The inside pass and Viterbi decoding, for a batch of sentences of one length.

Symbols are the N nonterminals, then the P preterminals. Single words have only preterminals, and
longer spans only nonterminals. The inside pass works on probabilities, so that its sums are matrix
products. Each cell is divided by its sum, and the log of that is kept beside it; as any such
scale gives the same result, it needs no gradient.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from fewparse.nn.chart import Chart, View
from fewparse.nn.shared_linear import SharedLinear

Combine = Callable[[int, Tensor], Tensor]
"""From a width and the relative scale `[batch, start, split]` of each split, to the new cells."""
WriteWidth = Callable[[int, Tensor], None]
"""Takes a width and its finished cells."""


def _cells(length: int, width: int) -> View:
    """Charts are `[batch, start, width, ...]`."""
    return lambda chart: chart[:, : length - width + 1, width]


def _lefts(length: int, width: int, margin: int = 0) -> View:
    """`[batch, start, split, ...]`: the left parts of spans, without `margin` splits at each end."""
    return lambda chart: chart[:, : length - width + 1, 1 + margin : width - margin]


def _rights(length: int, width: int, margin: int = 0) -> View:
    """The matching right parts. Each next one starts a word later and is a word shorter."""

    def view(chart: Tensor) -> Tensor:
        by_batch, by_start, by_width, *rest = chart.stride()
        shape = (len(chart), length - width + 1, width - 1 - 2 * margin, *chart.shape[3:])
        offset = (1 + margin) * by_start + (width - 1 - margin) * by_width
        return chart.as_strided(shape, (by_batch, by_start, by_start - by_width, *rest), offset)

    return view


def _parts(as_left: Tensor, as_right: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """The left and right parts `[start, split, symbol]` in the charts of one sentence."""
    length = as_left.shape[1]
    return _lefts(length, width)(as_left)[0], _rights(length, width)(as_right)[0]


@dataclass
class Grammar(ABC):
    """Each tensor's batch axis may be 1 where all sentences share it."""

    root: Tensor
    """Log-probabilities `[batch, N]`."""
    words: Tensor
    """Log-probabilities `[batch, position, P]` of each sentence's own words."""

    @abstractmethod
    def _recursion(self, words: Tensor) -> tuple[Combine, WriteWidth]:
        """The steps of the inside pass, given the scaled cells of the words."""

    @abstractmethod
    def _best_cells(self, sentence: int, chart: Tensor) -> Callable[[int], Tensor]:
        """A function from each next width to its best log-probabilities `[start, N]`."""

    @abstractmethod
    def _best_children(
        self, sentence: int, parent: int, lefts: Tensor, rights: Tensor
    ) -> tuple[int, int, int]:
        """The best split and its two symbols, given one span's parts `[split, N + P]`."""

    def log_likelihood(self, weights: Tensor | None = None) -> Tensor:
        """log p(sentence). A tree counts as much as its spans' `weights[batch, start, end]` make."""
        batch, length, _ = self.words.shape
        scales = self.words.new_zeros(batch, length, length + 1)
        scales[:, :, 1] = self.words.detach().amax(2)
        combine, store = self._recursion((self.words - scales[:, :, 1:2]).exp())
        for width in range(2, length + 1):
            splits = _lefts(length, width)(scales) + _rights(length, width)(scales)
            top = splits.amax(2, keepdim=True)
            cells = combine(width, (splits - top).exp_())
            total = cells.detach().sum(2, keepdim=True).clamp_(min=1e-30)
            scales[:, : length - width + 1, width : width + 1] = total.log() + top
            cells = cells / total
            if weights is not None:
                cells = cells * weights.diagonal(width, 1, 2)[..., None]
            if width < length:
                store(width, cells)
        return (cells[:, 0] * self.root.exp()).sum(1).clamp(min=1e-37).log() + scales[:, 0, length]

    def span_marginals(self, weights: Tensor | None = None) -> Tensor:
        """The probability `[batch, start, end]` that each span of two or more words is a phrase."""
        batch, length, _ = self.words.shape
        with torch.enable_grad():
            probe = self.words.new_ones(batch, length + 1, length + 1, requires_grad=True)
            total = self.log_likelihood(probe if weights is None else probe * weights).sum()
            return torch.autograd.grad(total, probe)[0]

    def viterbi(self, sentence: int) -> list[tuple[int, int]]:
        """The spans of one sentence's most probable labelled tree."""
        length, count = self.words.shape[1], self.root.shape[1]
        chart = self.words.new_full(
            (1, length, length + 1, count + self.words.shape[2]), -torch.inf
        )
        chart[0, :, 1, count:] = self.words[sentence]
        best_cells = self._best_cells(sentence, chart)
        for width in range(2, length + 1):
            _cells(length, width)(chart)[0, :, :count] = best_cells(width)
        # Each choice below would have to wait for a GPU.
        chart, grammar = chart.cpu(), self._on_cpu
        top = chart[0, 0, length, :count] + grammar.root[sentence % len(self.root)]
        nodes = [(0, length, int(top.argmax()))]
        # The list grows as it is read, until only single words are left.
        for start, end, symbol in nodes:
            if end - start > 1:
                lefts, rights = _parts(chart, chart, end - start)
                split, left, right = grammar._best_children(
                    sentence, symbol, lefts[start], rights[start]
                )
                nodes += [(start, start + split + 1, left), (start + split + 1, end, right)]
        return [(start, end) for start, end, _ in nodes]

    @cached_property
    def _on_cpu(self) -> Self:
        tensors = {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}
        return replace(self, **{name: tensor.cpu() for name, tensor in tensors.items()})


@dataclass
class FullGrammar(Grammar):
    """A probability for every rule A -> B C."""

    rules: Tensor
    """Probabilities `[batch, N, N + P, N + P]`."""

    def _recursion(self, words: Tensor) -> tuple[Combine, WriteWidth]:
        batch, length, preterminals = words.shape
        groups, count = self.rules.shape[:2]
        inner, word_first = self.rules.split([count, preterminals], 2)
        inner, word_second = inner.split([count, preterminals], 3)
        inner = inner.reshape(groups, count, -1).mT

        def per_group(rows: Tensor, matrices: Tensor) -> Tensor:
            return (rows.reshape(groups, -1, rows.shape[-1]) @ matrices).view(
                batch, rows.shape[1], -1
            )

        # Summing a word's preterminal out once leaves a small matrix for every span it ends.
        after_word: Tensor = per_group(words, word_first.transpose(1, 2).flatten(2)).unflatten(
            2, (count, -1)
        )
        after_word, word_pairs = torch.split(after_word, [count, preterminals], 3)
        before_word = per_group(words, word_second.permute(0, 3, 1, 2).flatten(2)).unflatten(
            2, (count, -1)
        )
        chart, latest = Chart(words, batch, length, length + 1, count), words

        def combine(width: int, scales: Tensor) -> Tensor:
            if width == 2:
                return (word_pairs[:, :-1] * words[:, 1:, None]).sum(3)
            first = (
                after_word[:, : length - width + 1] * (latest[:, 1:] * scales[..., :1])[:, :, None]
            )
            cells = first.addcmul(
                before_word[:, width - 1 :], (latest[:, :-1] * scales[..., -1:])[:, :, None]
            ).sum(3)
            if width == 3:
                return cells
            lefts = chart.read(_lefts(length, width, margin=1)) * scales[..., 1:-1, None]
            pairs = lefts.mT @ chart.read(_rights(length, width, margin=1))
            return cells + per_group(pairs.flatten(2), inner)

        def store(width: int, cells: Tensor) -> None:
            nonlocal latest
            latest = cells
            chart.write(_cells(length, width), cells)

        return combine, store

    def _best_cells(self, sentence: int, chart: Tensor) -> Callable[[int], Tensor]:
        rules, count = self.rules[sentence % len(self.rules)].log(), self.root.shape[1]
        phrase, word = slice(count), slice(count, None)
        # The splits at which each kind of left and right symbol can meet.
        blocks = [
            (slice(1), word, phrase),
            (slice(-1, None), phrase, word),
            (slice(None), phrase, phrase),
        ]

        def best_cells(width: int) -> Tensor:
            lefts, rights = _parts(chart, chart, width)
            best = []
            for splits, first, second in blocks if width > 2 else [(slice(1), word, word)]:
                pairs = (lefts[:, splits, first, None] + rights[:, splits, None, second]).amax(1)
                best.append((pairs[:, None] + rules[:, first, second]).amax((2, 3)))
            return torch.stack(best).amax(0)

        return best_cells

    def _best_children(
        self, sentence: int, parent: int, lefts: Tensor, rights: Tensor
    ) -> tuple[int, int, int]:
        scores = (
            lefts[:, :, None]
            + rights[:, None]
            + self.rules[sentence % len(self.rules), parent].log()
        )
        split, pair = divmod(int(scores.argmax()), scores[0].numel())
        return split, *divmod(pair, lefts.shape[1])


@dataclass
class SimpleGrammar(Grammar):
    """p(A -> B C) = left[A, B] * right[A, C], for all sentences (Liu et al. 2023)."""

    children: Tensor
    """Probabilities `[2, N, N + P]`: left, then right."""
    dtype: torch.dtype = torch.float32

    def _recursion(self, words: Tensor) -> tuple[Combine, WriteWidth]:
        batch, length, preterminals = words.shape
        count = self.root.shape[1]
        maps = [
            SharedLinear(part, self.dtype)
            for part in self.children.flatten(0, 1).split([count, preterminals], 1)
        ]
        as_left, as_right = (Chart(words, batch, length, length + 1, count) for _ in range(2))

        def combine(width: int, scales: Tensor) -> Tensor:
            products = as_left.read(_lefts(length, width)) * as_right.read(_rights(length, width))
            return (products * scales[..., None]).sum(2)

        def store(width: int, cells: Tensor) -> None:
            for table, part in zip(
                (as_left, as_right), maps[width == 1](cells).chunk(2, 2), strict=True
            ):
                table.write(_cells(length, width), part)

        store(1, words)
        return combine, store

    def _best_cells(self, sentence: int, chart: Tensor) -> Callable[[int], Tensor]:
        length, count, children = chart.shape[1], self.root.shape[1], self.children.log()
        sides = [chart.new_empty(*chart.shape[:3], count) for _ in range(2)]

        def best_cells(width: int) -> Tensor:
            symbols = slice(count, None) if width == 2 else slice(count)
            latest = _cells(length, width - 1)(chart)[0, :, None, symbols]
            for side, rules in zip(sides, children[..., symbols], strict=True):
                _cells(length, width - 1)(side)[0] = (latest + rules).amax(2)
            return torch.add(*_parts(sides[0], sides[1], width)).amax(1)

        return best_cells

    def _best_children(
        self, sentence: int, parent: int, lefts: Tensor, rights: Tensor
    ) -> tuple[int, int, int]:
        left, right = (
            (lefts + self.children[0, parent].log()).max(1),
            (rights + self.children[1, parent].log()).max(1),
        )
        split = int((left.values + right.values).argmax())
        return split, int(left.indices[split]), int(right.indices[split])
