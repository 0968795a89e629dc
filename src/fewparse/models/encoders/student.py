"""A small encoder for bulk work: a BiLSTM over what a pretrained model knows of subwords."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Literal, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fewparse.models.encoders.base import Encoder, EncoderDescription
from fewparse.models.encoders.subwords import Subwords
from fewparse.nn.dropout import Dropout, keep_mask
from fewparse.nn.sequences import both_ways, is_real
from fewparse.text.sentences import Words

_MOST_SUBWORDS = 52_000
_MOST_REMEMBERED_WORDS = 1 << 17
_INNER_WIDTH = 512
_SHAPES = 8
_STORED_DTYPE = torch.bfloat16


class _WordCodes(dict[str, int]):
    """A word's first subword, its last and its shape, packed in one integer."""

    def __init__(self, subwords: Subwords) -> None:
        self._subwords = subwords

    def __missing__(self, word: str) -> int:
        if len(self) > _MOST_REMEMBERED_WORDS:
            self.clear()
        pieces = self._subwords([word])[0]
        shape = (len(pieces) > 1) + 2 * word[0].isupper() + 4 * word[-1].isdigit()
        self[word] = code = (pieces[0] << 32) | (pieces[-1] << 8) | shape
        return code


class StudentEncoder(Encoder):
    """While it learns, a network maps the teacher's subword vectors to its own, so that it also gets
    vectors for subwords that it never sees. Finishing stores the results in a table.
    """

    cpu_batch_size = 4096
    rows: Tensor
    table: Tensor

    def __init__(self, subwords: Subwords, sizes: dict[str, int], dropout: float = 0) -> None:
        super().__init__()
        self.subwords, self._sizes, self.width = subwords, sizes, sizes["width"]
        self._codes, self._parsing_dtype = _WordCodes(subwords), torch.float32
        self._vector_width = narrow = sizes["vector_width"]
        self.register_buffer("rows", torch.zeros(sizes["subwords"], dtype=torch.int32))
        self.register_buffer("table", torch.empty(sizes["rows"], narrow, dtype=_STORED_DTYPE))
        self.shapes = nn.Parameter(torch.zeros(_SHAPES, narrow))
        # A word's ending and its beginning matter in different dimensions.
        self.last_share = nn.Parameter(torch.linspace(0, 1, narrow))
        self.layers = nn.ModuleList(
            nn.ModuleList(nn.LSTM(inputs, self.width // 2, batch_first=True) for _ in range(2))
            for inputs in [narrow] + [self.width] * (sizes["layers"] - 1)
        )
        self.dropout = Dropout(dropout)
        self.projection: nn.Module | None = None
        self._teacher_vectors = torch.empty(0)

    @classmethod
    def taught_by(
        cls,
        vectors: Tensor,
        subwords: Subwords,
        text: Iterable[Words],
        dropout: float,
        **sizes: int,
    ) -> Self:
        """Of a large vocabulary, keep the subwords of `text` and the earliest, which are frequent."""
        codes = _WordCodes(subwords)
        seen = np.fromiter(map(codes.__getitem__, set(chain.from_iterable(text))), np.int64)
        rank = np.arange(len(vectors))
        rank[[*(seen >> 32), *((seen >> 8) & 0xFFFFFF), subwords.unknown_id]] = -1
        kept = torch.from_numpy(np.argsort(rank, kind="stable")[:_MOST_SUBWORDS])
        student = cls(subwords, sizes | {"subwords": len(vectors), "rows": len(kept)}, dropout)
        student.rows[kept] = torch.arange(len(kept), dtype=torch.int32)
        is_dropped = torch.ones(len(vectors), dtype=torch.bool).index_fill_(0, kept, False)
        student.rows[is_dropped] = int(student.rows[subwords.unknown_id])
        known = vectors[kept.to(vectors.device)].float()
        student._teacher_vectors = functional.layer_norm(known - known.mean(0), known.shape[1:])
        student.projection = nn.Sequential(
            Dropout(dropout),
            nn.Linear(known.shape[1], _INNER_WIDTH),
            nn.GELU(),
            nn.Linear(_INNER_WIDTH, student._vector_width),
            nn.LayerNorm(student._vector_width),
        )
        student.table = student.table[:0]
        return student

    @property
    def dtype(self) -> torch.dtype:
        return self.training_dtype if self.projection is not None else self._parsing_dtype

    def _vectors(self, rows: Tensor) -> Tensor:
        if self.projection is None:
            return functional.embedding(rows, self.table).to(self.dtype)
        distinct, places = rows.unique(return_inverse=True)
        with self.autocast():
            vectors = self.projection(self._teacher_vectors[distinct])
        return functional.embedding(places, vectors)

    def forward(self, sentences: Sequence[Words]) -> Tensor:
        words = chain.from_iterable(sentences)
        flat = torch.from_numpy(np.fromiter(map(self._codes.__getitem__, words), np.int64))
        lengths = torch.tensor(list(map(len, sentences)), device=self.device)
        real = is_real(lengths, max(map(len, sentences)))
        codes = torch.zeros_like(real, dtype=torch.int64).masked_scatter_(
            real, flat.to(self.device)
        )
        first, last = self._vectors(self.rows[torch.stack([codes >> 32, (codes >> 8) & 0xFFFFFF])])
        states = torch.lerp(first, last, self.last_share.to(first.dtype))
        if self.training:
            states = states * keep_mask(states[..., :1], self.dropout.rate / 2)
        states = states + functional.embedding(codes & 0xFF, self.shapes.to(first.dtype))
        for directions in self.layers:
            with self.autocast():
                outputs = torch.cat(both_ways(directions, self.dropout(states), lengths), -1)
            states = outputs + states if outputs.shape == states.shape else outputs
        return functional.layer_norm(states.float(), (self.width,))

    @torch.no_grad()
    def finish(self) -> None:
        self.eval()
        everything = torch.arange(len(self._teacher_vectors), device=self.device)
        self.table = torch.cat([self._vectors(part) for part in everything.split(4096)]).to(
            _STORED_DTYPE
        )
        self.projection, self._teacher_vectors = None, torch.empty(0)
        self._parsing_dtype = self.training_dtype

    def describe(self) -> StudentDescription:
        tokenizer, unknown_id = self.subwords.tokenizer.to_str(), self.subwords.unknown_id
        return StudentDescription(sizes=self._sizes, tokenizer=tokenizer, unknown_id=unknown_id)


class StudentDescription(EncoderDescription):
    kind: Literal["student"] = "student"
    sizes: dict[str, int]
    tokenizer: str
    unknown_id: int

    def build(self, dtype: torch.dtype) -> StudentEncoder:
        student = StudentEncoder(Subwords.from_json(self.tokenizer, self.unknown_id), self.sizes)
        student._parsing_dtype = dtype
        return student
