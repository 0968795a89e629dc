"""Kitaev and Klein's (2018) self-attention encoder, which keeps content and position apart."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor, nn

from fewparse.models.encoders.base import Encoder, EncoderDescription
from fewparse.nn.dropout import Dropout
from fewparse.nn.sequences import is_real, padded
from fewparse.text.sentences import Words
from fewparse.text.vocabulary import BOUNDARY, Vocabulary

_HEADS, _HALF_HEAD, _HALF_HIDDEN = 8, 32, 1024
_MOST_TOKENS = 500


class _Halves(nn.Module):
    """One linear map for the content half of a vector, and another for the position half."""

    def __init__(self, inputs: int, outputs: int, *, bias: bool) -> None:
        super().__init__()
        self.content, self.position = (
            nn.Linear(inputs, outputs, bias),
            nn.Linear(inputs, outputs, bias),
        )

    def forward(self, halves: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        return self.content(halves[0]), self.position(halves[1])


class _Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        half = width // 2
        self.projections = _Halves(half, 3 * _HEADS * _HALF_HEAD, bias=False)
        for weight in self.projections.parameters():
            nn.init.normal_(weight, std=(2 / (_HALF_HEAD * (half + _HEADS))) ** 0.5)
        self.outputs = _Halves(_HEADS * _HALF_HEAD, half, bias=False)
        self.widen, self.narrow = (
            _Halves(half, _HALF_HIDDEN, bias=True),
            _Halves(_HALF_HIDDEN, half, bias=True),
        )
        self.norms = nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width)])
        self.attention_dropout = Dropout(0.2)
        self.residual_dropout, self.hidden_dropout = Dropout(0.2, along=1), Dropout(0.1, along=1)

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        batch, length, width = states.shape
        # Side by side in each head, the halves add their products in one attention score.
        parts = [
            x.view(batch, length, 3, _HEADS, _HALF_HEAD)
            for x in self.projections(states.chunk(2, -1))
        ]
        queries, keys, values = torch.cat(parts, -1).permute(2, 0, 3, 1, 4)
        scores = (queries @ keys.mT * width**-0.5).masked_fill(~real[:, None, None], -torch.inf)
        mixed = (self.attention_dropout(scores.softmax(-1)) @ values).transpose(1, 2)
        attended = self.outputs([half.flatten(2) for half in mixed.chunk(2, -1)])
        states = self.norms[0](states + self.residual_dropout(torch.cat(attended, -1)))
        hidden = [self.hidden_dropout(half.relu()) for half in self.widen(states.chunk(2, -1))]
        outputs: Tensor = self.norms[1](
            states + self.residual_dropout(torch.cat(self.narrow(hidden), -1))
        )
        return outputs


class PartitionedEncoder(Encoder):
    """Reads frozen word vectors. A word's output is the difference of the fenceposts around it."""

    most_tokens = _MOST_TOKENS

    def __init__(self, vocabulary: Vocabulary, vectors: Tensor, width: int, layers: int) -> None:
        super().__init__()
        self.vocabulary, self.width = vocabulary, width
        self.vectors = nn.Parameter(vectors.detach().clone(), requires_grad=False)
        self.projection = nn.Linear(vectors.shape[1], width // 2, bias=False)
        self.positions = nn.Parameter(torch.randn(_MOST_TOKENS + 2, width // 2))
        self.dropout, self.norm = Dropout(0.2, along=1), nn.LayerNorm(width)
        self.layers = nn.ModuleList(_Layer(width) for _ in range(layers))

    def forward(self, sentences: Sequence[Words]) -> Tensor:
        rows = [[BOUNDARY, *self.vocabulary.encode(words), BOUNDARY] for words in sentences]
        ids, lengths = padded(rows, self.device)
        real = is_real(lengths, ids.shape[1])
        with self.autocast():
            content = self.dropout(self.projection(self.vectors[ids]))
            positions = self.positions[: ids.shape[1]].expand(content.shape).to(content.dtype)
            states = self.norm(torch.cat([content, positions], -1))
            for layer in self.layers:
                states = layer(states, real)
        # Splitting by parity gives each direction both content and position.
        even, odd = states.float().unflatten(2, (-1, 2)).unbind(3)
        return torch.cat([even[:, :-1], odd[:, 1:]], -1).diff(dim=1)

    def describe(self) -> PartitionedDescription:
        return PartitionedDescription(
            vocabulary=self.vocabulary,
            vector_width=self.vectors.shape[1],
            width=self.width,
            layers=len(self.layers),
        )


class PartitionedDescription(EncoderDescription):
    kind: Literal["partitioned"] = "partitioned"
    vocabulary: Vocabulary
    vector_width: int
    width: int
    layers: int

    def build(self, dtype: torch.dtype) -> PartitionedEncoder:
        vectors = torch.empty(len(self.vocabulary), self.vector_width)
        return PartitionedEncoder(self.vocabulary, vectors, self.width, self.layers)
