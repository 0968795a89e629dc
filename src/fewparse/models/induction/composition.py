"""DIORA's ways of composing two spans, and of scoring the pair.

The first layer and the bilinear score are linear in each member. So they are applied once for each
span, and not once for each of the many pairs that the span is in.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fewparse.nn.shared_linear import SharedLinear


class Parts(NamedTuple):
    """One forward pass's functions. A member is its share of the composition, and its key."""

    as_first: Callable[[Tensor], tuple[Tensor, Tensor]]
    as_second: Callable[[Tensor], tuple[Tensor, Tensor]]
    compose: Callable[[Tensor, Tensor], Tensor]


class MlpComposition(nn.Module):
    """relu(W1 relu(W0 [p; q] + b0) + b1)"""

    def __init__(self, width: int, *, inside: bool) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(2 * width, width), nn.Linear(width, width)
        self.score = nn.Parameter(torch.empty(width, width))
        self.leaf = nn.Linear(width, width, bias=False) if inside else None

    def leaves(self, words: Tensor) -> Tensor:
        assert self.leaf is not None
        return torch.tanh(self.leaf(words) + self.first.bias)

    def parts(self, dtype: torch.dtype) -> Parts:
        left, right, key = (
            SharedLinear(w, dtype) for w in (*self.first.weight.chunk(2, 1), self.score.T)
        )
        first_bias, weight, bias = (
            x.to(dtype) for x in (self.first.bias, self.second.weight, self.second.bias)
        )

        def as_first(states: Tensor) -> tuple[Tensor, Tensor]:
            states = states.to(dtype)
            return left(states) + first_bias, key(states)

        def as_second(states: Tensor) -> tuple[Tensor, Tensor]:
            states = states.to(dtype)
            return right(states), states

        def compose(first: Tensor, second: Tensor) -> Tensor:
            hidden = (first + second).relu_()
            return torch.addmm(bias, hidden.flatten(0, -2), weight.T).relu_().view_as(hidden)

        return Parts(as_first, as_second, compose)


class TreeLstmComposition(nn.Module):
    """A binary TreeLSTM, whose state is [h; c]. Its pre-activations are u, i, o, f1 and f2."""

    def __init__(self, width: int, *, inside: bool) -> None:
        super().__init__()
        self.width = width
        self.gates = nn.Linear(2 * width, 5 * width)
        self.score = nn.Parameter(torch.empty(width, width))
        self.leaf = nn.Linear(width, 3 * width, bias=False) if inside else None

    def leaves(self, words: Tensor) -> Tensor:
        assert self.leaf is not None
        u, i, o = (self.leaf(words) + self.gates.bias[: 3 * self.width]).chunk(3, -1)
        cell = i.sigmoid() * u.tanh()
        return torch.cat([o.sigmoid() * cell.tanh(), cell], -1)

    def parts(self, dtype: torch.dtype) -> Parts:
        left, right, key = (
            SharedLinear(w, dtype) for w in (*self.gates.weight.chunk(2, 1), self.score.T)
        )
        is_forget = torch.arange(5 * self.width, device=self.score.device) >= 3 * self.width
        bias = (self.gates.bias + is_forget * (self.leaf is not None)).to(dtype)

        def as_first(states: Tensor) -> tuple[Tensor, Tensor]:
            hidden, cell = states.to(dtype).chunk(2, -1)
            return torch.cat([left(hidden) + bias, cell], -1), key(hidden)

        def as_second(states: Tensor) -> tuple[Tensor, Tensor]:
            hidden, cell = states.to(dtype).chunk(2, -1)
            return torch.cat([right(hidden), cell], -1), hidden

        def compose(first: Tensor, second: Tensor) -> Tensor:
            (p, first_cell), (q, second_cell) = (
                x.split(5 * self.width, -1) for x in (first, second)
            )
            update, gates = (p + q).split([self.width, 4 * self.width], -1)
            i, o, f1, f2 = gates.sigmoid().chunk(4, -1)
            cell = (i * update.tanh()).addcmul(f1, first_cell).addcmul(f2, second_cell)
            return torch.cat([o * cell.tanh(), cell], -1)

        return Parts(as_first, as_second, compose)
