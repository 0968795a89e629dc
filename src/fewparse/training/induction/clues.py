"""What punctuation says of phrases.

A stretch between two marks is usually a phrase. So a span is a likely phrase if it begins with a
word that often follows a mark, and ends with one that often precedes a mark (Seginer 2007).
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewparse.charts import Scores
from fewparse.text.sentences import Words
from fewparse.trees.symbols import is_punctuation
from fewparse.trees.tree import Span, Tree, in_preorder

_JOINERS = ("-", "/")
_RARE, _ENDING = 20, 2
# How many occurrences of a word weigh as much as its ending, and of an ending as all words.
_WORD_SMOOTHING, _ENDING_SMOOTHING = 3, 10
# The weights of the clues, beside 1 for a span's own first and last word.
_NEIGHBOURS, _REACHES_MARK, _CROSSES_MARK = 0.25, 1.5, 3.0
# A correlation this strong leaves no doubt about the direction.
_CLEAR_DIRECTION = 0.3


class Stretches(NamedTuple):
    """A sentence's `tokens`, the `positions` of its words, and which gaps have a mark or an end."""

    tokens: Words
    positions: list[int]
    breaks: NDArray[np.bool_]

    @classmethod
    def of(cls, tokens: Words) -> Stretches:
        positions = [place for place, token in enumerate(tokens) if not is_punctuation(token)]
        inner = [
            any(mark not in _JOINERS for mark in tokens[left + 1 : right])
            for left, right in pairwise(positions)
        ]
        return cls(tokens, positions, np.array([True, *inner, True]))

    @property
    def words(self) -> list[str]:
        return [self.tokens[place] for place in self.positions]

    def tree(self, spans: dict[tuple[int, int], float]) -> Tree:
        """From spans of words and their probabilities. Punctuation attaches as high as it can."""
        places, found = self.positions, {Span(0, len(self.tokens)): 1.0}
        for (start, end), probability in spans.items():
            if 1 < end - start < len(places):
                found[Span(places[start], places[end - 1] + 1)] = probability
        ordered = in_preorder(found)
        return Tree(self.tokens, ordered, None, tuple(found[span] for span in ordered))


class Clues:
    """`rightward` is from 0, for a language whose phrases branch to the left, to 1."""

    def __init__(self, sentences: Sequence[Stretches]) -> None:
        forms = [word.lower() for sentence in sentences for word in sentence.words]
        self._ids = {form: number for number, form in enumerate(Counter(forms))}
        ids = np.array([self._ids[form] for form in forms])
        endings = np.unique([form[-_ENDING:] for form in self._ids], return_inverse=True)[1]
        counts = np.bincount(ids)
        is_rare, columns = counts < _RARE, []
        for side in (slice(-1), slice(1, None)):
            hits = np.bincount(ids, np.concatenate([s.breaks[side] for s in sentences]))
            usual = hits.sum() / len(ids)
            by_ending = (np.bincount(endings, hits * is_rare) + _ENDING_SMOOTHING * usual) / (
                np.bincount(endings, counts * is_rare) + _ENDING_SMOOTHING
            )
            rates = (hits + _WORD_SMOOTHING * by_ending[endings]) / (counts + _WORD_SMOOTHING)
            columns.append(np.log(rates / usual))
        self._opens, self._closes = columns
        # Function words are the frequent ones, and they stand first where phrases branch to the
        # right. Infants seem to use the same clue (Gervain et al. 2008).
        frequency, leaning = np.log(counts)[ids], (self._opens - self._closes)[ids]
        spread = max(frequency.std() * leaning.std(), 1e-9)
        correlation = ((frequency - frequency.mean()) * leaning).mean() / spread
        self.rightward = float(np.clip((1 + correlation / _CLEAR_DIRECTION) / 2, 0, 1))

    def scores(self, sentence: Stretches) -> Scores:
        """Log-weights `[start, end]` for the spans of one of the sentences."""
        ids, breaks = [self._ids[word.lower()] for word in sentence.words], sentence.breaks
        opens, closes = np.append(self._opens[ids], 0), np.insert(self._closes[ids], 0, 0)
        by_words = np.add.outer(opens + _NEIGHBOURS * closes, closes + _NEIGHBOURS * opens)
        passed = breaks.cumsum()
        holds_mark = (passed - breaks)[None, :] > passed[:, None]
        at_start, at_end = breaks[:, None], breaks[None, :]
        # Phrases pile up at the end of a stretch if they branch to the right.
        reaches = self.rightward * at_end + (1 - self.rightward) * at_start
        crosses = holds_mark * (2 - reaches - (at_start & at_end))
        scores: Scores = by_words + _REACHES_MARK * reaches - _CROSSES_MARK * crosses
        return scores.astype(np.float32)
