"""Scoring a batch of sentences by evalb's rules."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fewparse.scoring.evalb.brackets import count_crossing, count_matches
from fewparse.scoring.evalb.forest import Codes, Flags, Forest, Numbers
from fewparse.scoring.evalb.parameters import Parameters
from fewparse.scoring.evalb.reading import Batch
from fewparse.scoring.matching import equivalents

SCORED, ERROR, SKIPPED = 0, 1, 2
_QUOTE_WORDS = ("'", '"', "/")
_LABEL_END = re.compile("[-=]")


class Sentences(NamedTuple):
    """The outcome for each line of a batch."""

    lengths: Numbers
    statuses: Numbers
    counts: Numbers
    """A row each for matched, gold, test and crossing brackets, words and correct tags."""
    errors: dict[int, str]
    compared: Batch
    """The trees after deletion."""


def score_batch(batch: Batch, parameters: Parameters) -> Sentences:
    """Delete what the parameters name, and count in the sentences whose words then agree."""
    gold, test, codes = batch
    lengths = gold.count_words(~np.isin(gold.tags, codes.of(parameters.deleted_for_length)))
    deleted = codes.of(parameters.deleted)
    keeps = ~np.isin(gold.tags, deleted), ~np.isin(test.tags, deleted)
    has_words = test.count_words(keeps[1]) > 0
    if parameters.quote_tags:
        _restore_quotes(batch, keeps, parameters.quote_tags)
    sizes = gold.count_words(keeps[0]), test.count_words(keeps[1])
    errors = {
        index: f"Length unmatch ({sizes[0][index]}|{sizes[1][index]})"
        for index in np.flatnonzero(has_words & (sizes[0] != sizes[1])).tolist()
    }
    # With the other sentences emptied, a position means the same in both forests.
    comparable = has_words & (sizes[0] == sizes[1])
    names = _counted_names({*gold.names, *test.names}, parameters)
    gold, test = (
        _reduce(forest, keep & np.repeat(comparable, np.diff(forest.edges)), names)
        for forest, keep in zip((gold, test), keeps, strict=True)
    )
    differing = np.flatnonzero(~_agree(gold.words, test.words, parameters.equal_words, codes))
    indices, firsts = np.unique(np.searchsorted(gold.edges, differing, "right"), return_index=True)
    words = (codes.spell(forest.words[differing[firsts]]) for forest in (gold, test))
    for index, word, other in zip(indices.tolist(), *words, strict=True):
        errors[index - 1] = f"Words unmatch ({word}|{other})"
    statuses = np.where(has_words, SCORED, SKIPPED)
    statuses[list(errors)] = ERROR
    counts = [
        count_matches(gold, test, parameters),
        gold.tally(gold.starts),
        test.tally(test.starts),
        count_crossing(gold, test),
        np.diff(gold.edges),
        gold.count_words(_agree(gold.tags, test.tags, parameters.equal_labels, codes)),
    ]
    scored = np.where(statuses == SCORED, counts, 0)
    return Sentences(lengths, statuses, scored, errors, Batch(gold, test, codes))


def _agree(gold: Numbers, test: Numbers, equal: Iterable[tuple[str, str]], codes: Codes) -> Flags:
    agree: Flags = gold == test
    for first, second in map(codes.of, equal):
        agree |= (gold == first) & (test == second) | (gold == second) & (test == first)
    return agree


def _counted_names(labels: Iterable[str], parameters: Parameters) -> dict[str, str]:
    """What is compared of each label that is not deleted."""
    equal = equivalents(parameters.equal_labels)
    names = {label: _LABEL_END.split(label, 1)[0] for label in labels}
    return {
        label: name
        for label, name in names.items()
        if parameters.deleted.isdisjoint({name, *equal.get(name, ())})
    }


def _reduce(forest: Forest, keep: Flags, names: dict[str, str]) -> Forest:
    counted = sorted(set(names.values()))
    numbers = {label: bisect_left(counted, name) for label, name in names.items()}
    labels = np.array([numbers.get(label, -1) for label in forest.names], np.int64)[forest.labels]
    return forest._replace(labels=labels, names=counted).keeping(keep, labels >= 0)


def _restore_quotes(batch: Batch, keeps: tuple[Flags, Flags], tags: set[str]) -> None:
    """Where lengths differ, put back a quotation mark that the other tree keeps at that position."""
    gold, test, codes = batch
    gold_quotes, test_quotes = (
        np.isin(forest.words, codes.of(_QUOTE_WORDS)) & np.isin(forest.tags, codes.of(tags))
        for forest in (gold, test)
    )
    for index in np.flatnonzero(gold.count_words(keeps[0]) != test.count_words(keeps[1])):
        in_gold, in_test = (slice(*forest.edges[index : index + 2]) for forest in (gold, test))
        gold_keep, test_keep = keeps[0][in_gold], keeps[1][in_test]
        for first in np.flatnonzero(gold_quotes[in_gold]):
            for second in np.flatnonzero(test_quotes[in_test]):
                differs = gold_keep[first] != test_keep[second]
                if differs and gold_keep[:first].sum() == test_keep[:second].sum():
                    gold_keep[first] = test_keep[second] = True
