"""How loops are compiled with Numba."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numpy.typing import NDArray

from fewparse._support.files import checksum

Array = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Cache(FunctionCache):
    """Numba's own fails on a damaged file or a full disk, and misses changes in other files."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._folder = Path(inspect.getfile(function)).parent

    def _index_key(self, *arguments: Any) -> Any:
        sources = [Path(__file__), *sorted(self._folder.glob("*.py"))]
        return (*super()._index_key(*arguments), *map(checksum, sources))

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except (OSError, EOFError, UnpicklingError):
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().save_overload(*arguments)


def kernel(function: _Function) -> _Function:
    """Compile once, keep the result on disk, and release the GIL.

    Numba keeps it beside the source or, if that is read-only, in the user's cache folder. A kernel
    may use kernels and constants from its own folder only.
    """
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # Neither can be written to.
        compiled._cache = _Cache(function)
    return cast(_Function, compiled)
