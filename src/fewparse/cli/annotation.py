"""The suggest, annotate and estimate commands."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import fewparse
from fewparse._support.errors import FewparseError
from fewparse._support.files import find_files, open_output, refuse_overwriting
from fewparse.cli import options
from fewparse.cli.reporter import reporter
from fewparse.cli.score import print_table
from fewparse.formats.writing import WHOLE
lazy from fewparse.parser.card import outside_treebanks
lazy from fewparse.parser.folder import MANIFEST


def suggest(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="[MODEL] FILE", help="A model, if there is one yet, and the text."),
    ],
    n: Annotated[int, typer.Option("-n", metavar="N", min=1, help="How many sentences.")] = 20,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="TREES", help="Trees that you have already.")
    ] = None,
    start_from: options.StartFrom = None,
    output: options.Output = None,
    format: options.Format = None,
    field: options.Field = "text",
    tokenized: options.Tokenized = False,
    notation: options.Notation = None,
    dialect: options.Dialect = None,
    encoding: options.Encoding = "utf-8",
    seed: options.Seed = 0,
    device: options.Device = "auto",
) -> None:
    """Print the lines whose trees would teach the most for each word, best first.

    Example: fewparse suggest model raw.txt -n 20 --exclude few.trees
    """
    *models, file = paths
    if len(models) > 1 or Path(file, MANIFEST).exists():
        raise FewparseError("give a file of sentences, after a model if you have one")
    refuse_overwriting(output, find_files([file, *(exclude or ())]))
    with reporter(verbose=False) as progress:
        lines = fewparse.suggest(
            models[0] if models else None,
            file,
            n,
            exclude=exclude or None,
            start_from=start_from,
            format=format,
            field=field,
            tokenized=tokenized,
            notation=notation,
            dialect=dialect,
            encoding=encoding,
            seed=seed,
            device=device,
            progress=progress,
        )
        if len(lines) < n:
            progress.note(f"Only {len(lines):,} lines are new, distinct and not junk")
    with open_output(output) as out:
        for line in lines:
            print(fewparse.format_tree(line) if isinstance(line, fewparse.Tree) else line, file=out)


def annotate(
    project: Annotated[str, typer.Argument(metavar="PROJECT", help="A folder for the work.")],
    text: options.Text = None,
    trees: Annotated[
        list[str] | None, typer.Option(metavar="FILES", help="Trees that you have already.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            "--from",
            metavar="MODEL",
            help="The parser to start from, as for `train --from`.",
        ),
    ] = None,
    labels: Annotated[
        str | None, typer.Option(metavar="NAMES", help='The phrase labels, such as "S NP VP".')
    ] = None,
    encoder: options.Encoder = None,
    assignments: options.Assignments = None,
    port: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=65535, help="Default: 8731, if it is free."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page, when run from a terminal.")] = True,
    export: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Add any files, write the accepted trees, and stop."),
    ] = None,
    unfinished: Annotated[
        bool, typer.Option("--unfinished", help="Also export begun sentences, as partial trees.")
    ] = False,
    to: options.To = WHOLE,
    format: options.Format = None,
    field: options.Field = "text",
    tokenized: options.Tokenized = False,
    notation: options.Notation = None,
    dialect: options.Dialect = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Bracket sentences in a web page, with a parser that learns as you go.

    Example: fewparse annotate project --text raw.txt
    """
    with reporter(verbose=True, bars=False) as progress:
        fewparse.annotate(
            project,
            text=options.text_files(text),
            trees=trees or None,
            model=model,
            labels=None if labels is None else labels.replace(",", " ").split(),
            encoder=encoder,
            settings=options.settings(assignments),
            port=port,
            browser=browser and sys.stdout.isatty(),
            export=export,
            to=to,
            unfinished=unfinished,
            format=format,
            field=field,
            tokenized=tokenized,
            notation=notation,
            dialect=dialect,
            encoding=encoding,
            progress=progress,
        )


def estimate(
    context: typer.Context,
    trees: options.TreeFiles,
    text: options.Text = None,
    folds: Annotated[int, typer.Option(metavar="N", min=2, help="For the cross-validation.")] = 4,
    encoder: options.Encoder = None,
    start_from: options.StartFrom = None,
    effort: options.Effort = "quick",
    config: options.Config = None,
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    tokenized: options.Tokenized = False,
    notation: options.Notation = None,
    dialect: options.Dialect = None,
    encoding: options.Encoding = "utf-8",
    as_json: options.Json = False,
) -> None:
    """Say how good a parser from these trees will be, what more would buy, and which look wrong.

    Example: fewparse estimate few.trees
    """
    arguments: dict[str, Any] = context.params | {"text": options.text_files(text)}
    del arguments["as_json"], arguments["assignments"]
    with reporter(verbose=True) as progress:
        found = fewparse.estimate(
            **arguments, settings=options.settings(assignments), progress=progress
        )
    if as_json:
        print(json.dumps(asdict(found), ensure_ascii=False, indent=2))
        return
    low, high = found.interval
    print(
        f"Unlabeled F1 to expect from {found.trees:,} trees: {found.f1:.1f} (95%: {low:.1f} to {high:.1f})"
    )
    print(f"That is for: {found.recipe}")
    print(f"Outside treebanks: {outside_treebanks(found.treebanks) or 'none'}")
    print("" if text else "Self-training on plain text is not counted; add it with --text.\n")
    print_table(
        ["trees", "unlabeled F1", "labeled F1", ""],
        [
            (
                point.trees,
                point.unlabeled,
                point.labeled,
                "measured" if point.measured else "projected",
            )
            for point in found.curve
        ],
    )
    if found.layers:
        scores = ", ".join(f"{name} {f1:.1f}" for name, f1 in found.layers.items())
        print(f"F1 measured with {found.curve[1].trees:,} trees: {scores}\n")
    if found.slips:
        print("Trees to check, since a parser that had not seen them disagrees most:")
    for slip in found.slips:
        print(f"{slip.place}: {slip.objection}")
