"""Results as tables, in Markdown, CSV and LaTeX. Users' words stay text in each."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fewparse.experiments.results import Results, Row
from fewparse.trees.writing import LATEX_ESCAPES

_FORMULA = re.compile(r"\s*([=@]|[+-](?![\d.]+( to -?[\d.]+)?$))")


class Table(NamedTuple):
    """Cells as text. The first `text_columns` are aligned left, and the others right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1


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
            line_name(row, results) + " (upper bound)" * (row.kind == "upper bound"),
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
        name = line_name(row, results) + f" (pretrained: {row.pretraining})" * bool(row.pretraining)
        lines.setdefault(name, {})[row.labeled_trees] = mean_and_deviation(row)
    return Table(
        ["System", *(f"{size:,} trees" for size in budgets)],
        [[name, *(cells.get(size, "") for size in budgets)] for name, cells in lines.items()],
    )


def _padded(table: Table, escape: Callable[[str], str]) -> list[list[str]]:
    lines = [[escape(" ".join(c.split())) for c in line] for line in (table.header, *table.rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    return [
        [
            cell.ljust(width) if index < table.text_columns else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(line, widths, strict=True))
        ]
        for line in lines
    ]


def plain(table: Table) -> str:
    """For a terminal."""
    return "\n".join("  ".join(line).rstrip() for line in _padded(table, str))


def markdown(table: Table) -> str:
    header, *rows = _padded(table, lambda cell: re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", cell))
    rule = [
        "-" * (len(cell) - 1) + ("-" if index < table.text_columns else ":")
        for index, cell in enumerate(header)
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *rows))


def latex(table: Table) -> str:
    """Needs the booktabs package."""

    def escape(cell: str) -> str:
        # After `\\`, a square bracket or a star would be read as part of that command.
        text = cell.translate(LATEX_ESCAPES).replace("±", r"$\pm$")
        return "{}" + text if text.startswith(("[", "*")) else text

    header, *rows = (" & ".join(line) + r" \\" for line in _padded(table, escape))
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    opening = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule"]
    return "\n".join([*opening, *rows, r"\bottomrule", r"\end{tabular}"])


def comma_separated(table: Table) -> str:
    """A cell that a spreadsheet would run as a formula gets an apostrophe before it."""
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(
        ["'" + cell if _FORMULA.match(cell) else cell for cell in line]
        for line in (table.header, *table.rows)
    )
    return output.getvalue().removesuffix("\n")


WRITERS = {"md": markdown, "csv": comma_separated, "tex": latex}
