"""The group lasso and the sparse group lasso."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lasso.arrays import Floats, Indices
from lasso.compiled import method
from lasso.penalties.l1 import AbsoluteValue
from lasso.penalties.penalty import Face, Penalty


def GroupL1(
    alpha: ArrayLike, sizes: ArrayLike, l1_ratio: float = 0.0, *, positive: bool = False
) -> Penalty:
    """`alpha * (l1_ratio * |w|_1 + (1 - l1_ratio) * sum of sqrt(size) * |w_g|)`.

    The groups are runs of `sizes` neighbours, with one `alpha` for all or one for each.
    """
    counts = np.asarray(sizes)
    if counts.ndim != 1 or counts.dtype.kind not in "iu" or (counts < 1).any():
        raise ValueError("sizes must list a whole number above 0 for each group")
    if not 0 <= l1_ratio <= 1:
        raise ValueError(f"l1_ratio must be between 0 and 1, not {l1_ratio!r}")
    norm = GroupNorm(_starts(counts), float(l1_ratio), AbsoluteValue(bool(positive)))
    return Penalty(norm, np.atleast_1d(np.asarray(alpha, dtype=np.float64)), np.zeros(1))


class GroupNorm(NamedTuple):
    starts: Indices  # and, last, where the last group stops
    l1_ratio: float
    entry: AbsoluteValue

    @method
    def span(self, k: int) -> tuple[Any, Any]:
        return np.uint32(self.starts[k]), np.uint32(self.starts[k + 1])  # unsigned loops vectorise

    @method
    def group_share(self, k: int) -> float:
        return (1 - self.l1_ratio) * np.sqrt(self.starts[k + 1] - self.starts[k])

    @method
    def length(self, k: int, w: Floats) -> float:
        (start, stop), total, squares = self.span(k), 0.0, 0.0
        for j in range(start, stop):
            total += abs(w[j])
            squares += w[j] * w[j]
        return self.l1_ratio * total + self.group_share(k) * np.sqrt(squares)

    @method
    def dual_length(self, k: int, v: Floats) -> float:
        # What is left of v once its entries shrink, less the group's threshold, is convex and
        # falls as the threshold grows: Newton's method climbs to its root from zero.
        (start, stop), threshold = self.span(k), 0.0
        while True:
            total, squares = 0.0, 0.0
            for j in range(start, stop):
                left = max(self.entry.dual_length(j, v) - self.l1_ratio * threshold, 0.0)
                total += left
                squares += left * left
            size, share = np.sqrt(squares), self.group_share(k)
            step = (size - share * threshold) / (self.l1_ratio * total / size + share)
            if not step > 1e-15 * threshold:
                return threshold
            threshold += step
            if self.l1_ratio == 0:
                return threshold

    @method
    def shrink(self, k: int, v: Floats, threshold: float) -> None:
        (start, stop), squares = self.span(k), 0.0
        for j in range(start, stop):
            self.entry.shrink(j, v, self.l1_ratio * threshold)
            squares += v[j] * v[j]
        if squares > 0:
            kept = max(1 - self.group_share(k) * threshold / np.sqrt(squares), 0.0)
            for j in range(start, stop):
                v[j] *= kept

    def n_groups(self, n_columns: int) -> int:
        if n_columns != self.starts[-1]:
            raise ValueError(f"the groups cover {self.starts[-1]} columns, not {n_columns}")
        return self.starts.size - 1

    def members(self, groups: Indices) -> Indices:
        sizes = np.diff(self.starts)[groups]
        return np.repeat(self.starts[groups] - _starts(sizes)[:-1], sizes) + np.arange(sizes.sum())

    def take(self, groups: Indices) -> GroupNorm:
        return self._replace(starts=_starts(np.diff(self.starts)[groups]))

    def spread(self, per_group: Any) -> Any:
        return np.repeat(per_group, np.diff(self.starts))

    def face(self, w: Floats, weights: Floats) -> Face:
        gradient, hessian, kinked = self.entry.face(w, self.l1_ratio * self.spread(weights))
        moving, starts = w[w != 0], _starts(w != 0)[self.starts]
        for k in np.flatnonzero(np.diff(starts)).tolist():
            group = slice(starts[k], starts[k + 1])
            size, weight = np.linalg.norm(moving[group]), weights[k] * self.group_share(k)
            unit = moving[group] / size
            gradient[group] += weight * unit
            hessian[group, group] = weight / size * (np.eye(unit.size) - np.outer(unit, unit))
        # A group's only kink is at zero, but Newton's method would leap past it again and again.
        return Face(gradient, hessian, kinked or bool(gradient.any()))


def _starts(sizes: ArrayLike) -> Indices:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.intp)
