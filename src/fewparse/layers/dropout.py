"""Dropout with one mask for a whole sentence."""

from __future__ import annotations

from torch import Tensor, nn


class FeatureDropout(nn.Module):
    """Drops the same features at every position, which is along the axis `along`."""

    def __init__(self, rate: float, along: int = 1) -> None:
        super().__init__()
        self.rate, self.along = rate, along

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return values
        mask = values.new_empty(values.narrow(self.along, 0, 1).shape).bernoulli_(1 - self.rate)
        return values * mask.div_(1 - self.rate)
