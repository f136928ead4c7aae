"""Smooth functions that keep one vector cached, so that a partial derivative costs one column."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from lasso import losses
from lasso.arrays import Floats, Indices, Matrix
from lasso.designs.lines import lines_of
from lasso.designs.moments import column_moments
from lasso.fixedpoint.inputs import by_columns, positive, vector
from lasso.fixedpoint.schemes.kernels import Columns


class Smooth:
    """`loss(Ax)`, for a loss that sums over rows. The cache is `Ax`."""

    is_quadratic = False  # if so, the cache is the residual
    is_gram = False

    def __init__(self, matrix: Matrix, loss: Any) -> None:
        self.matrix, self.loss, self.size = matrix, loss, matrix.shape[1]
        self.rows: Floats = loss.max_curvature

    @property
    def columns(self) -> Columns:
        """The function as the kernels see it."""
        return Columns(lines_of(self.matrix), self.rows, bool(np.ptp(self.rows)), self.is_gram)

    def cache(self, scores: Floats) -> Floats:
        """Give the cache, from `Ax`."""
        return self.loss.residual(scores) if self.is_quadratic else scores

    def value(self, x: Floats, cache: Floats) -> float | None:
        """Give the value at `x`, whose cache is given."""
        return float(self.loss.value(cache))

    def gradient(self, x: Floats) -> Floats:
        """Give the gradient at `x`."""
        return -(self.loss.residual(self.matrix @ x) @ self.matrix)

    def diagonal(self) -> Floats:
        """Give each coordinate's Lipschitz constant."""
        return column_moments(self.matrix, self.rows).squares(centred=False)

    def hessian(self, some: Indices | slice = slice(None)) -> Matrix:
        """Give the bound on the second derivatives among some coordinates."""
        part = self.matrix[:, some]
        return part.T @ (part * self.rows[:, None])

    def hessian_at(self, x: Floats | None = None) -> Callable[[Floats], Floats]:
        """Give the product with the second derivatives at `x`, or with their bound."""
        rows = self.rows
        if x is not None and not self.is_quadratic:
            scores = self.matrix @ x
            nudge = 1e-6 * (1 + np.abs(scores))
            rows = self.loss.residual(scores - nudge) - self.loss.residual(scores + nudge)
            rows = np.maximum(rows, 0) / (2 * nudge)
        return lambda v: (rows * (self.matrix @ v)) @ self.matrix

    def of_rows(self, rows: slice) -> Smooth:
        """Give the terms of some rows."""
        if self.is_gram or isinstance(self.loss, _Scalar):
            raise TypeError(
                f"{type(self).__name__} cannot be cut by rows: give a list of functions"
            )
        part = object.__new__(type(self))
        loss = type(self.loss)(*(field[rows] for field in self.loss))
        Smooth.__init__(part, by_columns("A", self.matrix[rows]), loss)
        return part


class LeastSquares(Smooth):
    """`|Ax - b|^2 / 2`, with the squares times `weights` if there are any."""

    is_quadratic = True

    def __init__(self, A: Any, b: Any, weights: Any = None) -> None:
        matrix = by_columns("A", A)
        target = vector("b", b, matrix.shape[0])
        super().__init__(matrix, losses.Squares(target, _weights(weights, target)))

    def value(self, x: Floats, cache: Floats) -> float:
        return 0.5 * float(cache @ (cache / np.maximum(self.rows, 1e-300)))

    def gram(self) -> Quadratic:
        """Give the same function through `A'A`, where a coordinate costs nothing per row."""
        origin = np.zeros(self.size)
        return Quadratic(self.hessian(), -self.gradient(origin), self.loss.value(0.0))


class Logistic(Smooth):
    """The sum of `log(1 + exp(-y * Ax))`, for labels `y` of -1 and 1, or of 0 and 1."""

    def __init__(self, A: Any, y: Any, weights: Any = None) -> None:
        matrix = by_columns("A", A)
        target = _labels(y, matrix.shape[0])
        super().__init__(matrix, losses.Logistic(target, _weights(weights, target)))


class SquaredHinge(Smooth):
    """The sum of `max(0, 1 - y * Ax)^2`, for labels `y` of -1 and 1, or of 0 and 1."""

    def __init__(self, A: Any, y: Any, weights: Any = None) -> None:
        matrix = by_columns("A", A)
        signs = 2 * _labels(y, matrix.shape[0]) - 1
        super().__init__(matrix, _Hinge(signs, _weights(weights, signs)))


class OfAffine(Smooth):
    """The sum of `value(Ax - b)`, for a convex function that NumPy applies to each entry.

    `slope` is its derivative, and `curvature` a bound on the second.
    """

    def __init__(
        self,
        A: Any,
        b: Any,
        value: Callable[[Floats], Any],
        slope: Callable[[Floats], Any],
        curvature: float,
    ) -> None:
        matrix = by_columns("A", A)
        offset = vector("b", b, matrix.shape[0])
        bound = np.full(offset.size, positive("curvature", curvature))
        super().__init__(matrix, _Scalar(offset, value, slope, bound))


class Quadratic(Smooth):
    """`x'Qx / 2 - q'x + constant`, for a symmetric `Q` with no negative eigenvalue."""

    is_quadratic = is_gram = True

    def __init__(self, Q: Any, q: Any, constant: float = 0.0) -> None:
        matrix = by_columns("the matrix", Q)
        if matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"the matrix must be square, but its shape is {matrix.shape}")
        target = vector("the vector", q, matrix.shape[0])
        super().__init__(matrix, losses.Squares(target, np.ones(target.size)))
        self.constant, self._diagonal = constant, np.array(matrix.diagonal())
        self._require_suitable()

    def _require_suitable(self) -> None:
        lopsided = abs(self.matrix - self.matrix.T).max() > 1e-10 * abs(self.matrix).max()
        if lopsided or self.diagonal().min() < 0:
            raise ValueError("Q must be symmetric and positive semidefinite; see linear_system")

    def value(self, x: Floats, cache: Floats) -> float | None:
        return self.constant - 0.5 * float(x @ (self.loss.target + cache))

    def gradient(self, x: Floats) -> Floats:
        return self.matrix @ x - self.loss.target

    def diagonal(self) -> Floats:
        return self._diagonal

    def hessian(self, some: Indices | slice = slice(None)) -> Matrix:
        return self.matrix[:, some][some]

    def hessian_at(self, x: Floats | None = None) -> Callable[[Floats], Floats]:
        return lambda v: self.matrix @ v


class _Hinge(NamedTuple):
    signs: Floats
    weights: Floats

    @property
    def max_curvature(self) -> Floats:
        return 2 * self.weights

    def value(self, scores: Floats) -> float:
        return float(self.weights @ np.maximum(1 - self.signs * scores, 0) ** 2)

    def residual(self, scores: Floats) -> Floats:
        return 2 * self.weights * self.signs * np.maximum(1 - self.signs * scores, 0)


class _Scalar(NamedTuple):
    offset: Floats
    function: Callable[[Floats], Any]
    slope: Callable[[Floats], Any]
    max_curvature: Floats

    def value(self, scores: Floats) -> float:
        return float(np.sum(self.function(scores - self.offset)))

    def residual(self, scores: Floats) -> Floats:
        slopes = np.asarray(self.slope(scores - self.offset), dtype=np.float64)
        if slopes.shape != scores.shape:  # kernels would read past its end
            raise ValueError(f"slope gave shape {slopes.shape} for shape {scores.shape}")
        return -slopes


def dense(matrix: Matrix) -> Floats:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _weights(given: Any, target: Floats) -> Floats:
    weights = np.ones(target.size) if given is None else vector("weights", given, target.size)
    if weights.min() < 0:
        raise ValueError("weights cannot be negative")
    return weights


def _labels(given: Any, size: int) -> Floats:
    labels = vector("y", given, size)
    if not (np.isin(labels, (0, 1)).all() or np.isin(labels, (-1, 1)).all()):
        raise ValueError("y must hold only -1 and 1, or only 0 and 1")
    return (labels > 0).astype(np.float64)
