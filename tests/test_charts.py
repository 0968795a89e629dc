from itertools import combinations

import numpy as np
import pytest
from twins import all_trees, cross

from fewparse import charts


def enumerated(scores, mask, length):
    size = slice(length + 1)
    scores, mask, trees = scores[size, size].astype(float), mask[size, size], all_trees(length)
    obeys = ~(trees & (mask == charts.FORBIDDEN)) & (trees | (np.triu(mask, 1) != charts.REQUIRED))
    trees = trees[obeys.all((1, 2))]
    totals = np.where(trees, np.nan_to_num(scores, nan=-np.inf, neginf=-np.inf), 0).sum((1, 2))
    weights = np.exp(totals - totals.max())
    expected = np.tensordot(weights / weights.sum(), trees, 1)
    return trees, totals, totals.max() + np.log(weights.sum()), expected


@pytest.mark.parametrize("kind", ["normal", "huge", "tied", "holes", "constrained"])
def test_agreement_with_enumeration(kind):
    rng = np.random.default_rng(0)
    lengths = np.array([1, 2, 3, 4, 5, 6] * 5)
    shape = (len(lengths), 8, 8)
    scores = rng.normal(size=shape).astype(np.float32) * (1e5 if kind == "huge" else 2)
    mask = np.zeros(shape, np.int8)
    if kind == "tied":
        scores = np.sign(scores.round())
    if kind == "holes":
        scores = np.where(rng.random(shape) < 0.3, rng.choice([np.nan, -np.inf], shape), scores)
    if kind == "constrained":
        mask[rng.random(shape) < 0.2] = charts.FORBIDDEN
        for row, length in zip(mask, lengths, strict=True):
            tree = rng.choice(all_trees(length))
            row[: length + 1, : length + 1][tree & (rng.random(tree.shape) < 0.5)] = charts.REQUIRED
    given = mask if kind == "constrained" else None
    chosen = charts.best_trees(scores, lengths, given)
    log_partitions, marginals = charts.marginals(scores, lengths, given)
    for index, length in enumerate(lengths):
        trees, totals, log_partition, expected = enumerated(scores[index], mask[index], length)
        padding = (0, 7 - length)
        (found,) = np.flatnonzero(
            (np.pad(trees, ((0, 0), padding, padding)) == chosen[index]).all((1, 2))
        )
        assert totals[found] == pytest.approx(totals.max())
        assert log_partitions[index] == pytest.approx(log_partition, rel=1e-6, abs=1e-6)
        assert marginals[index] == pytest.approx(np.pad(expected, padding), abs=1e-5)


def test_trees_are_counted_by_schroeder_numbers():
    counts = np.exp(charts.marginals(np.zeros((2, 11, 11)), [4, 10])[0])
    assert counts == pytest.approx([11 * 2**5, 103_049 * 2**11])


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 3e38, -3e38])
def test_wild_scores_still_give_trees_and_probabilities(value):
    rng = np.random.default_rng(0)
    scores = np.where(
        rng.random((3, 41, 41)) < [[[0.1]], [[0.6]], [[1]]], value, rng.normal(size=(3, 41, 41))
    )
    for chosen in charts.best_trees(scores, [40] * 3):
        assert not any(cross(a, b) for a, b in combinations(np.argwhere(chosen).tolist(), 2))
    log_partitions, marginals = charts.marginals(scores, [40] * 3)
    assert np.isfinite(log_partitions).all()
    assert ((marginals >= 0) & (marginals <= 1)).all()


def test_long_sentences_with_large_scores_do_not_overflow():
    scores = np.random.default_rng(0).normal(size=(1, 301, 301)) * 1e4
    _, marginals = charts.marginals(scores, [300])
    assert np.array_equal(marginals > 0.5, charts.best_trees(scores, [300]))


def test_threads_change_nothing(monkeypatch):
    scores, lengths = np.random.default_rng(0).normal(size=(5, 13, 13)), [12, 3, 9, 1, 7]
    expected = (*charts.marginals(scores, lengths), charts.best_trees(scores, lengths))
    monkeypatch.setattr(charts, "_CELLS_FOR_A_THREAD", 1)
    monkeypatch.setattr(charts, "_THREADS", 3)
    found = (*charts.marginals(scores, lengths), charts.best_trees(scores, lengths))
    assert all(map(np.array_equal, found, expected, strict=True))


def test_required_spans_that_cross_allow_no_tree():
    mask = np.zeros((1, 4, 4), np.int8)
    mask[0, 0, 2] = mask[0, 1, 3] = charts.REQUIRED
    assert charts.marginals(np.ones(mask.shape), [3], mask)[0][0] == -np.inf
    assert not charts.best_trees(np.ones(mask.shape), [3], mask)[mask == charts.REQUIRED].any()


@pytest.mark.parametrize("lengths", [[0], [4], [1, 1]])
def test_lengths_are_checked(lengths):
    with pytest.raises(ValueError, match="length"):
        charts.best_trees(np.zeros((1, 4, 4)), lengths)
