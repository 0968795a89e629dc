import json

import pytest
import strategies
from hypothesis import given

from fewparse import score
from fewparse.scoring.evalb import Parameters
from fewparse.scoring.evalb.sentences import SCORED, RawTree, SentenceScorer

GOLD = "(TOP (S (NP-SBJ (DT The) (NN tide)) (VP (VBD rose) (ADVP (RB fast))) (. .)))\n"
TEST = "(TOP (S (DT The) (NP (NN tide) (VBN rose)) (PRT (RB fast)) (. .)))\n"
PARAMETERS = (
    "# remark\r\nDELETE_LABEL TOP\r\nDELETE_LABEL\t.\r\nEQ_LABEL ADVP PRT\r\nMAX_ERROR 0\r\n"
)


def test_a_row_and_the_summary(run, write):
    lines = run(
        "evalb", "-p", write("p", PARAMETERS), write("g", GOLD), write("t", TEST)
    ).stdout.splitlines()
    assert (
        lines[3] == "   1    5    0   50.00  66.67     2      4    3      1      4     3    75.00"
    )
    assert "Bracketing FMeasure       =  57.14" in lines


def test_flags_act_in_order(run, write):
    files = write("g", GOLD * 2), write("t", TEST.replace("tide", "sea") * 2)
    parameters = "-p", write("p", PARAMETERS)
    stopped = run("evalb", "-e", 1, *parameters, *files)
    assert (stopped.returncode, "Summary" in stopped.stdout) == (1, False)
    finished = run("evalb", *parameters, "-e1", "-c", 7, *files)
    assert (finished.returncode, "len<=7" in finished.stdout) == (0, True)
    assert finished.stderr.startswith("1 : Words unmatch (tide|sea)")


@pytest.mark.parametrize("second", [GOLD[:-2], GOLD.strip() + ")", "(NP the tide)", GOLD + GOLD])
def test_malformed_files_are_located(run, write, second):
    result = run("evalb", write("g", GOLD * 2), write("t", "\ufeff" + GOLD + second))
    assert result.returncode == 1
    assert f"t:{2 + (second == GOLD + GOLD)}: " in result.stderr


@given(strategies.pairs())
def test_evalb_and_score_agree(pair):
    parameters = Parameters(deleted={",", ".", "-LRB-"}, equal_labels=[("ADVP", "PRT")])
    sentence, measure = (
        SentenceScorer(parameters)(*(RawTree(t.words, t.spans, t.tags) for t in pair)),
        score(*pair).labeled,
    )
    expected = (measure.matched, measure.gold, measure.predicted)
    assert sentence.counts[:3] == (expected if sentence.status == SCORED else (0, 0, 0))


def test_recorded_runs(run, shared, monkeypatch):
    monkeypatch.chdir(shared / "evalb")
    for case in json.loads((shared / "evalb/cases.json").read_text()):
        result = run("evalb", *case["args"], case["gold"], case["test"])
        name = case["case"].removeprefix("edge/")
        if name in ("missing-close", "untagged-words"):
            assert result.returncode == 1
            assert f"{name}.test:" in result.stderr
        elif name == "byte-order-mark":
            assert "Bracketing FMeasure       = 100.00" in result.stdout
        else:
            assert result.stdout == (shared / "evalb" / case["stdout"]).read_text(), case
            assert result.returncode == (case["exit"] or name.startswith("test-file")), case


def test_files_beyond_the_limits_of_evalb(run, shared):
    paths = list((shared / "evalb/beyond-limits").iterdir())
    assert paths
    for path in paths:
        report = run("evalb", "-p", shared / "evalb/params/collins.prm", path, path).stdout
        assert "Number of Valid sentence  =      2\nBracketing Recall         = 100.00" in report
