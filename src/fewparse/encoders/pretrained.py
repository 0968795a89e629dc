"""Word vectors from a Hugging Face encoder."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from fewparse.encoders.adapters import add_adapters, merge_adapters
from fewparse.encoders.base import Encoder
from fewparse.encoders.bert import Bert, BertShape
from fewparse.encoders.subwords import Subwords
from fewparse.layers.int8 import use_int8
from fewparse.layers.learner import Words

if TYPE_CHECKING:
    from fewparse.encoders.hub import AnyTransformer

_MIXED_LAYERS = 8
_WIDEST_WINDOW = 512
_STORED_DTYPE = torch.bfloat16


class PretrainedEncoder(Encoder):
    """A word is the mean of its first and last subword, in a learned mix of the top layers."""

    kind = "pretrained"

    def __init__(self, backbone: Bert | AnyTransformer, subwords: Subwords) -> None:
        super().__init__()
        self.backbone, self.subwords, self.width = backbone, subwords, backbone.width
        self.layer_weights = nn.Parameter(torch.zeros(min(_MIXED_LAYERS, backbone.depth)))
        self._markers = len(subwords.prefix) + len(subwords.suffix)
        self._window = min(backbone.most_positions, _WIDEST_WINDOW) - self._markers
        self._int8_levels = 0

    @property
    def dtype(self) -> torch.dtype:
        """The frozen weights themselves are of this type, so it holds for parsing too."""
        return next(self.backbone.parameters()).dtype

    @property
    def subword_vectors(self) -> Tensor:
        return self.backbone.subwords.detach()

    def adapt(self, rank: int) -> None:
        """Make the upper two thirds of the layers trainable, through adapters.

        Adapting the lowest layers too is no more accurate, and makes training a fifth slower.
        """
        layers = list(self.backbone.layers)
        for layer in layers[len(layers) // 3 :]:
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

    def describe(self) -> dict[str, Any]:
        if isinstance(self.backbone, Bert):
            return {"bert": asdict(self.backbone.shape), **self.subwords.describe()}
        return {"network": self.backbone.describe(), **self.subwords.describe()}

    @classmethod
    def restore(cls, description: dict[str, Any], dtype: torch.dtype) -> Self:
        subwords = Subwords.restore(description)
        if "bert" in description:
            return cls(Bert(BertShape(**description["bert"])).to(dtype), subwords)
        from fewparse.encoders import hub

        return cls(hub.build(description["network"], dtype), subwords)

    def size(self, words: Words) -> int:
        return sum(map(len, self.subwords(words))) + self._markers

    def forward(self, sentences: Sequence[Words]) -> Tensor:
        ids, attended, edges = (
            torch.from_numpy(array).to(self.layer_weights.device)
            for array in self._arrange(sentences)
        )
        weights = self.layer_weights.softmax(0)
        mixed = torch.zeros(ids.numel(), self.width, device=ids.device)
        for weight, states in zip(
            weights, self.backbone(ids, attended)[-len(weights) :], strict=True
        ):
            # Layers differ greatly in scale in encoders that normalise before each block.
            mixed = mixed.addcmul(nn.functional.layer_norm(states, (self.width,)), weight)
        return nn.functional.embedding(edges, mixed).mean(2)

    def _arrange(self, sentences: Sequence[Words]) -> tuple[Any, Any, Any]:
        """Padded rows of ids, their mask, and the flat positions of each word's two edges."""
        split = [self.subwords(words) for words in sentences]
        prefix, suffix = self.subwords.prefix, self.subwords.suffix
        flat = [list(chain.from_iterable(pieces)) for pieces in split]
        columns = min(max(map(len, flat)), self._window) + self._markers
        rows: list[list[int]] = []
        edges = np.zeros((len(sentences), max(map(len, sentences)), 2), np.int64)
        for number, (pieces, ids) in enumerate(zip(split, flat, strict=True)):
            position = np.arange(len(ids))
            for offset, owned_from in self._windows(len(ids)):
                row_start = len(rows) * columns + len(prefix)
                position[owned_from:] = np.arange(owned_from, len(ids)) - offset + row_start
                rows.append(prefix + ids[offset : offset + self._window] + suffix)
            ends = np.cumsum([len(word) for word in pieces])
            edges[number, : len(pieces), 0] = position[np.append(0, ends[:-1])]
            edges[number, : len(pieces), 1] = position[ends - 1]
        padded = np.array([row + [0] * (columns - len(row)) for row in rows], np.int64)
        attended = np.arange(columns) < np.array([len(row) for row in rows])[:, None]
        return padded, attended.astype(np.int64), edges

    def _windows(self, length: int) -> Iterator[tuple[int, int]]:
        """Overlapping windows, as their offset and the first subword that they are used for."""
        margin = self._window // 8
        yield 0, 0
        offset = 0
        while offset + self._window < length:
            offset += self._window - 2 * margin
            yield offset, offset + margin
