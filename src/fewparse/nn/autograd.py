"""A typed way to call a custom autograd function."""

from typing import Any

from torch import Tensor


def apply(function: Any, *arguments: object) -> Tensor:
    """`function.apply(*arguments)`, which torch leaves without annotations."""
    result: Tensor = function.apply(*arguments)
    return result
