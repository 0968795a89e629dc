"""`--dry-run`: the trials of an experiment, timed by a few updates of each kind."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, groupby, islice

from fewparse._support.progress import Progress
from fewparse.experiments.ledger import Ledger
from fewparse.experiments.trial import OWN, Chosen, Parses, Trial, TrialResult, perform
from fewparse.models.base import Model
from fewparse.nn.hardware import torch_threads
from fewparse.nn.learner import Learner
from fewparse.text.sentences import Words
from fewparse.training.loop import Batches, Stage
from fewparse.training.run import Hardware, Run
from fewparse.trees.tree import Tree

_SECONDS_FOR_A_STAGE, _SENTENCES_PARSED = 1.0, 24


@dataclass(frozen=True)
class PlannedTrial:
    """A trial, and the estimated seconds that it has left: 0 if it is done."""

    stage: str
    title: str
    seconds: float


@dataclass
class _Skipped:
    """The work that rehearsals left out."""

    seconds: float = 0
    checked_sentences: int = 0
    parsing_seconds: float = 0
    shared: dict[str, _Skipped] = field(default_factory=dict)


@dataclass
class _Rehearsal(Run):
    """Does a little of each piece of long work, and counts up the rest."""

    skipped: _Skipped = field(default_factory=_Skipped)

    def shared(self, key: str) -> Run:
        self.skipped.shared[key] = _Skipped()
        return replace(self, skipped=self.skipped.shared[key])

    def fit(self, model: Learner, batches: Batches, stage: Stage) -> None:
        super().fit(model, self._timed(batches, stage), stage)
        self.record.history[stage.name.title].append({"step": stage.steps, "loss": 0})

    def _timed(self, batches: Batches, stage: Stage) -> Iterator[Sequence[Tree]]:
        # The first update is slow and is not timed. Stopping before a check spares its parsing.
        between_checks = stage.check_every or stage.steps
        times = []
        for batch in islice(batches, between_checks - 1):
            yield batch
            times.append(time.monotonic())
            if len(times) > 2 and times[-1] - times[0] > _SECONDS_FOR_A_STAGE:
                break
        if len(times) > 1:
            each = (times[-1] - times[0]) / (len(times) - 1)
            self.skipped.seconds += each * (stage.steps - len(times))
        trees = sum(criterion.sentences_parsed for criterion in stage.criteria)
        self.skipped.checked_sentences += trees * math.ceil(stage.steps / between_checks)

    def parse(self, model: Model, sentences: Sequence[Words | Tree]) -> list[Tree]:
        sample = sentences[:: max(1, len(sentences) // _SENTENCES_PARSED)]
        model.parse(sample[:1])
        started = time.monotonic()
        trees = model.parse(sample)
        self.skipped.parsing_seconds = (time.monotonic() - started) / max(1, len(sample))
        self.skipped.seconds += self.skipped.parsing_seconds * (len(sentences) - len(sample))
        return list(islice(cycle(trees), len(sentences)))


class Planner:
    """Stands in for the workers. Until a grid is done, its first settings stand for its winners."""

    def __init__(self, ledger: Ledger, device: str, threads: int, progress: Progress) -> None:
        self.trials: list[PlannedTrial] = []
        self._ledger, self._threads, self._progress = ledger, threads, progress
        self._device = device
        self._shared: set[str] = set()
        self._estimates: dict[str, float] = {}

    def perform(self, stage: str, trials: Sequence[Trial]) -> dict[str, TrialResult]:
        outcomes = {}
        # Stand-in trees make the students of different teachers look alike, so titles count too.
        distinct = {(trial.key, trial.predicted.count and trial.title): trial for trial in trials}
        for _, alike in groupby(distinct.values(), key=_kind):
            group = list(alike)
            for trial in group:
                found = self._ledger.find(trial)
                seconds = 0.0 if found else self._estimate(stage, group[len(group) // 2])
                self.trials.append(PlannedTrial(stage, trial.title, seconds))
                outcomes[trial.key] = found or _stand_in(trial)
        return outcomes

    def _estimate(self, stage: str, trial: Trial) -> float:
        """The seconds of a trial like this one. The first to need a shared stage pays for it."""
        kind = repr((bool(trial.predicted.count) or stage, _kind(trial)))
        if kind in self._estimates:
            return self._estimates[kind]
        self._progress.note(f"Timing a few updates of {trial.title}")
        run = _Rehearsal(Hardware.named(self._device))
        with torch_threads(self._threads):
            seconds = perform(trial, run)["seconds"]
        skipped = run.skipped
        seconds += skipped.seconds + skipped.checked_sentences * skipped.parsing_seconds
        self._estimates[kind] = seconds
        new = skipped.shared.keys() - self._shared
        self._shared |= new
        return float(seconds + sum(skipped.shared[key].seconds for key in new))


def _kind(trial: Trial) -> tuple[str, int]:
    return repr(trial.options) if trial.predicted.count else trial.system, trial.trees.count


def _stand_in(trial: Trial) -> TrialResult:
    def choice(name: str) -> Chosen:
        requests = trial.requests.get(name, {}).items()
        flat: dict[str, Parses] = {
            part: [[(0, len(tree), "")] for tree in asked.trees()] for part, asked in requests
        }
        return Chosen(criterion=name, step=0, merit=0, curve=[], parses=flat)

    choices = {name: choice(name) for name in (OWN, *trial.criteria)}
    return TrialResult(choices=choices, pretraining=None, seconds=0)
