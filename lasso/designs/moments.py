"""Weighted means, variances and covariances of columns, in parts that merge."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from lasso.arrays import Floats, Matrix
from lasso.compiled import TIGHT_LOOP, as_input
from lasso.designs.lines import Lines, lies_by_rows, lines_of
from lasso.designs.products import dense_products, sparse_products
from skel.kernels import kernel

CONSTANT = 1e-12  # a deviation below this share of the mean is rounding error
_LEAST_VARIANCE = 1e-290  # any less has lost digits to underflow


class Moments(NamedTuple):
    """The rows' total weight, the columns' means, and the weighted products of the deviations."""

    weight: float
    means: Floats
    scatter: Floats  # the whole matrix, or only its diagonal

    def merge(self, other: Moments) -> Moments:
        """The moments of both sets of rows."""
        weight = self.weight + other.weight
        share = other.weight / (weight or 1.0)
        apart = other.means - self.means
        means = self.means + share * apart if self.weight else other.means
        pull = self.weight * share * apart
        scatter = apart * (pull[:, None] if self.scatter.ndim == 2 else pull)
        scatter += self.scatter
        scatter += other.scatter
        return Moments(weight, means, scatter)

    def mean_square(self, factors: Floats, shifts: Floats) -> Floats:
        """The mean square over the rows of `row·factors + shift`, for each row of `factors`."""
        variances = np.einsum("ij,ij->i", factors @ self.scatter, factors) / self.weight
        return np.maximum(variances, 0) + (factors @ self.means + shifts) ** 2

    def per_weight(self) -> Moments:
        """The moments once the weights are made to add up to 1."""
        return Moments(1.0, self.means, self.scatter / self.weight)

    def squares(self, centred: bool) -> Floats:
        """Each column's weighted sum of squares; exactly zero if centring leaves nothing."""
        own = self.scatter.diagonal() if self.scatter.ndim == 2 else self.scatter
        offset = self.weight * self.means**2
        own = np.where(own > CONSTANT**2 * offset, own, 0.0)
        return own if centred else own + offset

    def unit_scales(self) -> Floats:
        """The factors that give each column a variance of 1, or leave a constant one as it is."""
        variances = self.squares(centred=True) / self.weight
        return 1 / np.sqrt(np.where(variances > _LEAST_VARIANCE, variances, 1.0))

    def gram(self, centred: bool) -> Floats:
        """The weighted products of all pairs of columns."""
        varies = self.squares(centred=True) > 0
        gram = self.scatter if varies.all() else self.scatter * np.outer(varies, varies)
        return gram if centred else gram + self.weight * np.outer(self.means, self.means)

    def equivalent_rows(self, centred: bool) -> Floats:
        """A few rows of weight 1 whose columns have the same products. The last has the means."""
        lengths = np.sqrt(self.squares(centred=True))
        inverse = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
        factor, pivots, rank, _ = lapack.dpstrf(self.scatter * np.outer(inverse, inverse), 1e-15)
        rows = np.zeros((rank + 1, lengths.size), order="F")
        rows[:rank, pivots - 1] = np.triu(factor[:rank]) * lengths[pivots - 1]
        if not centred:
            rows[rank] = np.sqrt(self.weight) * self.means
        return rows


def column_moments(matrix: Matrix, weights: Floats) -> Moments:
    """Moments with only the diagonal of the scatter."""
    weight, width = float(weights.sum()), matrix.shape[1]
    lines, by_rows = lines_of(matrix), lies_by_rows(matrix)
    means = (lines.combine if by_rows else lines.dots)(weights) / (weight or 1.0)
    squares, covered = np.zeros(width), np.zeros(width)
    _add_deviations(lines, by_rows, as_input(weights), means, squares, covered)
    uncovered = weight - covered  # the weight of a sparse column's zeros
    uncovered[uncovered < 1e-10 * weight] = 0
    return Moments(weight, means, squares + uncovered * means**2)


def joint_moments(matrix: Matrix, weights: Floats, target: Floats | None = None) -> Moments:
    """Moments with the whole scatter matrix, and `target`, if any, as one more column."""
    weight, width = float(weights.sum()), matrix.shape[1] + (target is not None)
    if weight == 0:
        return Moments(0.0, np.zeros(width), np.zeros((width, width)))
    products = dense_products if isinstance(matrix, np.ndarray) else sparse_products
    means, sums, lower = products(matrix, weights, weights if target is None else target)
    scatter = np.empty((width, width))
    _centre(lower, sums, weight, means, scatter)
    return Moments(weight, means[:width], scatter)


@kernel(**TIGHT_LOOP)
def _centre(lower: Floats, sums: Floats, weight: float, origin: Floats, scatter: Floats) -> None:
    """Move `origin` to the means, and fill both triangles of `scatter` with products about it."""
    for i in range(scatter.shape[0]):
        offset = sums[i] / weight
        origin[i] += offset
        for j in range(i + 1):
            scatter[i, j] = scatter[j, i] = lower[i, j] - offset * sums[j]


@kernel(**TIGHT_LOOP)
def _add_deviations(
    lines: Lines, by_rows: bool, weights: Floats, means: Floats, squares: Floats, covered: Floats
) -> None:
    for line in range(lines.starts.size):
        start, count = lines.extent(line)
        if by_rows:
            for k in range(count):
                j, value = lines.entry_at(start, k)
                squares[j] += weights[line] * (value - means[j]) ** 2
                covered[j] += weights[line]
        else:
            total, weight = 0.0, 0.0
            for k in range(count):
                i, value = lines.entry_at(start, k)
                total += weights[i] * (value - means[line]) ** 2
                weight += weights[i]
            squares[line], covered[line] = total, weight
