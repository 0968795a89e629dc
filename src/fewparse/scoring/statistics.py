"""From per-sentence counts to scores, intervals and paired tests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000
_SEED = 0
_CELLS_AT_ONCE = 1 << 20

Counts = NDArray[np.int64]
"""One row for each sentence: matched, gold and predicted brackets."""
_Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Measure:
    """Scores from 0 to 100, with a 95% bootstrap interval for F1."""

    precision: float
    recall: float
    f1: float
    interval: tuple[float, float]
    matched: int
    gold: int
    predicted: int


@dataclass(frozen=True)
class Difference:
    """One system's F1 less another's, with a 95% interval and a two-sided p-value."""

    difference: float
    interval: tuple[float, float]
    p_value: float


def percentages(counts: Counts, average: str) -> tuple[float, float, float]:
    """Precision, recall and F1."""
    precision, recall, f1 = _weighted(counts, np.ones((1, len(counts))), average)[0].tolist()
    return precision, recall, f1


def measure(counts: Counts, average: str) -> Measure:
    """Score the counts, and resample their sentences for an interval."""
    interval = interval_of_runs([counts], average)
    matched, gold, predicted = counts.sum(0).tolist()
    return Measure(*percentages(counts, average), interval, matched, gold, predicted)


def paired_test(first: Counts, second: Counts, average: str) -> Difference:
    """The paired bootstrap: both systems are scored on each resample of the sentences."""
    return paired_test_of_runs([first], [second], average)


def paired_test_of_runs(
    first: Sequence[Counts], second: Sequence[Counts], average: str
) -> Difference:
    """The same for two systems' mean F1 over several runs, which are resampled too."""
    means = [fmean(percentages(run, average)[2] for run in runs) for runs in (first, second)]
    observed = means[0] - means[1]
    samples = np.subtract(*_resampled_means([first, second], average))
    as_extreme = np.abs(samples - observed) >= abs(observed) - 1e-12
    # Resampling a few sentences hides their variance, but all can favour one side by coin flips.
    differing = int((np.mean(first, 0) != np.mean(second, 0)).any(1).sum())
    p_value = max((int(as_extreme.sum()) + 1) / (RESAMPLES + 1), min(1.0, 2 * 0.5**differing))
    return Difference(observed, _interval(samples), p_value)


def interval_of_runs(runs: Sequence[Counts], average: str) -> tuple[float, float]:
    """A 95% interval for the mean F1 of runs, from resampling both them and the sentences."""
    return _interval(_resampled_means([runs], average)[0])


def _resampled_means(systems: Sequence[Sequence[Counts]], average: str) -> list[_Floats]:
    """Each system's mean F1 on the same resamples of the sentences (Sellam et al. 2022)."""
    runs = [run for system in systems for run in system]
    blocks = [
        [_weighted(part, weights, average)[:, 2] for part in np.hsplit(rows, len(runs))]
        for rows, weights in _resamples(np.hstack(runs))
    ]
    rng = np.random.default_rng(_SEED + 1)
    return [
        np.take_along_axis(scores, rng.integers(len(scores), size=scores.shape), 0).mean(0)
        for scores in np.split(
            np.hstack(blocks), np.cumsum([len(s) for s in systems[:-1]], dtype=int)
        )
    ]


def _interval(samples: _Floats) -> tuple[float, float]:
    low, high = np.percentile(samples, [2.5, 97.5]).tolist()
    return low, high


def _resamples(counts: Counts) -> Iterator[tuple[Counts, _Floats]]:
    """Distinct rows, and how often each resample draws them. Far fewer than there are sentences."""
    if not len(counts):
        yield counts, np.zeros((RESAMPLES, 0))
        return
    rows, frequency = np.unique(counts, axis=0, return_counts=True)
    rng = np.random.default_rng(_SEED)
    step = max(1, _CELLS_AT_ONCE // len(rows))
    for done in range(0, RESAMPLES, step):
        draws = rng.multinomial(len(counts), frequency / len(counts), min(step, RESAMPLES - done))
        yield rows, draws.astype(np.float64)


def _weighted(counts: Counts, weights: _Floats, average: str) -> _Floats:
    """Precision, recall and F1 for each row of sentence weights."""
    if average == "corpus":
        return _ratios(weights @ counts)
    scores = _ratios(counts.astype(np.float64))
    # With no gold bracket, recall is perfect, and so is precision if none was predicted.
    no_gold = counts[:, 1] == 0
    scores[no_gold, 1] = 100
    scores[no_gold & (counts[:, 2] == 0)] = 100
    mean: _Floats = weights @ scores / np.maximum(weights.sum(1, keepdims=True), 1)
    return mean


def _ratios(counts: _Floats) -> _Floats:
    matched, gold, predicted = counts.T
    denominators = np.stack([predicted, gold, (gold + predicted) / 2], 1)
    ratios: _Floats = 100 * matched[:, None] / np.where(denominators > 0, denominators, 1)
    return ratios
