"""An experiment's results as tables."""

from __future__ import annotations

from fewparse._support.tables import Table
from fewparse.experiments.results import Results, Row


def line_name(row: Row, results: Results) -> str:
    """What a row has in common with the same system's rows at other budgets."""
    sizes = {other.vocabulary_size for other in results.systems} - {None}
    has_several = len(sizes) > 1 and row.vocabulary_size
    return f"{row.name}, {row.vocabulary_size:,} words" if has_several else row.name


def mean_and_deviation(row: Row) -> str:
    return f"{row.f1:.1f}" + ("" if row.deviation is None else f" ± {row.deviation:.1f}")


def full_table(results: Results) -> Table:
    """One line for each system and budget."""

    def cells(row: Row) -> list[str]:
        test = row.against
        return [
            line_name(row, results) + (" (upper bound)" if row.kind == "upper bound" else ""),
            row.pretraining or "none",
            str(row.labeled_trees),
            str(len(row.runs)),
            f"{row.f1:.1f}",
            "" if row.deviation is None else f"{row.deviation:.1f}",
            "{:.1f} to {:.1f}".format(*row.interval),
            f"{test['difference']:+.1f}" if test else "",
            f"{test['p_value']:.3f}" if test else "",
            test["name"] if test else "",
        ]

    about = ["System", "Pretraining", "Trees", "Runs"]
    header = [*about, "F1", "SD", "95% interval", "Gap", "p", "Tested against"]
    return Table(header, list(map(cells, results.systems)), text_columns=2)


def budget_table(results: Results) -> Table:
    """The paper's layout: systems down, label budgets across."""
    budgets = sorted({row.labeled_trees for row in results.systems})
    lines: dict[str, dict[int, str]] = {}
    for row in results.systems:
        name = line_name(row, results) + (
            f" (pretrained: {row.pretraining})" if row.pretraining else ""
        )
        lines.setdefault(name, {})[row.labeled_trees] = mean_and_deviation(row)
    return Table(
        ["System", *(f"{size:,} trees" for size in budgets)],
        [[name, *(cells.get(size, "") for size in budgets)] for name, cells in lines.items()],
    )
