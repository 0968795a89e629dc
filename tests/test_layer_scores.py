"""Scores for function tags, empty elements and antecedents, and on any tag set."""

import json
import re
from collections import Counter

import nltk
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st

from fewparse import Tree, draw, format_tree, score
from fewparse.trees.layers import carry

GOLD = """(S (NP-SBJ-1 (N we)) (VP (V hoped) (S (NP-SBJ (-NONE- *-1)) (VP (V to) (V row)
    (ADVP-TMP (R now)) (NP (-NONE- *U*))))) (. .))"""
PREDICTED = """(S (NP-SBJ (N we)) (VP (V hoped) (S (NP-SBJ (-NONE- *-1)) (VP-1 (V to) (V row)
    (ADVP-LOC (R now))))) (. .))"""


def slow_items(tree):
    """Brackets, function tags and empty elements, by recursion over a Penn tree's text."""
    root = nltk.Tree.fromstring(format_tree(tree).replace("\xa0", "_"))
    places = [place[:-1] for place in root.treepositions("leaves")]
    words = [place for place in places if root[place].label() not in ("-NONE-", "CODE", "ID")]

    def extent(node, counted):
        start = sum(place < node for place in counted)
        return start, start + sum(place[: len(node)] == node for place in counted)

    def has_words(node):
        return len(set(extent(node, words))) == 2

    def parts(node):
        category, *rest = re.findall(r"^-NONE-|^[^-=;]*|[-=;][^-=;]+", root[node].label())
        index = next((part for part in rest if re.fullmatch(r"-\d", part)), None)
        return category, [part.lstrip("-") for part in rest if not part[1:].isdigit()], index

    scored = [place for place in words if root[place].label() != "."]
    nodes = [n for n in root.treepositions() if not isinstance(root[n], str) and n not in places]
    brackets = [(extent(n, scored), *parts(n)[:2]) for n in nodes if parts(n)[0] not in ("", "TOP")]
    brackets = [bracket for bracket in brackets if len(set(bracket[0])) == 2]
    empties = []
    for leaf in (place for place in places if root[place].label() == "-NONE-"):
        top = next(leaf[:n] for n in range(len(leaf) + 1) if not has_words(leaf[:n]))
        kind, index = re.fullmatch(r"(.+?)(-\d)?", root[leaf][0]).groups()
        index = index or (parts(top)[2] if kind != "0" else None)
        fillers = [n for n in nodes if index and parts(n)[2] == index and n[: len(top)] != top]
        fillers.sort(key=lambda n: 0 if has_words(n) else 1 + (root[n].leaves()[0] != "0"))
        antecedent = extent(fillers[0], scored) if fillers else None
        empties.append((extent(leaf, words)[0], parts(top)[0], kind, antecedent))
    return brackets, empties


@given(strategies.whole_trees(), st.data())
def test_layer_scores_equal_their_slow_twin(gold, data):
    spans = [span for span in gold.spans if data.draw(st.integers(0, 4))]
    text = format_tree(carry(gold, Tree(gold.words, tuple(spans), gold.tags), lone_indices=True))
    for old, new in data.draw(
        st.sets(st.sampled_from([("-SBJ", "-LOC"), ("*T*", "*"), ("-1 ", "-2 ")]))
    ):
        text = text.replace(old, new)
    predicted = Tree.from_string(text, "penn", "penn")
    sides = [slow_items(tree) for tree in (gold, predicted)]
    shared = set.intersection(*({bracket[:2] for bracket in brackets} for brackets, _ in sides))
    expected = {
        "functions": [
            Counter((*b[:2], tag) for b in brackets if b[:2] in shared for tag in b[2])
            for brackets, _ in sides
        ],
        "empties": [Counter(empty[:3] for empty in empties) for _, empties in sides],
        "antecedents": [Counter(empty for empty in empties if empty[3]) for _, empties in sides],
    }
    layers = score(gold, predicted, punctuation=".").layers
    for name, (right, found) in expected.items():
        if right or name in layers:
            counts = layers[name].matched, layers[name].gold, layers[name].predicted
            assert counts == ((right & found).total(), right.total(), found.total())


def test_score_command_shows_the_layers(run, write):
    files = write("gold", GOLD), write("predicted", PREDICTED)
    result = json.loads(run("score", *files, "--json").stdout)
    assert [result[name]["f1"] for name in ("labeled", "functions", "antecedents")] == [100, 50, 0]
    assert (result["empties"]["precision"], result["empties"]["recall"]) == (100, 50)
    assert result["functions"]["by_kind"]["SBJ"]["f1"] == 100
    assert re.search(r"\*U\* +1 +0", run("score", *files).stdout)
    bare = write("bare", run("convert", files[0], "--to", "ptb").stdout)
    assert "functions" not in json.loads(run("score", bare, files[1], "--json").stdout)


def test_differences_in_the_layers_are_marked():
    picture = draw(Tree.from_string(PREDICTED), gold=Tree.from_string(GOLD))
    assert all(mark in picture for mark in ("~ADVP-TMP", "~ADVP-LOC", "-*U*", "~*-1"))


@pytest.mark.parametrize("tag", ["PUNC", "PON", "PONCT", "PUN", "SF", "Fp", "grm"])
def test_punctuation_is_found_in_any_tag_set(run, write, tag):
    gold = write("gold", f"(S (NP (N we)) (VP (V row) (NP (N it))) ({tag} .))")
    predicted = write("predicted", f"(S (NP (N we)) (VP (V row) (NP (N it) ({tag} .))))")
    result = score(gold, predicted)
    assert result.labeled.f1 == 100
    assert tag in result.signature.split("deleted:")[1].split("|")[0].split()
    named = json.loads(run("score", gold, predicted, "--punctuation", "X Y", "--json").stdout)
    assert (named["labeled"]["f1"], "deleted:X Y|" in named["signature"]) == (50, True)


def test_a_punctuation_tag_may_first_occur_late():
    usual = [Tree.from_string("(S (N we) (V row))")] * 600
    late = [Tree.from_string(f"(S {text})") for text in ("(NP (N a)) (Z !)", "(NP (N a) (Z !))")]
    assert score([*usual, late[0]], [*usual, late[1]]).labeled.f1 == 100


@pytest.mark.parametrize("failure", ["(())", "(ROOT)", "()", "(TOP ())"])
def test_a_failed_parse_has_no_brackets_and_is_reported(run, write, caplog, failure):
    gold = write("gold", f"{GOLD}\n{GOLD}")
    result = json.loads(run("score", gold, write("a", f"{failure}\n{GOLD}"), "--json").stdout)
    assert (result["labeled"]["recall"], result["empties"]["recall"], result["failed"]) == (
        50,
        50,
        1,
    )
    assert "1 failed" in caplog.text
    assert run("score", write("b", failure), gold).returncode == 1


def test_reference_pairs(shared):
    punctuation, failed = (
        score(*(shared / f"inputs/scores/{name}.{side}" for side in ("gold", "predicted")))
        for name in ("punctuation-tags", "failed-parse")
    )
    assert (punctuation.labeled.f1, failed.labeled.recall) == (100, 50)
