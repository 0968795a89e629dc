"""Inside and outside passes for a CRF that counts each n-ary tree once.

With w the exponential of a span's score, each span has three weights:

    flat(i, j)  = sum over k of child(i, k) * whole(k, j)    two or more children, no bracket
    child(i, j) = w * flat(i, j)                             one child of a larger phrase
    whole(i, j) = child(i, j) + flat(i, j)                   any bracketing of these words

A single word has flat = 1, and can be a child without a bracket, so there child = whole.

Few-shot models give scores that overflow float64, and log space costs an exponential for every
split. So a weight is held as `mantissa * 2 ** exponent`, both float64, and terms are brought to
a common exponent by writing the bits of a power of two directly.
"""

import math

import numpy as np

from fewparse._support.kernels import Array, kernel
from fewparse.charts.layout import (
    CROSSING,
    REQUIRED,
    UNROLLED,
    highest_sums,
    load_chart,
    parts,
)

_LOG_2 = math.log(2)
_ZERO_EXPONENT = -1e300


@kernel
def run(
    scores: Array, lengths: Array, mask: Array, log_partitions: Array, probabilities: Array
) -> None:
    """Fill in `log_partitions` and `probabilities`."""
    cells = scores.shape[1] ** 2
    values, states = np.empty(cells), np.empty(cells, np.int8)
    child, whole, flat = np.empty((2, cells)), np.empty((2, cells)), np.empty((2, cells))
    bracketed, uses = np.empty(cells), np.empty((2, cells))
    for sentence, length in enumerate(lengths):
        load_chart(scores, mask, sentence, length, values, states)
        _inside(values, states, length, child, whole, flat, bracketed)
        root = length * (length + 1)
        log_partitions[sentence] = np.log(whole[0, root]) + whole[1, root] * _LOG_2
        if whole[0, root] > 0:
            _outside(length, child, whole, flat, bracketed, uses, probabilities[sentence])


@kernel
def _power_of_two(exponent: float) -> float:
    """`2 ** exponent` for a whole number up to 0. Below -200 it is 0, which avoids subnormals."""
    # Adding 2 ** 52 leaves the biased exponent in the lowest bits.
    bits = np.float64(exponent + (1023.0 + 2.0**52)).view(np.int64) << 52
    return np.int64(bits).view(np.float64) if exponent > -200.0 else 0.0


@kernel
def _term(child: Array, whole: Array, left: np.uint64, right: np.uint64, exponent: float) -> float:
    """The mantissa of `child[left] * whole[right]` at a common exponent."""
    term: float = (
        child[0, left]
        * whole[0, right]
        * _power_of_two(child[1, left] + whole[1, right] - exponent)
    )
    return term


@kernel
def _normalised(mantissa: float, exponent: float) -> tuple[float, float]:
    shift = float((np.float64(mantissa).view(np.int64) >> 52) - 1023)
    bits = (np.float64(mantissa).view(np.int64) & (2**52 - 1)) | (1023 << 52)
    if mantissa > 0:
        return np.int64(bits).view(np.float64), exponent + shift
    return 0.0, _ZERO_EXPONENT


@kernel
def _inside(
    values: Array,
    states: Array,
    length: int,
    child: Array,
    whole: Array,
    flat: Array,
    bracketed: Array,
) -> None:
    """Row 0 of a chart is the mantissa, row 1 the exponent. `bracketed` is child / whole."""
    stride = length + 1
    sums, exponents = np.empty(stride), np.empty(stride)
    for width in range(1, stride):
        row, count = np.uint64(width * stride), np.uint64(stride - width)
        exponents[:count] = 0.0 if width == 1 else _ZERO_EXPONENT
        sums[:count] = 1.0 if width == 1 else 0.0
        highest_sums(child[1], whole[1], width, stride, exponents)
        for first in range(1, width, UNROLLED):
            for start in range(count):
                total = sums[start]
                for step in range(UNROLLED):
                    left, right = parts(width, first + step, stride)
                    total += _term(child, whole, left + start, right + start, exponents[start]) * (
                        first + step < width
                    )
                sums[start] = total
        for start in range(count):
            flat[0, row + start], flat[1, row + start] = sums[start], exponents[start]
        for cell in range(row, row + count):
            power = max(values[cell] / _LOG_2, _ZERO_EXPONENT)
            exponent = np.floor(power)
            weight = np.exp2(power - exponent) if values[cell] > -np.inf else 0.0
            if states[cell] in (REQUIRED, CROSSING):
                top, with_bracket, total = exponent, weight, weight
            else:
                top = max(exponent, 0.0)
                with_bracket = weight * _power_of_two(exponent - top)
                total = with_bracket + _power_of_two(-top)
            bracketed[cell] = with_bracket / total if total > 0 else 0.0
            whole[0, cell], whole[1, cell] = _normalised(flat[0, cell] * total, flat[1, cell] + top)
            if width == 1:
                weight, exponent = total, top
            child[0, cell], child[1, cell] = _normalised(
                flat[0, cell] * weight, flat[1, cell] + exponent
            )


@kernel
def _outside(
    length: int, child: Array, whole: Array, flat: Array, bracketed: Array, uses: Array, out: Array
) -> None:
    """Pass down the probability that a derivation uses each span as `child` (row 0) or `whole`."""
    stride = length + 1
    uses[:, : stride * stride] = 0.0
    uses[1, length * stride] = 1.0
    shares, terms = np.empty(stride), np.empty(stride)
    for width in range(length, 0, -1):
        row, count = np.uint64(width * stride), np.uint64(stride - width)
        for start in range(count):
            as_child, as_whole = uses[0, row + start], uses[1, row + start]
            used, share = as_child + as_whole, bracketed[row + start]
            probability = used * share if width == 1 else as_child + as_whole * share
            out[start, start + np.uint64(width)] = min(probability, 1.0)
            shares[start] = used / flat[0, row + start] if used > 1e-30 else 0.0
        for split in range(1, width):
            left, right = parts(width, split, stride)
            for start in range(count):
                term = _term(child, whole, left + start, right + start, flat[1, row + start])
                terms[start] = term * shares[start]
            for start in range(count):
                uses[0, left + start] += terms[start]
                uses[1, right + start] += terms[start]
