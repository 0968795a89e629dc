"""What the span parser needs of an encoder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor

from fewparse._support.settings import Description
from fewparse.nn.learner import Network
from fewparse.text.sentences import MOST_TOKENS, Words


class Encoder(Network, ABC):
    """Gives each word a vector of `width` numbers."""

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
    def describe(self) -> EncoderDescription:
        """All that builds it again, besides the weights."""


class EncoderDescription(Description):
    """Each has a `kind` of its own, and is listed in `encoders/saved.py`."""

    @abstractmethod
    def build(self, dtype: torch.dtype) -> Encoder:
        """An encoder whose weights are yet to be loaded."""
