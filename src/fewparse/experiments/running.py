"""`fewparse.run` and `fewparse.plan`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from fewparse._support.files import PathLike, find_files
from fewparse._support.progress import Progress
from fewparse.experiments import report
from fewparse.experiments.cluster import cluster_workers
from fewparse.experiments.corpus import read_corpus
from fewparse.experiments.ledger import Ledger
from fewparse.experiments.processes import local_workers, worker_devices
from fewparse.experiments.rehearsal import PlannedTrial, Planner
from fewparse.experiments.results import (
    Results,
    Row,
    Submission,
    aligned,
    overlaps,
    score_submissions,
    trained_submissions,
    trivial_submissions,
)
from fewparse.experiments.specification import about, read_experiment
from fewparse.experiments.study import Study
from fewparse.experiments.verdict import cautions
from fewparse.formats.reading import Located, TreeReader
from fewparse.trees.tree import Tree

Predictions = Mapping[str, list[list[Tree]]]
"""By system, each run's trees over the test sentences."""


@dataclass(frozen=True)
class Machines:
    """Where trials run."""

    scheduler: str | None = None
    workers: int | None = None
    threads: int = 1
    device: str = "auto"
    progress: Progress = field(default_factory=Progress)


def run(
    experiment: PathLike,
    output: PathLike,
    *,
    data: PathLike | None = None,
    trials: PathLike | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    threads: int = 1,
    device: str = "auto",
    progress: Progress | None = None,
) -> Results:
    """Run an experiment file, and write its report into the folder `output`.

    Its paths start from `data`, or else from the file's own folder. Finished trials are kept in
    `trials`, by default inside `output`, and are never run twice. A trial that fails is left out,
    and listed in the result's `failures`.
    """
    report.check_destination(Path(output))
    machines = Machines(scheduler, workers, threads, device, progress or Progress())
    return conclude(*_prepare(experiment, data), machines, Path(output), _ledger(output, trials))


def plan(
    experiment: PathLike,
    output: PathLike | None = None,
    *,
    data: PathLike | None = None,
    trials: PathLike | None = None,
    threads: int = 1,
    device: str = "auto",
    progress: Progress | None = None,
) -> list[PlannedTrial]:
    """List the trials that `run` would make, each with its estimated time here. Writes nothing."""
    study, _, _ = _prepare(experiment, data)
    planner = Planner(_ledger(output or ".", trials), device, threads, progress or Progress())
    study.conduct(planner.perform)
    return planner.trials


def _ledger(output: PathLike, trials: PathLike | None) -> Ledger:
    return Ledger(Path(trials or Path(output, "trials")))


def _prepare(path: PathLike, data: PathLike | None) -> tuple[Study, list[Located], Predictions]:
    experiment, folder = read_experiment(path), Path(data or Path(path).parent)
    with about(path):
        corpus, test = read_corpus(experiment, folder)
        predictions = {
            system.name: [
                aligned(test, TreeReader(system.notation, allow_failed=True).locate(file))
                for file in find_files(
                    [folder / Path(name).expanduser() for name in system.predictions]
                )
            ]
            for system in experiment.system
            if system.predictions
        }
        return Study(experiment, corpus), test, predictions


def conclude(
    study: Study,
    test: Sequence[Located],
    predictions: Predictions,
    machines: Machines,
    output: Path,
    ledger: Ledger,
) -> Results:
    """Run the trials, select, and only then score and report."""
    experiment, progress = study.experiment, machines.progress
    shared = overlaps(study)
    warnings = _warnings(shared["labeled_trees_in_test"], shared["test_sentences_in_text"])
    for warning in warnings:
        progress.note(warning)
    output.mkdir(parents=True, exist_ok=True)
    workspace = ledger.folder.resolve() / "fewparse-checkpoints"
    if machines.scheduler:
        pool = cluster_workers(machines.scheduler, machines.device, machines.threads, progress)
    else:
        devices = worker_devices(machines.device, machines.workers, machines.threads)
        pool = local_workers(devices, machines.threads, workspace)
    with pool as submit:
        selected = study.conduct(partial(ledger.perform, submit, progress))

    submissions = trivial_submissions(experiment, test)
    for system in experiment.system:
        if runs := predictions.get(system.name):
            pretraining = None if system.pretraining == "none" else system.pretraining
            row = Row(
                system.name,
                "given",
                system.budgets[0] if system.budgets else None,
                pretraining,
                is_baseline=system.baseline,
            )
            row.runs = [{"seed": seed} for seed in range(len(runs))]
            submissions.append(Submission(row, runs))
    submissions += trained_submissions(study, selected)
    signature = score_submissions(submissions, test, experiment.convention).signature
    sizes = {"test_trees": len(test), "sentences": len(study.corpus.text)}
    rows, seconds = [submission.row for submission in submissions], sum(ledger.seconds.values())
    results = Results(
        experiment.title, signature, sizes | shared, rows, warnings, ledger.failures, seconds
    )
    results.warnings += cautions(results)
    gold = [located.tree for located in test]
    report.write_report(results, submissions, gold, experiment.convention, output)
    return results


def _warnings(labeled: Sequence[int], plain: int) -> list[str]:
    warnings = []
    if labeled:
        numbers = ", ".join(map(str, labeled[:10])) + (", ..." if len(labeled) > 10 else "")
        warnings.append(
            f"Overlap: {len(labeled):,} of the labelled trees also occur in the test set "
            f"(number {numbers}), which raises the score of whatever trains on them."
        )
    if plain:
        warnings.append(f"Overlap: {plain:,} of the test sentences also occur in the plain text.")
    return warnings
