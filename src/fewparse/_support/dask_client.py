"""Connecting to a Dask scheduler."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fewparse._support.errors import FewparseError, MissingExtraError
from fewparse._support.progress import Progress

if TYPE_CHECKING:
    from distributed import Client

_SECONDS_TO_CONNECT = 10


@contextmanager
def connect(address: str, progress: Progress) -> Iterator[Client]:
    """Give a client that is not the process's default one."""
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
