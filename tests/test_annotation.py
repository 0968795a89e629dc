"""`suggest` and `estimate`."""

import re

import pytest
import tiny
from annotator import HISTORICAL

import fewparse
from fewparse import Tree, read_trees
from fewparse.annotation import estimation, suggestion

TREES = read_trees(tiny.SAMPLE / "train.trees")
LINES = (tiny.SAMPLE / "text.txt").read_text("utf-8").splitlines()
JUNK = [
    "",
    "12 34 56 78 90 12",
    "* * * * * * *",
    "https://example.org/a/b/c",
    "la la la la la la la",
]


@pytest.mark.parametrize("has_model", [False, True])
@pytest.mark.usefixtures("tiny_built_in")
def test_suggest_prints_distinct_lines_without_junk(run, model, write, has_model):
    lines = [
        *JUNK,
        *LINES[:12],
        LINES[0].upper(),
        LINES[1] + " !",
        "  " + LINES[2],
        " ".join(TREES[0].words),
    ]
    known = write("known.trees", str(TREES[0]))
    arguments = [model] * has_model + [write("text", "\n".join(lines)), "--exclude", known]
    result = run("suggest", *arguments, "-n", 50)
    chosen = result.stdout.splitlines()
    assert set(chosen) <= set(lines) - set(JUNK)
    assert sorted(line.lower().strip(" !") for line in chosen) == sorted(map(str.lower, LINES[:12]))
    assert "Only 12 lines" in result.stderr
    assert run("suggest", *arguments, "-n", 3).stdout.splitlines() == chosen[:3]


def test_real_sentences_are_neither_junk_nor_duplicates():
    lines = [
        "वह लड़का घर जाता था",
        "वह लड़की घर जाती थी",
        "သူ့ကို ကျွန်တော်တို့ ကြိုက်ကြောင်း ပြောလိုက်ပြီ။",
        "Sales rose 4.5 % to $ 1,234,567 from $ 1,181,404 in 1989 .",
    ]
    assert sorted(fewparse.suggest(None, lines, tokenized=True, start_from="none")) == sorted(lines)


def test_suggestions_are_varied_and_prefer_doubt():
    alike = [f"the small dog chased the cat number {word}".split() for word in "abcdefgh"]
    others = [f"why would anyone ever want to {word} this ?".split() for word in "xyz"]
    sentences = list(map(tuple, alike + others))
    assert sorted(index < 8 for index in suggestion.rank(sentences, 2, None, [])) == [False, True]
    assert suggestion._cover(sentences[:8], [0.1] * 5 + [1] + [0.1] * 2, [], 1) == [5]


def test_an_estimate_never_scores_a_tree_that_was_trained_on(monkeypatch):
    class Memory:
        """Parses as the gold trees do where it has enough of them, but for the planted slip."""

        def __init__(self, trees, **options):
            self.known, self.card = {item.tree.words for item in trees}, {"treebanks": {}}

        def pipe(self, items):
            assert not self.known & {item.tree.words for item in items}
            gold = {tree.words: tree for tree in TREES}
            trees = [gold[item.tree.words] for item in items]
            return [Tree(t.words, t.spans[: 5 if len(self.known) > 20 else 4]) for t in trees]

    monkeypatch.setattr(estimation, "train", Memory)
    slip = next(fewparse.baseline("left-branching", TREES[7:8]))
    found = fewparse.estimate([*TREES[:7], slip, *TREES[8:40], TREES[0]])
    assert [(point.trees, point.measured) for point in found.curve] == [
        (14, True),
        (31, True),
        (41, False),
        (82, False),
    ]
    scores = [point.unlabeled for point in found.curve]
    assert scores == sorted(set(scores))
    assert found.interval[0] < found.f1 == scores[2] < found.interval[1]
    assert found.slips[0].place == "<trees>:8"


def test_an_estimate_names_the_file_and_line_of_bad_text(write):
    with pytest.raises(fewparse.InputError, match="long.txt:2"):
        fewparse.estimate(TREES, text=write("long.txt", "\n" + "word " * 3000))


def test_estimate_command(run, tiny_encoder):
    options = ["--encoder", tiny_encoder, "--set", "steps=3", "--folds", 2]
    result = run("estimate", tiny.SAMPLE / "train.trees", *options)
    assert "to expect from 70 trees" in result.stdout
    assert "--effort quick" in result.stdout
    assert "train.trees:" in result.stdout


def test_an_estimate_scores_the_layers_that_the_trees_have(run, write, tiny_encoder):
    tale = HISTORICAL.split("\n\n")[2]
    trees = write("tales.psd", "\n".join(tale.replace("dawn", f"dawn{n}") for n in range(9)))
    result = run("estimate", trees, "--encoder", tiny_encoder, "--set", "steps=2", "--folds", 2)
    assert re.search(r"functions [\d.]+, empties [\d.]+, antecedents [\d.]+", result.stdout)
