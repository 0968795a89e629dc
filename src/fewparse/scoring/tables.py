"""A score as tables, for the terminal and for the page of differences."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Literal

from fewparse._support.tables import Table
from fewparse.scoring.layers import LayerScore
from fewparse.scoring.score import Score


def table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> Table:
    """Scores get two decimals, and a missing one a dash."""

    def show(cell: object) -> str:
        return "-" if cell is None else f"{cell:.2f}" if isinstance(cell, float) else str(cell)

    return Table(header, [list(map(show, row)) for row in rows], text_columns)


def interval_text(interval: tuple[float, float]) -> str:
    return f"{interval[0]:.2f} to {interval[1]:.2f}"


def totals(result: Score) -> Table:
    """The headline figures. The last column has F1 under the average that the convention lacks."""
    is_corpus = result.convention.average == "corpus"
    other: Literal["corpus", "sentence"] = "sentence" if is_corpus else "corpus"
    measures = {"unlabeled": result.unlabeled, "labeled": result.labeled}
    rows: list[Sequence[object]] = [
        (name, m.precision, m.recall, m.f1, interval_text(m.interval), other_f1)
        for name, m in measures.items()
        if result.has_labels or name == "unlabeled"
        for other_f1 in [result.f1(other, labeled=name == "labeled")]
    ]
    for name, layer in _predicted_layers(result):
        figures = (layer.f1, "", "") if is_corpus else ("", "", layer.f1)
        rows.append((name, layer.precision, layer.recall, *figures))
    own = f"{result.convention.average} F1"
    header = [f"{len(result.lengths):,} sentences", "precision", "recall", own, "95% interval"]
    return table([*header, f"{other} F1"], rows)


def _predicted_layers(result: Score) -> list[tuple[str, LayerScore]]:
    """Rows of zeros for a parser that gives bare brackets would only be in the way."""
    return [(name, layer) for name, layer in result.layers.items() if layer.predicted]


def breakdown(result: Score) -> list[Table]:
    """By label, by function tag and kind of empty element, and by length."""
    header = ["label", "gold", "span recall", "predicted", "precision", "recall", "F1"]
    columns = len(header) if result.has_labels else 3
    rows = [(label, *asdict(row).values())[:columns] for label, row in result.by_label.items()]
    tables = [table(header[:columns], rows)] if rows else []
    tables += [
        table(
            [name, "gold", "predicted", "precision", "recall", "F1"],
            [
                (k, r.gold, r.predicted, r.precision, r.recall, r.f1)
                for k, r in layer.by_kind.items()
            ],
        )
        for name, layer in _predicted_layers(result)
    ]
    return [*tables, _by_length(result)]


def _by_length(result: Score) -> Table:
    columns = 4 if result.has_labels else 3
    rows = [
        (
            f"{row.shortest}-{row.longest}" if row.longest else f"{row.shortest}+",
            row.sentences,
            row.unlabeled_f1,
            row.labeled_f1,
        )[:columns]
        for row in result.by_length
    ]
    return table(["tokens", "sentences", "unlabeled F1", "labeled F1"][:columns], rows)
