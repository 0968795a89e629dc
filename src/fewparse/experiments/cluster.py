"""Trials on a Dask cluster. Everything travels by message, so no disk is shared."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy from distributed import get_worker

from fewparse._support.dask_client import connect
from fewparse._support.progress import Progress
from fewparse.experiments.ledger import Submit
from fewparse.experiments.trial import Failure, Trial, TrialResult, attempt


def _attempt_here(trial: Trial, device: str, threads: int) -> TrialResult | Failure:
    return attempt(trial, Path(get_worker().local_directory, "fewparse"), device, threads)


@contextmanager
def cluster_workers(
    address: str, device: str, threads: int, progress: Progress
) -> Iterator[Submit]:
    """Give a function that starts a trial. Dask reruns the trial of a worker that dies."""
    with connect(address, progress) as client:
        executor = client.get_executor(pure=False)
        yield lambda trial: executor.submit(_attempt_here, trial, device, threads)
