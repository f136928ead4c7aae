"""Arithmetic on class counts, and the tolerances that C4.5 compares them with."""

from __future__ import annotations

import math

import numpy as np

from c45.kernels import subkernel
from c45.kernels.table import Floats, Records

EPSILON = 1e-3
TIE = 1e-10  # closer than this is equal, so that rounding never decides

_LOGARITHMS = np.array([0.0, *(math.log2(n) for n in range(1, 1 << 13))])
_MIDDLES = [1 + (step + 0.5) / 256 for step in range(256)]
_STEPS = np.array([(middle, 1 / middle, math.log2(middle)) for middle in _MIDDLES])
_LOG2_E = 1 / math.log(2)


@subkernel
def log2(x: float) -> float:
    """The logarithm, taken as 0 where there is none. Small whole numbers come from a table."""
    whole = np.int64(x)
    if whole == x and np.uint64(whole) < np.uint64(len(_LOGARITHMS)):
        return _LOGARITHMS[np.uint64(whole)]
    return _log2_by_series(x) if x > 0 else 0.0


@subkernel
def _log2_by_series(x: float) -> float:
    """As precise as `math.log2`, in under half the time: a series about the nearest step."""
    bits = np.float64(x).view(np.int64)
    mantissa = np.int64(bits & ((1 << 52) - 1) | 1023 << 52).view(np.float64)
    step = np.uint64(bits >> 44 & 255)
    r = (mantissa - _STEPS[step, 0]) * _STEPS[step, 1]
    square = r * r
    series = (r - square / 2) + square * r * (1 / 3 - r / 4 + 0.2 * square)
    return float((bits >> 52) - 1023 + _STEPS[step, 2] + _LOG2_E * series)


@subkernel
def xlogx(x: float) -> float:
    return x * log2(x)


@subkernel
def total(counts: Floats) -> float:
    result = 0.0
    for k in range(len(counts)):
        result += counts[k]
    return result


@subkernel
def information(counts: Floats) -> float:
    """The bits needed to name the class of every case that is counted."""
    weight = bits = 0.0
    for k in range(len(counts)):
        weight += counts[k]
        bits -= xlogx(counts[k])
    return bits + xlogx(weight)


@subkernel
def first_maximum(values: Floats, incumbent: int) -> int:
    """The position of the largest value, where it takes more than a tie to unseat the leader."""
    for k in range(len(values)):
        if values[k] > values[incumbent] + TIE:
            incumbent = k
    return incumbent


@subkernel
def clear(counts: Floats) -> None:
    for k in range(len(counts)):
        counts[k] = 0.0


@subkernel
def copy(source: Records, target: Records) -> None:
    for k in range(len(source)):
        target[k] = source[k]


@subkernel
def add(source: Floats, target: Floats) -> None:
    for k in range(len(source)):
        target[k] += source[k]
