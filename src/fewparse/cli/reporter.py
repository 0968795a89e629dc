"""Progress on standard error: a bar on a terminal, plain lines otherwise."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

lazy from rich import console, progress

from fewparse._support.progress import Progress
from fewparse.trees.tree import Tree

_SECONDS_BETWEEN_LINES = 20


class Reporter(Progress):
    """Holds the example back, so that it can end the command's output."""

    last_example: Tree

    def example(self, tree: Tree) -> None:
        self.last_example = tree


class _Lines(Reporter):
    def __init__(self, announce: bool, is_timed: bool) -> None:
        self._announce, self._is_timed = announce, is_timed
        self._stage, self._done, self._printed = "", 0, 0.0
        self._total: int | None = None

    def start(self, stage: str, total: int | None) -> None:
        self._stage, self._total, self._done, self._printed = stage, total, 0, time.monotonic()
        if self._announce:
            self.note(stage)

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if self._is_timed and time.monotonic() - self._printed >= _SECONDS_BETWEEN_LINES:
            self._printed = time.monotonic()
            self.note(
                f"{self._stage}: {self._done:,}" + (f" of {self._total:,}" if self._total else "")
            )

    def note(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)


class _Bars(Reporter):
    def __init__(self, keep: bool) -> None:
        self.display = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            console=console.Console(stderr=True),
            transient=not keep,
            redirect_stdout=False,
            refresh_per_second=2,
        )

    def start(self, stage: str, total: int | None) -> None:
        self._task = self.display.add_task(stage, total=total)

    def advance(self, steps: int = 1) -> None:
        self.display.advance(self._task, steps)

    def note(self, message: str) -> None:
        self.display.console.print(message, markup=False, highlight=False, soft_wrap=True)


@contextmanager
def reporter(*, verbose: bool, bars: bool = True, is_timed: bool = True) -> Iterator[Reporter]:
    """Unless `verbose`, a short job leaves nothing behind on the screen.

    Without bars, a line now and then says how far it is, if it `is_timed`.
    """
    if not (bars and sys.stderr.isatty()):
        yield _Lines(verbose, is_timed)
        return
    progress = _Bars(keep=verbose)
    with progress.display:
        yield progress
