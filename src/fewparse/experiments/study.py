"""From an experiment to trials, and from their outcomes to a choice for each label budget.

Nothing here has the test trees, and a budget's choice reads no criterion but its own.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, product
from statistics import fmean
from typing import NamedTuple

from fewparse._support.errors import FewparseError
from fewparse.experiments.corpus import Corpus
from fewparse.experiments.specification import Experiment, System, Values, about
from fewparse.experiments.trial import OWN, Packed, Trial, TrialResult, parses
from fewparse.scoring.score import score_pairs
from fewparse.text.sentences import Words
from fewparse.training.recipe import Options
from fewparse.training.recipes import choose_recipe
from fewparse.training.self_training import lessons
from fewparse.trees.substitution import augment
from fewparse.trees.transforms import bare_brackets
from fewparse.trees.tree import Tree

Perform = Callable[[str, Sequence[Trial]], dict[str, TrialResult]]
"""Runs a named stage's trials, and gives the outcomes of those that succeed, by key."""

TEST, _TEXT, _PROBE = "test", "text", "probe"
_PROBE_SENTENCES, _PROBE_LENGTHS = 200, range(5, 31)


class Budget(NamedTuple):
    """The labelled trees that a system may use."""

    size: int
    subset: int


@dataclass(frozen=True, eq=False)
class Cell:
    """One system at one vocabulary size and budget, which gets one choice of settings."""

    system: System
    vocabulary_size: int | None
    budget: Budget
    seeds: Sequence[int]


@dataclass(frozen=True)
class _Pending:
    """One seed of a cell, with the chosen settings, after some steps of self-training."""

    cell: Cell
    settings: Values
    seed: int
    trial: Trial
    criterion: str
    steps: int = 0
    teacher_pretraining: str | None = None


@dataclass(frozen=True, kw_only=True)
class Selected(_Pending):
    """The same, once its trial has succeeded."""

    outcome: TrialResult

    @property
    def pretraining(self) -> str | None:
        return self.teacher_pretraining or self.outcome["pretraining"]


def held_out(size: int) -> int:
    """How many of a budget's trees choose between span parsers, as in the paper.

    >>> [held_out(size) for size in (15, 55, 1700)]
    [5, 5, 100]
    """
    return min(max(5, size // 17), max(1, size // 3))


class Study:
    """The paper's stages: short runs of each grid, the winners at length, then self-training."""

    def __init__(self, experiment: Experiment, corpus: Corpus) -> None:
        self.experiment, self.corpus = experiment, corpus
        self._text, self._test = Packed.of(corpus.text), Packed.of(corpus.test_sentences)
        self._probe = [w for w in corpus.text if len(w) in _PROBE_LENGTHS][:_PROBE_SENTENCES]
        self._packed_probe = Packed.of(self._probe)
        self._packed_budget = cache(lambda budget: Packed.of(self.trees(budget)))
        self._span_data = cache(self._split_budget)
        self._extended_text = cache(self._extend_text)
        self._lessons = cache(self._choose_lessons)
        self._signatures: dict[str, str] = {}
        self.cells: list[Cell] = []
        for system in experiment.system:
            if not system.predictions:
                with about(f"system {system.name!r}"):
                    self._check(system)
                    self.cells += self._cells(system)

    def trees(self, budget: Budget) -> list[Tree]:
        return [self.corpus.labeled[index] for index in self.corpus.subset(*budget)]

    def conduct(self, perform: Perform) -> list[Selected]:
        """Run every stage, and return the runs to report. Those that failed are left out."""
        grids = {cell: self._grid(cell) for cell in self.cells}
        trials = [trial for grid in grids.values() for _, runs in grid for trial in runs]
        outcomes = perform("Grid", trials)
        pending = [
            _Pending(cell, settings, seed, trial, self._criterion(cell))
            for cell in self.cells
            if (settings := self._choose(cell, grids[cell], outcomes)) is not None
            for seed in cell.seeds
            for trial in [self._final_trial(cell, settings, seed)]
        ]
        selected, stage = [], "Chosen settings"
        while pending:
            outcomes = perform(stage, [run.trial for run in pending])
            done = [
                Selected(**vars(run), outcome=outcomes[run.trial.key])
                for run in pending
                if run.trial.key in outcomes
            ]
            selected += [run for run in done if run.steps in self._steps(run.cell, run.seed)]
            pending = [
                self._student(run)
                for run in done
                if run.steps < max(self._steps(run.cell, run.seed))
            ]
            stage = f"Self-training, step {pending[0].steps if pending else 0}"
        return selected

    def _check(self, system: System) -> None:
        """Find bad settings now, and not hours into the run."""
        if not self.corpus.text and (not system.learns_from_trees or system.self_training):
            raise FewparseError("it learns from plain sentences, and there are none")
        for point in system.grid_points():
            choose_recipe(self._options(system, point | system.grid_settings, None))
        if system.self_training:
            choose_recipe(self._student_options(system, None))

    def _cells(self, system: System) -> Iterator[Cell]:
        experiment = self.experiment
        fields = choose_recipe(self._options(system, {}, None)).settings_class.model_fields
        sizes: Sequence[int | None] = (
            experiment.vocabulary_sizes if "vocabulary_size" in fields else []
        )
        seeds = range(system.seeds or experiment.seeds)
        for vocabulary, size in product(sizes or [None], experiment.budgets_of(system)):
            if not size or size == len(self.corpus.labeled):
                yield Cell(system, vocabulary, Budget(size, 0), seeds)
            elif experiment.subsets == "one-per-seed":
                yield from (Cell(system, vocabulary, Budget(size, seed), [seed]) for seed in seeds)
            else:
                for subset in range(experiment.subsets):
                    yield Cell(system, vocabulary, Budget(size, subset), seeds)

    def _options(self, system: System, settings: Values, vocabulary_size: int | None) -> Options:
        values = system.settings | settings
        if system.recipe == "paper" and system.learns_from_trees and system.self_training:
            # Its own rounds are the same self-training, and would hide in the row for none.
            values = {"rounds": 0} | values
        values |= {"vocabulary_size": vocabulary_size} if vocabulary_size else {}
        return Options(system.model, system.encoder, system.recipe, system.effort, values)

    def _signature(self, options: Options) -> str:
        """It reads the encoder's files, which should happen once."""
        if repr(options) not in self._signatures:
            self._signatures[repr(options)] = choose_recipe(options).signature
        return self._signatures[repr(options)]

    def _student_options(self, teacher: System, vocabulary_size: int | None) -> Options:
        assert teacher.self_training is not None
        settings = teacher.self_training.settings
        student = System(name="student", recipe="paper", effort=teacher.effort, settings=settings)
        return self._options(student, {"rounds": 0}, vocabulary_size)

    def _criterion(self, cell: Cell) -> str:
        size, subset = cell.budget
        if cell.system.learns_from_trees or not size:
            return OWN
        return f"F1 on {size:,} trees" + (f" of subset {subset}" if subset else "")

    def _sharing(self, cell: Cell) -> list[Cell]:
        """The cells that one run serves: every budget, unless the trees go into training."""
        if cell.system.learns_from_trees or cell.system.substituted_text:
            return [cell]
        same = (cell.system, cell.vocabulary_size)
        return [other for other in self.cells if (other.system, other.vocabulary_size) == same]

    def _trial(self, cell: Cell, settings: Values, seed: int, sharing: list[Cell]) -> Trial:
        system, budget = cell.system, cell.budget
        options = self._options(system, settings, cell.vocabulary_size)
        details = {"vocabulary": cell.vocabulary_size, **settings, "seed": seed}
        if system.learns_from_trees or system.substituted_text:
            details = {"trees": budget.size, "subset": budget.subset or None} | details
        title = ", ".join([system.name, *(f"{k} {v}" for k, v in details.items() if v is not None)])
        text = self._extended_text(budget, system.substituted_text)
        trial = Trial(system.name, title, options, self._signature(options), seed, text)
        if system.learns_from_trees:
            needs_dev = system.recipe == "paper" or bool(system.grid)
            trees, dev = self._span_data(budget, system.labels, needs_dev)
            return replace(trial, trees=trees, dev=dev)
        criteria = {
            self._criterion(other): self._packed_budget(other.budget)
            for other in sharing
            if other.budget.size
        }
        return replace(trial, criteria=criteria)

    def _split_budget(self, budget: Budget, labels: bool, needs_dev: bool) -> tuple[Packed, Packed]:
        trees = self.trees(budget)
        count = len(trees) - (held_out(len(trees)) if needs_dev else 0)
        if not count:
            raise FewparseError("one tree is too few to train on and to choose with")
        training = trees[:count] if labels else map(bare_brackets, trees[:count])
        return Packed.of(training), Packed.of(trees[count:])

    def _extend_text(self, budget: Budget, count: int) -> Packed:
        if not count:
            return self._text
        made = augment(self.trees(budget), budget.size + count, method="any-label")[budget.size :]
        return Packed.of([*self.corpus.text, *(tree.words for tree in made)])

    def _grid(self, cell: Cell) -> list[tuple[Values, list[Trial]]]:
        system, points = cell.system, cell.system.grid_points()
        if len(points) == 1:
            return [(points[0], [])]
        if cell.vocabulary_size and not self.experiment.tune_each_vocabulary:
            cell = replace(cell, vocabulary_size=self.experiment.vocabulary_sizes[0])
        sharing = self._sharing(cell)
        requests = {} if system.learns_from_trees else {OWN: {_PROBE: self._packed_probe}}

        def trial(point: Values, seed: int) -> Trial:
            short = self._trial(cell, point | system.grid_settings, seed, sharing)
            return replace(short, requests=requests)

        return [(p, [trial(p, seed) for seed in range(system.grid_seeds)]) for p in points]

    def _choose(
        self, cell: Cell, grid: list[tuple[Values, list[Trial]]], outcomes: dict[str, TrialResult]
    ) -> Values | None:
        """The best settings by this cell's criterion, of those whose runs all succeeded."""
        if len(grid) == 1:
            return grid[0][0]
        by_agreement = cell.system.label_free_criterion == "agreement" and not cell.budget.size

        def merit(trials: list[Trial]) -> float:
            runs = [outcomes[trial.key] for trial in trials]
            if by_agreement:
                return agreement([parses(run, OWN, _PROBE, self._probe) for run in runs])
            return fmean(run["choices"][self._criterion(cell)]["merit"] for run in runs)

        whole = [item for item in grid if all(trial.key in outcomes for trial in item[1])]
        return max(whole, key=lambda item: merit(item[1]))[0] if whole else None

    def _steps(self, cell: Cell, seed: int) -> list[int]:
        """After how many steps of self-training this run is reported."""
        plan = cell.system.self_training
        if plan is None or cell.budget.size not in (plan.budgets or [cell.budget.size]):
            return [0]
        return plan.steps if seed < (plan.seeds or seed + 1) else [0]

    def _choose_lessons(self, count: int, max_length: int) -> tuple[list[Words], Packed]:
        sentences = lessons(self.corpus.text, count, max_length)
        return sentences, Packed.of(sentences)

    def _requests(self, cell: Cell, seed: int, steps: int) -> dict[str, Packed]:
        requests, plan = {TEST: self._test}, cell.system.self_training
        if plan and steps < max(self._steps(cell, seed)):
            requests[_TEXT] = self._lessons(plan.sentences, plan.max_length)[1]
        return requests

    def _final_trial(self, cell: Cell, settings: Values, seed: int) -> Trial:
        sharing = [other for other in self._sharing(cell) if seed in other.seeds]
        requests = {self._criterion(other): self._requests(other, seed, 0) for other in sharing}
        return replace(self._trial(cell, settings, seed, sharing), requests=requests)

    def _student(self, teacher: Selected) -> _Pending:
        cell, steps, plan = teacher.cell, teacher.steps + 1, teacher.cell.system.self_training
        assert plan is not None
        sentences = self._lessons(plan.sentences, plan.max_length)[0]
        options = self._student_options(cell.system, cell.vocabulary_size)
        trial = Trial(
            cell.system.name,
            f"{cell.system.name}, trees {cell.budget.size}, seed {teacher.seed}, student {steps}",
            options,
            self._signature(options),
            teacher.seed,
            self._text,
            predicted=Packed.of(parses(teacher.outcome, teacher.criterion, _TEXT, sentences)),
            requests={OWN: self._requests(cell, teacher.seed, steps)},
        )
        return _Pending(
            cell, teacher.settings, teacher.seed, trial, OWN, steps, teacher.pretraining
        )


def agreement(runs: Sequence[Sequence[Tree]]) -> float:
    """The mean F1 of each pair of runs against each other."""
    return fmean(
        score_pairs(zip(first, second, strict=True)).unlabeled.f1
        for first, second in combinations(runs, 2)
    )
