"""A report says who won, and does not mislead."""

import json
import re
from dataclasses import replace
from html import unescape

import pytest
import tiny
from tiny import TEST, TEXT, TREES

import fewparse
from fewparse import Results, Tree, read_trees
from fewparse.experiments import plots, tables
from fewparse.experiments.report import wrong_brackets
from fewparse.experiments.results import Row
from fewparse.experiments.verdict import cautions, verdict
from fewparse.scoring.conventions import CONVENTIONS
from fewparse.scoring.score import score_pairs

LONG_NAME = "my_system_" * 20
SHRUNKEN = tiny.SCRATCH | {"steps": 1, "round_steps": 1, "head_learning_rate": 1e-9}


@pytest.fixture
def compared(attempted, run, tmp_path):
    """Trivial and perfect trees against a fair baseline that has had no time to learn."""
    trivial = tmp_path / "trivial"
    run("baseline", "right-branching", TEST, "-o", trivial)
    result = run(
        *("compare", "--labeled", TREES, "--text", TEXT, "--test", TEST, "--encoder", "scratch"),
        *("--system", f"{LONG_NAME}={trivial}", "--system", f"perfect={TEST}"),
        *("--labeled-trees", "perfect=500", "--effort", "quick", "--seeds", 1),
        *(f"--set={key}={value}" for key, value in SHRUNKEN.items()),
        *("--convention", "kim", "-o", tmp_path / "out"),
    )
    assert result.returncode == 0, result.stderr
    return result.stdout, tmp_path / "out"


def test_a_comparison_states_what_it_knows_and_no_more(compared):
    printed, folder = compared
    stored = json.loads((folder / "results.json").read_text("utf-8"))
    rows = {row["name"]: row for row in stored["systems"]}
    counts = [rows[name]["labeled_trees"] for name in (LONG_NAME, "perfect", "best-binary")]
    assert counts == [None, 500, None]
    (fair,) = (row for row in rows.values() if row["is_baseline"])
    assert (fair["name"], fair["effort"]) == ("few-shot + SUB + ST", "quick")
    assert fair["settings"] == SHRUNKEN
    assert rows[LONG_NAME]["against"]["name"] == fair["name"]

    page = unescape((folder / "report.html").read_text("utf-8"))
    assert re.search(r"</h1>\s*<p[^>]*>perfect scores highest, with an F1 of", page)
    for text in (printed, page):
        assert "The fair baseline is no better than trivial trees" in text
        assert "trained at quick effort with steps = 1," in text
        assert "perfect used 500 labelled trees, and the fair baseline" in text
    assert all(f"<dt>{term}</dt>" in page for term in ("SUB", "ST", "Gap"))
    assert "best-binary" not in (folder / "budgets.md").read_text("utf-8")
    last = (folder / "table.csv").read_text("utf-8").splitlines()[-1]
    assert last.startswith("best-binary (upper bound),none,,the test trees,")
    assert max(map(len, printed.split("\n\n")[0].splitlines())) < 160


def test_a_long_name_pushes_no_column_out_of_view(compared, tmp_path):
    with pytest.importorskip("browsing").launch("chromium", tmp_path) as browser:
        browser.set_window_size(1100, 800)
        browser.get((compared[1] / "report.html").as_uri())
        cells = "[...document.querySelectorAll('th')].filter((cell) => cell.checkVisibility())"
        edges = f"return {cells}.map((cell) => cell.getBoundingClientRect().right)"
        assert max(browser.execute_script(edges)) <= 1100
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 1100


@pytest.mark.parametrize(
    ("stated", "message"), [("mine=few", "NAME=NUMBER"), ("other=5", "has no predictions")]
)
def test_a_wrong_statement_of_trees_gives_a_message(run, tmp_path, stated, message):
    command = ["compare", "--test", TEST, "--system", f"mine={TEST}", "-o", tmp_path]
    assert message in run(*command, "--labeled-trees", stated).stderr


def test_an_experiment_file_states_a_systems_trees_or_leaves_them_unstated(write, tmp_path):
    system = f"[[system]]\npredictions = ['{TEST}']\n"
    body = f"test = '{TEST}'\nbudgets = [0, 15]\n{system}name = 'a'\n{system}name = 'b'\nbudgets = [55]"
    results = fewparse.run(write("experiment.toml", body), tmp_path / "out")
    assert [row.labeled_trees for row in results.systems[-2:]] == [None, 55]
    assert tables.budget_table(results).header[1:] == ["0 trees", "55 trees", "trees not stated"]
    assert verdict(results)[0] == "a and b are level at the top, with an F1 of 100.0."


def results_of(*rows):
    trivial = [
        Row("right-branching", "trivial", 0, f1=40),
        Row("best-binary", "upper bound", 0, f1=90),
    ]
    systems = [replace(row, interval=(row.f1 - 1, row.f1 + 1)) for row in (*trivial, *rows)]
    return Results("", "", {}, systems, [], {}, 0)


def test_each_budget_has_its_winner_and_the_upper_bound_is_never_one():
    results = results_of(
        Row("PRPN", "unsupervised", 0, f1=39),
        Row("fair", "few-shot", 15, f1=50, is_baseline=True),
        Row("big", "few-shot", 15, "RoBERTa", f1=80),
        Row("theirs", "given", None, f1=60),
    )
    assert verdict(results) == [
        "With 0 labelled trees, right-branching scores highest, with an F1 of 40.0, which is 1.0 "
        "above PRPN. Their 95% intervals overlap.",
        "With 15 labelled trees, big scores highest, with an F1 of 80.0, which is 30.0 above fair. "
        "It has outside pretraining; the best system known to have none is fair, with 50.0.",
    ]
    assert cautions(results) == []
    assert "theirs (trees not stated)" in plots.budget_plot(results)


def test_every_learning_curve_is_drawn():
    runs = [{"curve": [[1, 2], [2, 1]], "step": 2, "criterion": None}]
    results = results_of(*(Row(f"system {n}.", "few-shot", 5, runs=runs) for n in range(49)))
    drawn = "".join(plots.learning_curves(results))
    assert all(f"system {n}.<" in drawn for n in range(49))


@pytest.mark.parametrize("rules", CONVENTIONS.values(), ids=CONVENTIONS)
def test_an_example_marks_the_brackets_that_its_convention_counts_as_wrong(rules):
    gold = read_trees(TEST)
    for tree, guess in zip(gold, fewparse.baseline("random", gold), strict=True):
        extra = [(0, 1, ""), (0, len(tree), "")]
        guess = Tree.from_spans(tree.words, [*guess.spans, *extra])
        matched, _, predicted = score_pairs([(tree, guess)], rules).unlabeled_counts[0]
        assert wrong_brackets(tree, guess, rules).count("wrong") == predicted - matched
