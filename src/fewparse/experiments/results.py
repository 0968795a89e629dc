"""Scoring the selected runs, and everyone else, on the test trees."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean, stdev
from typing import Any, Literal

from fewparse import __version__
from fewparse.experiments.specification import Experiment
from fewparse.experiments.study import TEST, Selected, Study
from fewparse.experiments.trial import parses
from fewparse.formats.reading import Located
from fewparse.scoring import statistics
from fewparse.scoring.alignment import align
from fewparse.scoring.baselines import BASELINES, baseline
from fewparse.scoring.score import Score, score_pairs
from fewparse.trees.tree import Tree

FORMAT_VERSION = 1
Kind = Literal["trivial", "upper bound", "given", "unsupervised", "few-shot"]
_RANDOM_BASELINES = 3


@dataclass
class Row:
    """One system at one label budget. `f1` is the mean unlabeled F1 of its `runs`."""

    name: str
    kind: Kind
    labeled_trees: int | None
    """None if an outside system does not state them, and for the upper bound."""
    pretraining: str | None = None
    vocabulary_size: int | None = None
    self_training_steps: int = 0
    f1: float = 0
    deviation: float | None = None
    interval: Sequence[float] = ()
    against: dict[str, Any] | None = None
    """The paired test against the fair baseline or, where there is none, the best trivial trees."""
    runs: list[dict[str, Any]] = field(default_factory=list)
    is_baseline: bool = False
    effort: str | None = None
    settings: dict[str, object] = field(default_factory=dict)
    """Those that override the effort's. What a grid chose is in `runs`."""


@dataclass
class Results:
    """What `compare` and `run` found. `results.json` holds the same."""

    title: str
    signature: str
    data: dict[str, Any]
    systems: list[Row]
    warnings: list[str]
    failures: dict[str, str]
    seconds: float
    """The summed time of all trials."""

    @property
    def budgets(self) -> list[int]:
        """The numbers of labelled trees with which systems were trained here."""
        trained = [row for row in self.systems if row.kind in ("unsupervised", "few-shot")]
        return sorted({row.labeled_trees or 0 for row in trained})

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT_VERSION, "fewparse": __version__} | asdict(self)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Results:
        """Undo `to_dict`."""
        known = {key: value for key, value in values.items() if key not in ("format", "fewparse")}
        known["systems"] = [Row(**row) for row in values["systems"]]
        return cls(**known)


@dataclass
class Submission:
    """A row, with each of its runs' trees."""

    row: Row
    trees: list[list[Tree]]


def trivial_submissions(experiment: Experiment, test: Sequence[Located]) -> list[Submission]:
    """The trees that take no learning, and the best that a binary parser could do."""
    submissions = []
    for kind in BASELINES:
        seeds = range(_RANDOM_BASELINES if kind == "random" else 1)
        runs = []
        for seed in seeds:
            gold = (located.tree for located in test)
            trees = baseline(kind, gold, convention=experiment.convention, seed=seed)
            runs.append(aligned(test, (Located(t, kind, 0) for t in trees if t.words)))
        row = Row(kind, "upper bound", None) if kind == "best-binary" else Row(kind, "trivial", 0)
        row.runs = [{"seed": seed} for seed in seeds]
        submissions.append(Submission(row, runs))
    return submissions


def aligned(test: Sequence[Located], predicted: Iterable[Located]) -> list[Tree]:
    """Predictions over the test trees' own words."""
    return [tree for _, tree in align(test, predicted)]


def trained_submissions(study: Study, selected: Sequence[Selected]) -> list[Submission]:
    """Gather the runs of each system, vocabulary size, number of steps and budget."""
    systems = study.experiment.system
    groups = defaultdict(list)
    for run in selected:
        cell = run.cell
        place = (systems.index(cell.system), run.steps, -(cell.vocabulary_size or 0))
        groups[*place, cell.budget.size].append(run)
    submissions = []
    for _, runs in sorted(groups.items()):
        cell, steps = runs[0].cell, runs[0].steps
        system, plan = cell.system, cell.system.self_training
        suffix = ""
        if plan and steps:
            suffix = f" + ST x{steps}" if len(set(plan.steps) - {0}) > 1 else " + ST"
        kind: Kind = "few-shot" if system.learns_from_trees else "unsupervised"
        pretraining = runs[0].pretraining
        row = Row(system.name + suffix, kind, cell.budget.size, pretraining)
        row.vocabulary_size, row.self_training_steps = cell.vocabulary_size, steps
        row.effort, row.settings = system.effort, system.settings
        later = [run for run in selected if run.cell is cell and run.steps > steps]
        row.is_baseline = system.baseline and not later
        row.runs = list(map(_describe, runs))
        sentences = study.corpus.test_sentences
        trees = [parses(run.outcome, run.criterion, TEST, sentences) for run in runs]
        submissions.append(Submission(row, trees))
    return submissions


def _describe(run: Selected) -> dict[str, Any]:
    choice = run.outcome["choices"][run.criterion]
    return {
        "seed": run.seed,
        "subset": run.cell.budget.subset,
        "settings": run.settings,
        "criterion": choice["criterion"],
        "step": choice["step"],
        "curve": [[step, round(value, 3)] for step, value in choice["curve"]],
    }


def score_submissions(
    submissions: Sequence[Submission], test: Sequence[Located], convention: str
) -> Score:
    """Fill in each row's figures. Returns one of the scores, for its signature."""
    gold = [located.tree for located in test]
    counts = {}
    for submission in submissions:
        row = submission.row
        scores = [
            score_pairs(zip(gold, trees, strict=True), convention) for trees in submission.trees
        ]
        average = scores[0].convention.average
        counts[id(row)] = [score.unlabeled_counts for score in scores]
        values = [statistics.percentages(run, average)[2] for run in counts[id(row)]]
        for run, value in zip(row.runs, values, strict=True):
            run["f1"] = value
        row.f1, row.deviation = fmean(values), stdev(values) if len(values) > 1 else None
        row.interval = statistics.interval_of_runs(counts[id(row)], average)
    rows = [submission.row for submission in submissions]
    for row in rows:
        other = _reference(row, rows)
        if other is not row and row.kind != "upper bound":
            found = statistics.paired_test_of_runs(counts[id(row)], counts[id(other)], average)
            row.against = {"name": other.name, "labeled_trees": other.labeled_trees} | asdict(found)
    return scores[0]


def _reference(row: Row, rows: Sequence[Row]) -> Row:
    """The fair baseline of the same budget. An outside system gets the nearest, or else the largest."""
    fair = [
        other
        for other in rows
        if other.is_baseline
        and row.vocabulary_size in (None, other.vocabulary_size or row.vocabulary_size)
    ]
    size = row.labeled_trees
    if fair and row.kind == "given" and size is None:
        return max(fair, key=lambda other: other.labeled_trees or 0)
    if fair and row.kind == "given" and size:
        return min(fair, key=lambda other: abs((other.labeled_trees or 0) - size))
    return next((other for other in fair if other.labeled_trees == size), best_trivial(rows))


def best_trivial(rows: Iterable[Row]) -> Row:
    return max((row for row in rows if row.kind == "trivial"), key=lambda row: row.f1)


def overlaps(study: Study) -> dict[str, Any]:
    """Which labelled trees, counted from 1, and how many plain sentences are test sentences."""
    corpus, experiment = study.corpus, study.experiment
    test = set(corpus.test_sentences)
    budgets = {tuple(cell.budget) for cell in study.cells} | {(max(experiment.budgets), 0)}
    used = {index for budget in budgets for index in corpus.subset(*budget)}
    return {
        "labeled_trees_in_test": [i + 1 for i in sorted(used) if corpus.labeled[i].words in test],
        "test_sentences_in_text": len(test.intersection(corpus.text)),
    }
