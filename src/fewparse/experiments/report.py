"""The files that an experiment leaves."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader

from fewparse._support.errors import FewparseError
from fewparse._support.files import open_output
from fewparse._support.tables import WRITERS, Table
from fewparse.experiments import plots, tables
from fewparse.experiments.results import FORMAT_VERSION, Results, Submission
from fewparse.experiments.verdict import verdict
from fewparse.scoring.conventions import Convention, find_convention
from fewparse.scoring.score import score_pairs
from fewparse.trees.drawing.figure import LEGEND, MARK_SIGNS, Figure, Mark
from fewparse.trees.drawing.svg import MARK_COLOURS, svg
from fewparse.trees.transforms import spans_over_kept
from fewparse.trees.tree import Tree

RESULTS, REPORT = "results.json", "report.html"
_TABLES = {"table": tables.full_table, "budgets": tables.budget_table}
_EXAMPLES, _EXAMPLE_LENGTH = 3, 11


def check_destination(folder: Path) -> None:
    """Raise now if the report would replace files that no experiment wrote."""
    if folder.exists() and not folder.is_dir():
        raise FewparseError(f"{folder} is a file; give a folder for the results")
    names = [
        RESULTS,
        REPORT,
        *(f"{name}.{suffix}" for name in _TABLES for suffix in WRITERS),
    ]
    present = [folder / name for name in names if (folder / name).exists()]
    try:
        earlier = json.loads((folder / RESULTS).read_bytes())
        is_ours = "fewparse" in earlier and earlier["format"] <= FORMAT_VERSION
    except OSError, ValueError, TypeError, KeyError:
        is_ours = False
    if present and not is_ours:
        raise FewparseError(f"{present[0]} would be replaced; choose another output folder")


def write_report(
    results: Results,
    submissions: Sequence[Submission],
    gold: Sequence[Tree],
    convention: str,
    folder: Path,
) -> None:
    """Write the results, the tables and the page. Only the page quotes the test sentences."""
    files = {RESULTS: json.dumps(results.to_dict(), ensure_ascii=False, indent=1)}
    made = {name: make(results) for name, make in _TABLES.items()}
    for name, table in made.items():
        files |= {f"{name}.{suffix}": write(table) for suffix, write in WRITERS.items()}
    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    files[REPORT] = environment.get_template(REPORT).render(
        results=results,
        tables=made,
        verdict=verdict(results),
        convention=convention,
        settings=tables.settings_table(results),
        budget_plot=plots.budget_plot(results),
        learning_curves=plots.learning_curves(results),
        choices=_choices(results),
        examples=_examples(results, submissions, gold, find_convention(convention)),
        legend=[(MARK_COLOURS["wrong"], f"{MARK_SIGNS['wrong']} {LEGEND['wrong']}")],
    )
    for name, text in files.items():
        with open_output(folder / name) as file:
            print(text, file=file)


def _choices(results: Results) -> Table:
    rows = [
        [
            tables.line_name(row, results),
            tables.assignments(run["settings"]),
            run["criterion"] or "last update",
            *map(str, (row.labeled_trees, run["subset"], run["seed"], run["step"])),
            f"{run['f1']:.1f}",
        ]
        for row in results.systems
        for run in row.runs
        if "settings" in run
    ]
    header = ["System", "Settings", "Checkpoint by", "Trees", "Subset", "Seed", "Update", "F1"]
    return Table(header, rows, text_columns=3)


def _examples(
    results: Results, submissions: Sequence[Submission], gold: Sequence[Tree], rules: Convention
) -> list[tuple[str, list[str]]]:
    """Sentences chosen by length alone, as each system's first run at its largest budget has them."""
    shown = {
        tables.line_name(submission.row, results): submission
        for submission in submissions
        if submission.row.kind not in ("trivial", "upper bound")
    }
    examples = []
    scored = [i for i, tree in enumerate(gold) if sum(rules.kept_words(tree)) >= rules.fewest_words]
    for index in sorted(scored, key=lambda i: abs(len(gold[i]) - _EXAMPLE_LENGTH))[:_EXAMPLES]:
        pictures = [svg([Figure(gold[index], "Gold")])]
        for name, submission in shown.items():
            tree = submission.trees[0][index]
            f1 = score_pairs([(gold[index], tree)], rules).unlabeled.f1
            caption = f"F1 {f1:.1f}: {name} (trees: {tables.trees_used(submission.row)})"
            pictures.append(svg([Figure(tree, caption, wrong_brackets(gold[index], tree, rules))]))
        examples.append((" ".join(gold[index].words), pictures))
    return examples


def wrong_brackets(gold: Tree, predicted: Tree, rules: Convention) -> tuple[Mark, ...]:
    """A mark for each predicted span: whether it lowers the convention's unlabeled precision."""
    keep = rules.kept_words(gold)

    def counted(tree: Tree) -> Counter[tuple[int, int]]:
        brackets = rules.counted_brackets(spans_over_kept(tree.spans, keep), sum(keep))
        extents = [bracket[:2] for bracket in brackets]
        return Counter(extents if rules.duplicates == "counted" else set(extents))

    surplus = counted(predicted) - counted(gold)
    marks: list[Mark] = []
    for span in predicted.spans:
        extent = (sum(keep[: span.start]), sum(keep[: span.end]))
        marks.append("wrong" if surplus[extent] > 0 else "")
        surplus[extent] -= 1
    return tuple(marks)
