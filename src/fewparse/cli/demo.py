"""The demo command."""

from pathlib import Path
from typing import Annotated

import typer

import fewparse
from fewparse.cli import options
from fewparse.cli.reporter import reporter
from fewparse.cli.score import print_totals
lazy from fewparse.parser.card import summary
lazy from fewparse.parser.folder import read_card


def demo(
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="DIR", help="Where the sample and the model go."),
    ] = Path("demo-output"),
    encoder: options.Encoder = None,
    assignments: options.Assignments = None,
    device: options.Device = "auto",
) -> None:
    """Train, parse, score and draw on a small built-in sample, in about a minute.

    Example: fewparse demo
    """
    with reporter(verbose=True) as progress:
        settings = options.settings(assignments)
        result = fewparse.demo(
            output, encoder=encoder, settings=settings, device=device, progress=progress
        )
    print(summary(read_card(output / "model")), end="\n\n")
    print(options.picture(fewparse.read_trees(output / "predicted.trees")[:3]), end="\n\n")
    print_totals(result)
    print("The sample is model-labelled and easy, so this score only shows that everything works.")
    print(f'Next: echo "Your own sentence goes here." | fewparse parse {output / "model"}')
