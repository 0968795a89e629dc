"""ON-LSTM (Shen et al. 2019): an LSTM whose neurons are ordered by how long they remember."""

from itertools import pairwise
from typing import Annotated, ClassVar, Literal

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from fewparse._support.settings import Fraction
from fewparse.models.induction.base import RunningTextSettings
from fewparse.models.induction.distances import DistanceModel, DistanceSettings, at
from fewparse.nn.dropout import Dropout, keep_mask
from fewparse.nn.learner import Network
from fewparse.nn.shared_linear import SharedLinear
from fewparse.text.sentences import MOST_TOKENS, Words
from fewparse.text.vocabulary import Vocabulary

CHUNK = 10
_PARSING_LAYER = 2
_Width = Annotated[int, Field(gt=0, multiple_of=CHUNK)]


class OnLstmSettings(DistanceSettings, RunningTextSettings):
    embedding_width: _Width = 200
    hidden_width: _Width = 400
    word_dropout: Fraction = 0.1
    input_dropout: Fraction = 0.5
    layer_dropout: Fraction = 0.3
    output_dropout: Fraction = 0.45
    weight_dropout: Fraction = 0.45
    activation_penalty: NonNegativeFloat = 2
    change_penalty: NonNegativeFloat = 1
    keep_punctuation: bool = True
    epochs: PositiveFloat = 14
    batch_size: PositiveInt = 64
    optimizer: Literal["adam", "sgd"] = "sgd"
    """Adam fits the text as well, but then the second layer's trees are no better than random."""
    learning_rate: PositiveFloat = 30
    weight_decay: NonNegativeFloat = 1.2e-6
    clip: PositiveFloat = 0.25


class OrderedLayer(Network):
    """The pre-activations are two master gates of one value a chunk, then i, f, o and u."""

    def __init__(self, inputs: int, width: int, weight_dropout: float, streams: int) -> None:
        super().__init__()
        # The h and c at which each stream of running text stopped.
        self.carried = nn.Buffer(torch.zeros(2, streams, width))
        self.width, self.chunks, self.weight_dropout = width, width // CHUNK, weight_dropout
        self.inputs = nn.Linear(inputs, 4 * width + 2 * self.chunks)
        self.recurrent = nn.Linear(width, 4 * width + 2 * self.chunks)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """States `[time, batch, width]` and distances `[time, batch]`."""
        weight, kept = self.recurrent.weight.to(self.dtype), 1 - self.weight_dropout
        weight = weight * keep_mask(weight, 1 - kept) if self.training else weight * kept
        recur = SharedLinear(weight, self.dtype)
        with self.autocast():
            driven = functional.linear(
                inputs, self.inputs.weight, self.inputs.bias + self.recurrent.bias
            )
        batch = inputs.shape[1]
        hidden, cell = (
            inputs.new_zeros(batch, self.width),
            inputs.new_zeros(batch, self.chunks, CHUNK),
        )
        carries = self.training and self.carried.numel() > 0
        if carries:
            hidden, cell = self.carried[0].clone(), self.carried[1].clone().view_as(cell)
        states, forgets = [], []
        for step in driven.float():
            masters, gates, update = (step + recur(hidden)).split(
                [2 * self.chunks, 3 * self.width, self.width], 1
            )
            forget, write = masters.view(batch, 2, -1).softmax(2).cumsum(2)[..., None].unbind(1)
            write = 1 - write
            both = forget * write
            i, f, o = gates.sigmoid().view(batch, 3, -1, CHUNK).unbind(1)
            written = (write - both).addcmul(i, both) * update.tanh().view_as(cell)
            cell = written.addcmul((forget - both).addcmul(f, both), cell)
            hidden = (o * cell.tanh()).flatten(1)
            states.append(hidden)
            forgets.append(forget.detach())
        if carries:
            self.carried.copy_(torch.stack([hidden, cell.flatten(1)]).detach())
        return torch.stack(states), 1 - torch.stack(forgets).mean((2, 3))


class OnLstm(DistanceModel):
    """Three layers; trees come from the second one's master forget gate."""

    kind = "on-lstm"
    settings: OnLstmSettings
    settings_class = OnLstmSettings
    paper_settings: ClassVar[dict[str, object]] = {
        "embedding_width": 400,
        "hidden_width": 1150,
        "vocabulary_size": 10_000,
        "min_count": 1,
        "max_length": MOST_TOKENS,
        "keep_punctuation": False,
        "running_text": True,
        "batch_size": 20,
        "schedule": "averaged",
        "epochs": 100,
    }

    def __init__(self, settings: OnLstmSettings, vocabulary: Vocabulary) -> None:
        outer, inner = settings.embedding_width, settings.hidden_width
        super().__init__(settings, vocabulary, outer, spread=0.1)
        self.layers = nn.ModuleList(
            OrderedLayer(
                *sizes, settings.weight_dropout, settings.batch_size * settings.running_text
            )
            for sizes in pairwise([outer, inner, inner, outer])
        )
        rates = (settings.input_dropout, settings.layer_dropout, settings.layer_dropout)
        self.dropouts = nn.ModuleList(Dropout(rate, along=0) for rate in rates)
        self.output_dropout = Dropout(settings.output_dropout, along=0)

    def framed(self, words: Words) -> list[int]:
        """A window of running text has its sentence ends in it already."""
        is_window = self.training and self.settings.running_text
        return self.vocabulary.encode(words) if is_window else super().framed(words)

    def _run(self, ids: Tensor, depth: int) -> tuple[Tensor, Tensor]:
        # A word that is dropped is dropped wherever it occurs in the batch.
        kept = functional.dropout(
            torch.ones_like(self.output_bias), self.settings.word_dropout, self.training
        )
        states = functional.embedding(ids, self.embedding) * kept[ids, None]
        for index in range(depth):
            states, distances = self.layers[index](self.dropouts[index](states))
        return states, distances

    def forward(self, ids: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        states, _ = self._run(ids, len(self.layers))
        outputs = at(self.output_dropout(states), real)
        batch = ids.shape[1]
        changes = at(states.diff(dim=0), real[batch:] - batch)
        return outputs, (
            self.settings.activation_penalty * outputs.square().mean()
            + self.settings.change_penalty * changes.square().mean()
        )

    def distances(self, ids: Tensor) -> Tensor:
        return self._run(ids, _PARSING_LAYER)[1]
