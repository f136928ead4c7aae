"""Bounds on each coefficient, for `lasso.fixedpoint`: a proximal map, but no duality gap."""

from __future__ import annotations

from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from lasso.arrays import Floats
from lasso.compiled import method
from lasso.penalties.l1 import L1
from lasso.penalties.penalty import Norm, Penalty


def Box(lower: ArrayLike = -np.inf, upper: ArrayLike = np.inf) -> Penalty:
    """The constraint `lower <= w <= upper`, with one bound for all coefficients or one for each."""
    low, high = (np.array(side, float, ndmin=1) for side in np.broadcast_arrays(lower, upper))
    if low.ndim != 1 or not ((low <= high) & (low < np.inf) & (high > -np.inf)).all():
        raise ValueError("a box needs numbers or vectors with lower <= upper, and no NaN")
    return Penalty(cast(Norm, Interval(low, high)), np.ones(1), np.zeros(1))


def NonNegative() -> Penalty:
    """The constraint `w >= 0`."""
    return L1(0.0, positive=True)


class Interval(NamedTuple):
    """As much of a `Norm` as a proximal map needs."""

    lower: Floats
    upper: Floats

    @method
    def span(self, k: int) -> tuple[int, int]:
        return k, k + 1

    @method
    def length(self, k: int, w: Floats) -> float:
        return 0.0

    @method
    def shrink(self, k: int, v: Floats, threshold: float) -> None:
        at = min(k, self.lower.size - 1)
        v[k] = min(max(v[k], self.lower[at]), self.upper[at])

    def n_groups(self, n_columns: int) -> int:
        if self.lower.size not in (1, n_columns):
            raise ValueError(f"the box has {self.lower.size} bounds for {n_columns} columns")
        return n_columns

    def spread(self, per_group: Floats) -> Floats:
        return per_group
