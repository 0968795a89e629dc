"""Predicting part-of-speech tags, and using them as evidence whether predicted or given."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from fewparse.trees.symbols import MISSING_TAG

Tags = tuple[str, ...] | None

_PART = re.compile(r"(?<=\w)[-+_.|:](?=\w)")
# Lets a tag's vector grow as large as a word's within a few hundred updates.
_GAIN = 4.0
_SHARE_GIVEN = 0.5


class TagEvidence(nn.Module):
    """Describes a tag by its parts, so that an unseen `ADJ-G` is like `ADJ-N` and `N-G`.

    A word without a tag of a known kind gets the tagger's guesses, so one network serves both.
    """

    _of_tags: Tensor

    def __init__(self, tags: Sequence[str], width: int) -> None:
        super().__init__()
        self.parts = sorted({part for tag in tags for part in _parts(tag)})
        self._columns = {part: number for number, part in enumerate(self.parts)}
        self._row = lru_cache(1 << 12)(self._describe)
        rows = torch.from_numpy(np.array(list(map(self._row, tags))))
        self.register_buffer("_of_tags", rows, persistent=False)
        self.vectors = nn.Parameter(torch.zeros(len(self.parts), width))

    def _describe(self, tag: str) -> NDArray[np.float32]:
        row, parts = np.zeros(len(self.parts), np.float32), _parts(tag)
        if tag != MISSING_TAG and parts[0] in self._columns:
            row[[self._columns[part] for part in parts if part in self._columns]] = 1
        return row

    def forward(self, logits: Tensor, given: Sequence[Tags]) -> tuple[Tensor, Tensor]:
        """For each word, the parts of its tag and a vector to add to its own."""
        parts = logits.detach().softmax(2) @ self._of_tags
        if any(given):
            rows = np.zeros(parts.shape, np.float32)
            for row, tags in zip(rows, given, strict=True):
                if tags:
                    row[: len(tags)] = list(map(self._row, tags))
            known = torch.from_numpy(rows).to(parts)
            is_used = known.any(2, keepdim=True)
            if self.training:
                is_used &= torch.rand(len(given), 1, 1, device=parts.device) < _SHARE_GIVEN
            parts = torch.where(is_used, known, parts)
        return parts, _GAIN * parts @ self.vectors


def _parts(tag: str) -> list[str]:
    first, *others = _PART.split(tag)
    # Related tags tend to start alike, as VBD and VBZ do.
    return [first, f"{first[:2]}…", *(f"-{part}" for part in others)]
