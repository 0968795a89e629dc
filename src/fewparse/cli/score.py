"""The score and baseline commands."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fewparse
from fewparse._support.errors import FewparseError
from fewparse._support.files import STANDARD_STREAM, find_files, log, refuse_overwriting, visible
from fewparse._support.tables import Table, plain
from fewparse.cli import options
from fewparse.cli.reporter import reporter
from fewparse.formats.reading import Located, TreeReader, TreeSource
from fewparse.scoring.baselines import BASELINES
from fewparse.scoring.conventions import find_convention

if TYPE_CHECKING:
    from fewparse.scoring.layers import LayerScore
    from fewparse.scoring.score import Score
    from fewparse.scoring.statistics import Difference


def score(
    gold: Annotated[str, typer.Argument(metavar="GOLD", help="A file, folder or glob of trees.")],
    predicted: Annotated[
        str | None, typer.Argument(metavar="PREDICTED", help="Trees over the same sentences.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="FOLDER", help="Parse the gold words with this model instead."),
    ] = None,
    convention: options.Convention = "default",
    punctuation: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TAGS", help="The gold tags not to score, with spaces between. Default: found."
        ),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="OTHER", help="A second system's trees, for a paired test."),
    ] = None,
    baselines: Annotated[
        bool, typer.Option("--baselines", help="Also score trivial trees and the best binary one.")
    ] = False,
    breakdown: Annotated[
        bool, typer.Option(help="Print the scores by label and by length.")
    ] = True,
    as_json: options.Json = False,
    notation: options.Notation = None,
    dialect: options.Dialect = None,
    gold_notation: Annotated[
        str | None, typer.Option(metavar="NAME", help="The gold trees' notation, if it differs.")
    ] = None,
    encoding: options.Encoding = "utf-8",
    decoder: options.Decoder = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
) -> None:
    """Score predicted trees against gold ones, with an interval and a signature.

    Example: fewparse score test.trees predicted.trees --against rival.trees
    """
    if (predicted is None) == (model is None):
        raise FewparseError("give either a file of predicted trees or --model")
    if model is None and (decoder or (device, precision) != ("auto", "auto")):
        raise FewparseError("--decoder, --device and --precision need --model")
    if [gold, predicted, against].count(STANDARD_STREAM) > 1:
        raise FewparseError("only one of the files can be standard input")
    rules = find_convention(convention, None if punctuation is None else " ".join(punctuation))
    reader = TreeReader(notation, encoding, dialect, allow_failed=True)
    is_implied = gold_notation is None and model is None
    gold_reader = TreeReader(
        gold_notation or notation, encoding, dialect, only_if_ambiguous=is_implied
    )
    gold_trees: Iterator[Located] | list[Located] = gold_reader.locate(gold)
    if model or against or baselines:
        gold_trees = list(gold_trees)
    predictions: TreeSource
    if model is None:
        predictions = reader.locate(predicted or [])
    else:
        sentences = [item.tree for item in gold_trees]
        parser = fewparse.load(model, device=device, precision=precision, decoder=decoder)
        with reporter(verbose=False) as progress:
            progress.start("Parsing", len(sentences))
            predictions = list(parser.pipe(sentences, progress=progress))
    result = fewparse.score(gold_trees, predictions, rules)
    if result.failed:
        log.warning(f"{result.failed:,} failed parses count as sentences without brackets")
    tests = {}
    if against:
        rival = fewparse.score(gold_trees, reader.locate(against), rules)
        tests = result.against(rival)
        if result.has_labels and not rival.has_labels:
            del tests["labeled"]
    trivial = {
        kind: fewparse.score(
            gold_trees,
            fewparse.baseline(kind, (item.tree for item in gold_trees), convention=rules),
            rules,
        ).unlabeled
        for kind in (BASELINES if baselines else ())
    }
    if as_json:
        extras: dict[str, Mapping[str, Any]] = {"against": tests, "baselines": trivial}
        rows = {
            key: {k: asdict(v) for k, v in part.items()} for key, part in extras.items() if part
        }
        print(json.dumps(result.to_dict() | rows, ensure_ascii=False, indent=2))
        return
    print_totals(result)
    if against:
        _print_tests(against, tests, result.has_labels)
    if trivial:
        print_table(["baseline", "unlabeled F1"], [(kind, row.f1) for kind, row in trivial.items()])
    if breakdown:
        _print_breakdown(result)
    print(f"signature: {visible(result.signature)}")


def print_totals(result: Score) -> None:
    """The headline figures."""
    measures = {"unlabeled": result.unlabeled} | (
        {"labeled": result.labeled} if result.has_labels else {}
    )
    print_table(
        [f"{len(result.lengths):,} sentences", "precision", "recall", "F1", "95% interval"],
        [(name, m.precision, m.recall, m.f1, _range(m.interval)) for name, m in measures.items()]
        + [(name, m.precision, m.recall, m.f1, "") for name, m in _predicted_layers(result)],
    )


def _predicted_layers(result: Score) -> list[tuple[str, LayerScore]]:
    """Rows of zeros for a parser that gives bare brackets would only be in the way."""
    return [(name, layer) for name, layer in result.layers.items() if layer.predicted]


def _print_tests(other: str, tests: dict[str, Difference], has_labels: bool) -> None:
    print_table(
        [f"less {other}", "F1", "95% interval", "p"],
        [
            (name, f"{test.difference:+.2f}", _range(test.interval), f"{test.p_value:.3f}")
            for name, test in reversed(tests.items())
            if has_labels or name == "unlabeled"
        ],
    )


def _print_breakdown(result: Score) -> None:
    columns = 7 if result.has_labels else 3
    if result.by_label:
        print_table(
            ["label", "gold", "span recall", "predicted", "precision", "recall", "F1"][:columns],
            [(label, *asdict(row).values())[:columns] for label, row in result.by_label.items()],
        )
    for name, layer in _predicted_layers(result):
        print_table(
            [name, "gold", "predicted", "precision", "recall", "F1"],
            [
                (k, r.gold, r.predicted, r.precision, r.recall, r.f1)
                for k, r in layer.by_kind.items()
            ],
        )
    columns = 4 if result.has_labels else 3
    print_table(
        ["tokens", "sentences", "unlabeled F1", "labeled F1"][:columns],
        [
            (
                f"{row.shortest}-{row.longest}" if row.longest else f"{row.shortest}+",
                row.sentences,
                row.unlabeled_f1,
                row.labeled_f1,
            )[:columns]
            for row in result.by_length
        ],
    )


def _range(interval: tuple[float, float]) -> str:
    return f"{interval[0]:.2f} to {interval[1]:.2f}"


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    def show(cell: object) -> str:
        return "-" if cell is None else f"{cell:.2f}" if isinstance(cell, float) else str(cell)

    print(plain(Table(header, [list(map(show, row)) for row in rows])), end="\n\n")


def baseline(
    kind: Annotated[str, typer.Argument(metavar="KIND", help=f"One of {', '.join(BASELINES)}.")],
    files: options.TreeFiles,
    drop_punctuation: Annotated[
        bool, typer.Option("--drop-punctuation", help="Cover only the words that are scored.")
    ] = False,
    convention: options.Convention = "default",
    seed: options.Seed = 0,
    to: options.To = "ptb",
    output: options.Output = None,
    notation: options.Notation = None,
    dialect: options.Dialect = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Write trivial trees, or the best binary ones, over the words of gold trees.

    Example: fewparse baseline right-branching test.trees | fewparse score test.trees -
    """
    paths = find_files(files)
    refuse_overwriting(output, paths)
    trees = TreeReader(notation, encoding, dialect).stream(paths)
    made = fewparse.baseline(
        kind, trees, punctuation=not drop_punctuation, convention=convention, seed=seed
    )
    fewparse.write_trees(made, output, to=to)
