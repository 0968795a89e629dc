"""A linear map for use at every step of a loop, whose weight gradient is one large product."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from fewparse.nn.autograd import apply


@dataclass
class _Uses:
    weight: Tensor
    inputs: list[Tensor] = field(default_factory=list)
    gradients: list[Tensor] = field(default_factory=list)


class SharedLinear:
    """`inputs @ weight.T`, multiplied in `dtype`. Make a new one for each forward pass.

    Autograd would add a whole weight-sized gradient at each step. Here each step only records
    its input and output gradient; a token that all steps depend on multiplies them at the end.
    """

    def __init__(self, weight: Tensor, dtype: torch.dtype) -> None:
        self._uses = _Uses(weight.detach().to(dtype))
        self._token = apply(_Collect, weight, self._uses)

    def __call__(self, inputs: Tensor) -> Tensor:
        return apply(_Use, inputs, self._token, self._uses)


class _Collect(Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, uses: _Uses) -> Tensor:
        ctx.uses = uses
        ctx.set_materialize_grads(False)
        return weight.new_empty(0)

    @staticmethod
    def backward(ctx: Any, _: None) -> tuple[Tensor, None]:
        gradients, inputs = torch.cat(ctx.uses.gradients), torch.cat(ctx.uses.inputs)
        ctx.uses.gradients, ctx.uses.inputs = [], []
        return gradients.T @ inputs, None


class _Use(Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, token: Tensor, uses: _Uses) -> Tensor:
        ctx.uses, ctx.rows = uses, inputs.detach().flatten(0, -2).to(uses.weight.dtype)
        products: Tensor = (ctx.rows @ uses.weight.T).to(inputs.dtype)
        return products.view(*inputs.shape[:-1], -1)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        rows = gradient.flatten(0, -2).to(ctx.rows.dtype)
        ctx.uses.inputs.append(ctx.rows)
        ctx.uses.gradients.append(rows)
        return (rows @ ctx.uses.weight).view(*gradient.shape[:-1], -1), None, None
