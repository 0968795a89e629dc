import csv
import gzip
import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import tiny

import fewparse
from fewparse import FewparseError, load
from fewparse._support.resumable import resumable_output
from fewparse.parser.parser import Parser

LINES = tiny.TEXT.read_text("utf-8").splitlines()
DOCUMENTS = {
    "a": 'The "old" ferry, 😀 and all,\r\nleft.  Gulls followed it.\r\n\r\nA heading',
    "b": "",
    "c": "Terns; gulls\u2028dived.",
}
ROWS = [{"id": name, "text": text} for name, text in DOCUMENTS.items()]


def as_csv(rows, **options):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]), **options)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def as_parquet(rows):
    pyarrow, out = pytest.importorskip("pyarrow"), io.BytesIO()
    pytest.importorskip("pyarrow.parquet").write_table(pyarrow.Table.from_pylist(rows), out)
    return out.getvalue()


def as_jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def rows_of(output):
    return [json.loads(line) for line in output.splitlines()]


WRITERS = {
    "d.jsonl": as_jsonl,
    "no-suffix": as_jsonl,
    "d.csv": as_csv,
    "d.tsv": lambda rows: as_csv(rows, delimiter="\t"),
    "excel.csv": lambda rows: (
        "\ufeffsep=;\r\n" + as_csv(rows, delimiter=";").replace("id;text", "ID; Text")
    ),
    "spaces.csv": lambda rows: as_csv(rows) + "  \r\n,\r\n",
    "d.jsonl.gz": lambda rows: gzip.compress(as_jsonl(rows).encode()),
    "d.parquet": as_parquet,
}


@pytest.fixture(scope="module")
def expected(model):
    return [
        phrase._asdict() for found in load(model).pipe_documents(ROWS) for phrase in found.phrases()
    ]


def test_phrases_index_their_documents(model, expected):
    assert {row["id"] for row in expected} == {"a", "c"}
    assert list(expected[0]) == ["id", "label", "start", "end", "text", "probability"]
    for row in expected:
        assert DOCUMENTS[row["id"]][row["start"] : row["end"]] == row["text"]
    found = list(load(model).pipe_documents([*DOCUMENTS.values(), *ROWS[:1] * 2]))
    assert [len(document.trees) for document in found] == [3, 0, 1, 3, 3]
    assert [phrase.text for phrase in load(model).phrases(DOCUMENTS["a"], "NP")] == [
        row["text"] for row in expected if (row["id"], row["label"]) == ("a", "NP")
    ]


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_phrases(run, model, write, expected, name):
    path = write(name, WRITERS[name](ROWS))
    result = run("parse", model, path, "--to", "phrases")
    assert (result.returncode, rows_of(result.stdout)) == (0, expected)
    trees = rows_of(run("parse", model, path, "--to", "jsonl").stdout)
    assert [row["id"] for row in trees] == list("aaabc")


def test_the_files_of_a_folder_are_documents(run, model, write, tmp_path, expected):
    paths = {name: write(f"texts/{name}.txt", text) for name, text in DOCUMENTS.items()}
    write("texts/b.png", b"\x89\0\0\n\0")
    result = run("parse", model, tmp_path / "texts", "--to", "phrases", "--label", "NP")
    wanted = [row | {"id": paths[row["id"]].as_posix()} for row in expected if row["label"] == "NP"]
    assert rows_of(result.stdout) == wanted != []
    assert result.returncode == 1
    assert "b.png:1: " in result.stderr


@pytest.mark.parametrize("option", [[], ["--tokenized"]])
def test_a_line_is_a_document_named_by_its_place(run, model, write, option):
    lines = ["Go", "  The  ferry left ."]
    path = write("a", "\n".join(lines))
    rows = rows_of(run("parse", model, path, "--to", "phrases", *option).stdout)
    assert {row["id"] for row in rows} == {f"{path}:1", f"{path}:2"}
    assert all(lines[int(r["id"][-1]) - 1][r["start"] : r["end"]] == r["text"] for r in rows)


@pytest.mark.parametrize("name", ["d.jsonl", "d.csv", "d.parquet"])
def test_fields_can_be_named(run, model, write, name):
    path = write(name, WRITERS[name]([{"key": "k", "body": "Go."}, {"key": "l", "body": "Stay."}]))
    for options in ([], ["--field", "body", "--id", "number"]):
        result = run("parse", "no-model", path, *options)
        assert "among 'key', 'body'; name it with --" in result.stderr
    output = run("parse", model, path, "--field", "body", "--id", "key", "--to", "jsonl").stdout
    assert [(row["id"], row["words"][0]) for row in rows_of(output)] == [("k", "Go"), ("l", "Stay")]


@pytest.mark.parametrize(
    ("name", "bad"),
    [
        ("d.jsonl", b'{"id": 2, "text": "Cut'),
        ("d.jsonl", b'{"id": 2, "text": null}'),
        ("d.jsonl", b'{"id": 2}'),
        ("d.jsonl", b"[2]"),
        ("d.jsonl", b'{"id": 2, "text": "caf\xe9"}'),
        ("d.jsonl", b'{"id": "\\ud800", "text": "\\ud800"}'),
        ("d.jsonl", b'{"id": 2, "text": "' + b"a " * 2001 + b'"}'),
        ("d.csv", b'2,"Never closed'),
        ("d.csv", b"2,One, two"),
        ("d.csv", b"2"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_row_costs_only_itself(run, model, write, name, bad):
    before, after = {
        "d.jsonl": (b'\n{"id": "1", "text": "Go"}', b'{"id": "3", "text": "Stay"}'),
        "d.csv": (b"id,text\n1,Go", b'3,"Stay"'),
    }[name]
    result = run("parse", model, write(name, b"\n".join([before, bad, after])), "--to", "jsonl")
    first, failed, last = rows_of(result.stdout)
    assert (first["id"], first["words"], last["id"], last["words"]) == ("1", ["Go"], "3", ["Stay"])
    assert f"{name}:3: " in failed["error"]
    assert (result.returncode, failed["words"]) == (1, [])
    assert f"{name}:3: " in result.stderr


def test_a_json_array_gets_one_message(run, write):
    result = run("sentences", write("d.jsonl", json.dumps(ROWS, indent=2)))
    assert result.stderr.count("error") == result.stderr.count("one object on each line") == 1


def test_the_manuals_service_answers(model):
    testclient = pytest.importorskip("fastapi.testclient")
    manual = (Path(__file__).parents[1] / "docs/parsing.md").read_text("utf-8")
    [code] = [
        block for block in re.findall(r"```python\n(.*?)```", manual, re.S) if "FastAPI" in block
    ]
    exec(code.replace('"en"', repr(str(model))), service := {})
    client, text = testclient.TestClient(service["app"]), DOCUMENTS["a"]
    rows = client.post("/phrases", json={"text": text}).json()
    assert [text[row["start"] : row["end"]] for row in rows] == [row["text"] for row in rows] != []
    assert client.post("/phrases", json={"text": "a " * 2001}).status_code == 422


def test_a_document_longer_than_a_csv_field_may_be_by_default(run, write):
    path = write("d.csv", as_csv([{"text": "The ferry left. " * 10_000}]))
    assert run("sentences", path).stdout == "The ferry left.\n" * 10_000


def test_training_and_suggest_skip_and_count_bad_lines(run, train, write):
    lines = [*LINES[:20], "a " * 2001]
    path = write("a", "\n".join(lines).encode() + b"\ncaf\xe9")
    result = run("suggest", path, "-n", 3, "--from", "none")
    assert (result.returncode, len(result.stdout.splitlines())) == (0, 3)
    assert "Skipped 2 of 22 sentences" in result.stderr
    assert "a:21: " in result.stderr
    assert train(text=path).card["data"]["sentences"] == 20
    with pytest.raises(FewparseError, match="b:2: .*--encoding.*3 of 4"):
        fewparse.suggest(None, write("b", b"Go\n" + b"caf\xe9\n" * 3))


@pytest.fixture
def stop_after(monkeypatch):
    """Count the sentences that are parsed, and interrupt after some."""
    parse_groups, seen = Parser._parse_groups, []

    def stop_after(count):
        def counting(self, *arguments):
            for trees in parse_groups(self, *arguments):
                if len(seen) >= count:
                    raise KeyboardInterrupt
                seen.extend(trees)
                yield trees

        seen.clear()
        monkeypatch.setattr(Parser, "_parse_groups", counting)
        return seen

    return stop_after


@pytest.mark.parametrize("change", [None, "torn", "damaged", "input", "option"])
def test_a_stopped_job_resumes_unless_something_changed(run, model, write, stop_after, change):
    rows = [{"id": n, "text": " ".join(LINES[2 * n : 2 * n + 2])} for n in range(10)]
    path = write("d.jsonl", "oops\n" + as_jsonl(rows))
    output, work = path.with_name("out"), path.with_name("out.unfinished")
    command = ["parse", model, path, "--to", "phrases", "--window", 1]
    stop_after(6)
    run(*command, "-o", output)
    assert {file.name for file in path.parent.iterdir()} == {"d.jsonl", "out.unfinished"}
    if change == "torn":
        for file in (work / "output", work / "progress.jsonl"):
            file.write_bytes(file.read_bytes() + b"[9")
    elif change == "damaged":
        (work / "output").write_text("lost")
    elif change == "input":
        write("d.jsonl", "oops\n" + as_jsonl(rows[1:]))
    command += ["--label", "NP"] if change == "option" else []
    everything = stop_after(100)
    whole, total = run(*command).stdout, len(everything)
    parsed = stop_after(100)
    result = run(*command, "-o", output)
    assert len(parsed) == total - (6 if change in (None, "torn") else 0)
    assert output.read_text("utf-8") == whole
    assert f"1 of {total} sentences" in result.stderr
    assert {file.name for file in path.parent.iterdir()} == {"d.jsonl", "out"}


def test_a_killed_writer_leaves_nothing_hidden_and_frees_its_lock(tmp_path):
    script = (
        "import sys; from fewparse._support.resumable import resumable_output\n"
        "with resumable_output(sys.argv[1], 'job') as out:\n"
        "    out.write('one\\n', 1, 0); print(flush=True); input()"
    )
    path, pipes = tmp_path / "out", {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, path], **pipes) as process:
        process.stdout.readline()
        with pytest.raises(FewparseError, match="another job"), resumable_output(path, "job"):
            pass
        process.kill()
    assert not list(tmp_path.rglob(".*"))
    with resumable_output(path, "job") as out:
        assert out.done == 1
        out.write("two\n", 1, 0)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("one\ntwo\n", [path])


def test_a_coprocess_is_answered_line_by_line(model):
    command = [sys.executable, "-m", "fewparse", "parse", model, "--window", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line in (b"", b"Go"):
            process.stdin.write(line + b"\n")
            process.stdin.flush()
            assert line in process.stdout.readline()
