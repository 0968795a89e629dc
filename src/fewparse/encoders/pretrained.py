"""Word vectors from a Hugging Face encoder."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from fewparse.encoders import hub
from fewparse.encoders.adapters import add_adapters, merge_adapters
from fewparse.encoders.base import Encoder
from fewparse.encoders.subwords import Subwords
from fewparse.layers.learner import Words

_MIXED_LAYERS = 8
_WIDEST_WINDOW = 512
_STORED_DTYPE = torch.bfloat16


class PretrainedEncoder(Encoder):
    """A word is the mean of its first and last subword, in a learned mix of the top layers."""

    kind = "pretrained"

    def __init__(self, backbone: Any, subwords: Subwords) -> None:
        super().__init__()
        self.backbone, self.subwords = backbone, subwords
        config = backbone.config
        self.width, self._dtype = config.hidden_size, backbone.dtype
        self.layer_weights = nn.Parameter(torch.zeros(min(_MIXED_LAYERS, config.num_hidden_layers)))
        positions = getattr(config, "max_position_embeddings", 0)
        # RoBERTa and its kin keep two positions for themselves. Some encoders have no limit.
        positions = min(positions - 2, _WIDEST_WINDOW) if positions > 0 else _WIDEST_WINDOW
        self._markers = len(subwords.prefix) + len(subwords.suffix)
        self._window: int = positions - self._markers

    @property
    def dtype(self) -> torch.dtype:
        """The frozen weights themselves are of this type, so it holds for parsing too."""
        dtype: torch.dtype = self._dtype
        return dtype

    def adapt(self, rank: int) -> None:
        """Make the upper two thirds of the layers trainable, through adapters.

        Adapting the lowest layers too is no more accurate, and makes training a fifth slower.
        """
        count = self.backbone.config.num_hidden_layers
        stacks = (
            m for m in self.backbone.modules() if isinstance(m, nn.ModuleList) and len(m) == count
        )
        stack = next(stacks, None)
        add_adapters(self.backbone if stack is None else stack[count // 3 :], rank)

    @torch.no_grad()
    def finish(self) -> None:
        merge_adapters(self.backbone)
        for parameter in self.backbone.parameters():
            parameter.copy_(parameter.to(_STORED_DTYPE))

    def stored_weights(self) -> dict[str, Tensor]:
        halved = {
            f"backbone.{name}" for name, _ in self.backbone.named_parameters(remove_duplicate=False)
        }
        return {
            name: tensor.to(_STORED_DTYPE) if name in halved else tensor
            for name, tensor in self.state_dict().items()
        }

    def describe(self) -> dict[str, Any]:
        network = json.loads(self.backbone.config.to_json_string(use_diff=False))
        network.pop("_name_or_path", None)
        return {
            "network": network,
            "tokenizer": self.subwords.tokenizer.to_str(),
            "unknown_id": self.subwords.unknown_id,
        }

    @classmethod
    def restore(cls, description: dict[str, Any], dtype: torch.dtype) -> Self:
        subwords = Subwords(Tokenizer.from_str(description["tokenizer"]), description["unknown_id"])
        return cls(hub.build(description["network"], dtype), subwords)

    def size(self, words: Words) -> int:
        return sum(map(len, self.subwords(words))) + self._markers

    def forward(self, sentences: Sequence[Words]) -> Tensor:
        ids, attended, edges = (
            torch.from_numpy(array).to(self.layer_weights.device)
            for array in self._arrange(sentences)
        )
        layers = self.backbone(input_ids=ids, attention_mask=attended, output_hidden_states=True)
        weights = self.layer_weights.softmax(0)
        mixed = torch.zeros(*ids.shape, self.width, device=ids.device)
        for weight, states in zip(weights, layers.hidden_states[-len(weights) :], strict=True):
            # Layers differ greatly in scale in encoders that normalise before each block.
            mixed = mixed.addcmul(nn.functional.layer_norm(states, (self.width,)), weight)
        return mixed.flatten(0, 1)[edges].mean(2)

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
        padding = getattr(self.backbone.config, "pad_token_id", None) or 0
        padded = np.array([row + [padding] * (columns - len(row)) for row in rows], np.int64)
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
