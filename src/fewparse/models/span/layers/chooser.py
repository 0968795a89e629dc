"""Choosing, for each of many places in a tree, one of the options that its category has."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from fewparse.models.span.losses import IGNORED
from fewparse.nn.dropout import Dropout
from fewparse.nn.learner import Network

_SYMBOL_SHARE = 0.3
# F1 is highest when all is predicted whose chance is over half of that F1.
_THRESHOLD = 0.38
# Lets the weights of symbols, of which few are on at a time, move as fast as those of vectors.
_SYMBOL_GAIN = 4.0


class Places(NamedTuple):
    """What is known of each place."""

    symbols: Tensor
    """`[place, role, symbol]`, where a role is such as the parent, or the left siblings."""
    words: Tensor
    categories: Tensor


class Sizes(NamedTuple):
    """How many roles and word vectors `Places` have, and the width of those and of the experts."""

    roles: int
    symbols: Sequence[Hashable]
    vectors: int
    width: int


class Chooser[Option: Hashable](Network):
    """An option scores the sum of its parts' scores, so that rare options learn from common ones.

    Two experts score the parts: one from the symbols around a place alone, and one from the words
    too. Each learns by itself, since word vectors would otherwise explain a few trees away.
    """

    incidence: Tensor
    credit: Tensor
    barred: Tensor

    def __init__(
        self,
        options: Mapping[str, Sequence[Option]],
        parts_of: Callable[[Option], tuple[list[str], list[str]]],
        sizes: Sizes,
        eagerness: float,
    ) -> None:
        """`parts_of` gives an option's parts, and those of them that a score gives credit for.

        A few trees make rare options seem rarer still, so `eagerness` adds to the log-odds of those
        that can earn credit.
        """
        super().__init__()
        roles, symbols, vectors, width = sizes
        self.options = list(dict.fromkeys(o for listed in options.values() for o in listed))
        self.categories = {category: number for number, category in enumerate(options, 1)}
        self._ids: dict[Option | None, int] = {
            option: number for number, option in enumerate(self.options)
        }
        split = [parts_of(option) for option in self.options]
        self.parts = sorted({part for parts, _ in split for part in parts})
        rows = {part: number for number, part in enumerate(self.parts)}
        incidence, credit = torch.zeros(2, len(rows), len(split))
        for column, (parts, credited) in enumerate(split):
            for matrix, names in ((incidence, parts), (credit, credited)):
                for name in names:
                    matrix[rows[name], column] += 1
        barred = torch.ones(len(options) + 1, len(split), dtype=torch.bool)
        barred[0] = False
        for category, listed in options.items():
            barred[self.categories[category], [self._ids[option] for option in listed]] = False
        for name, table in (
            ("incidence", incidence),
            ("credit", credit.clamp(max=1)),
            ("barred", barred),
        ):
            self.register_buffer(name, table, persistent=False)
        self.from_symbols = nn.Parameter(0.02 * torch.randn(roles, len(symbols), 2 * width))
        self._eagerness = eagerness
        self.slices: dict[str, tuple[int, Sequence[Hashable]]] = {
            "from_symbols": (1, symbols),
            "to_parts": (2, self.parts),
        }
        """For the weights whose sizes follow the trees: that axis, and a name for each slice."""
        self.from_words = nn.Linear(vectors * width, width)
        self.to_parts = nn.Parameter(0.05 * torch.randn(2, width, len(rows)))
        self.dropout = Dropout(0.3)
        self.symbol_dropout = Dropout(0.1)

    def forward(self, places: Places) -> Tensor:
        """Logits `[expert, place, option]`."""
        symbols = self.symbol_dropout(places.symbols.flatten(1).to(self.dtype))
        with self.autocast():
            alone, shared = (symbols @ self.from_symbols.flatten(0, 1)).chunk(2, 1)
            from_words = self.from_words(places.words)
        hidden = torch.stack([_SYMBOL_GAIN * alone, shared + from_words]).float()
        logits: Tensor = self.dropout(functional.gelu(hidden)) @ self.to_parts @ self.incidence
        return logits.masked_fill(self.barred[places.categories], -1e4)

    def loss(self, places: Places, right: Sequence[Option | None]) -> Tensor:
        """Summed over the places whose `right` option is known and allowed."""
        ids = places.categories.new_tensor([self._ids.get(option, IGNORED) for option in right])
        ids[self.barred[places.categories, ids.clamp(min=0)]] = IGNORED
        return functional.cross_entropy(
            self(places).flatten(0, 1), ids.repeat(2), ignore_index=IGNORED, reduction="sum"
        )

    def choose(self, places: Places) -> tuple[list[Option], NDArray[np.float32]]:
        """The options with the best expected score, and the chances `[place, option]` of all."""
        by_symbols, by_words = (self(places) + self._eagerness * self.credit.any(0)).softmax(2)
        chances = torch.lerp(by_words, by_symbols, _SYMBOL_SHARE)
        gains = (chances @ self.credit.T - _THRESHOLD) @ self.credit + 1e-3 * chances
        best = gains.masked_fill(self.barred[places.categories], -torch.inf).argmax(1)
        return [self.options[number] for number in best.tolist()], chances.numpy(force=True)
