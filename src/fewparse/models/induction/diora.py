"""DIORA (Drozdov et al. 2019): each word is reconstructed from the soft tree around it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, ClassVar, Literal

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from fewparse.models.induction.base import Brackets, InducedModel, WordVectorSettings
from fewparse.models.induction.composition import MlpComposition, Parts, TreeLstmComposition
from fewparse.nn.chart import Chart
from fewparse.text.sentences import Words
from fewparse.text.vocabulary import Vocabulary


class DioraSettings(WordVectorSettings):
    composition: Literal["mlp", "shared-mlp", "tree-lstm"] = "shared-mlp"
    width: PositiveInt = 200
    loss: Literal["cross-entropy", "margin"] = "cross-entropy"
    negatives: PositiveInt = 100
    max_length: PositiveInt = 20
    epochs: PositiveFloat = 10
    learning_rate: PositiveFloat = 8e-3


def _first_cell(length: int, width: Any) -> Any:
    """Cells are numbered by width, then by start."""
    return (width - 1) * length - (width - 1) * (width - 2) // 2


@lru_cache(maxsize=1024)
def _cached_pairs(length: int, width: int, outside: bool) -> tuple[Tensor, Tensor]:
    return _pairs(length, width, outside)


def _pairs(
    length: int, width: int, outside: bool, device: torch.device | None = None
) -> tuple[Tensor, Tensor]:
    """Cells `[start, pair]`: a span's (left, right) children, or its (sibling, parent) pairs."""
    start = torch.arange(length - width + 1, device=device)[:, None]
    if not outside:
        split = torch.arange(1, width, device=device)
        return _first_cell(length, split) + start, _first_cell(
            length, width - split
        ) + start + split
    pair = torch.arange(length - width, device=device)
    on_left = pair < start
    sibling = torch.where(on_left, start - pair, pair - start + 1)
    return (
        _first_cell(length, sibling) + torch.where(on_left, pair, start + width),
        _first_cell(length, sibling + width) + torch.where(on_left, pair, start),
    )


class _Side:
    """What each span brings to a pair, as its first or as its second member."""

    def __init__(self, length: int) -> None:
        self._length = length
        self._tables: list[Chart] = []

    def write(self, width: int, parts: Sequence[Tensor]) -> None:
        total = _first_cell(self._length, self._length + 1)
        self._tables = self._tables or [Chart(part, total, *part.shape[1:]) for part in parts]
        cells = slice(_first_cell(self._length, width), _first_cell(self._length, width + 1))
        for table, part in zip(self._tables, parts, strict=True):
            table.write(lambda rows: rows[cells], part)

    def read(self, cells: Tensor) -> list[Tensor]:
        return [table.read(cells) for table in self._tables]


class Diora(InducedModel):
    """Spans are the first axis of every tensor, and sentences the last but one."""

    kind = "diora"
    criterion = "reconstruction loss"
    criterion_is_perplexity = False
    most_tokens = 500
    settings: DioraSettings
    settings_class = DioraSettings
    paper_settings: ClassVar[dict[str, object]] = {
        "width": 400,
        "batch_size": 128,
        "learning_rate": 2e-3,
        "schedule": "constant",
        "epochs": 100,
        "keep_punctuation": True,
        "fold_numbers": False,
    }

    def __init__(self, settings: DioraSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        width, is_lstm = settings.width, settings.composition == "tree-lstm"
        self.leaf_projection = nn.Linear(settings.vector_width, width, bias=False)
        self.target_projection = nn.Linear(settings.vector_width, width, bias=False)
        self.inside = (
            TreeLstmComposition(width, inside=True)
            if is_lstm
            else MlpComposition(width, inside=True)
        )
        self.own_outside = None
        if settings.composition != "shared-mlp":
            self.own_outside = type(self.inside)(width, inside=False)
        self.root = nn.Parameter(torch.empty(1 + is_lstm, width))
        for parameter in self.parameters():
            nn.init.normal_(parameter)
        self.vectors = nn.Parameter(
            torch.zeros(len(vocabulary), settings.vector_width), requires_grad=False
        )

    def _level(
        self, parts: Parts, firsts: _Side, seconds: _Side, pairs: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The states and scores of one width's spans, and the score of each of their pairs."""
        first, first_key, first_score = firsts.read(pairs[0])
        second, second_key, second_score = seconds.read(pairs[1])
        scores = (first_key * second_key).sum(3).float() + first_score + second_score
        weights = scores.softmax(1)
        composed = parts.compose(first, second)
        states = (composed * weights[..., None].to(composed.dtype)).sum(1)
        return self._unit(states.float()), (weights * scores).sum(1), scores

    def _unit(self, states: Tensor) -> Tensor:
        """A TreeLSTM's state is h and c side by side, and each is normalised."""
        return functional.normalize(
            states.unflatten(-1, (-1, self.settings.width)), dim=-1, eps=1e-8
        ).flatten(-2)

    def _pairs(self, length: int, width: int, *, outside: bool) -> tuple[Tensor, Tensor]:
        # A GPU's recording would go on reading a tensor that the cache has dropped.
        if self.device.type == "cpu" and length <= 40:
            return _cached_pairs(length, width, outside)
        return _pairs(length, width, outside, self.device)

    def _inside(
        self, ids: Tensor, parts: Parts
    ) -> tuple[_Side, list[tuple[Tensor, Tensor, Tensor]]]:
        """The spans as first members, and for each width the states, scores and split scores."""
        length = ids.shape[1]
        states = self._unit(self.inside.leaves(self.leaf_projection(self.vectors[ids.T])))
        levels = [(states, states.new_zeros(states.shape[:2]), states.new_zeros(0))]
        lefts, rights = _Side(length), _Side(length)
        for width in range(1, length):
            states, scores, _ = levels[-1]
            lefts.write(width, [*parts.as_first(states), scores])
            rights.write(width, [*parts.as_second(states), scores])
            levels.append(
                self._level(parts, lefts, rights, self._pairs(length, width + 1, outside=False))
            )
        return lefts, levels

    def outside_of_words(self, ids: Tensor) -> Tensor:
        """The outside vector `[position, batch, width]` of each word."""
        batch, length = ids.shape
        parts = self.inside.parts(self.dtype)
        siblings, levels = self._inside(ids, parts)
        if self.own_outside is not None:
            parts, siblings = self.own_outside.parts(self.dtype), _Side(length)
            for width, (states, scores, _) in enumerate(levels[:-1], 1):
                siblings.write(width, [*parts.as_first(states), scores])
        parents = _Side(length)
        states, scores = (
            self._unit(self.root.flatten()).expand(1, batch, -1),
            self.root.new_zeros(1, batch),
        )
        for width in range(length, 1, -1):
            parents.write(width, [*parts.as_second(states), scores])
            states, scores, _ = self._level(
                parts, siblings, parents, self._pairs(length, width - 1, outside=True)
            )
        return states[..., : self.settings.width]

    def surprise(self, sentences: Sequence[Words]) -> tuple[Tensor, int]:
        ids, _ = self.encode(sentences)
        weights = torch.tensor(self.vocabulary.counts) ** 0.75
        # The criterion must not depend on the draw.
        generator = None if self.training else torch.Generator().manual_seed(0)
        count = min(self.settings.negatives, int(weights.count_nonzero()))
        negatives = weights.multinomial(count, generator=generator).to(self.device)
        return self.replayed(self._total, ids, negatives), ids.numel()

    def _total(self, ids: Tensor, negatives: Tensor) -> Tensor:
        outside = self.outside_of_words(ids).flatten(0, 1)
        true: Tensor = (outside * self.target_projection(self.vectors[ids.T.flatten()])).sum(
            1, keepdim=True
        )
        false: Tensor = outside @ self.target_projection(self.vectors[negatives]).T
        if self.settings.loss == "margin":
            return (1 - true + false).relu().sum() / (len(negatives) + 1)
        return -torch.cat([true, false], 1).log_softmax(1)[:, 0].sum()

    def brackets(self, ids: Tensor) -> list[Brackets]:
        batch, length = ids.shape
        _, levels = self._inside(ids, self.inside.parts(self.dtype))
        best = self.root.new_zeros(_first_cell(length, length + 1), batch)
        splits = {}
        for width, (_, _, scores) in enumerate(levels[1:], 2):
            left, right = self._pairs(length, width, outside=False)
            totals, choices = (
                scores - scores.amax(1, keepdim=True) + best[left] + best[right]
            ).max(1)
            best[_first_cell(length, width) :][: len(totals)], splits[width] = (
                totals,
                choices.tolist(),
            )
        found: list[Brackets] = [[(0, length)] for _ in range(batch)]
        for sentence, brackets in enumerate(found):
            # The list grows as it is read, until only single words are left.
            for start, end in brackets:
                if end - start > 1:
                    split = start + 1 + splits[end - start][start][sentence]
                    brackets += [(start, split), (split, end)]
        return found
