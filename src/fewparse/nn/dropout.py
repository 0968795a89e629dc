"""Kinds of dropout."""

import torch
from torch import Tensor, nn


def keep_mask(like: Tensor, rate: float) -> Tensor:
    """Ones, with zeros at the share `rate` rounded to 256ths.

    On a CPU, torch draws a whole random number for each element, which can take a tenth of an
    update. One number is enough for eight elements.
    """
    count = like.numel()
    numbers = torch.empty((count + 7) // 8, dtype=torch.int64, device=like.device).random_(
        -(2**63), None
    )
    draws = numbers.view(torch.uint8)[:count].view(like.shape)
    return draws.ge_(min(255, round(256 * rate))).to(like.dtype)


class Dropout(nn.Module):
    """With `along`, one mask serves every position on that axis (feature dropout)."""

    def __init__(self, rate: float, along: int | None = None) -> None:
        super().__init__()
        self.rate, self.along = rate, along

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return values
        like = values if self.along is None else values.narrow(self.along, 0, 1)
        return values * keep_mask(like, self.rate).div_(1 - self.rate)


def set_dropout(network: nn.Module, rate: float) -> None:
    """Set the rate throughout a network."""
    for part in network.modules():
        if isinstance(part, Dropout):
            part.rate = rate
