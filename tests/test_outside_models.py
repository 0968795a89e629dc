"""A researcher's own model class, named as `package.module:Class`."""

import re
import sys
from pathlib import Path

import pytest
import tiny
from tiny import TEST, TEXT, TREES

import fewparse
from fewparse import FewparseError

MANUAL = (Path(__file__).parents[1] / "docs/models.md").read_text("utf-8")
SOURCE = re.search(r"# mine.py\n(.*?)```", MANUAL, re.DOTALL)[1]
SPANS = """
from fewparse.models.span.model import SpanModel

class Doubled(SpanModel):
    def loss(self, trees):
        return 2 * super().loss(trees)
"""


@pytest.fixture(autouse=True)
def mine(write, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    yield write("mine.py", SOURCE + SPANS)
    sys.modules.pop("mine", None)


def test_the_manuals_model_trains_and_is_imported_only_on_request(run, tmp_path):
    folder = tmp_path / "rarest"
    assert run("train", "--text", TEXT, "--model", "mine:Rarest", "-o", folder).returncode == 0
    del sys.modules["mine"]
    assert "name it with --model-class" in run("parse", folder, TEXT).stderr
    assert fewparse.info(folder)["model"] == "mine:Rarest"
    assert "mine" not in sys.modules
    parsed = run("parse", folder, TEXT, "--model-class", "mine:Rarest").stdout
    assert len(parsed.splitlines()) == len(TEXT.read_text("utf-8").splitlines())


def test_an_outside_span_parser_is_trained_saved_and_adapted_as_itself(train, tmp_path):
    def first_loss(parser):
        return parser.card["history"]["Learning from the trees"][0]["loss"]

    parser = train(model="mine:Doubled", output=tmp_path / "m")
    assert first_loss(parser) == pytest.approx(2 * first_loss(train()))
    with pytest.raises(FewparseError, match="name it with --model$"):
        train(encoder=None, start_from=tmp_path / "m")
    adapted = train(encoder=None, start_from=tmp_path / "m", model="mine:Doubled")
    assert type(adapted.model).__name__ == "Doubled"


def test_a_comparison_runs_it_again_once_it_is_edited(mine, attempted, tmp_path):
    def trials():
        attempted.clear()
        options = {"models": ["mine:Rarest"], "seeds": 1, "effort": "quick"}
        results = fewparse.compare(test=TEST, text=TEXT, output=tmp_path / "out", **options)
        assert (results.systems[-1].name, results.failures) == ("mine:Rarest", {})
        return len(attempted)

    assert [trials(), trials()] == [1, 0]
    mine.write_text(SOURCE)
    assert trials() == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent:Model", "put its folder on PYTHONPATH"),
        ("mine:Absent", "cannot import mine:Absent"),
        ("mine:torch", "not a subclass"),
        ("mine", "unknown model"),
    ],
)
def test_a_wrong_name_gives_a_message(name, message):
    with pytest.raises(FewparseError, match=message):
        fewparse.train(TREES, model=name, settings=tiny.FAST)


def test_a_built_in_model_takes_no_outside_class(model):
    with pytest.raises(FewparseError, match="leave --model-class out"):
        fewparse.load(model, model_class="mine:Doubled")
