"""The score and baseline commands."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import fewparse
from fewparse._support.errors import FewparseError
from fewparse._support.files import (
    STANDARD_STREAM,
    find_files,
    log,
    open_output,
    refuse_overwriting,
    visible,
)
from fewparse._support.tables import plain
from fewparse.cli import options
from fewparse.cli.reporter import reporter
from fewparse.formats.reading import Located, TreeReader, TreeSource
from fewparse.scoring.baselines import BASELINES
from fewparse.scoring.conventions import Convention, find_convention
from fewparse.trees.tree import Tree
lazy from fewparse.parser.parser import Parser
lazy from fewparse.scoring import tables
lazy from fewparse.scoring.drawing import differences_page
lazy from fewparse.scoring.score import Score, paired, score_pairs
lazy from fewparse.scoring.statistics import Difference, Measure
lazy from fewparse.scoring.tables import table, totals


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
    max_length: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Only sentences of up to N words, less punctuation."),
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
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE.html", help="Also write a page of the errors."
        ),
    ] = None,
    limit: Annotated[
        int, typer.Option("--limit", "-n", metavar="N", min=1, help="Sentences on that page.")
    ] = 200,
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
    if output and output.suffix.lower() not in (".html", ".htm"):
        raise FewparseError("-o writes a page, such as errors.html. For figures, redirect --json")
    refuse_overwriting(output, [name for name in (gold, predicted, against) if name])
    tags = None if punctuation is None else " ".join(punctuation)
    rules = find_convention(convention, tags, max_length)
    reader = TreeReader(notation, encoding, dialect, allow_failed=True)
    is_implied = gold_notation is None and model is None
    gold_reader = TreeReader(
        gold_notation or notation, encoding, dialect, only_if_ambiguous=is_implied
    )
    gold_trees: Iterable[Located] = gold_reader.locate(gold)
    if model or against or baselines or output:
        gold_trees = list(gold_trees)
    predictions: TreeSource
    if model is None:
        predictions = reader.locate(predicted or [])
    else:
        parser = fewparse.load(model, device=device, precision=precision, decoder=decoder)
        predictions = _parsed(parser, [item.tree for item in gold_trees])
    result = _score(gold_trees, predictions, rules, output, limit)
    tests = (
        _tests(result, fewparse.score(gold_trees, reader.locate(against), rules)) if against else {}
    )
    trivial = _trivial_scores([item.tree for item in gold_trees], rules) if baselines else {}
    if as_json:
        extras: dict[str, Mapping[str, Any]] = {"against": tests, "baselines": trivial}
        rows = {
            key: {k: asdict(v) for k, v in part.items()} for key, part in extras.items() if part
        }
        print(json.dumps(result.to_dict() | rows, ensure_ascii=False, indent=2))
    else:
        _print_report(result, against, tests, trivial, breakdown)


def _parsed(parser: Parser, sentences: list[Tree]) -> list[Tree]:
    with reporter(verbose=False) as progress:
        progress.start("Parsing", len(sentences))
        return list(parser.pipe(sentences, progress=progress))


def _score(
    gold: TreeSource, predictions: TreeSource, rules: Convention, page: Path | None, limit: int
) -> Score:
    pairs: Iterable[tuple[Tree, Tree]] = paired(gold, predictions, rules)
    if page:
        pairs = list(pairs)
        with open_output(page) as file:
            print(differences_page(pairs, rules, limit), file=file)
    result = score_pairs(pairs, rules)
    if result.failed:
        log.warning(f"{result.failed:,} failed parses count as sentences without brackets")
    return result


def _tests(result: Score, rival: Score) -> dict[str, Difference]:
    tests = result.against(rival)
    if result.has_labels and not rival.has_labels:
        del tests["labeled"]
    return tests


def _trivial_scores(gold: list[Tree], rules: Convention) -> dict[str, Measure]:
    return {
        kind: fewparse.score(gold, fewparse.baseline(kind, gold, convention=rules), rules).unlabeled
        for kind in BASELINES
    }


def _print_report(
    result: Score,
    against: str | None,
    tests: dict[str, Difference],
    trivial: dict[str, Measure],
    breakdown: bool,
) -> None:
    print_totals(result)
    if against:
        rows = [
            (name, f"{t.difference:+.2f}", tables.interval_text(t.interval), f"{t.p_value:.3f}")
            for name, t in reversed(tests.items())
            if result.has_labels or name == "unlabeled"
        ]
        print_table([f"less {against}", "F1", "95% interval", "p"], rows)
    if trivial:
        print_table(["baseline", "unlabeled F1"], [(kind, row.f1) for kind, row in trivial.items()])
    for part in tables.breakdown(result) if breakdown else ():
        print(plain(part), end="\n\n")
    print(f"signature: {visible(result.signature)}")


def print_totals(result: Score) -> None:
    """The headline figures."""
    print(plain(totals(result)), end="\n\n")


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(plain(table(header, rows)), end="\n\n")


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
