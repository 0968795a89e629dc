"""The train command."""

from __future__ import annotations

from typing import Annotated

import typer

import fewparse
from fewparse.cli import options
from fewparse.cli.reporter import reporter
from fewparse.models import MODEL_KINDS


def train(
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="MODEL", help="The folder to write.")
    ],
    trees: Annotated[
        list[str] | None, typer.Argument(metavar="[TREES]...", help="Tree files, folders or globs.")
    ] = None,
    text: options.Text = None,
    dev: options.Dev = None,
    model: Annotated[
        str, typer.Option(metavar="NAME", help=f"One of {', '.join(MODEL_KINDS)}.")
    ] = "span",
    encoder: options.Encoder = None,
    effort: options.Effort = "standard",
    recipe: options.Recipe = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    tokenized: options.Tokenized = False,
    notation: options.Notation = None,
    encoding: options.Encoding = "utf-8",
    overwrite: options.Overwrite = False,
) -> None:
    """Train a parser on a few trees and some plain text. If stopped, the same command resumes.

    Example: fewparse train few.trees --text raw.txt -o model
    """
    with reporter(verbose=True) as progress:
        fewparse.train(
            trees or None,
            text=options.text_files(text),
            dev=dev,
            output=output,
            model=model,
            encoder=encoder,
            effort=effort,
            recipe=recipe,
            config=config,
            settings=options.settings(assignments),
            seed=seed,
            device=device,
            precision=precision,
            tokenized=tokenized,
            notation=notation,
            encoding=encoding,
            overwrite=overwrite,
            progress=progress,
        )
    print_result(output, progress.last_example)


def self_train(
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
    tokenized: options.Tokenized = False,
    notation: options.Notation = None,
    encoding: options.Encoding = "utf-8",
    overwrite: options.Overwrite = False,
) -> None:
    """Train a span parser on a teacher's trees, then on its own. Without --encoder, no pretraining.

    Example: fewparse self-train pcfg-model --text raw.txt -o student
    """
    with reporter(verbose=True) as progress:
        fewparse.self_train(
            teacher,
            text=options.text_files(text),
            dev=dev,
            output=output,
            encoder=encoder,
            effort=effort,
            recipe=recipe,
            config=config,
            settings=options.settings(assignments),
            seed=seed,
            device=device,
            precision=precision,
            tokenized=tokenized,
            notation=notation,
            encoding=encoding,
            overwrite=overwrite,
            progress=progress,
        )
    print_result(output, progress.last_example)


def print_result(output: str, example: fewparse.Tree) -> None:
    """What a finished run used, and what it does with a sentence."""
    from fewparse.storage import summary

    print(summary(fewparse.info(output)), end="\n\n")
    print(options.picture([example]), end="\n\n")
    print(f"Saved. To use it: fewparse parse {output} FILE")
