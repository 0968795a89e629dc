"""A chart that a dynamic program fills step by step, with gradients."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from fewparse.nn.autograd import apply

View = Callable[[Tensor], Tensor]
"""Picks cells of a tensor, each at most once, without copying them."""


@dataclass
class _Cells:
    values: Tensor
    _gradients: Tensor | None = None

    @property
    def gradients(self) -> Tensor:
        if self._gradients is None:
            self._gradients = torch.zeros_like(self.values)
        return self._gradients


class Chart:
    """Cells that start as zeros, are written once, and are read many times.

    Autograd would copy the whole chart at each write, and make a chart-sized gradient for each
    read. Here all reads add their gradients into one buffer. A token that passes from write to
    write makes autograd visit a write only after every later read. Supports one backward pass.
    """

    def __init__(self, like: Tensor, *shape: int) -> None:
        self._cells = _Cells(like.new_zeros(shape))
        self._token = like.new_empty(0)

    def write(self, view: View, values: Tensor) -> None:
        self._token = apply(_Write, values, self._token, self._cells, view)

    def read(self, where: View | Tensor) -> Tensor:
        """A view of written cells, or the rows that an index tensor names."""
        return apply(_Read, self._token, self._cells, where)


class _Write(Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, token: Tensor, cells: _Cells, view: View) -> Tensor:
        ctx.cells, ctx.view = cells, view
        ctx.set_materialize_grads(False)
        view(cells.values).copy_(values)
        return token.new_empty(0)

    @staticmethod
    def backward(ctx: Any, _: None) -> tuple[Tensor, None, None, None]:
        return ctx.view(ctx.cells.gradients), None, None, None


class _Read(Function):
    @staticmethod
    def forward(ctx: Any, token: Tensor, cells: _Cells, where: View | Tensor) -> Tensor:
        ctx.cells, ctx.where = cells, where
        if isinstance(where, Tensor):
            return cells.values.index_select(0, where.flatten()).unflatten(0, where.shape)  # type: ignore[no-any-return]
        # `data` detaches the view from the chart's version counter, which later writes advance.
        return where(cells.values).data

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, None]:
        if isinstance(ctx.where, Tensor):
            rows = gradient.flatten(0, ctx.where.dim() - 1)
            ctx.cells.gradients.index_add_(0, ctx.where.flatten(), rows)
        else:
            ctx.where(ctx.cells.gradients).add_(gradient)
        return None, None, None
