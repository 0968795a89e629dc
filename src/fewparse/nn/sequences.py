"""Padded batches of sentences."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """Ids `[batch, longest]`, padded with zeros, and the lengths."""
    longest = max(map(len, rows))
    ids = torch.tensor([[*row, *[0] * (longest - len(row))] for row in rows], device=device)
    return ids, ids.new_tensor([len(row) for row in rows])


def is_real(lengths: Tensor, longest: int) -> Tensor:
    """Which positions `[batch, longest]` are not padding."""
    return torch.arange(longest, device=lengths.device) < lengths[:, None]


def select(values: Tensor, mask: Tensor) -> Tensor:
    """`values[mask]` for a mask over the first two axes, with a much faster gradient."""
    return values.flatten(0, 1).index_select(0, mask.flatten().nonzero()[:, 0])


def _reversed_within(values: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each sentence of `[batch, position, ...]`, leaving its padding at the end."""
    batch, longest = values.shape[:2]
    positions = (lengths[:, None] - 1 - torch.arange(longest, device=values.device)) % longest
    rows = positions + longest * torch.arange(batch, device=values.device)[:, None]
    return values.flatten(0, 1).index_select(0, rows.flatten()).view_as(values)


def lstm_states(lstm: nn.Module, inputs: Tensor) -> Tensor:
    """An LSTM's outputs, also under autocast on a CPU that has no bfloat16.

    Torch picks its kernel by the inputs' type before autocast changes that, so they are cast first.
    """
    if torch.is_autocast_enabled(inputs.device.type):
        inputs = inputs.to(torch.get_autocast_dtype(inputs.device.type))
    states: Tensor = lstm(inputs)[0]
    return states


def both_ways(lstms: nn.Module, inputs: Tensor, lengths: Tensor) -> list[Tensor]:
    """The states of a forward and a backward LSTM. Packed sequences would forgo the CPU's fast kernel."""
    forwards, backwards = lstms.children()
    back = lstm_states(backwards, _reversed_within(inputs, lengths))
    return [lstm_states(forwards, inputs), _reversed_within(back, lengths)]
