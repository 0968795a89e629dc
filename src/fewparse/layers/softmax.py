"""The output layer over a vocabulary."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function


def word_loss(
    states: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, dtype: torch.dtype
) -> Tensor:
    """The summed cross-entropy of `states @ weight.T + bias`, multiplied in `dtype`.

    The gradient of the logits is the softmax less one at each target. Using that directly saves
    three passes over the largest tensor in a language model.
    """
    loss: Tensor = _WordLoss.apply(
        states.to(dtype), weight.to(dtype), bias.to(dtype), targets[:, None]
    )
    return loss


class _WordLoss(Function):
    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
        errors = torch.addmm(bias, states, weight.T).softmax(1)
        chosen = errors.gather(1, targets)
        ctx.save_for_backward(states, weight, errors.scatter_(1, targets, chosen - 1))
        return -chosen.float().clamp(min=1e-37).log().sum()

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        states, weight, errors = ctx.saved_tensors
        return errors @ weight * scale, errors.T @ (states * scale), errors.sum(0) * scale, None
