"""The outcomes of finished trials, one file for each, which is what lets a rerun resume."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from pathlib import Path
from typing import cast

from fewparse._support.errors import FewparseError
from fewparse._support.files import open_output
from fewparse._support.progress import Progress
from fewparse.experiments.trial import Failure, Trial, TrialResult

Submit = Callable[[Trial], Future[TrialResult | Failure]]


def as_they_finish[Result](futures: Iterable[Future[Result]]) -> Iterator[Future[Result]]:
    """`as_completed` in short waits, since on Windows Ctrl-C does not interrupt one."""
    pending = set(futures)
    while pending:
        done, pending = wait(pending, 0.5, return_when=FIRST_COMPLETED)
        yield from done


class Ledger:
    """A failure is not stored, so the next run tries that trial again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.failures: dict[str, str] = {}
        self.seconds: dict[str, float] = {}

    def find(self, trial: Trial) -> TrialResult | None:
        """The outcome of this trial, or of the same training with further budgets or requests."""
        for file in sorted((self.folder / trial.training_key).glob("*.json")):
            # One that a power cut left unreadable counts as not done.
            with suppress(ValueError):
                stored = json.loads(file.read_bytes())
                if set(trial.questions) <= set(stored["questions"]):
                    return cast(TrialResult, stored)
        return None

    def _store(self, trial: Trial, outcome: TrialResult) -> None:
        about = {"trial": trial.title, "questions": trial.questions}
        with open_output(self.folder / trial.training_key / f"{trial.key}.json") as file:
            file.write(json.dumps({**about, **outcome}, separators=(",", ":")))

    def perform(
        self, submit: Submit, progress: Progress, stage: str, trials: Sequence[Trial]
    ) -> dict[str, TrialResult]:
        """Run the trials that are not done yet, and return the outcomes of all that succeeded."""
        distinct = {trial.key: trial for trial in trials}
        outcomes = {key: found for key, trial in distinct.items() if (found := self.find(trial))}
        running = {submit(trial): trial for key, trial in distinct.items() if key not in outcomes}
        if distinct:
            progress.start(stage, len(distinct))
            progress.advance(len(outcomes))
        for future in as_they_finish(running):
            if future.cancelled():
                raise FewparseError("the scheduler was lost; the same command resumes")
            trial, lost = running[future], future.exception()
            outcome = Failure(str(lost)) if lost else future.result()
            if isinstance(outcome, Failure):
                self.failures[trial.title] = outcome.cause
                progress.note(f"Failed: {trial.title}: {outcome.cause}")
            else:
                self._store(trial, outcome)
                outcomes[trial.key] = outcome
                progress.note(f"Done in {outcome['seconds']:,.0f} s: {trial.title}")
            progress.advance()
        self.seconds |= {key: outcome["seconds"] for key, outcome in outcomes.items()}
        return outcomes
