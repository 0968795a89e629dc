"""A forward and a backward LSTM language model, trained on the user's own text."""

import unicodedata
import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fewparse.nn.dropout import Dropout
from fewparse.nn.learner import TextLearner
from fewparse.nn.sequences import both_ways, is_real, padded, select
from fewparse.nn.softmax import word_loss
from fewparse.text.sentences import Words
from fewparse.text.vocabulary import BOUNDARY, UNKNOWN, Vocabulary

_SPELLING_BUCKETS, _PREDICTED_WORDS, _CLASSES = 4096, 1000, 512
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
    """Both directions share their word vectors, which are also the output layer.

    With `spelling`, a word's vector includes its spelling, and all but the most frequent words are
    predicted only by their ending and shape. That is faster, and turns the states towards syntax.
    """

    def __init__(self, vocabulary: Vocabulary, width: int, *, spelling: bool) -> None:
        super().__init__()
        self.vocabulary, self.width = vocabulary, width
        self.words = nn.Parameter(0.05 * torch.randn(len(vocabulary), width))
        self.spelling = (
            nn.Parameter(0.05 * torch.randn(_SPELLING_BUCKETS, width)) if spelling else None
        )
        self.classes = nn.Parameter(0.05 * torch.randn(_CLASSES * spelling, width))
        self._predicted = min(len(vocabulary), _PREDICTED_WORDS) if spelling else len(vocabulary)
        self.directions = nn.ModuleList(nn.LSTM(width, width, batch_first=True) for _ in range(2))
        self.projections = nn.ModuleList(nn.Linear(width, width) for _ in range(2))
        frequency = torch.tensor(vocabulary.counts[: self._predicted]) + 1.0
        frequency[BOUNDARY] = frequency.sum() / 20
        frequency = functional.pad(frequency, (0, len(self.classes)), value=float(frequency.mean()))
        self.bias = nn.Parameter((frequency / frequency.sum()).log())
        self.dropout = Dropout(_DROPOUT)

    def _embed(self, sentences: Sequence[Words], ids: Tensor) -> tuple[Tensor, Tensor]:
        """The vectors of `ids`, whose first and last are boundaries, and what is predicted of them."""
        if self.spelling is None:
            return functional.embedding(ids, self.words), ids
        features = np.zeros((*ids.shape, len(_spelling("a"))), np.int64)
        for row, words in zip(features, sentences, strict=True):
            row[1 : len(words) + 1] = [_spelling(word) for word in words]
        bags = ids.new_tensor(features)
        is_rare = (ids == UNKNOWN) | (ids >= self._predicted)
        targets = torch.where(
            is_rare, self._predicted + (bags[..., 1] + bags[..., -1]) % _CLASSES, ids
        )
        if self.training:
            # Hiding a word makes its spelling stand in for it, as it must for unknown words.
            hidden = (torch.rand(ids.shape, device=ids.device) < _WORD_DROPOUT) & (ids != BOUNDARY)
            ids = ids.masked_fill(hidden, UNKNOWN)
        spelled = functional.embedding_bag(bags.flatten(0, 1), self.spelling, mode="sum")
        return functional.embedding(ids, self.words) + spelled.view(*ids.shape, -1), targets

    def forward(self, sentences: Sequence[Words]) -> tuple[Tensor, Tensor, list[Tensor]]:
        """With boundaries: the targets, the lengths, and the vectors, forward and backward states."""
        rows = [[BOUNDARY, *self.vocabulary.encode(words), BOUNDARY] for words in sentences]
        ids, lengths = padded(rows, self.device)
        vectors, targets = self._embed(sentences, ids)
        vectors = functional.layer_norm(vectors, (self.width,))
        with self.autocast():
            states = both_ways(self.directions, self.dropout(vectors), lengths)
        return targets, lengths, [vectors, *states]

    def surprise(self, sentences: Sequence[Words]) -> tuple[Tensor, int]:
        ids, lengths, (_, ahead, back) = self(sentences)
        real = is_real(lengths - 1, ids.shape[1] - 1)
        targets = torch.cat([ids[:, 1:][real], ids[:, :-1][real]])
        with self.autocast():
            states = zip(self.projections, (ahead[:, :-1], back[:, 1:]), strict=True)
            hidden = torch.cat(
                [project(self.dropout(select(state, real))) for project, state in states]
            )
        outputs = torch.cat([self.words[: self._predicted], self.classes])
        return word_loss(hidden, outputs, self.bias, targets, self.dtype), len(targets)
