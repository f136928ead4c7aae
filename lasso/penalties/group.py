"""The group lasso and the sparse group lasso."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lasso.arrays import Floats, Indices, Mask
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
    shares = (1 - float(l1_ratio)) * np.sqrt(counts, dtype=np.float64)
    norm = GroupNorm(_starts(counts), shares, float(l1_ratio), AbsoluteValue(bool(positive)))
    return Penalty(norm, np.atleast_1d(np.asarray(alpha, dtype=np.float64)), np.zeros(1))


class GroupNorm(NamedTuple):
    """The `Norm` that mixes a group's Euclidean length with its L1 norm."""

    starts: Indices  # and, last, where the last group stops
    shares: Floats  # the factor on each group's Euclidean length
    l1_ratio: float
    entry: AbsoluteValue

    @method
    def span(self, k: int) -> tuple[Any, Any]:
        return np.uint32(self.starts[k]), np.uint32(self.starts[k + 1])  # unsigned loops vectorise

    @method
    def length(self, k: int, w: Floats) -> float:
        (start, stop), total, squares = self.span(k), 0.0, 0.0
        for j in range(start, stop):
            total += abs(w[j])
            squares += w[j] * w[j]
        return self.l1_ratio * total + self.shares[k] * np.sqrt(squares)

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
            size, share = np.sqrt(squares), self.shares[k]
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
            kept = max(1 - self.shares[k] * threshold / np.sqrt(squares), 0.0)
            for j in range(start, stop):
                v[j] *= kept

    @method
    def differentiate(self, k: int, w: Floats, weight: float, face: Face) -> None:
        (start, stop), squares = self.span(k), 0.0
        for j in range(start, stop):
            self.entry.differentiate(j, w, self.l1_ratio * weight, face)
            squares += w[j] * w[j]
        stiffness = weight * self.shares[k] / np.sqrt(squares) if squares > 0 else 0.0
        for j in range(start, stop):
            face.gradient[j] += stiffness * w[j]
            face.stiffness[j] = stiffness
            face.spokes[j] = np.sqrt(stiffness) * (w[j] / np.sqrt(squares)) if squares > 0 else 0.0
            # A group's only kink is at zero, but Newton's method would leap past it every time.
            face.kinks[j] += weight > 0

    def n_groups(self, n_columns: int) -> int:
        if n_columns != self.starts[-1]:
            raise ValueError(f"the groups cover {self.starts[-1]} columns, not {n_columns}")
        return self.starts.size - 1

    def members(self, groups: Indices) -> Indices:
        sizes = np.diff(self.starts)[groups]
        return np.repeat(self.starts[groups] - _starts(sizes)[:-1], sizes) + np.arange(sizes.sum())

    def take(self, groups: Indices) -> GroupNorm:
        return self._replace(
            starts=_starts(np.diff(self.starts)[groups]), shares=self.shares[groups]
        )

    def spread(self, per_group: Any) -> Any:
        return np.repeat(per_group, np.diff(self.starts))

    def restricted(self, kept: Mask) -> tuple[GroupNorm, Indices]:
        sizes = np.diff(_starts(kept)[self.starts])
        groups = np.flatnonzero(sizes)
        return self._replace(starts=_starts(sizes[groups]), shares=self.shares[groups]), groups


def _starts(sizes: ArrayLike) -> Indices:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.intp)
