"""Workers on this machine.

A `ProcessPoolExecutor` fails all its jobs when one process dies. Here, it is replaced.
"""

import os
import pickle
import queue
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch

from fewparse._support.errors import FewparseError
from fewparse._support.processes import listen_to_parent, start_child
from fewparse.experiments.ledger import Submit
from fewparse.experiments.trial import Failure, Trial, TrialResult, attempt
from fewparse.nn.hardware import choose_device

# Each worker can take 3 GB, so more are for the user to ask for.
_MOST_BY_DEFAULT = 4


def worker_devices(device: str, count: int | None, threads: int) -> list[str]:
    """The device of each worker. By default there is one for each GPU, or else for each core."""
    target = choose_device(device)
    if target.type == "cuda" and target.index is None:
        cards = torch.cuda.device_count()
        return [f"cuda:{number % cards}" for number in range(count or cards)]
    cores = torch.get_num_threads() // threads if target.type == "cpu" else 1
    return [str(target)] * (count or max(1, min(cores, _MOST_BY_DEFAULT)))


class _Worker:
    def __init__(self, device: str, threads: int) -> None:
        self._device, self._threads = device, threads
        self._process: subprocess.Popen[bytes] | None = None

    def attempt(self, trial: Trial, workspace: Path) -> TrialResult | Failure:
        if self._process is None:
            self._process = start_child(__name__, self._threads)
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None and replies is not None  # noqa: PT018
        try:
            pickle.dump((trial, workspace, self._device, self._threads), requests)
            requests.flush()
            outcome: TrialResult | Failure = pickle.load(replies)
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            self.stop()
            raise FewparseError("its process was killed, perhaps for lack of memory") from None
        return outcome

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(OSError), process:
                process.kill()


@contextmanager
def local_workers(devices: list[str], threads: int, workspace: Path) -> Iterator[Submit]:
    """Give a function that starts a trial. Processes start when they are first needed."""
    workers = [_Worker(device, threads) for device in devices]
    idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(trial: Trial) -> TrialResult | Failure:
        worker = idle.get()
        try:
            return worker.attempt(trial, workspace)
        finally:
            idle.put(worker)

    pool = ThreadPoolExecutor(len(workers))
    try:
        yield lambda trial: pool.submit(run, trial)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.stop()


def _serve() -> None:
    # Whatever a library prints must not get into the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    jobs: queue.SimpleQueue[Any] = queue.SimpleQueue()
    listen_to_parent(jobs.put)
    while True:
        pickle.dump(attempt(*jobs.get()), replies)
        replies.flush()


if __name__ == "__main__":
    _serve()
