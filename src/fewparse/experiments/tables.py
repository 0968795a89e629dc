"""An experiment's results as tables."""

from collections.abc import Mapping

from fewparse._support.tables import Table
from fewparse.experiments.results import Results, Row
from fewparse.experiments.specification import NOT_STATED


def line_name(row: Row, results: Results) -> str:
    """What a row has in common with the same system's rows at other budgets."""
    sizes = {other.vocabulary_size for other in results.systems} - {None}
    has_several = len(sizes) > 1 and row.vocabulary_size
    return f"{row.name}, {row.vocabulary_size:,} words" if has_several else row.name


def trees_used(row: Row) -> str:
    if row.kind == "upper bound":
        return "the test trees"
    return NOT_STATED if row.labeled_trees is None else str(row.labeled_trees)


def assignments(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in settings.items())


def mean_and_deviation(row: Row) -> str:
    return f"{row.f1:.1f}" + ("" if row.deviation is None else f" ± {row.deviation:.1f}")


def full_table(results: Results) -> Table:
    """One line for each system and budget. The upper bound is no system, and comes last."""

    def cells(row: Row) -> list[str]:
        test = row.against
        return [
            line_name(row, results) + (" (upper bound)" if row.kind == "upper bound" else ""),
            row.pretraining or "none",
            row.effort or "",
            trees_used(row),
            str(len(row.runs)),
            f"{row.f1:.1f}",
            "" if row.deviation is None else f"{row.deviation:.1f}",
            "{:.1f} to {:.1f}".format(*row.interval),
            f"{test['difference']:+.1f}" if test else "",
            f"{test['p_value']:.3f}" if test else "",
            test["name"] if test else "",
        ]

    about = ["System", "Pretraining", "Effort", "Trees", "Runs"]
    header = [*about, "F1", "SD", "95% interval", "Gap", "p", "Tested against"]
    rows = sorted(results.systems, key=lambda row: row.kind == "upper bound")
    return Table(header, list(map(cells, rows)), text_columns=3)


def settings_table(results: Results) -> Table:
    """How each system was trained."""
    lines = {
        row.name: [row.name, row.effort, assignments(row.settings) or "none"]
        for row in results.systems
        if row.effort
    }
    return Table(["System", "Effort", "Settings changed"], list(lines.values()), text_columns=3)


def budget_table(results: Results) -> Table:
    """The paper's layout: systems down, label budgets across."""
    rows = [row for row in results.systems if row.kind != "upper bound"]
    lines: dict[str, dict[int | None, str]] = {}
    for row in rows:
        name = line_name(row, results)
        if row.pretraining:
            name += f" (pretrained: {row.pretraining})"
        lines.setdefault(name, {})[row.labeled_trees] = mean_and_deviation(row)
    budgets = sorted({row.labeled_trees for row in rows}, key=lambda size: (size is None, size))
    return Table(
        [
            "System",
            *(f"trees {NOT_STATED}" if size is None else f"{size:,} trees" for size in budgets),
        ],
        [[name, *(cells.get(size, "") for size in budgets)] for name, cells in lines.items()],
    )
