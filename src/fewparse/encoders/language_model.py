"""A forward and a backward LSTM language model, trained on the user's own text."""

from __future__ import annotations

import unicodedata
import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fewparse.layers.dropout import Dropout
from fewparse.layers.learner import TextLearner, Words
from fewparse.layers.sequences import is_real, padded, reversed_within, select
from fewparse.layers.softmax import word_loss
from fewparse.text.vocabulary import BOUNDARY, UNKNOWN, Vocabulary

_SPELLING_BUCKETS = 4096
_DROPOUT, _WORD_DROPOUT = 0.35, 0.15


@lru_cache(maxsize=1 << 16)
def _spelling(word: str) -> tuple[int, ...]:
    """Hashed endings, beginnings and shape, which say much about a rare word's category."""
    kinds = (unicodedata.category(c) + unicodedata.name(c, "")[:4] for c in word[:30])
    lower = word.lower()
    features = [
        lower[-1:],
        lower[-2:],
        lower[-3:],
        lower[:2],
        "".join(k for k, _ in groupby(kinds)),
    ]
    return tuple(
        zlib.crc32(f"{slot}{feature}".encode()) % _SPELLING_BUCKETS
        for slot, feature in enumerate(features)
    )


class LanguageModel(TextLearner):
    """Both directions share their word vectors, which are also the output layer."""

    def __init__(self, vocabulary: Vocabulary, width: int, *, spelling: bool) -> None:
        super().__init__()
        self.vocabulary, self.width = vocabulary, width
        self.words = nn.Embedding(len(vocabulary), width)
        self.spelling = nn.Embedding(_SPELLING_BUCKETS, width) if spelling else None
        for table in filter(None, (self.words, self.spelling)):
            nn.init.normal_(table.weight, std=0.05)
        self.directions = nn.ModuleList(nn.LSTM(width, width, batch_first=True) for _ in range(2))
        self.projections = nn.ModuleList(nn.Linear(width, width) for _ in range(2))
        frequency = torch.tensor(vocabulary.counts) + 1.0
        frequency[BOUNDARY] = frequency.sum() / 20
        self.bias = nn.Parameter((frequency / frequency.sum()).log())
        self.dropout = Dropout(_DROPOUT)

    def embed(self, sentences: Sequence[Words], ids: Tensor) -> Tensor:
        """Vectors `[batch, position, width]` for `ids`, whose first and last are boundaries."""
        if self.spelling is None:
            vectors: Tensor = self.words(ids)
            return vectors
        features = np.zeros((*ids.shape, len(_spelling("a"))), np.int64)
        for row, words in zip(features, sentences, strict=True):
            row[1 : len(words) + 1] = [_spelling(word) for word in words]
        if self.training:
            # Hiding a word makes its spelling stand in for it, as it must for unknown words.
            hidden = (torch.rand(ids.shape, device=ids.device) < _WORD_DROPOUT) & (ids != BOUNDARY)
            ids = ids.masked_fill(hidden, UNKNOWN)
        bags = ids.new_tensor(features).flatten(0, 1)
        spelled = functional.embedding_bag(bags, self.spelling.weight, mode="sum").view(
            *ids.shape, -1
        )
        return spelled.add(self.words(ids))

    def forward(self, sentences: Sequence[Words]) -> tuple[Tensor, Tensor, list[Tensor]]:
        """Ids with boundaries, their lengths, and the word vectors, forward and backward states."""
        rows = [[BOUNDARY, *self.vocabulary.encode(words), BOUNDARY] for words in sentences]
        ids, lengths = padded(rows, self.device)
        vectors = functional.layer_norm(self.embed(sentences, ids), (self.width,))
        inputs = self.dropout(vectors)
        with self.autocast():
            ahead = self.directions[0](inputs)[0]
            back = reversed_within(self.directions[1](reversed_within(inputs, lengths))[0], lengths)
        return ids, lengths, [vectors, ahead, back]

    def surprise(self, sentences: Sequence[Words]) -> tuple[Tensor, int]:
        ids, lengths, (_, ahead, back) = self(sentences)
        real = is_real(lengths - 1, ids.shape[1] - 1)
        targets = torch.cat([ids[:, 1:][real], ids[:, :-1][real]])
        with self.autocast():
            states = zip(
                self.projections,
                (select(ahead[:, :-1], real), select(back[:, 1:], real)),
                strict=True,
            )
            hidden = torch.cat([project(self.dropout(state)) for project, state in states])
        return word_loss(hidden, self.words.weight, self.bias, targets, self.dtype), len(targets)
