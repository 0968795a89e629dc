"""Classes of words that have like neighbours, by the exchange algorithm (Kneser and Ney 1993)."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fewparse._support.kernels import Array, kernel
from fewparse.training.induction.clues import Stretches

Ids = NDArray[np.int64]
_Neighbours = tuple[Ids, Ids, Ids]
"""Where each word's rows begin, and in each row a neighbour and how often it is one."""

_FEWEST, _ENDING, _PASSES = 4, 2, 8
_BREAK = 0


class Forms:
    """The sentences as numbers, frequent words first. A rare word counts as its shape or ending."""

    def __init__(self, sentences: Sequence[Stretches]) -> None:
        counts = Counter(word.lower() for sentence in sentences for word in sentence.words)

        def form(word: str) -> str:
            if word[0].isdigit():
                return " number"
            if counts[word.lower()] >= _FEWEST:
                return word.lower()
            return " capital" if word[0].isupper() else f" {word[-_ENDING:].lower()}"

        forms = [list(map(form, sentence.words)) for sentence in sentences]
        ranked = Counter(name for names in forms for name in names).most_common()
        numbers = {name: number for number, (name, _) in enumerate(ranked, _BREAK + 1)}
        self.count = len(numbers) + 1
        self.sentences = [np.array([numbers[name] for name in names]) for names in forms]
        marked = (
            np.insert(ids, np.flatnonzero(sentence.breaks[1:]) + 1, _BREAK)
            for ids, sentence in zip(self.sentences, sentences, strict=True)
        )
        self.running = np.concatenate([[_BREAK], *marked])

    def classes(self, count: int, rng: np.random.Generator) -> Ids:
        """Each form's class. They make a class of the next word as easy to predict as they can."""
        first, second = self.running[:-1], self.running[1:]
        classes = rng.integers(count, size=self.count)
        classes[1 : count + 1] = np.arange(count)[: self.count - 1]
        classes[_BREAK] = count
        pairs = np.zeros((count + 1, count + 1))
        np.add.at(pairs, (classes[first], classes[second]), 1)
        following, preceding = self._neighbours(first, second), self._neighbours(second, first)
        for _ in range(_PASSES):
            _exchange(following, preceding, pairs, classes)
        classes[_BREAK] = 0
        return classes

    def _neighbours(self, words: Ids, others: Ids) -> _Neighbours:
        pairs, counts = np.unique(words * self.count + others, return_counts=True)
        firsts = np.searchsorted(pairs // self.count, np.arange(self.count + 1))
        return firsts, pairs % self.count, counts


@kernel
def _gain(count: float, added: float) -> float:
    """What `added` occurrences do to a count's term in the log-likelihood."""
    total = count + added
    return float(total * np.log(max(total, 1.0)) - count * np.log(max(count, 1.0)))


@kernel
def _by_class(word: int, neighbours: _Neighbours, classes: Ids, out: Array) -> float:
    """Count a word's neighbours by their class. Returns how often it is its own neighbour."""
    firsts, others, counts = neighbours
    out[:], own = 0, 0.0
    for row in range(firsts[word], firsts[word + 1]):
        if others[row] == word:
            own += counts[row]
        else:
            out[classes[others[row]]] += counts[row]
    return own


@kernel
def _best_class(pairs: Array, sizes: Array, after: Array, before: Array, own: float) -> int:
    """For a word that is in none. The last class is that of the breaks alone."""
    gains, size = np.zeros(len(pairs) - 1), after.sum() + own
    for option in range(len(gains)):
        gains[option] = _gain(pairs[option, option], after[option] + before[option] + own)
        gains[option] -= 2 * _gain(sizes[option], size)
        for other in range(len(pairs)):
            if other != option and after[other]:
                gains[option] += _gain(pairs[option, other], after[other])
            if other != option and before[other]:
                gains[option] += _gain(pairs[other, option], before[other])
    return int(gains.argmax())


@kernel
def _add(pairs: Array, sizes: Array, to: int, after: Array, before: Array, own: float) -> None:
    pairs[to] += after
    pairs[:, to] += before
    pairs[to, to] += own
    sizes[to] += after.sum() + own


@kernel
def _exchange(following: _Neighbours, preceding: _Neighbours, pairs: Array, classes: Ids) -> None:
    """Move each word to the class that suits it best. `pairs` counts adjacent classes."""
    sizes, after, before = pairs.sum(1), np.zeros(len(pairs)), np.zeros(len(pairs))
    for word in range(_BREAK + 1, len(classes)):
        own = _by_class(word, following, classes, after)
        _by_class(word, preceding, classes, before)
        _add(pairs, sizes, classes[word], -after, -before, -own)
        classes[word] = _best_class(pairs, sizes, after, before, own)
        _add(pairs, sizes, classes[word], after, before, own)
