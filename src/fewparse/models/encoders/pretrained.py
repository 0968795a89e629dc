"""Word vectors from a Hugging Face encoder."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from pydantic import Field, JsonValue
from torch import Tensor, nn

from fewparse.models.encoders.adapters import add_adapters, merge_adapters
from fewparse.models.encoders.base import Encoder, EncoderDescription
from fewparse.models.encoders.bert import Bert, BertShape
from fewparse.models.encoders.cuts import AttentionCuts
from fewparse.models.encoders.subwords import Subwords
from fewparse.nn.int8 import use_int8
from fewparse.text.sentences import Words
lazy from fewparse.models.encoders import hub
lazy from fewparse.models.encoders.hub import AnyTransformer

_MIXED_LAYERS = 8
_WIDEST_WINDOW = 512
# transformers keeps the attention of all layers and heads, for each pair of positions.
_PAIRS_AT_ONCE = 1 << 20
_STORED_DTYPE = torch.bfloat16


class _Batch(NamedTuple):
    """Sentences as padded rows of subwords. A long one takes several rows, which overlap."""

    ids: Tensor
    attended: Tensor
    edges: Tensor
    """The flat positions of each word's first and last subword."""
    queries: Tensor
    """Each position's word, as a flat index into `sizes`; 0 unless this row is the one used for it."""
    keys: Tensor
    """Each position's word in its sentence, from 1; 0 for markers and padding."""
    sizes: Tensor
    """The number of each word's subwords, after a column of zeros."""


class PretrainedEncoder(Encoder):
    """A word is the mean of its first and last subword, in a learned mix of the top layers."""

    def __init__(
        self, backbone: Bert | AnyTransformer, subwords: Subwords, *, cuts: bool = True
    ) -> None:
        super().__init__()
        self.backbone, self.subwords, self.width = backbone, subwords, backbone.width
        self.layer_weights = nn.Parameter(torch.zeros(min(_MIXED_LAYERS, backbone.depth)))
        self.cuts = AttentionCuts(backbone.depth, backbone.heads) if cuts else None
        self._markers = len(subwords.prefix) + len(subwords.suffix)
        self._window = min(backbone.most_positions, _WIDEST_WINDOW) - self._markers
        self._int8_levels = 0

    @property
    def dtype(self) -> torch.dtype:
        """The frozen weights themselves are of this type, so it holds for parsing too."""
        return self.backbone.dtype

    @property
    def subword_vectors(self) -> Tensor:
        return self.backbone.subwords.detach()

    def adapt(self, rank: int, frozen_layers: int = 0) -> None:
        """Make the layers trainable through adapters, except some of the lowest."""
        for layer in list(self.backbone.layers)[frozen_layers:]:
            add_adapters(layer, rank)

    def use_int8(self, levels: int) -> None:
        # What rounding costs is only measured for this network.
        if levels and isinstance(self.backbone, Bert):
            self._int8_levels = levels
            use_int8(self.backbone, levels)

    @torch.no_grad()
    def finish(self) -> None:
        merge_adapters(self.backbone)
        for parameter in self.backbone.parameters():
            parameter.copy_(parameter.to(_STORED_DTYPE))
        self.use_int8(self._int8_levels)

    def stored_weights(self) -> dict[str, Tensor]:
        halved = {
            f"backbone.{name}" for name, _ in self.backbone.named_parameters(remove_duplicate=False)
        }
        return {
            name: tensor.to(_STORED_DTYPE) if name in halved else tensor
            for name, tensor in self.state_dict().items()
        }

    def describe(self) -> PretrainedDescription:
        backbone = self.backbone
        return PretrainedDescription(
            bert=backbone.shape if isinstance(backbone, Bert) else None,
            network={} if isinstance(backbone, Bert) else backbone.describe(),
            cuts=self.cuts is not None,
            tokenizer=self.subwords.tokenizer.to_str(),
            unknown_id=self.subwords.unknown_id,
        )

    def size(self, words: Words) -> int:
        return sum(map(len, self.subwords(words))) + self._markers

    def forward(self, sentences: Sequence[Words]) -> Tensor:
        return self.with_span_scores(sentences)[0]

    def with_span_scores(self, sentences: Sequence[Words]) -> tuple[Tensor, Tensor | None]:
        device = self.layer_weights.device
        batch = _Batch(*(torch.from_numpy(array).to(device) for array in self._arrange(sentences)))
        rows = max(1, _PAIRS_AT_ONCE // batch.ids.shape[1] ** 2)
        parts = map(
            self._mix_layers, batch.ids.split(rows), batch.attended.split(rows), strict=True
        )
        states, links = zip(*parts, strict=True)
        vectors = nn.functional.embedding(batch.edges, torch.cat(states)).mean(2)
        if self.cuts is None or links[0] is None:
            return vectors, None
        pairs = batch.queries[:, :, None] * batch.sizes.shape[1] + batch.keys[:, None]
        return vectors, self.cuts(torch.cat(links), pairs, batch.sizes)

    def _mix_layers(self, ids: Tensor, attended: Tensor) -> tuple[Tensor, Tensor | None]:
        """The states of the positions, and any links between them."""
        weights = self.layer_weights.softmax(0)
        mixed, links = torch.zeros(ids.numel(), self.width, device=ids.device), None
        for layer, (states, attention) in enumerate(self.backbone(ids, attended)):
            if (from_top := layer - self.backbone.depth) >= -len(weights):
                # Layers differ greatly in scale in encoders that normalise before each block.
                states = nn.functional.layer_norm(states, (self.width,))
                mixed = mixed.addcmul(states, weights[from_top])
            if self.cuts is not None and attention is not None:
                share = self.cuts.mix(layer, attention)
                links = share if links is None else links + share
        return mixed, links

    def _arrange(self, sentences: Sequence[Words]) -> tuple[Any, ...]:
        """The fields of a `_Batch`, as arrays."""
        split = [self.subwords(words) for words in sentences]
        prefix, suffix = self.subwords.prefix, self.subwords.suffix
        flat = [list(chain.from_iterable(pieces)) for pieces in split]
        windows = [list(self._windows(len(ids))) for ids in flat]
        columns = min(max(map(len, flat)), self._window) + self._markers
        rows, attended, queries, keys = np.zeros((4, sum(map(len, windows)), columns), np.int64)
        posts = max(map(len, sentences)) + 1
        edges = np.zeros((len(sentences), posts - 1, 2), np.int64)
        sizes = np.zeros((len(sentences), posts), np.int64)
        row = 0
        for number, (pieces, ids) in enumerate(zip(split, flat, strict=True)):
            sizes[number, 1 : len(pieces) + 1] = list(map(len, pieces))
            owners = np.repeat(np.arange(posts), sizes[number])
            position = np.arange(len(ids))
            for offset, owned_from in windows[number]:
                inside, shift = slice(offset, offset + self._window), len(prefix) - offset
                position[owned_from:] = np.arange(owned_from, len(ids)) + row * columns + shift
                marked = prefix + ids[inside] + suffix
                rows[row, : len(marked)], attended[row, : len(marked)] = marked, 1
                keys[row, len(prefix) : len(marked) - len(suffix)] = owners[inside]
                row += 1
            queries.flat[position] = number * posts + owners
            ends = sizes[number, : len(pieces) + 1].cumsum()
            edges[number, : len(pieces), 0] = position[ends[:-1]]
            edges[number, : len(pieces), 1] = position[ends[1:] - 1]
        return rows, attended, edges, queries, keys, sizes

    def _windows(self, length: int) -> Iterator[tuple[int, int]]:
        """Overlapping windows, as their offset and the first subword that they are used for."""
        margin = self._window // 8
        yield 0, 0
        offset = 0
        while offset + self._window < length:
            offset += self._window - 2 * margin
            yield offset, offset + margin


class PretrainedDescription(EncoderDescription):
    kind: Literal["pretrained"] = "pretrained"
    bert: BertShape | None = None
    network: dict[str, JsonValue] = Field(default_factory=dict)
    """The configuration of transformers, for any other architecture."""
    cuts: bool = False
    tokenizer: str
    unknown_id: int

    def build(self, dtype: torch.dtype) -> PretrainedEncoder:
        subwords = Subwords.from_json(self.tokenizer, self.unknown_id)
        if self.bert:
            backbone = Bert(self.bert).to(dtype)
            # Widening this table, which is only looked up, would cost XLM-R 400 MB and a second.
            backbone.subwords.data = backbone.subwords.data.to(_STORED_DTYPE)
            return PretrainedEncoder(backbone, subwords, cuts=self.cuts)
        return PretrainedEncoder(hub.build(self.network, dtype), subwords, cuts=self.cuts)
