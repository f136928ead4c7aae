"""From a chunk of scores to its loss, and to that loss's first and second derivatives."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lasso.arrays import Floats
from lasso.compiled import TIGHT_LOOP
from lasso.losses import SURE
from skel.kernels import subkernel

_IN_ORDER = TIGHT_LOOP | {"fastmath": {"contract"}, "forceinline": True}
_LOG_2, _LOG_2_REST = 0.693147180369123816490, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52  # a sum with this has a whole number in its last bits
_EXP = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
_ATANH = tuple(2 / k for k in range(29, 0, -2))


@subkernel(**TIGHT_LOOP, forceinline=True)
def sigmoids(
    codes: NDArray[np.int32], weights: Floats, count: int, width: int, scores: Floats, bends: Floats
) -> tuple[float, float]:
    """Turn the scores of `count` outputs into residuals, and fill `bends`. Each has its own loss.

    Return the weighted sums of the loss and of the odds against the truth.
    """
    for i in range(weights.size):  # until they are filled, `bends` hold signed weights
        truth = codes[i] - (width == 1)
        for k in range(width):
            bends[np.uint64(i * width + k)] = weights[i] * ((k == truth) * 2 - 1) * (k < count)
    loss = odds = 0.0
    for at in range(weights.size * width):
        signed, weight = bends[at], abs(bends[at])
        margin = scores[at] if signed > 0 else -scores[at]
        small = _exp(-abs(margin))
        likelier = 1 / (1 + small)
        scores[at] = signed * likelier * (small if margin > 0 else 1.0)
        bends[at] = weight * small * likelier * likelier
        odds += weight * (small if margin > 0 else 1 / small)
        loss += weight * (_log1p(small) - (0.0 if margin > 0 else margin))
    return loss, odds


@subkernel(**TIGHT_LOOP, forceinline=True)
def softmax(
    codes: NDArray[np.int32], weights: Floats, count: int, width: int, scores: Floats, bends: Floats
) -> tuple[float, float]:
    """As `sigmoids`, for outputs that compete."""
    for i in range(weights.size):
        row, highest = scores[i * width :], -np.inf
        for k in range(count):
            highest = max(highest, row[k])
        for k in range(count):
            row[k] -= highest
    for at in range(weights.size * width):
        bends[at] = _exp(scores[at])
    loss = odds = 0.0
    for i in range(weights.size):
        row, own, truth = scores[i * width :], bends[i * width :], codes[i]
        right, behind, others = own[truth], -row[truth], 0.0
        own[truth] = 0.0
        for k in range(count):
            others += own[k]
        factor = weights[i] / (right + others)
        for k in range(width):
            own[k] = factor * own[k] if k < count else 0.0
            row[k] = -own[k]
        own[truth], row[truth] = factor * right, factor * others
        is_sure = behind == 0 and others < 1
        loss += weights[i] * (_log1p(others) if is_sure else behind + np.log(right + others))
        odds += weights[i] * others / right
    return loss, odds


# A loop that calls the library's functions cannot be vectorised, and takes five times as long.


@subkernel(**_IN_ORDER)
def _exp(x: float) -> Any:
    """For `x` up to 0: a power of two, times a series in what is left."""
    x = x if x > -SURE else -SURE
    rounded = x * (1 / _LOG_2) + _ROUNDER
    whole = rounded - _ROUNDER
    power = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    return power * _polynomial(_EXP, x - whole * _LOG_2 - whole * _LOG_2_REST)


@subkernel(**_IN_ORDER)
def _log1p(x: float) -> float:
    """For `x` from 0 to 1, as `2 atanh(x / (2 + x))`."""
    ratio = x / (2 + x)
    return ratio * _polynomial(_ATANH, ratio * ratio)


@subkernel(**_IN_ORDER)
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total
