"""Language models that parse by syntactic distance: PRPN and ON-LSTM."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from fewparse.models.induction.base import Brackets, InducedModel, InductionSettings
from fewparse.nn.sequences import is_real, padded
from fewparse.nn.softmax import word_loss
from fewparse.text.sentences import Words
from fewparse.text.vocabulary import BOUNDARY, Vocabulary

Decoder = Literal["reference", "unbiased"]


class DistanceSettings(InductionSettings):
    decoder: Decoder = "reference"
    vocabulary_size: PositiveInt = 3_000


def split_by_distance(distances: Sequence[float], decoder: Decoder) -> Brackets:
    """The binary tree of a sentence in which `distances[t]` is the gap before word t.

    The `reference` decoder attaches the word after each split on its own, so it favours right
    branching and cannot give every tree. The `unbiased` one only splits at the widest gap.
    """
    gaps = np.asarray(distances)
    brackets, pending = [], [(0, len(gaps))]
    while pending:
        start, end = pending.pop()
        if end - start < 2:
            continue
        brackets.append((start, end))
        if decoder == "unbiased":
            split = start + 1 + int(gaps[start + 1 : end].argmax())
            pending += [(start, split), (split, end)]
            continue
        split = start + int(gaps[start:end].argmax())
        if start < split < end - 1:
            brackets.append((split, end))
        pending += [(start, split), (split + 1, end)]
    return brackets


def at(values: Tensor, positions: Tensor) -> Tensor:
    """The rows of `[time, batch, ...]` at `positions`, which count along both axes as one."""
    return values.flatten(0, 1).index_select(0, positions)


class DistanceModel(InducedModel):
    """Predicts each next word. Time is the first axis of every tensor."""

    settings: DistanceSettings
    needs_equal_lengths = False

    def __init__(
        self, settings: DistanceSettings, vocabulary: Vocabulary, width: int, spread: float
    ) -> None:
        super().__init__(settings, vocabulary)
        self.embedding = nn.Parameter(torch.empty(len(vocabulary), width).uniform_(-spread, spread))
        self.output_bias = nn.Parameter(torch.zeros(len(vocabulary)))

    @abstractmethod
    def forward(self, ids: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """A vector for each of the `real` positions, and a penalty for each token."""

    @abstractmethod
    def distances(self, ids: Tensor) -> Tensor:
        """The distance before each position."""

    def framed(self, words: Words) -> list[int]:
        """The ids to read. All but the first are predicted."""
        return [BOUNDARY, *self.vocabulary.encode(words), BOUNDARY]

    def surprise(self, sentences: Sequence[Words]) -> tuple[Tensor, int]:
        ids, lengths = padded([self.framed(words) for words in sentences], self.device)
        real = is_real(lengths - 1, ids.shape[1] - 1).T.flatten().nonzero()[:, 0]
        return self.replayed(self._total, ids.T, real), len(real)

    def _total(self, ids: Tensor, real: Tensor) -> Tensor:
        states, penalty = self(ids[:-1], real)
        total = word_loss(states, self.embedding, self.output_bias, at(ids[1:], real), self.dtype)
        return total + penalty * len(states) if self.training else total

    def brackets(self, ids: Tensor) -> list[Brackets]:
        distances = self.distances(functional.pad(ids, (1, 0), value=BOUNDARY).T)[1:].T
        return [split_by_distance(row, self.settings.decoder) for row in distances.tolist()]
