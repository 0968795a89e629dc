"""The `fewparse` command: options and printing only.

Commands import the library when they run, so that each loads no more than it needs.
"""

import gc
import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from fewparse import __version__
from fewparse._support.errors import FewparseError
from fewparse._support.files import visible
from fewparse.cli import annotation, demo, evalb, experiments, parse, score, search, train, trees

app = typer.Typer(
    help="Constituency parsers from a handful of trees and some plain text.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_PANELS: dict[str, list[Callable[..., None]]] = {
    "Parsers": [
        demo.demo,
        train.train,
        train.self_train,
        train.distill,
        train.rebuild,
        parse.parse,
        parse.sentences,
        parse.info,
    ],
    "Making trees": [annotation.suggest, annotation.annotate, annotation.estimate],
    "Scores": [score.score, score.baseline],
    "Experiments": [experiments.compare, experiments.run],
    "Trees": [
        trees.check,
        trees.convert,
        trees.split,
        trees.augment,
        trees.ensemble,
        trees.draw,
        search.search,
    ],
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.command(rich_help_panel="Scores", context_settings=evalb.CONTEXT)(evalb.evalb)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"fewparse {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def _with_home(argument: str) -> str:
    """The shells of Windows leave that to each program."""
    is_home = sys.platform == "win32" and argument.startswith(("~/", "~\\"))
    return str(Path(argument).expanduser()) if is_home else argument


def main() -> None:
    """Run a command. A user's mistake gives a message and exit status 1, not a traceback."""
    # Reading trees and importing torch make millions of objects, and hardly any cycles.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    try:
        # On Windows, Typer would expand `--dev "*.trees"`, and all files but one would be TREES.
        app(list(map(_with_home, sys.argv[1:])), prog_name="fewparse")
    except FewparseError as error:
        sys.exit("\n".join(map(visible, f"error: {error}".split("\n"))))
    except (MemoryError, RuntimeError) as error:
        # torch reports a failed allocation as a plain RuntimeError.
        if isinstance(error, RuntimeError) and "allocate" not in str(error):
            raise
        sys.exit("error: out of memory. Try a smaller batch_size or a smaller model")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}")
