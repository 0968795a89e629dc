"""What the span parser needs of an encoder."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import torch
from torch import Tensor

from fewparse.nn.learner import Network
from fewparse.text.sentences import MOST_TOKENS, Words


class Encoder(Network, ABC):
    """Gives each word a vector of `width` numbers."""

    kind: ClassVar[str]
    width: int
    most_tokens = MOST_TOKENS

    @abstractmethod
    def forward(self, sentences: Sequence[Words]) -> Tensor:
        """Return float32 vectors `[batch, words, width]`. Those past a sentence's end are junk."""

    def with_span_scores(self, sentences: Sequence[Words]) -> tuple[Tensor, Tensor | None]:
        """The vectors, and any scores `[batch, start, end]` that the encoder itself gives spans."""
        return self(sentences), None

    def finish(self) -> None:
        """Take the form in which the encoder is saved, once training is over."""

    def stored_weights(self) -> dict[str, Tensor]:
        """The tensors to save."""
        return self.state_dict()

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """All that `restore` needs besides the weights, as JSON."""

    @classmethod
    @abstractmethod
    def restore(cls, description: dict[str, Any], dtype: torch.dtype) -> Self:
        """Build an encoder whose weights are yet to be loaded."""
