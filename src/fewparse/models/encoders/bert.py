"""The network of BERT, RoBERTa, XLM-R and DistilBERT.

With it, a saved model parses without transformers, whose import takes longer than all else in
starting up. It also has one product for queries, keys and values, and can leave out top layers.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewparse.nn.dropout import Dropout

_DROPOUT = 0.1


@dataclass(frozen=True)
class BertShape:
    """The sizes of a network."""

    subwords: int
    positions: int
    width: int
    inner_width: int
    heads: int
    layers: int
    epsilon: float


class _Linear(nn.Linear):
    def reset_parameters(self) -> None:
        """Nothing, since drawing even meta weights makes torch import SymPy, which is slow."""


class _Layer(nn.Module):
    def __init__(self, shape: BertShape) -> None:
        super().__init__()
        width, self._heads = shape.width, shape.heads
        self.attention_in, self.attention_out = _Linear(width, 3 * width), _Linear(width, width)
        self.up, self.down = (
            _Linear(width, shape.inner_width),
            _Linear(shape.inner_width, width),
        )
        self.attention_norm, self.norm = (nn.LayerNorm(width, shape.epsilon) for _ in range(2))
        self.dropout = Dropout(_DROPOUT)

    def forward(self, rows: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """`rows` is `[batch * length, width]`, and `mask` is added to the attention's logits."""
        length = mask.shape[-1]
        parts = self.attention_in(rows).view(
            -1, length, 3, self._heads, rows.shape[1] // self._heads
        )
        queries, keys, values = parts.permute(2, 0, 3, 1, 4).flatten(1, 2).unbind()
        logits = torch.baddbmm(mask, queries, keys.mT, alpha=queries.shape[-1] ** -0.5)
        attention = logits.softmax(-1)
        heads = (self.dropout(attention) @ values).unflatten(0, (-1, self._heads))
        attended = self.attention_out(heads.transpose(1, 2).reshape(rows.shape))
        rows = self.attention_norm(rows + self.dropout(attended))
        rows = self.norm(rows + self.dropout(self.down(functional.gelu(self.up(rows)))))
        return rows, attention.unflatten(0, (-1, self._heads))


class Bert(nn.Module):
    """Built without weights, which `load_state_dict(..., assign=True)` then supplies."""

    def __init__(self, shape: BertShape) -> None:
        super().__init__()
        self.shape, self.width, self.most_positions = shape, shape.width, shape.positions
        self.depth, self.heads = shape.layers, shape.heads
        with torch.device("meta"):
            self.subwords = nn.Parameter(torch.empty(shape.subwords, shape.width))
            self.positions = nn.Parameter(torch.empty(shape.positions, shape.width))
            self.norm = nn.LayerNorm(shape.width, shape.epsilon)
            self.layers = nn.ModuleList(_Layer(shape) for _ in range(shape.layers))
        self.dropout = Dropout(_DROPOUT)
        self.requires_grad_(False)

    @property
    def dtype(self) -> torch.dtype:
        """That of the arithmetic. The table of subwords may be narrower."""
        return self.positions.dtype

    def lowest(self, layers: int) -> Bert:
        """A copy without the higher layers."""
        copy, own = Bert(replace(self.shape, layers=layers)), self.state_dict()
        copy.load_state_dict({name: own[name].clone() for name in copy.state_dict()}, assign=True)
        return copy

    def forward(self, ids: Tensor, attended: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Each layer's states `[batch * length, width]` and attention `[batch, head, query, key]`."""
        vectors = functional.embedding(ids, self.subwords) + self.positions[: ids.shape[1]]
        rows = self.dropout(self.norm(vectors.flatten(0, 1)))
        mask = attended.log().to(rows.dtype).repeat_interleave(self.heads, 0)[:, None]
        for layer in self.layers:
            rows, attention = layer(rows, mask)
            yield rows, attention
