import json
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st

from fewparse import InputError, Tree, baseline, convert, read_trees, score
from fewparse.scoring import statistics
from fewparse.scoring.baselines import BASELINES

GOLD = "(S (NP (DT The) (NN ferry)) (VP (VBD left) (PRT (RP early))) (. .))"
PAIRS = st.lists(strategies.pairs(), min_size=1, max_size=4)


def brackets(gold, tree, labeled):
    kept = [i for i, tag in enumerate(gold.tags) if tag not in (",", ".", "-LRB-")]
    found = [
        (frozenset(i for i in kept if start <= i < end), label.replace("PRT", "ADVP") * labeled)
        for start, end, label in tree.spans
    ]
    return [bracket for bracket in found if bracket[0]], len(kept)


@given(PAIRS, st.booleans())
def test_the_default_score_counts_multisets_of_word_sets(pairs, labeled):
    sides = [[Counter(brackets(pair[0], tree, labeled)[0]) for tree in pair] for pair in pairs]
    matched = sum((gold & predicted).total() for gold, predicted in sides)
    gold, predicted = (sum(side[i].total() for side in sides) for i in (0, 1))
    result = score(*zip(*pairs, strict=True))
    measure = result.labeled if labeled else result.unlabeled
    assert (measure.matched, measure.gold, measure.predicted) == (matched, gold, predicted)
    assert measure.f1 == pytest.approx(200 * matched / max(1, gold + predicted))


@given(PAIRS, st.sampled_from(["shen", "kim", "yang"]))
def test_sentence_f1_follows_the_scripts(pairs, convention):
    scores = []
    for pair in pairs:
        sets = []
        for tree in pair:
            found, length = brackets(pair[0], tree, labeled=False)
            wide = [words for words, _ in found if len(words) > 1]
            whole = [words for words in wide if len(words) == length]
            sets.append(
                {w for w in wide if w not in whole} | set(whole[1:] if convention == "kim" else [])
            )
        gold, predicted = sets
        if length >= (1 if convention == "shen" else 2):
            scores.append(
                2 * len(gold & predicted) / (len(gold) + len(predicted)) if gold else not predicted
            )
    result = score(*zip(*pairs, strict=True), convention)
    assert result.unlabeled.f1 == pytest.approx(100 * sum(scores) / max(1, len(scores)))


def test_yang_counts_a_missed_chain_once_for_each_copy():
    gold = Tree.from_string("(S (S (VP (A a) (A b))) (S (VP (A c) (A d))))")
    measure = score(gold, Tree.from_spans("abcd", [(0, 2)]), "yang-corpus").unlabeled
    assert (measure.matched, measure.gold, measure.predicted) == (1, 3, 1)


def test_collins_keeps_round_brackets():
    gold = Tree.from_string("(NP (-LRB- -LRB-) (NP (NN tide)) (-RRB- -RRB-))")
    predicted = Tree.from_spans(["(", "tide", ")"], [(0, 3, "NP"), (0, 2, "NP")])
    assert (score(gold, predicted).labeled.f1, score(gold, predicted, "collins").labeled.f1) == (
        100,
        50,
    )
    assert score(gold, predicted).signature != score(gold, predicted, "collins").signature


@given(PAIRS)
def test_predictions_without_punctuation_score_the_same(pairs):
    gold, predicted = zip(*pairs, strict=True)
    # The random tags make any word punctuation; real spellings tell the two kinds apart.
    gold, predicted = (
        [
            Tree(tuple(f"w{n}-{i}" for i in range(len(t))), t.spans, t.tags)
            for n, t in enumerate(side)
        ]
        for side in (gold, predicted)
    )
    bare = [Tree(tree.words, tree.spans) for tree in convert(predicted, punctuation=False)]
    assert score(gold, bare).to_dict() == score(gold, predicted).to_dict()


def test_gold_without_tags_loses_words_made_of_punctuation():
    gold = Tree.from_string("(S (NP the ferry) (VP left early) ...)")
    assert score(gold, Tree.from_string("((the ferry) (left early ...))")).unlabeled.f1 == 100


@given(PAIRS)
def test_tagging_one_word_changes_no_score(pairs):
    gold = [replace(tree, words=("we", *tree.words[1:]), tags=None) for tree, _ in pairs]
    predicted = [replace(pair[1], words=tree.words) for tree, pair in zip(gold, pairs, strict=True)]
    tagged = [replace(tree, tags=("PRP", *["XX"] * (len(tree) - 1))) for tree in gold]
    assert score(tagged, predicted).to_dict() == score(gold, predicted).to_dict()


def test_a_treebanks_own_placeholder_tag_counts_as_in_evalb():
    gold = Tree.from_string("(S (NP (NN tide) (XX /)) (VP (VB turn) (RB now)) (. .))")
    assert score(gold, Tree.from_string("(tide (/ turn now) .)", "unlabeled")).unlabeled.recall < 50


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            "The fer ry left early .",
            "sentence 2 differ at token 2: found 'fer' .*'ferry'.*--tokenized",
        ),
        ("the ferry left late .", "found 'late' .*'early'"),
        ("The N left early .", "found 'N' .*'ferry'"),
        ("The <unk> early", "Placeholders"),
        ("Gulls followed .", "different sentences"),
        ("The ferry left .", "missing"),
    ],
)
def test_differing_words_are_explained(words, message):
    gold = Tree.from_string(GOLD)
    with pytest.raises(InputError, match=f"<predicted>:2: .*{message}"):
        score([gold, gold], [gold, Tree.from_spans(words.split())])


@pytest.mark.parametrize(
    ("counts", "message"), [((2, 1), "predictions end"), ((1, 2), "more predictions")]
)
def test_no_sentence_is_skipped(counts, message):
    with pytest.raises(InputError, match=f":2: .*{message}"):
        score(*([Tree.from_string(GOLD)] * count for count in counts))


def test_breakdowns():
    gold = Tree.from_string(GOLD)
    result = score(gold, Tree.from_spans(gold.words, [(0, 5, "S"), (0, 2, "VP"), (3, 4, "ADVP")]))
    rows = {
        label: (row.span_recall, row.precision, row.recall)
        for label, row in result.by_label.items()
    }
    assert rows == {
        "S": (100, 100, 100),
        "NP": (100, None, 0),
        "VP": (0, 0, 0),
        "ADVP": (100, 100, 100),
    }
    assert [(row.shortest, row.longest, row.sentences) for row in result.by_length] == [(1, 10, 1)]
    plain = score(gold, Tree.from_spans(gold.words, [(0, 2)]))
    assert not plain.has_labels
    assert (plain.by_label["NP"].span_recall, plain.by_label["NP"].f1) == (100, None)


def test_the_interval_agrees_with_resampling_sentences_one_by_one():
    rng = np.random.default_rng(1)
    sizes = rng.integers(1, 20, 300)
    counts = np.stack([rng.binomial(sizes, rng.random(300)), sizes, sizes], 1)
    totals = counts[rng.integers(0, 300, (4000, 300))].sum(1)
    expected = np.percentile(100 * totals[:, 0] / totals[:, 1], [2.5, 97.5])
    assert statistics.measure(counts, "corpus").interval == pytest.approx(expected, abs=0.5)
    # A small but steady gain is significant only because the test is paired.
    better = counts + np.outer((counts[:, 0] < sizes) & (np.arange(300) % 8 == 0), [1, 0, 0])
    assert statistics.paired_test(better, counts, "corpus").p_value < 0.01
    assert statistics.paired_test(counts, counts, "corpus").p_value == 1
    assert statistics.paired_test(counts, counts[::-1], "corpus").p_value > 0.9


@given(strategies.trees())
def test_baselines_are_binary_and_none_beats_the_best(gold):
    made = {kind: next(baseline(kind, [gold], punctuation=False)) for kind in BASELINES}
    assert all(len(set(tree.spans)) == max(len(tree) - 1, len(tree) > 0) for tree in made.values())
    gold = Tree(tuple(f"w{i}" for i in range(len(gold))), gold.spans, gold.tags)
    f1 = {
        k: score(gold, list(baseline(k, [gold], punctuation=False))).unlabeled.f1 for k in BASELINES
    }
    assert f1["best-binary"] == max(f1.values())


@pytest.mark.parametrize(("corpus", "f1"), [("masc", 34.5), ("keyaki", 5.7)])
def test_right_branching_on_real_treebanks(shared, corpus, f1):
    gold = read_trees(shared / "data" / corpus / "test.trees")
    assert score(gold, baseline("right-branching", gold)).unlabeled.f1 == pytest.approx(
        f1, abs=0.05
    )


def test_score_command(run, write):
    gold, rival = write("gold", f"( {GOLD})"), write("rival", "(The (ferry (left early)))")
    assert "--notation" in run("score", gold, rival).stderr
    options = ["--against", rival, "--baselines", "--notation", "unlabeled"]
    arguments = ["score", gold, write("ours", "((The ferry) (left (early)))"), *options]
    result = json.loads(run(*arguments, "--json").stdout)
    assert (result["unlabeled"]["f1"], result["unlabeled"]["interval"]) == (100, [100, 100])
    assert result["against"]["unlabeled"]["difference"] == pytest.approx(100 - 400 / 7)
    assert result["baselines"]["best-binary"]["f1"] == pytest.approx(600 / 7)
    assert result["signature"] in run(*arguments).stdout


@pytest.mark.parametrize(
    "command",
    [
        "--help",
        "score {0} {0} --baselines",
        "evalb {0} {0}",
        "convert {0}",
        "draw {0}",
        "augment -n 1 {0}",
    ],
)
def test_light_commands_load_neither_torch_nor_numba(write, command):
    arguments = [part.format(write("a", GOLD)) for part in command.split()]
    call = [sys.executable, "-X", "importtime", "-m", "fewparse", *arguments]
    imports = subprocess.run(call, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"torch", "numba", "transformers"}


@pytest.mark.parametrize(
    "command",
    ["score {0} {0} --decoder x", "score {0} {0} --device cuda", "convert {0} --direction left"],
)
def test_an_option_without_effect_is_refused(run, write, command):
    result = run(*(part.format(write("a", GOLD)) for part in command.split()))
    assert (result.returncode, result.stdout) == (1, "")
    assert command.split()[-2] in result.stderr


def test_a_rival_without_labels_does_not_lose_on_labels(run, write):
    gold = write("gold", "(S (NP (D the) (N tide)) (VP (V turned)))")
    rival = write("rival", "((the tide) turned)")
    assert list(
        json.loads(run("score", gold, gold, "--against", rival, "--json").stdout)["against"]
    ) == ["unlabeled"]


NEWS = """(S (NP (NNS Fares)) (VP (VBD rose) (NP (CD 3.5) (NN %))) (. .))
(INTJ (UH Oh) (. .))
(S (NP (DT The) (JJ 30-year) (NN ferry)) (VP (VBD cost) (NP ($ $) (CD 12,000))) (. .))
"""
PUBLISHED = [
    "(NT-4 (T-1 fares) (NT-9 (T-2 <unk>) (NT-2 (T-3 N) (T-4 %))))",
    "(NT-4 (T-1 the) (NT-9 (NT-1 (T-2 N-year) (T-3 ferry)) (NT-2 (T-4 cost) (T-5 N))))",
]


def test_output_is_scored_as_it_is_published(run, write, caplog):
    gold, predicted = write("gold", NEWS), write("predicted", "\n".join(PUBLISHED))
    result = score(gold, predicted, "kim")
    assert (result.unlabeled.matched, result.unlabeled.gold, result.unlabeled.predicted) == (
        3,
        4,
        5,
    )
    assert "in 2 sentences" in caplog.text
    assert "1 sentences of one word" in caplog.text
    figures = result.to_dict()["unlabeled"]
    assert (figures["sentence_f1"], figures["corpus_f1"]) == pytest.approx((70, 200 / 3))
    header, row = run("score", gold, predicted, "--convention", "kim").stdout.splitlines()[:2]
    assert re.search("sentence F1.*corpus F1", header)
    assert re.search("70.00.*66.67", row)


@pytest.mark.parametrize("lines", [1, 2])
def test_max_length_takes_all_predictions_or_only_the_short_ones(run, write, lines):
    files = write("gold", NEWS), write("predicted", "\n".join(PUBLISHED[:lines]))
    output = run("score", *files, "--convention", "kim", "--max-length", 4, "--json").stdout
    result = json.loads(output)
    assert (result["sentences"], result["unlabeled"]["f1"]) == (1, 100)
    assert "|max-length:4|" in result["signature"]


def test_max_length_hides_no_missing_sentence(write):
    gold = write("gold", NEWS * 2)
    with pytest.raises(InputError, match="predictions end before this tree, sentence 6"):
        score(gold, write("a", "\n".join((PUBLISHED * 2)[:3])), "kim", max_length=4)
    with pytest.raises(InputError, match="predictions end before this tree, sentence 4"):
        score(gold, write("b", PUBLISHED[0]), "kim", max_length=4)
