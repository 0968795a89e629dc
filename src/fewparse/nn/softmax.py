"""The output layer over a vocabulary."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from fewparse.nn.autograd import apply

# The allocator reuses blocks of this size, but maps larger ones afresh at every update.
_LOGITS_AT_ONCE = 7_000_000


def word_loss(
    states: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, dtype: torch.dtype
) -> Tensor:
    """The summed cross-entropy of `states @ weight.T + bias`, multiplied in `dtype`.

    The gradient of the logits is the softmax less one at each target. Using that directly saves
    three passes over the largest tensor in a language model.
    """
    weight, bias = weight.to(dtype), bias.to(dtype)
    pieces = -(-len(states) * len(weight) // _LOGITS_AT_ONCE)
    chunks = zip(states.to(dtype).chunk(pieces), targets[:, None].chunk(pieces), strict=True)
    return torch.stack(
        [apply(_WordLoss, rows, weight, bias, wanted) for rows, wanted in chunks]
    ).sum()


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
