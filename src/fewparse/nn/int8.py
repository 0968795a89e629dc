"""A frozen linear map that multiplies 8-bit integers, twice as fast as bfloat16 on a CPU.

Each row of activations has a scale of its own, so a token's result does not depend on its batch.
A few dimensions of a transformer's states are huge and would take the whole range, so rows and
weights are both turned by a Hadamard matrix first, which spreads them out (Ashkboos et al. 2024).
"""

from functools import cache, cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fewparse._support.kernels import Array, kernel
from fewparse.nn.autograd import apply

_PARTS = 16
_ZERO = 128
_NO_OFFSET = torch.zeros(1, dtype=torch.long, device="cpu")


@kernel
def _mix_four(row: Array, first: np.uint64, stride: np.uint64, count: np.uint64) -> None:
    second, third, fourth = first + stride, first + stride + stride, first + stride * np.uint64(3)
    for i in range(count):
        a, b, c, d = row[first + i], row[second + i], row[third + i], row[fourth + i]
        row[first + i], row[second + i] = (a + b) + (c + d), (a - b) + (c - d)
        row[third + i], row[fourth + i] = (a + b) - (c + d), (a - b) - (c - d)


@kernel
def _quantize(bits: Array, levels: int, zero: int, codes: Array, scales: Array) -> None:
    """`bits` is float32 or bfloat16 rows, viewed as unsigned integers."""
    width = np.uint64(bits.shape[1])
    part, quarter = width // np.uint64(_PARTS), width // np.uint64(4)
    shift = np.uint32(32 - 8 * bits.itemsize)
    row = np.empty(width, np.float32)
    row_bits = row.view(np.uint32)
    for number in range(len(bits)):
        for i in range(width):
            row_bits[i] = np.uint32(bits[number, i]) << shift
        _mix_four(row, np.uint64(0), quarter, quarter)
        for block in range(np.uint64(4)):
            _mix_four(row, block * quarter, part, part)
        # Floats without their sign are ordered like their bits, and an integer maximum vectorises.
        largest = np.uint32(1 << 23)
        for i in range(width):
            largest = max(largest, np.uint32(row_bits[i] & np.uint32(0x7FFFFFFF)))
        top = np.uint32(largest).view(np.float32)
        factor = np.float32(levels) / max(top, np.float32(1e-30))
        for i in range(width):
            codes[number, i] = np.int32(row[i] * factor + np.float32(_ZERO + 0.5)) + (zero - _ZERO)
        # The two turns together multiply a product by the number of parts.
        scales[number] = top / (levels * _PARTS**0.5)


def quantize(rows: Tensor, levels: int = 127, zero: int = _ZERO) -> tuple[Tensor, Tensor]:
    """Turn each row, and round it to `levels` steps either side of `zero`. Gives bytes and scales."""
    bits = rows.detach().contiguous()
    bits = bits.view(torch.uint32 if rows.dtype == torch.float32 else torch.uint16)
    codes, scales = (
        torch.empty(rows.shape, dtype=torch.uint8),
        torch.empty(len(rows), dtype=torch.float32),
    )
    _quantize(bits.numpy(), levels, zero, codes.numpy(), scales.numpy())
    return codes, scales


def _pack(weights: Tensor) -> Any:
    return torch.ops.onednn.qlinear_prepack(weights, None)


def _multiply(codes: Tensor, packed: Any, scales: Tensor, dtype: torch.dtype) -> Tensor:
    """Signed `codes` would take oneDNN's reference path, which is a thousand times slower."""
    product: Tensor = torch.ops.onednn.qlinear_pointwise(
        *(codes, 1.0, _ZERO, packed, scales, _NO_OFFSET, None), *(1.0, 0, dtype, "none", [], "")
    )
    return product


@cache
def is_exact(levels: int) -> bool:
    """Whether the largest products come out right. The two operators are no public part of torch."""
    codes = torch.full((2, _PARTS), 255, dtype=torch.uint8)
    weights = torch.full((_PARTS, _PARTS), levels, dtype=torch.int8)
    try:
        product = _multiply(
            codes, _pack(weights), torch.ones(_PARTS, dtype=torch.float32), torch.float32
        )
    except AttributeError, RuntimeError:
        return False
    return bool((product == _PARTS * (255 - _ZERO) * levels).all())


class _Matrix:
    """Multiplies rows by the transpose of a matrix."""

    def __init__(self, matrix: Tensor, levels: int) -> None:
        codes, self._scales = quantize(matrix, levels, zero=0)
        self._packed = _pack(codes.view(torch.int8))

    def times(self, rows: Tensor, bias: Tensor | None) -> Tensor:
        codes, scales = quantize(rows)
        product = _multiply(codes, self._packed, self._scales, rows.dtype)
        scales = scales.to(rows.dtype)[:, None]
        if bias is None:
            return product.mul_(scales)
        return torch.addcmul(bias, product, scales, out=product)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, layer: Int8Linear) -> Tensor:
        context.layer = layer
        return layer.matrix.times(rows, layer.bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.layer.transposed.times(gradients[0], None), None


class Int8Linear(nn.Module):
    """Takes `[rows, width]`. It keeps the exact weights, for saving."""

    def __init__(self, exact: nn.Linear, levels: int) -> None:
        super().__init__()
        self.weight, self.bias, self._levels = exact.weight, exact.bias, levels
        self.matrix = _Matrix(self.weight, levels)

    @cached_property
    def transposed(self) -> _Matrix:
        return _Matrix(self.weight.T, self._levels)

    def forward(self, rows: Tensor) -> Tensor:
        if not rows.requires_grad:
            return self.matrix.times(rows, self.bias)
        return apply(_Product, rows, self)


def use_int8(network: nn.Module, levels: int) -> None:
    """Swap the frozen linear maps of `network`, or round again those that were swapped before."""
    for name, module in list(network.named_modules()):
        is_linear = isinstance(module, nn.Linear | Int8Linear)
        if is_linear and not any(size % _PARTS for size in module.weight.shape):
            network.set_submodule(name, Int8Linear(module, levels))
