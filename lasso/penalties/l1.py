"""The lasso and the elastic net: every coefficient is a group of its own."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lasso.arrays import Floats, Indices, Mask
from lasso.compiled import method
from lasso.penalties.penalty import Face, Penalty


def L1(alpha: ArrayLike = 1.0, *, positive: bool = False) -> Penalty:
    """`alpha * |w|_1`, with one `alpha` for all coefficients or one for each."""
    return ElasticNet(alpha, 1.0, positive=positive)


def ElasticNet(alpha: ArrayLike = 1.0, l1_ratio: float = 0.5, *, positive: bool = False) -> Penalty:
    """`alpha * (l1_ratio * |w|_1 + (1 - l1_ratio) / 2 * |w|^2)`."""
    weights = np.atleast_1d(np.asarray(alpha, dtype=np.float64))
    return Penalty(AbsoluteValue(bool(positive)), l1_ratio * weights, (1 - l1_ratio) * weights)


class AbsoluteValue(NamedTuple):
    """The `Norm` of groups of one."""

    positive: bool  # forbids negative coefficients

    @method
    def span(self, k: int) -> tuple[int, int]:
        return k, k + 1

    @method
    def length(self, k: int, w: Floats) -> float:
        return abs(w[k])

    @method
    def dual_length(self, k: int, v: Floats) -> float:
        return max(v[k], 0.0) if self.positive else abs(v[k])

    @method
    def shrink(self, k: int, v: Floats, threshold: float) -> None:
        v[k] = np.copysign(max(self.dual_length(k, v) - threshold, 0.0), v[k])

    @method
    def differentiate(self, k: int, w: Floats, weight: float, face: Face) -> None:
        face.gradient[k], face.stiffness[k] = np.copysign(weight, w[k]), 0.0
        face.kinks[k] = weight > 0 or self.positive

    def n_groups(self, n_columns: int) -> int:
        return n_columns

    def members(self, groups: Indices) -> Indices:
        return groups

    def take(self, groups: Indices) -> AbsoluteValue:
        return self

    def spread(self, per_group: Any) -> Any:
        return per_group

    def restricted(self, kept: Mask) -> tuple[AbsoluteValue, Indices]:
        return self, np.flatnonzero(kept)
