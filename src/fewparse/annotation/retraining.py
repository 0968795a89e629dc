"""Training in a process of its own, so that the page never waits for it."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
from collections.abc import Callable

from fewparse._support.errors import FewparseError
from fewparse._support.processes import listen_to_parent, start_child
from fewparse.annotation.importing import POOL_SAMPLE, SUGGESTED
from fewparse.annotation.project import Project, Store
from fewparse.annotation.suggestion import rank
from fewparse.text.tokenizer import Tokenizer, TokenStyle

FIRST_TRAINING = 5
_GROWTH = 0.15
_LOW_PRIORITY = 10


def is_due(store: Store) -> bool:
    """After five trees, then after five more or 15% more, whichever is later."""
    tried = store.setting("tried_at", 0)
    return bool(store.setting("changes", 0) - tried >= max(FIRST_TRAINING, _GROWTH * tried))


def retrain(project: Project) -> None:
    """Train on all accepted trees, replace the project's model, and choose the next sentences."""
    from fewparse.training.api import train

    with project.transaction() as store:
        trees, pool = store.trees(unfinished=True), store.pool(POOL_SAMPLE)
        changes, options = store.setting("changes", 0), store.setting("training", {})
    text = list(pool.values())
    parser = train(trees, text=text or None, **{"effort": "quick"} | options)
    with project.transaction() as store:
        if style := store.setting("style"):
            parser.tokenizer = Tokenizer(TokenStyle(**style))
    parser.save(project.model, overwrite=True)
    numbers = list(pool)
    best = [numbers[i] for i in rank(text, SUGGESTED, parser, [tree.words for tree in trees])]
    with project.transaction(write=True) as store:
        store.put_first(best)
        store.set("trained_on", sum(not tree.partial for tree in trees))
        store.set("tried_at", changes)


class Trainer:
    """Starts at most one training process at a time, and calls `finished` when one succeeds."""

    def __init__(self, project: Project, finished: Callable[[], None]) -> None:
        self._project, self._finished = project, finished
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self.error: str | None = None

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def start(self, *, only_if_due: bool) -> None:
        """After a failure, only the user starts it again."""
        with self._lock, self._project.transaction() as store:
            if self._process or (only_if_due and (self.error or not is_due(store))):
                return
            threads = max(1, (os.cpu_count() or 1) // 2)
            self.error, self._process = None, start_child(__name__, threads, self._project.folder)
            threading.Thread(target=self._watch, args=[self._process], daemon=True).start()

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout is not None
        with process:
            message = process.stdout.read().decode(errors="replace").strip()
            status = process.wait()
        try:
            if status:
                raise FewparseError(
                    message or "the process was stopped, perhaps for lack of memory"
                )
            self._finished()
        except Exception as error:
            self.error = _explain(error)
        self._process = None
        self.start(only_if_due=True)

    def stop(self) -> None:
        self.error = "the server is stopping"
        if process := self._process:
            process.kill()


def _explain(error: Exception) -> str:
    return str(error) if isinstance(error, FewparseError) else f"{type(error).__name__}: {error}"


def _main() -> None:
    listen_to_parent(lambda message: None)
    if hasattr(os, "nice"):
        os.nice(_LOW_PRIORITY)
    try:
        retrain(Project(sys.argv[1]))
    except Exception as error:
        sys.stdout.buffer.write(_explain(error).encode(errors="replace"))
        sys.exit(1)


if __name__ == "__main__":
    _main()
