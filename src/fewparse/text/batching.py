"""Grouping sentences of similar length, so that little work is spent on padding."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized


def by_size(sizes: Sequence[int], budget: int, slack: float = 1.0) -> list[list[int]]:
    """Group indices, shortest first, so that a padded batch holds at most `budget` positions.

    An item over the budget gets a batch to itself. No item is padded by more than the share `slack`.

    >>> by_size([5, 2, 9, 2, 4], budget=10)
    [[1, 3], [4, 0], [2]]
    """
    batches: list[list[int]] = []
    for index in sorted(range(len(sizes)), key=sizes.__getitem__):
        size = sizes[index]
        batch = batches[-1] if batches else []
        if batch and size * (len(batch) + 1) <= budget and size <= sizes[batch[0]] * (1 + slack):
            batch.append(index)
        else:
            batches.append([index])
    return batches


def windows[Item](
    items: Iterable[Item], size: Callable[[Item], int], budget: int
) -> Iterator[list[Item]]:
    """Cut a stream into lists whose sizes add up to about `budget`."""
    window: list[Item] = []
    total = 0
    for item in items:
        window.append(item)
        total += size(item)
        if total >= budget:
            yield window
            window, total = [], 0
    if window:
        yield window


def sentence_batches[Sentence: Sized](
    items: Iterable[Sentence], count: int, rng: random.Random
) -> Iterator[list[Sentence]]:
    """Like `shuffled_batches`, with `count` sentences in each batch."""
    for window in windows(items, lambda item: 1, 20 * count):
        window.sort(key=len)
        batches = [window[start : start + count] for start in range(0, len(window), count)]
        rng.shuffle(batches)
        yield from batches


def shuffled_batches[Item](
    items: Iterable[Item], size: Callable[[Item], int], budget: int, rng: random.Random
) -> Iterator[list[Item]]:
    """Batch a stream for training: similar sizes together, and the batches in random order."""
    for window in windows(items, size, 50 * budget):
        batches = by_size([size(item) for item in window], budget)
        rng.shuffle(batches)
        yield from ([window[index] for index in batch] for batch in batches)
