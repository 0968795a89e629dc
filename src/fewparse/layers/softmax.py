"""The output layer over a vocabulary."""

from __future__ import annotations

from torch import Tensor


def summed_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy of `[token, vocabulary]` logits, summed in float32.

    The logits keep their own type: copying them all to float32 would cost as much as the softmax.
    """
    return -logits.log_softmax(1).gather(1, targets[:, None]).float().sum()
