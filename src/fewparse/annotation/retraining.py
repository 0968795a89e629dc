"""Training in a process of its own, so that the page never waits for it."""

import json
import os
import shutil
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from fewparse._support.errors import FewparseError
from fewparse._support.processes import start_child
from fewparse.annotation.project import Project
from fewparse.annotation.store import Store
lazy from fewparse.parser.folder import check_destination

FIRST_TRAINING = 5
_GROWTH = 0.15
_TRAINING, _DOWNLOAD = "Training", "The download"


def is_due(store: Store) -> bool:
    """After five trees, then after five more or 15% more, whichever is later."""
    tried, counts = store.setting("tried_at", 0), store.counts()
    has_trees = counts["accepted"] + counts["correcting"] >= FIRST_TRAINING
    return has_trees and store.setting("changes", 0) - tried >= max(FIRST_TRAINING, _GROWTH * tried)


def explain(error: Exception) -> str:
    return str(error) if isinstance(error, FewparseError) else f"{type(error).__name__}: {error}"


class Trainer:
    """Starts at most one training process at a time, and calls `saved` when it has a model."""

    def __init__(self, project: Project, saved: Callable[[], None]) -> None:
        self._project, self._saved = project, saved
        self._process: subprocess.Popen[bytes] | None = None
        self._watcher: threading.Thread | None = None
        self._lock, self._job, self._has_failed = threading.Lock(), "", False
        self.stage: dict[str, Any] | None = None
        """While it runs: the `job`, its `stage`, and how many of its `total` steps are `done`."""
        self.problem: str | None = None

    def start(self, *, only_if_due: bool) -> None:
        """After a failure, only the user starts it again."""
        with self._lock, self._project.transaction() as store:
            if self._process or (only_if_due and (self._has_failed or not is_due(store))):
                return
            self._launch(_TRAINING)

    def download(self, model: str) -> None:
        """Fetch a built-in model's encoder, as a job that the page shows and can cancel."""
        with self._lock:
            if not self._process:
                self._launch(_DOWNLOAD, model)

    def _launch(self, job: str, *arguments: str) -> None:
        threads = max(1, (os.process_cpu_count() or 1) // 2)
        module = "fewparse.annotation.learning"
        self._process = start_child(module, threads, self._project.folder, *arguments)
        self._job, self._has_failed, self.problem = job, False, None
        self.stage = {"stage": "Starting", "job": job}
        self._watcher = threading.Thread(target=self._watch, args=[self._process], daemon=True)
        self._watcher.start()

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        cause = "the process was stopped, perhaps for lack of memory"
        try:
            with process:
                for report in _reports(process):
                    cause = report.get("error", cause)
                    self.stage = report | {"job": self._job} if "stage" in report else self.stage
                    if report.get("saved"):
                        self._saved()
            self.tidy()
            if process.returncode:
                raise FewparseError(cause)
        except Exception as error:
            self._has_failed = self.problem is None and self._job == _TRAINING
            self.problem = self.problem or f"{self._job} failed: {explain(error)}"
        self._process = self.stage = None

    def cancel(self) -> None:
        """The next training comes when it is due, as if this one had been carried out."""
        with self._lock:
            if self._process:
                with self._project.transaction(write=True) as store:
                    store.set("tried_at", store.setting("changes", 0))
                self.stop(f"{self._job} was cancelled.")

    def stop(self, reason: str = "The server is stopping.") -> None:
        self.problem = reason
        if (process := self._process) and self._watcher:
            process.kill()
            self._watcher.join()

    def tidy(self) -> None:
        """Remove what a process that was killed while it saved has left. None may be running."""
        model = self._project.model
        for leftover in model.parent.glob(f".{model.name}.*.partial"):
            shutil.rmtree(leftover, ignore_errors=True)
        with suppress(FewparseError):
            check_destination(model, overwrite=True)


def _reports(process: subprocess.Popen[bytes]) -> Iterator[dict[str, Any]]:
    """A library may print lines of its own among them."""
    for line in process.stdout or ():
        with suppress(ValueError, TypeError):
            yield dict(json.loads(line))
