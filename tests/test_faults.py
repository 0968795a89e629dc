"""Kills, full disks, read-only installs, huge inputs, and what earlier versions stored."""

import errno
import json
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tiny

import fewparse
from fewparse import FewparseError, load
from fewparse._support.files import checksum
from fewparse.parser.folder import DESCRIPTION, MANIFEST, WEIGHTS

FIXTURES = Path(__file__).with_name("fixtures")
SENTENCES = (tiny.SAMPLE / "text.txt").read_text("utf-8").splitlines()[:8]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="this uses Linux's resource limits")


def python(program, *arguments, **options):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


@pytest.mark.parametrize("name", ["pretrained", "scratch", "student"])
def test_a_model_of_format_1_gives_the_trees_that_it_gave(name):
    parser = load(FIXTURES / "format-1" / name, device="cpu", precision="float32")
    expected = (FIXTURES / "format-1" / f"{name}.trees").read_text("utf-8").splitlines()
    assert list(map(str, parser.pipe(SENTENCES))) == expected


def test_a_model_of_format_2_gives_the_whole_trees_that_it_gave():
    parser = load(FIXTURES / "format-2/whole", device="cpu", precision="float32")
    expected = FIXTURES / "format-2/whole.psd"
    lines = map(fewparse.format_tree, parser.pipe(expected))
    assert list(lines) == expected.read_text("utf-8").splitlines()


DIES_WHILE_SAVING = """
import os, sys, pathlib
from fewparse.parser.folder import read_model, write_model
folder, renames = pathlib.Path(sys.argv[1]), int(sys.argv[2])
card, description, weights = read_model(folder)
rename = pathlib.Path.rename
def rename_or_die(*arguments):
    global renames
    if not renames:
        os._exit(9)
    renames -= 1
    return rename(*arguments)
pathlib.Path.rename = rename_or_die
write_model(folder, card, description, lambda file: file.write_bytes(b"new"), overwrite=True)
"""


@pytest.mark.parametrize("renames", [0, 1])
def test_a_kill_while_saving_leaves_the_previous_model_whole(model, tmp_path, renames):
    shutil.copytree(model, tmp_path / "m")
    assert python(DIES_WHILE_SAVING, tmp_path / "m", renames).returncode == 9
    assert load(tmp_path / "m").parse("A b") == load(model).parse("A b")
    with pytest.raises(FewparseError, match="already holds a model"):
        load(model).save(tmp_path / "m")


@on_linux
def test_a_full_disk_leaves_the_previous_model_and_no_partial_output(model, tmp_path):
    import resource

    shutil.copytree(model, tmp_path / "m")
    program = f"""
import resource, sys, fewparse
parser = fewparse.load(sys.argv[1])
trees = [parser.parse("A b c")] * 1000
resource.setrlimit({resource.RLIMIT_FSIZE}, (10_000, 10_000))
for write in (
    lambda: parser.save(sys.argv[1], overwrite=True),
    lambda: fewparse.write_trees(trees, sys.argv[2]),
):
    try:
        write()
    except (OSError, fewparse.FewparseError) as error:
        print(error)
"""
    result = python(program, tmp_path / "m", tmp_path / "out.trees")
    assert result.stdout.count(os.strerror(errno.EFBIG)) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["m"]
    assert checksum(tmp_path / "m" / WEIGHTS) == checksum(model / WEIGHTS)


def test_a_failed_command_leaves_no_output(run, write, tmp_path):
    trees = write("in.trees", "(S (NN a) (NN b))\n" * 300 + "(S (NN a) b c (NN d))\n")
    assert "in.trees:301" in run("convert", trees, "-o", tmp_path / "out.trees").stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in.trees"]


@pytest.mark.parametrize("command", ["parse", "sentences", "suggest", "convert", "augment", "draw"])
def test_an_output_that_is_an_input_is_refused(run, write, model, command):
    path = write("file", "(S (NN a) (NN b))\n")
    result = run(command, *[model] * (command == "parse"), path, "-o", path)
    assert "is also an input" in result.stderr
    assert path.read_text() == "(S (NN a) (NN b))\n"


def test_an_output_inside_the_model_is_refused(run, write, model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "m")
    result = run("parse", copy, write("text", "A b"), "-o", copy / MANIFEST)
    assert "is also an input" in result.stderr


def test_loading_never_runs_a_models_code(train, tmp_path):
    folder, marker = tmp_path / "m", tmp_path / "ran"
    train(encoder=tiny.make_encoder(tmp_path / "encoder", "modernbert", "pieces"), output=folder)
    (folder / "custom.py").write_text(f"open({str(marker)!r}, 'w')")
    description = json.loads((folder / DESCRIPTION).read_text("utf-8"))
    network = description["model"]["encoder"]["network"]
    network |= {"_name_or_path": str(folder), "auto_map": {"AutoModel": "custom.Model"}}
    (folder / DESCRIPTION).write_text(json.dumps(description))
    manifest = json.loads((folder / MANIFEST).read_text("utf-8"))
    manifest["crc32"][DESCRIPTION] = checksum(folder / DESCRIPTION)
    (folder / MANIFEST).write_text(json.dumps(manifest))
    assert load(folder).parse("A b").words == ("A", "b")
    assert not marker.exists()


@on_linux
def test_kernels_are_cached_elsewhere_when_the_install_cannot_be_written(tmp_path, monkeypatch):
    package = tmp_path / "site/fewparse"
    shutil.copytree(
        Path(fewparse.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    # Permissions would not stop root, but a file in the folder's place stops anyone.
    (package / "charts/__pycache__").touch()
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    program = "from fewparse.charts import layout; layout.parts(3, 1, 4); "
    program += "print(len(layout.parts.stats.cache_hits))"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert [python(program).stdout for _ in range(2)] == ["0\n", "1\n"]
    monkeypatch.setenv("XDG_CACHE_HOME", str(package / "charts/__pycache__"))
    assert python(program).stdout == "0\n"


def test_kernels_are_compiled_again_if_their_cache_is_stale_or_damaged(
    write, tmp_path, monkeypatch
):
    head = "from fewparse._support.kernels import kernel\n"
    write("outer.py", head + "from inner import ONE\n@kernel\ndef two(): return 2 * ONE")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    for value in (1, 10):
        write("inner.py", f"ONE = {value}")
        assert python("import outer; print(outer.two())").stdout == f"{2 * value}\n"
    next(tmp_path.rglob("*.nbi")).write_bytes(b"")
    assert python("import outer; print(outer.two())").stdout == "20\n"


def test_a_line_past_the_models_own_limit_is_reported(run, write, tmp_path):
    options = {"model": "neural-pcfg", "settings": tiny.PCFG | {"epochs": 0.1}}
    fewparse.train(text=tiny.SAMPLE / "text.txt", output=tmp_path / "m", **options)
    result = run("parse", tmp_path / "m", write("t.txt", "a b\n" * 3 + "a " * 600), "--window", 1)
    assert "t.txt:4: this sentence has 600 tokens" in result.stderr
    assert list(map(bool, result.stdout.splitlines())) == [True, True, True, False]


def test_a_parser_says_that_it_cannot_be_pickled(model):
    with pytest.raises(TypeError, match="load in each process"):
        pickle.dumps(load(model))


@on_linux
@pytest.mark.parametrize(
    ("command", "content", "message"),
    [
        ("suggest", "word " * 5_000, "limit is 2,000"),
        ("suggest", "x" * 20_000_000, "limit is 200,000"),
        ("convert", "(A " * 2_000_000 + "(B b)" + ")" * 2_000_000, "limit"),
        ("convert", '{"words": ' + "[" * 2_000_000, "expected a JSON row"),
    ],
    ids=["sentence", "token", "nesting", "json"],
)
def test_input_past_the_limits_is_refused_under_a_memory_cap(
    spawn, write, command, content, message
):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (500 << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20,) * 2)

    result = spawn(command, write("in", content), preexec_fn=cap)
    assert "in:1: " in result.stderr
    assert message in result.stderr
