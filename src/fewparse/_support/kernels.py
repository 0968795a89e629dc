"""How loops are compiled with Numba."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, cast

import numba
from numpy.typing import NDArray

from fewparse._support.files import checksum

Array = NDArray[Any]


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile once, keep the result on disk, and release the GIL.

    Numba keeps it beside the source or, if that is read-only, in the user's cache folder. A kernel
    may use kernels and constants from its own folder only.
    """
    # Numba files the result under this name, and would miss a change in a neighbouring file.
    sources = [Path(__file__), *Path(inspect.getfile(function)).parent.glob("*.py")]
    function.__qualname__ += f"_{sum(map(checksum, sources)):x}"
    jit = partial(numba.njit, function, nogil=True, error_model="numpy")
    try:
        compiled: Any = jit(cache=True)
    except RuntimeError:  # Neither folder can be written to.
        return cast(Function, jit())
    # These names are Numba's own. Without them, a damaged cache or a full disk is an error.
    with suppress(AttributeError):
        cache = compiled._cache
        cache.load_overload = partial(_forgiving, cache.load_overload, cache.flush)
        cache.save_overload = partial(_forgiving, cache.save_overload, cache.flush)
    return cast(Function, compiled)


def _forgiving(use: Callable[..., object], empty: Callable[[], None], *arguments: object) -> object:
    try:
        return use(*arguments)
    except OSError, EOFError, UnpicklingError:
        with suppress(OSError):
            empty()
        return None
