"""`--model induced`, and slow twins of its teachers' parts."""

import random
from collections import Counter
from itertools import combinations, pairwise
from math import log

import numpy as np
import pytest
import tiny
import torch
from tiny import GRAMMARS, TEST, TEXT, TREES

import fewparse
from fewparse import FewparseError
from fewparse.training.induction import word_classes
from fewparse.training.induction.clues import Clues, Stretches
from fewparse.training.induction.steered import SteeredGrammar, batches_of
from fewparse.training.induction.word_classes import Forms

GOLD = fewparse.read_trees(TREES) + fewparse.read_trees(TEST)
SENTENCES = [
    Stretches.of(tuple(line.replace(",", " ,").replace(".", " .").split()))
    for line in TEXT.read_text().splitlines()
]


def induce(text=TEXT, settings=GRAMMARS, **options):
    return fewparse.train(
        text=text, model="induced", settings=settings, precision="float32", device="cpu", **options
    )


def test_the_direction_comes_from_the_text():
    mirrored = [Stretches.of(sentence.tokens[::-1]) for sentence in SENTENCES]
    assert Clues(SENTENCES).rightward > 0.9
    assert Clues(mirrored).rightward < 0.1


def test_a_mirrored_text_has_mirrored_clues():
    sentences = [Stretches.of(tuple(word[:1] for word in s.tokens)) for s in SENTENCES]
    mirrored = [Stretches.of(sentence.tokens[::-1]) for sentence in sentences]
    ours, theirs = Clues(sentences), Clues(mirrored)
    for one, other in zip(sentences, mirrored, strict=True):
        flipped = theirs.scores(other)[::-1, ::-1].T
        np.testing.assert_allclose(np.triu(ours.scores(one), 1), np.triu(flipped, 1), atol=1e-4)


def test_a_span_pays_for_reaching_over_a_mark():
    marked, plain = (Stretches.of(tuple(line.split())) for line in ("a b , c d e", "a b c d e"))
    clues = Clues([marked, plain])
    change = clues.scores(marked) - clues.scores(plain)
    assert {span for span in combinations(range(6), 2) if change[span] < 0} == {
        (start, end) for start in (0, 1) for end in (3, 4, 5)
    } - {(0, 5)}


def test_no_word_has_a_better_class(monkeypatch):
    monkeypatch.setattr(word_classes, "_PASSES", 30)
    forms, count = Forms(SENTENCES[:60]), 4
    classes = forms.classes(count, np.random.default_rng(0)).tolist()
    classes[0] = count

    def likelihood(classes):
        pairs = Counter(pairwise(classes[form] for form in forms.running))
        sizes = Counter(classes[form] for form in forms.running[1:])
        return sum(n * log(n) for n in pairs.values()) - 2 * sum(n * log(n) for n in sizes.values())

    best = likelihood(classes)
    for form in range(1, forms.count):
        for other in range(count):
            assert likelihood([*classes[:form], other, *classes[form + 1 :]]) <= best + 1e-6


def test_a_grammar_learns_the_spans_that_it_is_steered_to():
    rng = np.random.default_rng(0)
    forms = [np.array([rng.integers(2), 2, 3, rng.integers(2)]) for _ in range(20)]
    clues = np.zeros((20, 5, 5), np.float32)
    unsteered = batches_of(forms, clues)
    for span in [(0, 2), (1, 3)]:
        steered = clues.copy()
        steered[:, *span] = 3
        torch.manual_seed(0)
        grammar = SteeredGrammar(np.arange(4), 6, strength=1)
        grammar.learn(batches_of(forms, steered), 30, random.Random(0))
        [marginals] = grammar.marginals(unsteered)
        assert marginals[:, *span].min() > 0.9
        torch.testing.assert_close(marginals.sum((1, 2)), torch.full((20,), 3.0))


def test_it_beats_trivial_trees_and_uses_none(tmp_path):
    settings = GRAMMARS | {"grammars": 4, "grammar_updates": 20, "width": 48, "round_steps": 60}
    induce(settings=settings | {"steps": 400, "rounds": 0}, output=tmp_path / "m")
    parser = fewparse.load(tmp_path / "m")
    assert (parser.card["data"]["labeled_trees"], parser.card["pretraining"]) == (0, None)
    systems = parser.pipe(GOLD), fewparse.baseline("right-branching", GOLD)
    ours, trivial = (fewparse.score(GOLD, trees).unlabeled.f1 for trees in systems)
    assert ours > trivial


def test_dev_trees_choose_nothing():
    assert tiny.same_weights(induce(), induce(dev=TEST))


@pytest.mark.parametrize("text", [["one two three"], ["a a a a"] * 3, ["... !", "x y z ."]])
def test_the_smallest_texts_give_a_parser(text):
    assert induce(text).parse("one two three").words == ("one", "two", "three")


@pytest.mark.parametrize("options", [{"trees": TREES}, {"text": ["Go !", "; ; ;"]}])
def test_it_needs_sentences_and_nothing_else(options):
    with pytest.raises(FewparseError, match="plain sentences alone"):
        induce(**options)


@pytest.mark.usefixtures("attempted")
def test_in_a_comparison_it_counts_no_trees(tmp_path):
    options = {"labeled": GOLD[:9], "encoder": "scratch", "settings": GRAMMARS, "seeds": 1}
    results = fewparse.compare(test=TEST, text=TEXT, models=["induced"], output=tmp_path, **options)
    [row] = [row for row in results.systems if row.name == "induced"]
    assert (row.kind, row.labeled_trees) == ("unsupervised", 0)
