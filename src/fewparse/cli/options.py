"""Options that several commands share."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

import fewparse
from fewparse._support.errors import FewparseError
from fewparse.formats.reading import NOTATION_NAMES
from fewparse.formats.writing import FORMATS
from fewparse.scoring.conventions import CONVENTIONS
from fewparse.text.recognition import INPUT_FORMATS
from fewparse.trees.dialects import DIALECT_NAMES
from fewparse.trees.tree import Tree

TreeFiles = Annotated[
    list[str],
    typer.Argument(metavar="FILES", help="Tree files, folders or globs; - is standard input."),
]
Model = Annotated[
    str, typer.Argument(metavar="MODEL", help="en, multilingual, or a folder that `train` made.")
]
StartFrom = Annotated[
    str | None,
    typer.Option(
        "--from",
        metavar="MODEL",
        help="en, multilingual, a model of yours, or none. Default: the fitting built-in one.",
    ),
]
Notation = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help=f"How the trees are written, if not clear: {', '.join(NOTATION_NAMES)}.",
    ),
]
Dialect = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help=f"What labels and leaves mean, if not clear: a TOML file, {', '.join(DIALECT_NAMES)}.",
    ),
]
Encoding = Annotated[
    str, typer.Option(metavar="NAME", help="The encoding of those input files that are not UTF-8.")
]
To = Annotated[str, typer.Option(metavar="FORMAT", help=f"One of {', '.join(FORMATS)}.")]
Output = Annotated[
    str | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here instead of standard output."),
]
Tokenized = Annotated[
    bool, typer.Option("--tokenized", help="Spaces already separate the tokens; keep them exactly.")
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, max=2**63 - 1, help="The random seed.")]
Device = Annotated[str, typer.Option(metavar="NAME", help="auto, cpu, cuda, cuda:1 and so on.")]
Precision = Annotated[
    str,
    typer.Option(metavar="NAME", help="int8, bfloat16, float32, or auto for what is fastest here."),
]
ModelClass = Annotated[
    str | None,
    typer.Option(
        metavar="MODULE:CLASS", help="Import this class, for a model that is not built in."
    ),
]
Decoder = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="PRPN, ON-LSTM: reference or unbiased. PCFGs: minimum-risk or viterbi.",
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Use the workers of a running Dask scheduler."),
]
Convention = Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(CONVENTIONS)}.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, unrounded.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace the result of an earlier run.")
]
Format = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help=f"What the text is, if its name or content does not say: {', '.join(INPUT_FORMATS)}.",
    ),
]
Field = Annotated[
    str, typer.Option(metavar="NAME", help="The field of JSON Lines, CSV or Parquet with the text.")
]
Text = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", help="Sentences, one on each line, or see --format. Repeatable."),
]
Dev = Annotated[
    list[str] | None,
    typer.Option(metavar="TREES", help="Optional trees for choosing a checkpoint. Repeatable."),
]
Encoder = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="A Hugging Face name or folder, or scratch, to start from in place of a built-in model.",
    ),
]
Effort = Annotated[
    str,
    typer.Option(
        metavar="LEVEL",
        help="quick, standard (some minutes) or thorough; each takes about three times the last.",
    ),
]
Recipe = Annotated[
    str | None, typer.Option(metavar="NAME", help="paper: the published sizes and method.")
]
Config = Annotated[str | None, typer.Option(metavar="TOML", help="A file of settings.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="One setting. Repeatable.")
]


def settings(assignments: list[str] | None, option: str = "--set") -> dict[str, str]:
    """The values of `--set`, as text. Each recipe converts and checks its own."""
    pairs = [assignment.partition("=") for assignment in assignments or ()]
    for key, equals, _ in pairs:
        if not equals:
            raise FewparseError(f"{option} needs KEY=VALUE, not {key!r}")
    return {key.strip(): value.strip().strip("\"'") for key, _, value in pairs}


def text_files(names: list[str] | None) -> list[Path] | None:
    """The files of `--text`, as paths, since a string in a list would be a sentence."""
    return [Path(name) for name in names] if names else None


def picture(trees: list[Tree]) -> str:
    """Trees drawn for this terminal."""
    width = shutil.get_terminal_size((120, 24)).columns
    return fewparse.draw(trees, width=width, color=sys.stdout.isatty())
