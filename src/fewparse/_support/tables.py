"""A table for a terminal, or in Markdown, CSV or LaTeX. Users' words stay text in each."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from html import escape
from typing import NamedTuple

from fewparse._support.files import visible

LATEX_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
    }
)
_FORMULA = re.compile(r"\s*([=@]|[+-](?![\d.]+( to -?[\d.]+)?$))")


class Table(NamedTuple):
    """Cells as text. The first `text_columns` are aligned left, and the others right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1


def _padded(table: Table, escape: Callable[[str], str]) -> list[list[str]]:
    lines = [
        [escape(visible(" ".join(c.split()))) for c in line] for line in (table.header, *table.rows)
    ]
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
    return "\n".join("   ".join(line).rstrip() for line in _padded(table, str))


def markdown(table: Table) -> str:
    header, *rows = _padded(table, lambda cell: re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", cell))
    rule = [
        "-" * (len(cell) - 1) + ("-" if index < table.text_columns else ":")
        for index, cell in enumerate(header)
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *rows))


def html(table: Table) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        starts = [
            tag if n < table.text_columns else f'{tag} class="number"' for n in range(len(cells))
        ]
        pairs = zip(starts, cells, strict=True)
        return "".join(["<tr>", *(f"<{s}>{escape(visible(c))}</{tag}>" for s, c in pairs), "</tr>"])

    rows = [row("th", table.header), *(row("td", cells) for cells in table.rows)]
    return "\n".join(["<table>", *rows, "</table>"])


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
        [("'" if _FORMULA.match(cell) else "") + visible(cell) for cell in line]
        for line in (table.header, *table.rows)
    )
    return output.getvalue().removesuffix("\n")


WRITERS = {"md": markdown, "csv": comma_separated, "tex": latex}
