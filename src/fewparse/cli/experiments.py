"""The compare and run commands."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

import fewparse
from fewparse._support.errors import FewparseError
from fewparse._support.tables import plain
from fewparse.cli import options
from fewparse.cli.reporter import reporter
lazy from fewparse.experiments import report, tables
lazy from fewparse.experiments.results import Results
lazy from fewparse.experiments.verdict import verdict

_HALF_A_NAME = 16
_FOLDER = typer.Option("--output", "-o", metavar="DIR", help="The folder for the report.")
_Workers = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, help="Local trials at once. Default: the cores, up to 4."),
]
_Threads = Annotated[int, typer.Option(metavar="N", min=1, help="CPU threads for each trial.")]


def compare(
    context: typer.Context,
    test: Annotated[list[str], typer.Option(metavar="TREES", help="Gold test trees. Repeatable.")],
    output: Annotated[str, _FOLDER],
    labeled: Annotated[
        list[str] | None,
        typer.Option(metavar="TREES", help="The trees that the systems were tuned on. Repeatable."),
    ] = None,
    text: options.Text = None,
    system: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=FILE",
            help="Predictions for the test sentences, a file for each seed; or a built-in model, "
            "such as prpn. Repeatable.",
        ),
    ] = None,
    pretraining: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=WHAT", help="What a system was pretrained on, or none."),
    ] = None,
    labeled_trees: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=N", help="How many labelled trees a system was trained or tuned on."
        ),
    ] = None,
    effort: options.Effort = "standard",
    recipe: options.Recipe = None,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The pretrained row's encoder; scratch leaves it out."),
    ] = None,
    assignments: options.Assignments = None,
    seeds: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Default: 2, 3 or 5, by effort.")
    ] = None,
    convention: options.Convention = "default",
    tokenized: options.Tokenized = False,
    notation: options.Notation = None,
    dialect: options.Dialect = None,
    encoding: options.Encoding = "utf-8",
    scheduler: options.Scheduler = None,
    workers: _Workers = None,
    threads: _Threads = 1,
    device: options.Device = "auto",
) -> None:
    """Compare parsers with few-shot parsers trained on the trees that they were tuned on.

    Example: fewparse compare --labeled few.trees --text raw.txt --test test.trees --system mine=mine.trees -o comparison
    """  # noqa: E501
    systems: dict[str, list[str]] = {}
    models = []
    for name, equals, file in (given.partition("=") for given in system or ()):
        if equals and not (name.strip() and file):
            raise FewparseError(f"--system needs NAME=FILE, not {name + equals + file!r}")
        if equals:
            systems.setdefault(name.strip(), []).append(str(Path(file).expanduser()))
        else:
            models.append(name)
    arguments: dict[str, Any] = context.params | {
        "labeled": labeled or None,
        "text": options.text_files(text),
        "systems": systems,
        "models": models,
        "pretraining": options.settings(pretraining, "--pretraining"),
        "labeled_trees": _counts(labeled_trees),
        "settings": options.settings(assignments),
    }
    del arguments["system"], arguments["assignments"]
    with reporter(verbose=True) as progress:
        results = fewparse.compare(**arguments, progress=progress)
    _print(results, output)


def run(
    experiment: Annotated[str, typer.Argument(metavar="EXPERIMENT", help="A TOML file.")],
    output: Annotated[str | None, _FOLDER] = None,
    data: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Where the file's paths start. Default: its own folder."),
    ] = None,
    trials: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Keep finished trials here, to share among experiments."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only list the trials and estimate their time.")
    ] = False,
    scheduler: options.Scheduler = None,
    workers: _Workers = None,
    threads: _Threads = 1,
    device: options.Device = "auto",
) -> None:
    """Run grids of models, settings, label budgets and seeds. If stopped, the same command resumes.

    Example: fewparse run experiments/table-1.toml --data treebank/wsj -o table-1
    """
    shared: dict[str, Any] = {"data": data, "trials": trials, "threads": threads, "device": device}
    if dry_run:
        with reporter(verbose=True) as progress:
            planned = fewparse.plan(experiment, output, **shared, progress=progress)
        for trial in planned:
            time = _duration(trial.seconds) if trial.seconds else "done"
            print(f"{time:>18}  {trial.stage}: {trial.title}")
        left = [trial.seconds for trial in planned if trial.seconds]
        print(f"\n{len(left):,} of {len(planned):,} trials are left to run.")
        print(f"Estimated time: {_duration(sum(left))} for one worker like this machine.")
        print("Each further winner of an unfinished grid adds its own runs.")
        return
    if output is None:
        raise FewparseError("give a folder for the results with -o")
    with reporter(verbose=True) as progress:
        results = fewparse.run(
            experiment, output, **shared, scheduler=scheduler, workers=workers, progress=progress
        )
    _print(results, output)


def _counts(assignments: list[str] | None) -> dict[str, int]:
    counts = options.settings(assignments, "--labeled-trees")
    for name, count in counts.items():
        if not count.isdecimal():
            raise FewparseError(f"--labeled-trees needs NAME=NUMBER, not {name}={count}")
    return {name: int(count) for name, count in counts.items()}


def _duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _shortened(cell: str) -> str:
    """A long name or path would push the scores out of a terminal."""
    return (
        cell
        if len(cell) <= 2 * _HALF_A_NAME + 3
        else f"{cell[:_HALF_A_NAME]}...{cell[-_HALF_A_NAME:]}"
    )


def _print(results: Results, output: str) -> None:
    table = tables.full_table(results)
    table = table._replace(rows=[list(map(_shortened, row)) for row in table.rows])
    print(plain(table), "\n".join(verdict(results)), *results.warnings, sep="\n\n", end="\n\n")
    print(f"Report: {Path(output, report.REPORT)}")
    if results.failures:
        title, cause = next(iter(results.failures.items()))
        raise FewparseError(
            f"{len(results.failures):,} trials failed and are left out; the same command tries "
            f"them again. The first was {title}: {cause}"
        )
