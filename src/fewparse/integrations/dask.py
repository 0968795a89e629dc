"""Parsing on a Dask cluster. Everything travels by message, so no disk is shared."""

import threading
import uuid
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any

from fewparse._support.dask_client import connect
from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike
from fewparse._support.progress import Progress
from fewparse.parser.folder import locate, read_files, unpacked
from fewparse.parser.parser import Parser, load
from fewparse.trees.tree import Tree

_WINDOWS_FOR_A_THREAD = 2


def _model_plugin(files: dict[str, bytes], options: dict[str, Any]) -> Any:
    """Dask sets a plugin up on each worker, also on those that join later."""
    from distributed import Worker, WorkerPlugin

    class Model(WorkerPlugin):
        name = f"fewparse-{uuid.uuid4().hex}"

        def setup(self, worker: Worker) -> None:
            self._scratch, self._lock = worker.local_directory, threading.Lock()
            self._parser: Parser | None = None

        def parser(self) -> Parser:
            """Loaded by the first task, since Dask only logs a late worker's error in `setup`."""
            with self._lock:
                if self._parser is None:
                    with unpacked(files, self._scratch) as folder:
                        self._parser = load(folder, **options)
                return self._parser

    return Model()


def _cleaning_plugin(model: str, owner: str) -> Any:
    """The scheduler drops the model when its owner leaves, which a killed one cannot ask for."""
    from distributed import Scheduler, SchedulerPlugin

    class Cleaning(SchedulerPlugin):
        name = f"{model}-cleaning"

        def remove_client(self, scheduler: Scheduler, client: str) -> None:
            if client == owner:
                scheduler.remove_plugin(self.name)
                if model in scheduler.worker_plugins:
                    scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, model)

    return Cleaning()


def _parse_here(plugin: str, group: list[Tree], batch_size: int | None) -> list[Tree]:
    from distributed import get_worker

    model: Any = get_worker().plugins[plugin]
    trees: list[Tree] = next(model.parser()._parse_groups([group], batch_size, Progress()))
    return trees


class _ClusterParser(Parser):
    def __init__(self, address: str, path: PathLike, options: dict[str, Any]) -> None:
        here: dict[str, Any] = options | {"device": "cpu"}
        local = load(path, **here)
        super().__init__(local.model, local.tokenizer.style, local.card)
        self._address, self._path, self._options = address, locate(path), options

    def _parse_groups(
        self, groups: Iterable[list[Tree]], batch_size: int | None, progress: Progress
    ) -> Iterator[list[Tree]]:
        with connect(self._address, progress) as client:
            from distributed import KilledWorker

            plugin = _model_plugin(read_files(self._path), self._options)
            client.register_plugin(_cleaning_plugin(plugin.name, client.id))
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

            for group in groups:
                running.append(executor.submit(_parse_here, plugin.name, group, batch_size))
                threads = max(1, sum(client.nthreads().values()))
                yield from finish_all_but(_WINDOWS_FOR_A_THREAD * threads)
            yield from finish_all_but(0)


def load_on_cluster(scheduler: str, path: PathLike, **options: Any) -> Parser:
    """Like `load`, but each call of `pipe` sends the model and the sentences to Dask's workers."""
    return _ClusterParser(scheduler, path, options)
