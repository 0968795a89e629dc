"""Options that several commands share."""

from __future__ import annotations

from typing import Annotated

import typer

from fewparse.trees.reading import NOTATION_NAMES
from fewparse.trees.writing import FORMATS

TreeFiles = Annotated[
    list[str],
    typer.Argument(metavar="FILES...", help="Tree files, folders or globs; - is standard input."),
]
Model = Annotated[str, typer.Argument(metavar="MODEL", help="A folder made by `fewparse train`.")]
Notation = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help=f"How the trees are written, if not clear: {', '.join(NOTATION_NAMES)}."
    ),
]
Encoding = Annotated[str, typer.Option(metavar="NAME", help="The encoding of the input files.")]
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
    str, typer.Option(metavar="NAME", help="bfloat16, float32, or auto for what is fastest here.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, unrounded.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the result of an earlier run.")]
