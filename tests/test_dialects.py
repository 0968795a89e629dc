"""Each file is read rightly, or refused with its cause."""

import json
import pickle
import re
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest
import tiny

from fewparse import FewparseError, InputError, Tree, check, format_tree, read_trees
from fewparse.formats.brackets import files
from fewparse.trees.dialects import DIALECT_NAMES
from fewparse.trees.dialects.dialect import Dialect

CASES = tomllib.loads(Path(__file__).with_name("dialect_cases.toml").read_text("utf-8"))
PENN = "( (S (NP-SBJ (NN e-mail)) (VP (VBD left) (NP (-NONE- *)))))\n"
PLAIN = "( (IP-MAT (NP-SBJ (N boats)) (VBD left)) (ID a,1))\n"
LEMMAS = "( (IP-MAT (NP-SBJ (N boats-boat)) (VBD left-leave)) (ID a,1))\n"


@pytest.mark.parametrize("copies", [1, 30])
@pytest.mark.parametrize("case", CASES["read"], ids=lambda case: case["name"])
def test_files_are_read_and_given_back(run, write, case, copies):
    if case["name"] == "addresses as words":
        copies = min(copies, 5)
    path = write("a", case["text"] * copies)
    assert [" ".join(t.words) for t in read_trees(path)] == case["words"].split(" | ") * copies
    assert run("convert", path).stdout == case["text"] * copies


@pytest.mark.parametrize("case", CASES["refused"], ids=lambda case: case["cause"])
def test_files_are_refused_with_their_cause(write, case):
    with pytest.raises(InputError, match=re.escape(case["cause"])):
        read_trees(write("a", case["text"]))


def test_reference_files(shared):
    folder = shared / "inputs/dialects"
    named = {"word-and-lemma.tbf": "word-and-lemma", "word-with-spaces.trees": "spaced-words"}
    refused = set()
    for name, expected in json.loads((folder / "expected.json").read_text("utf-8")).items():
        if check(folder / name)[0].error:
            assert expected.get("error") or expected.get("or_error"), name
            refused.add(name)
        if name in named or name not in refused:
            trees = read_trees(folder / name, dialect=named.get(name))
            words = [[word.replace("\xa0", " ") for word in tree.words] for tree in trees]
            assert words == expected["tokens"], name
    assert len(refused) == 9


@pytest.mark.parametrize(
    ("first", "second"), [(PENN, LEMMAS), (LEMMAS, PENN), (PLAIN, LEMMAS), (LEMMAS, PLAIN)]
)
def test_a_long_file_that_changes_dialect_is_refused(write, monkeypatch, first, second):
    monkeypatch.setattr(files, "_BLOCK_CHARACTERS", 200 * len(first.strip()))
    assert len(read_trees(write("a", first * 900))) == 900
    with pytest.raises(InputError, match="a:201: .*Divide the file"):
        read_trees(write("a", first * 200 + second * 400))


@pytest.mark.parametrize(("first", "second"), [(PLAIN, LEMMAS), (LEMMAS, PLAIN)])
def test_a_short_file_that_is_half_without_lemmas_is_refused(write, first, second):
    path = write("a", first * 30 + second * 40)
    with pytest.raises(InputError, match="a:31: .*Divide the file"):
        read_trees(path)
    assert len(read_trees(path, dialect="historical")) == 70


def test_a_few_odd_trees_do_not_make_two_dialects(write):
    assert len(read_trees(write("a", (LEMMAS * 30 + PLAIN * 3) * 12))) == 396
    assert len(read_trees(write("a", (PLAIN * 30 + LEMMAS) * 12))) == 372


def test_a_dialect_of_ones_own(run, write):
    dialect = write(
        "mine.toml",
        r"""
        more_notes = ["SOURCE"]
        function_marks = ":"
        empty = '\S+ ø'
        word = '^([^|]+)\|'
        lemma = '\|(.+)'
        with_lemma = "{tag} {word}|{lemma}"
        punctuation = ["END"]
        """,
    )
    text = "( (S (NP:subj ø) (VP:pred (V left|leave)) (END stop)) (SOURCE log))"
    path = write("a", text)
    (tree,) = read_trees(path, dialect=dialect)
    assert (tree.words, tree.lemmas) == (("left", "stop"), ("leave", None))
    assert (tree.functions, tree.empties[0].kind) == (((), ("pred",)), "ø")
    assert check(path, dialect=dialect)[0].punctuation == ["END"]
    rows = run("convert", path, "--dialect", dialect, "--to", "jsonl").stdout
    dialect.unlink()
    assert format_tree(pickle.loads(pickle.dumps(Tree.from_string(rows)))) == text


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("note = []", "unknown key 'note'"),
        ("notes = 'ID'", "list of strings"),
        ("empty = '('", "not a regular expression"),
        ("word = 'a'", "needs a group"),
        ("function_marks = ''", "at least one mark"),
        ("with_lemma = '{form}'", "can name only"),
        ("extends = 'klingon'", "unknown dialect"),
        ("notes =", "line 1"),
    ],
)
def test_a_faulty_dialect_file_is_explained(write, line, problem):
    with pytest.raises(FewparseError, match=f"mine.toml: .*{problem}"):
        read_trees(write("a", PENN), dialect=write("mine.toml", line + "\n\n"))


def test_the_manual_has_every_dialect_and_key():
    manual = (Path(__file__).parents[1] / "docs/dialects.md").read_text("utf-8")
    names = [*DIALECT_NAMES, *(field.name for field in fields(Dialect))]
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_check_shows_how_a_file_was_read_and_its_slips(run, write):
    usual = "".join(
        f"( (S (NP-SBJ (N boat{n})) (VP (V left)) (PUNC .)) (ID {n}))\n" for n in range(6)
    )
    slips = [
        "( (S (NP-SJB (N we)) (VP (V left))))",
        "( (S (NP (N they)) (VP (V left) (NP (-NONE- *T*-3)))))",
        "( (S (N boat0) (V left) (PUNC .)))",
    ]
    path = write("a", usual + "\n".join(slips))
    (report,) = json.loads(run("check", path, "--json").stdout)
    assert (report["dialect"], report["trees"], report["words"]) == ("penn", 9, 25)
    assert (report["notes"], report["punctuation"]) == ({"ID": 6}, ["PUNC"])
    assert [(slip["line"], slip["problem"]) for slip in report["slips"]] == [
        (7, "the function tag 'SJB' occurs once, and 'SBJ' 6 times"),
        (8, "the index 3 has no partner"),
        (9, f"this sentence has another tree at {path}:1"),
    ]
    result = run("check", write("b", "(S (N a)"), path)
    assert result.returncode == 1
    assert "b:1: " in result.stderr
    assert "sample: boat0 left ." in result.stdout


def test_a_small_sample_of_a_large_tag_set_has_no_slips_but_the_sure_ones(write):
    rare = [f"{kind}-{case}" for kind in ("NS", "NPR", "ONE") for case in "NADG"]

    def slips(tags):
        words = " ".join(f"({tag} boat)" for tag in ["N-N"] * 5 + tags)
        return [slip.problem for slip in check(write("a", f"(S (NP {words}))"))[0].slips]

    assert slips([*rare, "n-n"]) == ["the tag 'n-n' occurs once, and 'N-N' 5 times"]
    assert slips(rare[:1]) == ["the tag 'NS-N' occurs once, and 'N-N' 5 times"]


def test_training_says_how_it_read_a_historical_file(run, write, tiny_encoder, tmp_path):
    settings = [f"--set={key}={value}" for key, value in tiny.FAST.items()]
    path = write("a.psd", LEMMAS + LEMMAS.replace("boats-boat", "gulls-gull"))
    result = run("train", path, "--encoder", tiny_encoder, *settings, "-o", tmp_path / "model")
    assert result.returncode == 0, result.stderr
    assert "2 trees (historical-lemmas dialect" in " ".join(result.stderr.split())
