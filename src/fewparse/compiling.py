"""How loops are compiled with Numba."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile once, keep the result on disk, and release the GIL.

    Numba keeps it beside the source or, if that is read-only, in the user's cache folder.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither can be written to.
        compiled = numba.njit(**options)(function)
    return cast(_Function, compiled)
