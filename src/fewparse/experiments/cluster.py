"""Trials and parsing on a Dask cluster. Everything travels by message, so no disk is shared."""

from __future__ import annotations

import shutil
import uuid
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewparse import storage
from fewparse.errors import FewparseError, MissingExtraError
from fewparse.experiments.ledger import Submit
from fewparse.experiments.trial import Outcome, Trial, attempt
from fewparse.files import PathLike
from fewparse.parser import Parser, load
from fewparse.progress import Progress
from fewparse.trees.tree import Tree

if TYPE_CHECKING:
    from distributed import Client, Worker

_SECONDS_TO_CONNECT = 10
_WINDOWS_FOR_A_THREAD = 2


@contextmanager
def _connect(address: str, progress: Progress) -> Iterator[Client]:
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtraError("--scheduler", "dask") from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FewparseError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        if not client.nthreads():
            progress.note(f"Waiting for workers to join {address}")
        yield client
    finally:
        client.close()


def _attempt_here(trial: Trial, device: str, threads: int) -> Outcome:
    from distributed import get_worker

    return attempt(trial, Path(get_worker().local_directory, "fewparse"), device, threads)


@contextmanager
def cluster_workers(
    address: str, device: str, threads: int, progress: Progress
) -> Iterator[Submit]:
    """Give a function that starts a trial. Dask reruns the trial of a worker that dies."""
    with _connect(address, progress) as client:
        executor = client.get_executor(pure=False)
        yield lambda trial: executor.submit(_attempt_here, trial, device, threads)


def _model_plugin(files: dict[str, bytes], options: dict[str, Any]) -> Any:
    """Dask sets a plugin up on each worker, also on those that join later."""
    from distributed import WorkerPlugin

    class Model(WorkerPlugin):
        name = f"fewparse-{uuid.uuid4().hex}"

        def setup(self, worker: Worker) -> None:
            self.folder = Path(worker.local_directory, self.name)
            self.folder.mkdir()
            for name, content in files.items():
                (self.folder / name).write_bytes(content)
            self.parser = load(self.folder, **options)

        def teardown(self, worker: Worker) -> None:
            shutil.rmtree(self.folder, ignore_errors=True)

    return Model()


def _parse_here(plugin: str, group: list[Tree], batch_size: int | None) -> list[Tree]:
    from distributed import get_worker

    model: Any = get_worker().plugins[plugin]
    return list(model.parser.pipe(group, batch_size=batch_size))


class _ClusterParser(Parser):
    def __init__(self, address: str, path: PathLike, options: dict[str, Any]) -> None:
        local = load(path, **options | {"device": "cpu"})
        super().__init__(local.model, local.tokenizer.style, local.card)
        self._address, self._path, self._options = address, storage.locate(path), options

    def _parse_groups(
        self, groups: Iterable[list[Tree]], batch_size: int | None, progress: Progress
    ) -> Iterator[list[Tree]]:
        with _connect(self._address, progress) as client:
            from distributed import KilledWorker

            files = {name: (self._path / name).read_bytes() for name in storage.FILES}
            plugin = _model_plugin(files, self._options)
            client.register_plugin(plugin)
            executor = client.get_executor(pure=False)
            running: deque[Any] = deque()

            def finish_all_but(count: int) -> Iterator[list[Tree]]:
                while len(running) > count:
                    try:
                        trees = running.popleft().result()
                    except (CancelledError, KilledWorker) as error:
                        raise FewparseError(f"the cluster failed: {error!r}") from None
                    progress.advance(len(trees))
                    yield trees

            try:
                for group in groups:
                    running.append(executor.submit(_parse_here, plugin.name, group, batch_size))
                    threads = max(1, sum(client.nthreads().values()))
                    yield from finish_all_but(_WINDOWS_FOR_A_THREAD * threads)
                yield from finish_all_but(0)
            finally:
                if client.status == "running":
                    client.unregister_worker_plugin(plugin.name)


def load_on_cluster(scheduler: str, path: PathLike, **options: Any) -> Parser:
    """Like `load`, but each call of `pipe` sends the model and the sentences to Dask's workers."""
    return _ClusterParser(scheduler, path, options)
