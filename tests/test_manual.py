"""The manual's commands and snippets run, its links lead somewhere, and its tables are current."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
from annotator import act

import fewparse
from fewparse.annotation.desk import Desk
from fewparse.annotation.project import Project
from fewparse.training.recipes import (
    bilstm_student,
    induced,
    pretrained,
    scratch,
    started,
    transformer_student,
)

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
TUTORIALS = [
    "README",
    "docs/training",
    "docs/scoring",
    "docs/trees",
    "docs/built-in",
    "docs/parsing",
    "docs/schemes",
    "docs/annotating",
    "docs/searching",
    "docs/comparing",
]


@pytest.fixture
def workplace(tmp_path, monkeypatch, tiny_encoder, tiny_built_in, attempted):
    """The demo's folder, the files that the pages ask for, and recipes that take a moment."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pretrained, "ENGLISH_ENCODER", str(tiny_encoder))
    for effort in ("quick", "standard"):
        monkeypatch.setitem(pretrained.Pretrained.efforts, effort, tiny.FAST)
        monkeypatch.setitem(started.Started.efforts, effort, tiny.FAST)
        monkeypatch.setitem(induced.Induced.efforts, effort, tiny.GRAMMARS)
        monkeypatch.setitem(scratch.Scratch.efforts, effort, tiny.SCRATCH)
        monkeypatch.setitem(bilstm_student.BilstmStudent.efforts, effort, {"steps": 3})
        shallow = {"steps": 3, "layers": 1}
        monkeypatch.setitem(transformer_student.TransformerStudent.efforts, effort, shallow)
    fewparse.demo("demo-output")
    Path("demo-output/articles.jsonl").write_text('{"id": "a1", "text": "The ferry left. It did."}')
    Path("demo-output/saga.psd").write_text(tiny.historical(70, 0))

    def accept_a_tree(server, sockets):
        desk = Desk(Project("project"))
        act(desk, act(desk, desk.next(), "label", index=0, text="S"), "accept")

    monkeypatch.setattr(pytest.importorskip("uvicorn").Server, "run", accept_a_tree)


@pytest.mark.usefixtures("workplace")
@pytest.mark.parametrize("page", TUTORIALS)
def test_the_commands_and_snippets_run(page, run, monkeypatch):
    text, ran = (ROOT / f"{page}.md").read_text("utf-8"), 0
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    if page == "README":
        blocks += [("sh", cell) for cell in re.findall(r"\| `(fewparse .*?)` \|", text)]
    else:
        monkeypatch.chdir("demo-output")
    for language, block in blocks:
        if language == "toml":
            Path("experiment.toml").write_text(block, "utf-8")
        elif language == "python":
            exec(block, {})
        for line in block.replace("\\\n", "").splitlines() if language == "sh" else ():
            words, typed = shlex.split(line, comments=True), ""
            if words[0] == "echo":
                typed, words = words[1], words[3:]
            if words[0] == "cd":
                monkeypatch.chdir(words[1])
            elif words[0] == "fewparse":
                Path("typed").write_text(typed, "utf-8")
                with Path("typed").open(encoding="utf-8") as standard_input:
                    monkeypatch.setattr(sys, "stdin", standard_input)
                    result = run(*words[1:])
                assert result.returncode == 0, (line, result.stderr)
                ran += 1
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_reference_has_every_public_name():
    text = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [name for name in fewparse.__all__ if f"`{name}`" not in text] == []


def test_the_generated_tables_are_current():
    subprocess.run([sys.executable, ROOT / "benchmarks/figures.py", "--check"], check=True)
