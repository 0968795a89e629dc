"""An encoder that knows nothing but the user's text."""

from collections.abc import Sequence
from typing import Literal, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewparse.models.encoders.base import Encoder, EncoderDescription
from fewparse.models.encoders.language_model import LanguageModel
from fewparse.nn.dropout import Dropout
from fewparse.nn.sequences import both_ways
from fewparse.text.sentences import Words
from fewparse.text.vocabulary import Vocabulary

# With few trees, most of the language model's features must be hidden at each update.
_DROPOUT = 0.75


class ScratchEncoder(Encoder):
    """A BiLSTM over a frozen language model's word vectors and states."""

    def __init__(self, language_model: LanguageModel, width: int) -> None:
        super().__init__()
        self.language_model, self.width = language_model.requires_grad_(False), width
        self.inputs = nn.Linear(3 * language_model.width, width)
        self.directions = nn.ModuleList(
            nn.LSTM(width, width // 2, batch_first=True) for _ in range(2)
        )
        self.dropout = Dropout(_DROPOUT)

    def train(self, mode: bool = True) -> Self:
        """The frozen language model has no dropout of its own."""
        super().train(mode)
        self.language_model.eval()
        return self

    def forward(self, sentences: Sequence[Words]) -> Tensor:
        with self.autocast():
            _, lengths, layers = self.language_model(sentences)
            features = torch.cat(
                [functional.layer_norm(x.float(), x.shape[-1:]) for x in layers], -1
            )
            inputs = self.inputs(self.dropout(features))
            states = torch.cat(both_ways(self.directions, inputs, lengths), -1)
        states = functional.layer_norm(states.float(), (self.width,))
        return (states + functional.layer_norm(inputs.float(), (self.width,)))[:, 1:-1] * 0.7

    def describe(self) -> ScratchDescription:
        model = self.language_model
        return ScratchDescription(
            vocabulary=model.vocabulary, model_width=model.width, width=self.width
        )


class ScratchDescription(EncoderDescription):
    kind: Literal["scratch"] = "scratch"
    vocabulary: Vocabulary
    model_width: int
    width: int

    def build(self, dtype: torch.dtype) -> ScratchEncoder:
        language_model = LanguageModel(self.vocabulary, self.model_width, spelling=True)
        return ScratchEncoder(language_model, self.width)
