"""The commands that train a parser."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import fewparse
from fewparse.cli import options
from fewparse.cli.reporter import reporter
from fewparse.models import MODEL_KINDS
lazy from fewparse.parser.card import summary
lazy from fewparse.parser.folder import read_card


def train(
    context: typer.Context,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="MODEL", help="The folder to write.")
    ],
    trees: Annotated[
        list[str] | None, typer.Argument(metavar="TREES", help="Tree files, folders or globs.")
    ] = None,
    text: options.Text = None,
    dev: options.Dev = None,
    model: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help=f"One of {', '.join(MODEL_KINDS)}, or your own package.module:Class.",
        ),
    ] = "span",
    encoder: options.Encoder = None,
    start_from: options.StartFrom = None,
    effort: options.Effort = "standard",
    recipe: options.Recipe = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    format: options.Format = None,
    field: options.Field = "text",
    tokenized: options.Tokenized = False,
    notation: options.Notation = None,
    dialect: options.Dialect = None,
    encoding: options.Encoding = "utf-8",
    overwrite: options.Overwrite = False,
) -> None:
    """Train a parser on a few trees and some plain text. If stopped, the same command resumes.

    Example: fewparse train few.trees --text raw.txt -o model
    """
    _run(fewparse.train, context.params | {"trees": trees or None, "dev": dev or None})


def self_train(
    context: typer.Context,
    teacher: Annotated[
        str, typer.Argument(metavar="TEACHER", help="A model folder, or a file of predicted trees.")
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="MODEL", help="The folder to write.")
    ],
    text: options.Text = None,
    dev: options.Dev = None,
    encoder: options.Encoder = None,
    effort: options.Effort = "standard",
    recipe: options.Recipe = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    format: options.Format = None,
    field: options.Field = "text",
    tokenized: options.Tokenized = False,
    notation: options.Notation = None,
    dialect: options.Dialect = None,
    encoding: options.Encoding = "utf-8",
    overwrite: options.Overwrite = False,
) -> None:
    """Train a span parser on a teacher's trees, then on its own. Without --encoder, no pretraining.

    Example: fewparse self-train pcfg-model --text raw.txt -o student
    """
    _run(fewparse.self_train, context.params | {"dev": dev or None})


def distill(
    context: typer.Context,
    teacher: options.Model,
    text: Annotated[
        list[str], typer.Option(metavar="FILE", help="Plain sentences; the more the better.")
    ],
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="MODEL", help="Default: MODEL-student."),
    ] = None,
    student: Annotated[
        str,
        typer.Option(metavar="KIND", help="bilstm is the fastest; transformer is more accurate."),
    ] = "bilstm",
    effort: options.Effort = "standard",
    config: options.Config = None,
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    format: options.Format = None,
    field: options.Field = "text",
    tokenized: options.Tokenized = False,
    encoding: options.Encoding = "utf-8",
    overwrite: options.Overwrite = False,
) -> None:
    """Train a small parser for bulk work on a large one's trees.

    Example: fewparse distill model --text raw.txt -o student
    """
    beside = Path(teacher) if Path(teacher).exists() else Path(teacher).name
    _run(fewparse.distill, context.params | {"output": output or f"{beside}-student"})


def rebuild(
    recipe: Annotated[
        str, typer.Argument(metavar="RECIPE", help="en, multilingual, or a recipe file of yours.")
    ],
    treebanks: Annotated[
        str, typer.Argument(metavar="TREEBANKS", help="A folder with NAME/train.trees for each.")
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="MODEL", help="The folder to write.")
    ],
    without: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Leave this treebank out. Repeatable.")
    ] = None,
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Train a built-in model anew, from your copies of its treebanks.

    Example: fewparse rebuild multilingual treebanks --without keyaki -o no-japanese
    """
    with reporter(verbose=True) as progress:
        fewparse.rebuild(
            recipe,
            treebanks,
            output,
            without=without or (),
            settings=options.settings(assignments),
            seed=seed,
            device=device,
            precision=precision,
            overwrite=overwrite,
            progress=progress,
        )
    print(summary(read_card(Path(output))))


def _run(function: Callable[..., fewparse.Parser], given: dict[str, Any]) -> None:
    """The options have the names of the function's arguments. Ends with what was used, and a tree."""
    arguments: dict[str, Any] = given | {"text": options.text_files(given["text"])}
    settings = options.settings(arguments.pop("assignments"))
    with reporter(verbose=True) as progress:
        parser = function(**arguments, settings=settings, progress=progress)
    print(summary(parser.card), end="\n\n")
    print(options.picture([progress.last_example]), end="\n\n")
    print(f"Saved. To use it: fewparse parse {given['output']} FILE")
