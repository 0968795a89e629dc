"""What an experiment file says."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from math import prod
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from fewparse._support.errors import FewparseError, InputError
from fewparse._support.files import PathLike
from fewparse._support.settings import Settings, read_config
from fewparse.models import INDUCED
from fewparse.scoring.baselines import BASELINES
from fewparse.scoring.conventions import find_convention
from fewparse.training.recipes import learns_from_trees

NOT_STATED = "not stated"
MOST_GRID_POINTS, MOST_REPEATS = 10_000, 100
# These change what a model has to predict, and so its perplexity, whatever its quality.
_PREPROCESSING = {
    "vocabulary_size",
    "min_count",
    "lowercase",
    "fold_numbers",
    "keep_punctuation",
    "max_length",
}
_FOR_PREDICTIONS = {"predictions", "notation", "pretraining"}
_FOR_ANY_SYSTEM = {"name", "budgets", "baseline"}

Repeats = Annotated[int, Field(gt=0, le=MOST_REPEATS)]
Values = dict[str, Any]


class Source(Settings):
    """Some trees or sentences. A bare string in the file is `files`."""

    files: str | list[str]
    sections: str | None = None
    """Of the Wall Street Journal, such as `02-21`."""
    skip: NonNegativeInt = 0
    count: PositiveInt | None = None
    notation: str | None = None
    dialect: str | None = None
    encoding: str = "utf-8"
    from_trees: bool = False
    """For text: the files hold trees, of which only the words are read."""
    tokenized: bool = False


class SelfTraining(Settings):
    """The paper's self-training: each step is a fresh span parser on the last one's trees."""

    steps: Annotated[list[NonNegativeInt], Field(min_length=1)]
    """The numbers of steps to report."""
    budgets: list[NonNegativeInt] | None = None
    seeds: Repeats | None = None
    sentences: PositiveInt = 50_000
    max_length: PositiveInt = 100
    settings: Values = Field(default_factory=dict)
    """The student's, for `--recipe paper`."""


class System(Settings):
    """A parser to train, or someone's predictions.

    `None` takes the experiment's value, except that the `budgets` of predictions are never assumed.
    """

    name: Annotated[str, Field(min_length=1)]
    model: str = "span"
    recipe: str | None = None
    encoder: str | None = None
    effort: str = "standard"
    settings: Values = Field(default_factory=dict)
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    grid_settings: Values = Field(default_factory=dict)
    """What makes the grid's runs short."""
    grid_seeds: Repeats = 1
    label_free_criterion: Literal["own", "agreement"] = "own"
    budgets: list[NonNegativeInt] | None = None
    seeds: Repeats | None = None
    labels: bool = False
    """Whether a span parser sees labels and tags, which unsupervised parsers never use."""
    substituted_text: NonNegativeInt = 0
    """Sentences made from the budget's trees and added to the text."""
    self_training: SelfTraining | None = None
    baseline: bool = False
    """Whether this is the fair baseline, against which the others are tested."""
    predictions: list[str] = Field(default_factory=list)
    notation: str | None = None
    pretraining: str = NOT_STATED
    """What the system behind `predictions` used."""

    @property
    def learns_from_trees(self) -> bool:
        return not self.predictions and learns_from_trees(self.model)

    def grid_points(self) -> list[Values]:
        """Every combination of the grid's values. No grid has one, which is empty."""
        if prod(map(len, self.grid.values())) > MOST_GRID_POINTS:
            raise FewparseError(f"the grid has more than {MOST_GRID_POINTS:,} combinations")
        return [dict(zip(self.grid, point, strict=True)) for point in product(*self.grid.values())]


class Experiment(Settings):
    """Systems, and the label budgets, subsets, seeds and vocabulary sizes to run them with."""

    title: str = "Experiment"
    convention: str = "default"
    budgets: Annotated[list[NonNegativeInt], Field(min_length=1)] = Field(default=[0])
    seeds: Repeats = 3
    subsets: Repeats | Literal["one-per-seed"] = 1
    vocabulary_sizes: list[PositiveInt] = Field(default_factory=list)
    tune_each_vocabulary: bool = True
    """If not, the settings chosen at the first size serve for all."""
    labeled: Source | None = None
    text: Source | None = None
    test: Source | None = None
    system: list[System] = Field(default_factory=list)

    def budgets_of(self, system: System) -> list[int]:
        """A system that needs trees has no run at a budget of none, and `induced` has no other."""
        if system.model == INDUCED:
            return [0]
        needs_trees = system.learns_from_trees or system.substituted_text
        return sorted({size for size in system.budgets or self.budgets if size or not needs_trees})

    def check(self) -> None:
        """Raise if the parts do not fit together."""
        find_convention(self.convention)
        for name, count in Counter(system.name for system in self.system).items():
            if count > 1:
                raise FewparseError(f"{count} systems are named {name!r}")
        if sum(system.baseline for system in self.system) > 1:
            raise FewparseError("only one system can be the baseline")
        for system in self.system:
            with about(f"system {system.name!r}"):
                self._check_system(system)

    def _check_system(self, system: System) -> None:
        budgets = self.budgets_of(system)
        if not budgets:
            raise FewparseError("it needs trees, so it needs a budget above 0")
        if system.predictions and len(system.budgets or ()) > 1:
            raise FewparseError("say how many trees it was tuned on, as in budgets = [55]")
        if system.label_free_criterion == "agreement" and system.grid_seeds < 2:
            raise FewparseError("agreement between seeds needs grid_seeds of 2 or more")
        if system.name in BASELINES:
            raise FewparseError("the trivial trees have that name; choose another")
        varied = sorted(system.grid.keys() & _PREPROCESSING)
        if varied and 0 in budgets and system.label_free_criterion == "own":
            raise FewparseError(
                f"perplexities under different values of {varied[0]} cannot be compared. Make a "
                'system of each value, or use label_free_criterion = "agreement"'
            )
        self._check_nothing_is_ignored(system)
        if system.self_training and not set(system.self_training.budgets or ()) <= set(budgets):
            raise FewparseError(f"the budgets of self_training must be among {budgets}")

    def _check_nothing_is_ignored(self, system: System) -> None:
        keys = system.model_fields_set - _FOR_ANY_SYSTEM
        if system.predictions and (unused := keys - _FOR_PREDICTIONS):
            raise FewparseError(f"it has predictions and is not trained, so remove {min(unused)}")
        if not system.predictions and (unused := keys & _FOR_PREDICTIONS):
            raise FewparseError(f"{min(unused)} is only for a system with files of predictions")
        if both := system.grid.keys() & system.grid_settings.keys():
            raise FewparseError(f"{min(both)} is in both grid and grid_settings; keep one")
        settings = {*system.settings, *system.grid, *system.grid_settings}
        if self.vocabulary_sizes and "vocabulary_size" in settings:
            raise FewparseError("the experiment's vocabulary_sizes decide its vocabulary_size")
        if "dev_trees" in settings:
            raise FewparseError("the budget decides how many trees are held out; remove dev_trees")


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Say what an error is about, unless it names its own file and line."""
    try:
        yield
    except InputError:
        raise
    except FewparseError as error:
        raise FewparseError(f"{subject}: {error}") from None


def read_experiment(path: PathLike) -> Experiment:
    """Read and check an experiment file."""
    values = read_config(path)
    with about(path):
        for role in ("labeled", "text", "test"):
            if role in values:
                with about(role):
                    given = values[role]
                    values[role] = Source.checked(
                        given if isinstance(given, dict) else {"files": given}
                    )
        tables = values.get("system")
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            raise FewparseError("name each system in a table that starts with [[system]]")
        experiment = Experiment.checked(values | {"system": list(map(_system, tables))})
        if experiment.test is None:
            raise FewparseError('name the test trees, as in test = "test.trees"')
        experiment.check()
    return experiment


def _system(table: Mapping[str, Any]) -> System:
    values = {"name": table.get("model"), **table} if "model" in table else dict(table)
    with about(f"system {values.get('name', '')!r}"):
        if isinstance(values.get("self_training"), dict):
            values["self_training"] = SelfTraining.checked(values["self_training"])
        return System.checked(values)
