import json
import subprocess
import sys
from itertools import count, islice

import pytest
import tiny
from tiny import needs_cuda

from fewparse import FewparseError, Tree, load, read_trees

TEXT = (tiny.SAMPLE / "text.txt").read_text().splitlines()


@pytest.fixture(scope="module")
def parser(model):
    return load(model, precision="float32")


def test_one_line_out_for_each_line_in(run, model, write):
    path = write("a", "\ufeff\r\n The ferry (late) didn't sail.\r\n \t\r\nGo\r\n")
    blank, first, _, last = run("parse", model, path).stdout.splitlines()
    assert (blank, Tree.from_string(last).words) == ("", ("Go",))
    assert first.startswith("(TOP (")
    assert Tree.from_string(first).words == (
        "The",
        "ferry",
        "(",
        "late",
        ")",
        "did",
        "n't",
        "sail",
        ".",
    )
    rows = [
        json.loads(line) for line in run("parse", model, path, "--to", "jsonl").stdout.splitlines()
    ]
    assert [len(row["words"]) for row in rows] == [0, 9, 0, 1]
    assert rows[1]["offsets"][:2] == [[1, 4], [5, 10]]
    assert all(0 <= span["probability"] <= 1 for span in rows[1]["spans"])
    assert (
        Tree.from_string(run("parse", model, path, "--tokenized").stdout.splitlines()[1]).words[2]
        == "(late)"
    )


def test_batching_changes_nothing(parser):
    together = list(parser.pipe(TEXT[:40] * 2))
    alone = list(parser.pipe(TEXT[:40] * 2, window=1))
    assert list(map(str, together)) == list(map(str, alone))
    assert together[7].probabilities == pytest.approx(alone[7].probabilities, abs=2e-4)
    assert ["".join(tree.words) for tree in together] == [
        line.replace(" ", "") for line in TEXT[:40] * 2
    ]


def test_an_endless_stream_is_read_only_a_window_ahead(parser):
    numbers = count()
    assert len(list(islice(parser.pipe((f"line {n}" for n in numbers), window=30), 3))) == 3
    assert next(numbers) == 10


def test_a_thousand_tokens_parse(parser):
    words = " ".join(TEXT).split()[:1000]
    tree = parser.parse(words)
    assert tree.words == tuple(words)
    assert Tree.from_spans(tree.words, tree.spans).has_root


@pytest.mark.parametrize(
    "line", [b"a " * 2001, b"a" * 200_001, b"caf\xe9"], ids=["tokens", "length", "bytes"]
)
def test_a_bad_line_costs_only_itself(run, model, write, tmp_path, line):
    path, output = write("a", b"fine\n" + line + b"\nlast"), tmp_path / "out"
    result = run("parse", model, path, "-o", output)
    first, blank, last = output.read_text().splitlines()
    assert (Tree.from_string(first).words, blank) == (("fine",), "")
    assert Tree.from_string(last).words == ("last",)
    assert result.returncode == 1
    assert "a:2: " in result.stderr
    assert "1 of 3" in result.stderr
    with pytest.raises(FewparseError, match="a:2: "):
        list(load(model).pipe(path))
    errors = []
    assert [len(tree) for tree in load(model).pipe(path, on_error=errors.append)] == [1, 0, 1]
    assert [error.line for error in errors] == [2]


def test_exported_sentences_are_numbered(run, model, write):
    output = run("parse", model, write("a", "Go\nStay"), "--to", "export", "--window", 1).stdout
    assert [line.split()[1] for line in output.splitlines() if "#BOS" in line] == ["1", "2"]


def test_tokens_must_be_tokens(parser):
    with pytest.raises(FewparseError, match="without spaces"):
        parser.parse(["New York"])


def test_reference_files(run, model, shared):
    for name, expected in json.loads((shared / "inputs/expected.json").read_text()).items():
        if not name.startswith("text/"):
            continue
        result = run("parse", model, shared / "inputs" / name, "--tokenized")
        if "error" in expected:
            assert f"{name}:{expected['line']}: " in result.stderr
            continue
        found = {n: line for n, line in enumerate(result.stdout.split("\n"), 1) if line}
        tokens = json.dumps(expected["tokens"]).replace("-LRB-", "(").replace("-RRB-", ")")
        assert [list(Tree.from_string(line).words) for line in found.values()] == json.loads(
            tokens
        ), name
        assert list(found) == expected["lines"], name


def test_scoring_a_model_equals_scoring_its_output(run, model, tmp_path):
    gold, words, predicted = tiny.SAMPLE / "test.trees", tmp_path / "words", tmp_path / "predicted"
    run("convert", gold, "--to", "text", "-o", words)
    run("parse", model, words, "--tokenized", "-o", predicted)
    assert len(read_trees(predicted)) == 50
    direct = json.loads(run("score", gold, "--model", model, "--json").stdout)
    assert direct == json.loads(run("score", gold, predicted, "--json").stdout)
    assert direct["labeled"]["f1"] > 30


def test_standard_input_in_any_locale_without_a_network(spawn, model, monkeypatch):
    for name, value in {
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "HF_HUB_OFFLINE": "1",
    }.items():
        monkeypatch.setenv(name, value)
    result = spawn("parse", model, input="café 渡船\n")
    assert (Tree.from_string(result.stdout).words, result.stderr) == (("café", "渡船"), "")


def test_a_closed_pipe_is_quiet(write):
    command = [sys.executable, "-m", "fewparse", "convert", write("a", "(NP (NN tide))\n" * 50_000)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@needs_cuda
def test_a_model_trained_on_cuda_parses_alike_on_the_cpu(train, tmp_path):
    parser = train(device="cuda", text=TEXT, settings={"steps": 100}, output=tmp_path / "m")
    on_cpu = load(tmp_path / "m", device="cpu", precision="float32")
    assert list(map(str, parser.pipe(TEXT[:9]))) == list(map(str, on_cpu.pipe(TEXT[:9])))
