"""Weighted means, variances and covariances of columns, in parts that merge."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from lasso.arrays import Floats, Matrix
from lasso.compiled import TIGHT_LOOP, as_input
from lasso.designs.lines import Lines, lies_by_rows, lines_of
from skel.kernels import kernel

CONSTANT = 1e-12  # a deviation below this share of the mean is rounding error
_CHUNK_ENTRIES = 1 << 17  # rows are centred in a buffer that stays in the cache


class Moments(NamedTuple):
    """The rows' total weight, the columns' means, and the weighted products of the deviations."""

    weight: float
    means: Floats
    scatter: Floats  # the whole matrix, or only its diagonal

    def merge(self, other: Moments) -> Moments:
        """The moments of both sets of rows."""
        weight = self.weight + other.weight
        if self.weight == 0 or other.weight == 0:
            return self if self.weight else other
        apart = other.means - self.means
        between = np.outer(apart, apart) if self.scatter.ndim == 2 else apart**2
        between *= self.weight * other.weight / weight
        means = self.means + apart * (other.weight / weight)
        return Moments(weight, means, self.scatter + other.scatter + between)

    def squares(self, centred: bool) -> Floats:
        """Each column's weighted sum of squares; exactly zero if centring leaves nothing."""
        own = self.scatter.diagonal() if self.scatter.ndim == 2 else self.scatter
        offset = self.weight * self.means**2
        return np.where(own > CONSTANT**2 * offset, own, 0.0) + (0.0 if centred else offset)

    def gram(self, centred: bool) -> Floats:
        """The weighted products of all pairs of columns."""
        varies = self.squares(centred=True) > 0
        gram = self.scatter * np.outer(varies, varies)
        return gram if centred else gram + self.weight * np.outer(self.means, self.means)

    def equivalent_rows(self, centred: bool) -> Floats:
        """A few rows of weight 1 whose columns have the same products."""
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
    extra = np.ones((weights.size, 1 + (target is not None)), order="F")
    width = matrix.shape[1] + extra.shape[1] - 1
    if not weights.any():
        return Moments(0.0, np.zeros(width), np.zeros((width, width)))
    # Products are taken about one of the rows, lest large means swamp the deviations.
    first = int(weights.argmax())
    if target is not None:
        extra[:, 0] = target - target[first]
    products = _sparse_products if sparse.issparse(matrix) else _dense_products
    with np.errstate(invalid="ignore", over="ignore"):  # the caller looks for such values
        origin, gram = products(matrix, weights, extra, first)
        weight, sums = gram[-1, -1], gram[-1, :-1]
        origin = origin if target is None else np.append(origin, target[first])
        scatter = gram[:-1, :-1] - np.outer(sums, sums / weight)
        return Moments(weight, origin + sums / weight, scatter)


def _dense_products(
    matrix: Matrix, weights: Floats, extra: Floats, first: int
) -> tuple[Floats, Floats]:
    """An origin, and the Gram matrix of `[matrix - origin, extra]`."""
    n, p = matrix.shape
    origin, width = matrix[first].astype(np.float64), p + extra.shape[1]
    height = min(n, max(_CHUNK_ENTRIES // width, 512))
    buffer = np.empty((height, width), order="C" if lies_by_rows(matrix) else "F")
    gram = np.zeros((width, width))
    for start in range(0, n, height):
        rows = slice(start, start + height)
        own = weights[rows]
        chunk, common = buffer[: own.size], own.max()
        np.subtract(matrix[rows], origin, out=chunk[:, :p])
        chunk[:, p:] = extra[rows]
        if own.min() < common:
            chunk *= np.sqrt(own / common)[:, None]
        gram += common * (chunk.T @ chunk if common else 0 * chunk.sum())
    return origin, gram


def _sparse_products(
    matrix: Matrix, weights: Floats, extra: Floats, first: int
) -> tuple[Floats, Floats]:
    """As `_dense_products`. Only columns without zeros can have large means, or are shifted."""
    matrix = matrix.tocsr()
    n, p = matrix.shape
    counts = np.zeros(p, np.intp)
    np.add.at(counts, matrix.indices, 1)
    origin = np.where(counts == n, matrix[[first]].toarray()[0].astype(np.float64), 0.0)
    gram = np.zeros((p + extra.shape[1],) * 2)
    _add_products(lines_of(matrix), as_input(weights), origin, np.ascontiguousarray(extra), gram)
    gram = np.triu(gram) + np.triu(gram, 1).T
    gram[p:, p:] = extra.T @ (weights[:, None] * extra)
    return origin, gram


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


@kernel(**TIGHT_LOOP)
def _add_products(
    rows: Lines, weights: Floats, origin: Floats, extra: Floats, gram: Floats
) -> None:
    """Add to the upper triangle of `gram`, in the rows of the matrix's own columns."""
    for i in range(weights.size):
        start, count = rows.extent(i)
        for k in range(count):
            j, value = rows.entry_at(start, k)
            weighted = weights[i] * (value - origin[j])
            for later in range(k, count):
                other, value = rows.entry_at(start, later)
                gram[j, other] += weighted * (value - origin[other])
            for column in range(extra.shape[1]):
                gram[j, origin.size + column] += weighted * extra[i, column]
