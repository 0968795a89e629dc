"""PRPN (Shen et al. 2018): a language model whose attention stops at phrase boundaries."""

from operator import itemgetter
from typing import Annotated, ClassVar

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from fewparse._support.settings import Fraction
from fewparse.models.induction.distances import DistanceModel, DistanceSettings, at
from fewparse.nn.chart import Chart
from fewparse.nn.dropout import Dropout
from fewparse.nn.learner import Network
from fewparse.nn.shared_linear import SharedLinear
from fewparse.text.sentences import MOST_TOKENS
from fewparse.text.vocabulary import Vocabulary

LOOK_BACK = 5
_LAYERS = 2


class PrpnSettings(DistanceSettings):
    embedding_width: PositiveInt = 200
    hidden_width: Annotated[int, Field(gt=0, multiple_of=2)] = 200
    slots: PositiveInt = 15
    temperature: PositiveFloat = 0.1
    soft_gates: bool = False
    dropout: Fraction = 0.2
    min_count: PositiveInt = 3
    epochs: PositiveFloat = 14
    batch_size: PositiveInt = 32
    beta1: Fraction = 0
    weight_decay: NonNegativeFloat = 1e-6
    clip: PositiveFloat = 1


def _batch_norm(width: int) -> nn.BatchNorm1d:
    """Batches hold sentences of one length, so the running statistics must span many of them."""
    return nn.BatchNorm1d(width, momentum=0.02)


def gated_weights(scores: Tensor, gates: Tensor) -> Tensor:
    """A softmax over the last axis in which each term is scaled by its gate."""
    terms = gates * (scores - scores.detach().amax(-1, keepdim=True)).exp()
    return terms / (terms.sum(-1, keepdim=True) + 1e-8)


def _running_product(values: Tensor) -> Tensor:
    """`cumprod` over the last axis. Torch's own gradient stops a GPU to look for zeros."""
    for step in range((values.shape[-1] - 1).bit_length()):
        values = values * functional.pad(values[..., : -(2**step)], (2**step, 0), value=1.0)
    return values


class Reader(Network):
    """An LSTM layer whose previous state is an average of recent states."""

    def __init__(self, inputs: int, width: int, dropout: float) -> None:
        super().__init__()
        self.width = width
        self.query = nn.Linear(inputs + width, width)
        self.inputs, self.recurrent = nn.Linear(inputs, 4 * width), nn.Linear(width, 4 * width)
        self.input_norm, self.recurrent_norm = nn.LayerNorm(4 * width), nn.LayerNorm(4 * width)
        self.cell_norm, self.dropout = nn.LayerNorm(width), Dropout(dropout)

    def forward(self, inputs: Tensor, gates: Tensor) -> Tensor:
        """`gates` are `[time, batch, slot]`, with the most recent slot last."""
        steps, batch, slots = gates.shape
        from_input, from_state = self.query.weight.split([inputs.shape[2], self.width], 1)
        narrow = inputs.to(self.dtype)
        with self.autocast():
            asked = functional.linear(self.dropout(narrow), from_input, self.query.bias)
            driven = self.input_norm(self.inputs(self.dropout(narrow)))
        ask, recur = (
            SharedLinear(from_state, self.dtype),
            SharedLinear(self.recurrent.weight, self.dtype),
        )
        bias = self.recurrent.bias.to(self.dtype)
        # Row t holds the state before step t.
        memory = [Chart(inputs, batch, steps + 1, self.width) for _ in range(2)]
        hidden, states = inputs.new_zeros(batch, self.width), []
        for time, (query, step, gate) in enumerate(zip(asked.float(), driven, gates, strict=True)):
            first = max(0, time + 1 - slots)
            hiddens, cells = (
                table.read(itemgetter((slice(None), slice(first, time + 1)))) for table in memory
            )
            query = self.dropout(query + ask(self.dropout(hidden))) * self.width**-0.5
            weights = gated_weights(query[:, None] @ hiddens.mT, gate[:, None, first - time - 1 :])
            recalled = recur((weights @ hiddens)[:, 0].to(self.dtype)) + bias
            # Only a CPU's norm takes bfloat16 with float32 weights as it is.
            with self.autocast():
                mixed = self.recurrent_norm(recalled)
            switches, update = (step + mixed).split([3 * self.width, self.width], 1)
            i, f, o = switches.sigmoid().chunk(3, 1)
            cell = i * update.tanh() + f * (weights @ cells)[:, 0]
            hidden = o * self.cell_norm(cell).tanh()
            for table, state in zip(memory, (hidden, cell), strict=True):
                table.write(itemgetter((slice(None), time + 1)), state)
            states.append(hidden)
        return torch.stack(states)


class Prpn(DistanceModel):
    """A parsing network gives distances, which gate a reader and a predictor."""

    kind = "prpn"
    settings: PrpnSettings
    settings_class = PrpnSettings
    paper_settings: ClassVar[dict[str, object]] = {
        "hidden_width": 400,
        "vocabulary_size": 1_000_000,  # Only `min_count` limits it.
        "max_length": MOST_TOKENS,
        "batch_size": 64,
        "epochs": 100,
        "schedule": "plateau",
    }

    def __init__(self, settings: PrpnSettings, vocabulary: Vocabulary) -> None:
        outer, inner = settings.embedding_width, settings.hidden_width
        super().__init__(settings, vocabulary, outer, spread=0.01)
        self.convolution, self.convolution_norm = (
            nn.Linear((LOOK_BACK + 1) * outer, inner),
            _batch_norm(inner),
        )
        self.distance_heads = nn.ModuleList(nn.Linear(inner // 2, 1) for _ in range(2))
        self.readers = nn.ModuleList(
            Reader(inner if layer else outer, inner, settings.dropout) for layer in range(_LAYERS)
        )
        self.query = nn.Linear(inner, inner)
        self.output, self.output_norm = nn.Linear(2 * inner, outer), _batch_norm(outer)
        self.dropout = Dropout(settings.dropout)

    def _distances(self, vectors: Tensor, real: Tensor) -> Tensor:
        """`[time, batch, 2]`: the boundary before each word, and a forecast of the next one."""
        history = functional.pad(self.dropout(vectors.to(self.dtype)), (0, 0, 0, 0, LOOK_BACK, 0))
        windows = torch.cat(
            [history[shift : shift + len(vectors)] for shift in range(LOOK_BACK + 1)], 2
        )
        with self.autocast():
            features = self.convolution(at(windows, real))
        # Only real positions enter the batch statistics.
        halves = self.dropout(self.convolution_norm(features.float()).relu()).chunk(2, 1)
        values = torch.cat(
            [head(half) for head, half in zip(self.distance_heads, halves, strict=True)], 1
        )
        found = vectors.new_zeros(vectors.shape[:2].numel(), 2).index_add(0, real, values.sigmoid())
        return found.view(len(vectors), -1, 2)

    def _gates(self, own: Tensor, distances: Tensor, *, first_is_open: bool) -> Tensor:
        """`[time, batch, slot]`, the most recent last: how far back no larger distance intervenes."""
        settings = self.settings
        earlier = functional.pad(distances, (0, 0, settings.slots - 1, 0), value=1e4).unfold(
            0, settings.slots, 1
        )
        margin = (own[..., None] - earlier.flip(2)) / settings.temperature
        openness = (10 * margin + 5).sigmoid() if settings.soft_gates else (1 + margin).clamp(0, 1)
        if first_is_open:
            openness = functional.pad(openness[..., 1:], (1, 0), value=1.0)
        return _running_product(openness).flip(2)

    def forward(self, ids: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        states = functional.embedding(ids, self.embedding)
        distances, forecasts = self._distances(states, real).unbind(2)
        gates = self._gates(distances, distances, first_is_open=True)
        for reader in self.readers:
            states = reader(states, gates)
        summaries = self._look_back(states, self._gates(forecasts, distances, first_is_open=False))
        with self.autocast():
            outputs = self.output(
                self.dropout(at(torch.cat([states, summaries], 2).to(self.dtype), real))
            )
        return self.dropout(self.output_norm(outputs.float()).tanh()), outputs.new_zeros(())

    def _look_back(self, states: Tensor, gates: Tensor) -> Tensor:
        """The predictor's attention, for all positions at once."""
        steps, batch, slots = gates.shape
        with self.autocast():
            queries = self.query(self.dropout(states))
        queries = self.dropout(queries.float()).transpose(0, 1) * states.shape[2] ** -0.5
        memory = functional.pad(states.transpose(0, 1), (0, 0, slots, 0))
        band = (
            torch.arange(steps + slots - 1, device=states.device)
            .unfold(0, slots, 1)
            .expand(batch, -1, -1)
        )
        scores = queries @ memory.mT
        weights = gated_weights(scores.gather(2, band), gates.transpose(0, 1))
        return (torch.zeros_like(scores).scatter(2, band, weights) @ memory).transpose(0, 1)

    def distances(self, ids: Tensor) -> Tensor:
        vectors = functional.embedding(ids, self.embedding)
        return self._distances(vectors, torch.arange(ids.numel(), device=ids.device))[..., 0]
