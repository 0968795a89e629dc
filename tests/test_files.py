"""Encodings, folders, outputs and control characters, through the command line."""

import gzip
import json
import sys

import pytest

from fewparse import read_trees
from fewparse._support import tables
from fewparse.formats import splitting

TREE = "(S (NP (N Noël)) (VP (V rowed)))\n"
MANY = "".join(f"(NP (CD {n}))\n" for n in range(10))


@pytest.mark.parametrize("named", ["cp1252", "latin-1", "utf-16", "shift_jis"])
@pytest.mark.parametrize("saved", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_an_encoding_named_for_one_file_garbles_no_other(run, write, named, saved):
    assert run("convert", write("a", TREE.encode(saved)), "--encoding", named).stdout == TREE


def test_latin_1_gold_can_be_scored_against_our_own_output(run, write):
    gold = write("gold", TREE.encode("latin-1"))
    ours = write("ours", run("convert", gold, "--encoding", "latin-1").stdout)
    result = run("score", gold, ours, "--encoding", "latin-1", "--json")
    assert json.loads(result.stdout)["labeled"]["f1"] == 100


def test_a_file_in_two_encodings_is_refused(run, write):
    path = write("a", TREE.encode() + TREE.encode("cp1252"))
    assert "a:2: " in run("convert", path, "--encoding", "cp1252").stderr


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_byte_order_marks_and_gzip_need_no_option(run, write, pack, encoding):
    content = pack(f"\ufeff{TREE}".replace("\n", "\r\n").encode(encoding))
    assert run("convert", write("a", content)).stdout == TREE


def test_a_damaged_gzip_file_is_named(run, write):
    assert "a.gz:1: " in run("convert", write("a.gz", gzip.compress(MANY.encode())[:-9])).stderr


def test_a_folder_is_read_without_its_backups_and_says_so(run, write, tmp_path, caplog):
    for name in ("a.trees", "license.trees", "a.trees.orig", "#a.trees#", "LICENSE"):
        write(f"bank/{name}", f"(NP (NN {name}))")
    assert run("convert", tmp_path / "bank", "--to", "text").stdout == "a.trees\nlicense.trees\n"
    assert "left out #a.trees#, LICENSE, a.trees.orig" in caplog.text


def test_standard_input_is_never_the_output(run, write, monkeypatch):
    path = write("a", TREE)
    with path.open() as given:
        monkeypatch.setattr(sys, "stdin", given)
        assert "also an input" in run("convert", "-", "--to", "text", "-o", path).stderr
    assert path.read_text("utf-8") == TREE


@pytest.mark.parametrize("seed", [[], ["--seed", 1], ["--seed", 2]])
def test_copies_of_a_sentence_stay_in_one_part(run, write, tmp_path, seed):
    run("split", write("a", MANY * 2), "--train", 0.5, "--test", 0.5, *seed, "-o", tmp_path)
    train, test = (read_trees(tmp_path / f"{name}.trees") for name in ("train", "test"))
    assert (len(train), len(test), set(train) & set(test)) == (10, 10, set())


def test_a_failed_split_leaves_the_old_parts(run, write, tmp_path, monkeypatch):
    bank, out = write("a", MANY), tmp_path / "parts"
    run("split", bank, "-o", out)
    before, write_into, calls = {p: p.read_bytes() for p in out.iterdir()}, splitting.write_into, []

    def until_full(*arguments):
        calls.append(write_into(*arguments))
        if len(calls) == 5:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(splitting, "write_into", until_full)
    assert "No space" in run("split", bank, "--seed", 1, "-o", out, "--overwrite").stderr
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_split_warns_of_a_part_that_does_not_show_its_dialect(run, write, tmp_path, caplog):
    text = "( (IP-MAT (N boats-boat) (V left-leave)) (ID 1))\n( (NP (N men-man)) (ID 2))"
    run("split", write("a", text), "--train", 1, "--test", 1, "-o", tmp_path)
    assert (tmp_path / "test.trees").read_text() == "( (NP (N men-man)) (ID 2))\n"
    assert "test.trees" in caplog.text
    assert "--dialect historical-lemmas" in caplog.text
    assert "train.trees" not in caplog.text


def test_control_characters_never_reach_the_terminal(run, write):
    path = write("a\x1b[2J", "(S (NP\x1b[2J-X\x1b (N a\x1b)) (V b) (P\x1b .))")
    for command in (
        ["score", path, path, "--against", path],
        ["check", path],
        ["draw", path],
        ["convert", path, "--to", "latex"],
        ["convert", write("b\x1b[2J", "(")],
    ):
        result = run(*command)
        assert "␛" in result.stdout + result.stderr
        assert "\x1b" not in result.stdout + result.stderr


@pytest.mark.parametrize("writer", [tables.plain, *tables.WRITERS.values()])
def test_control_characters_never_reach_a_table(writer):
    assert writer(tables.Table(["a\x1b"], [["\x1b[2J"]])).count("␛") == 2
