"""Unbroken text in windows of varying length, on which ON-LSTM was published."""

import random
from collections.abc import Iterable

from fewparse._support.errors import FewparseError
from fewparse.text.vocabulary import SENTENCE_END
from fewparse.trees.tree import Tree

WINDOW = 70
_SHORTEST_WINDOW = 5


def running_batches(
    sentences: Iterable[Iterable[str]], streams: int, rng: random.Random
) -> list[list[Tree]]:
    """Cut the text into `streams` rows, and those into windows that overlap by one word."""
    text = [word for words in sentences for word in (*words, SENTENCE_END)]
    length = len(text) // streams
    if length <= _SHORTEST_WINDOW:
        raise FewparseError(f"the text is too short for {streams} streams; lower batch_size")
    batches, start = [], 0
    while start + _SHORTEST_WINDOW < length:
        mean = WINDOW if rng.random() < 0.95 else WINDOW / 2
        end = min(length - 1, start + max(_SHORTEST_WINDOW, int(rng.gauss(mean, 5))))
        rows = range(0, streams * length, length)
        batches.append([Tree(tuple(text[row + start : row + end + 1])) for row in rows])
        start = end
    return batches
