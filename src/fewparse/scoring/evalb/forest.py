"""Many trees as flat arrays, in which NumPy can count without a loop over words."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewparse.trees.tree import Bracket

Numbers = NDArray[np.int64]
Flags = NDArray[np.bool_]

_WIDTH = 8
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_WIDTH)] + [-1])


class Codes:
    """One number for each spelling, so that two are equal just if their numbers are.

    A short spelling's bytes are its number. A long one gets a multiple of 256, which no short one
    can have, since text has no NUL bytes.
    """

    def __init__(self) -> None:
        self._long: list[bytes] = []
        self._numbers: dict[bytes, int] = {}

    def within(self, text: bytes, starts: Numbers, ends: Numbers) -> Numbers:
        """The number of each `text[start:end]`."""
        windows = np.ndarray(len(text) + 1, "<i8", text + bytes(_WIDTH), strides=(1,))
        sizes = ends - starts
        codes: Numbers = windows.take(starts) & _MASKS.take(sizes, mode="clip")
        long = np.flatnonzero(sizes > _WIDTH)
        edges = zip(starts[long].tolist(), ends[long].tolist(), strict=True)
        spellings = [text[start:end] for start, end in edges]
        numbers = map(self._numbers.setdefault, spellings, count(len(self._long) + 1))
        codes[long] = np.fromiter(numbers, np.int64) << 8
        self._long += spellings
        return codes

    def of(self, spellings: Iterable[str]) -> Numbers:
        """The number of each spelling."""
        encoded = [spelling.encode() for spelling in spellings]
        edges = running_total([len(item) for item in encoded])
        return self.within(b"".join(encoded), edges[:-1], edges[1:])

    def spell(self, codes: Numbers) -> list[str]:
        """Undo `of`."""
        shorts = codes.astype("<i8").view("S8").tolist()
        return [
            (self._long[(code >> 8) - 1] if short[:1] == b"\0" else short).decode()
            for code, short in zip(codes.tolist(), shorts, strict=True)
        ]


class Forest(NamedTuple):
    """Sentences whose words are numbered straight through. Wrappers are brackets like any other."""

    edges: Numbers
    """Where each sentence starts, and where the last one ends."""
    words: Numbers
    tags: Numbers
    starts: Numbers
    """Brackets are in the order in which they open."""
    ends: Numbers
    labels: Numbers
    """Places in `names`."""
    names: list[str]

    def keeping(self, words: Flags, brackets: Flags) -> Forest:
        """Without the other words and brackets, nor the brackets that get empty."""
        position = running_total(words)
        starts, ends = position[self.starts], position[self.ends]
        left, kept = np.flatnonzero(words), np.flatnonzero(brackets & (starts < ends))
        return Forest(
            position[self.edges],
            self.words[left],
            self.tags[left],
            starts[kept],
            ends[kept],
            self.labels[kept],
            self.names,
        )

    def count_words(self, chosen: Flags) -> Numbers:
        """How many of each sentence's words are chosen."""
        return self.tally(np.flatnonzero(chosen))

    def tally(self, positions: Numbers) -> Numbers:
        """How many of the ascending positions are in each sentence."""
        return np.diff(np.searchsorted(positions, self.edges))

    def brackets(self, chosen: Numbers | slice) -> list[Bracket]:
        """The chosen brackets as tuples."""
        starts, ends, labels = (
            part[chosen].tolist() for part in (self.starts, self.ends, self.labels)
        )
        return list(zip(starts, ends, map(self.names.__getitem__, labels), strict=True))


def running_total(steps: Flags | Numbers | Sequence[int]) -> Numbers:
    """The sum before each step, and after the last."""
    total = np.zeros(len(steps) + 1, np.int64)
    total[1:] = steps
    return np.cumsum(total, out=total)
