"""Dual points that are better than the residual itself."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from lasso.arrays import Floats, Indices
from lasso.designs.moments import CONSTANT
from lasso.solvers.cholesky import damped_inverse
from lasso.solvers.problem import Point, Problem


class Projection:
    """Takes from the residual what a Newton step on the unpenalised coefficients would.

    Where nothing is penalised, the duality gap at that dual point is the Newton decrement.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.unpenalised = problem.penalty.unpenalised()
        self._inverted: tuple[Indices, Floats, Callable[[Floats], Floats]] | None = None

    def __call__(self, point: Point) -> tuple[Floats, Floats]:
        """Return the dual point and its correlations with the columns."""
        assert point.correlations is not None
        dual, correlations = point.residual, point.correlations
        if not self.unpenalised.any():
            return dual, correlations
        design, penalty = self.problem.design, self.problem.penalty
        curvature = self.problem.loss.curvature(point.scores)
        free = np.zeros_like(self.unpenalised)
        while True:
            # A coefficient that a constraint holds at zero needs no projection.
            wishes = penalty.feasible(correlations)
            joining = self.unpenalised & ~free & ((wishes != 0) | (point.w != 0))
            if not joining.any():
                return dual, np.where(free, 0.0, correlations)
            free |= joining
            columns = np.flatnonzero(free)
            step = self._inverse(columns, curvature)(point.correlations[columns])
            dual = point.residual - self._response(columns, curvature, step)
            correlations = design.correlate(dual)

    def settled(self, point: Point, noise: Floats) -> tuple[Floats, Floats] | None:
        """The residual after a Newton step on all that is not zero, and its correlations.

        Where columns share a huge mean, the last bit of a coefficient moves the correlations by
        more than `tol` allows. This step is taken in the residual, which has the bits for it.
        It does not chase the `noise` in each correlation.
        """
        assert point.correlations is not None
        design, penalty = self.problem.design, self.problem.penalty
        columns = np.flatnonzero(point.w)
        if not 0 < columns.size <= design.largest_gram:
            return None
        curvature = self.problem.loss.curvature(point.scores)
        gradient, stiffness, spokes, _ = (part[columns] for part in penalty.face(point.w))
        group_of = penalty.norm.spread(np.arange(penalty.weights.size))[columns]
        bends = np.diag(stiffness) - np.outer(spokes, spokes) * (group_of == group_of[:, None])
        inverse = self._invert_exactly(columns, curvature, bends)
        dual, correlations = point.residual, point.correlations
        for _ in range(2):  # the second step mends the rounding of the first
            excess = correlations[columns] - gradient
            step = inverse(excess - excess.clip(-noise[columns], noise[columns]))
            gradient += stiffness * step - spokes * np.bincount(group_of, spokes * step)[group_of]
            dual = dual - self._response(columns, curvature, step)
            correlations = design.correlate(dual)
        return self(point._replace(residual=dual, correlations=correlations))

    def _response(self, columns: Indices, curvature: Floats, step: Floats) -> Floats:
        """How much a step on `columns`, and the intercept's answer to it, lower the residual."""
        w = np.zeros(self.unpenalised.size)
        w[columns] = step
        scores = self.problem.design.times(w)
        if self.problem.fit_intercept:
            scores -= curvature @ scores / curvature.sum()
        return curvature * scores

    def _inverse(self, columns: Indices, curvature: Floats) -> Callable[[Floats], Floats]:
        known = self._inverted
        if not (known and all(map(np.array_equal, known[:2], (columns, curvature)))):
            known = self._inverted = columns, curvature, self._invert(columns, curvature)
        return known[2]

    def _invert_exactly(
        self, columns: Indices, curvature: Floats, bends: Floats | float = 0.0
    ) -> Callable[[Floats], Floats]:
        """Give the product with the inverse of the loss's Hessian plus the penalty's `bends`.

        Without an intercept, huge means would swamp the deviations in that matrix. So each column
        first gives up its mean, by taking away a multiple of one pivot column.
        """
        moments = self.problem.design.moments_of(columns, curvature)
        weight, means, hessian = moments.weight, moments.means, moments.gram(centred=True)
        hessian += bends
        if self.problem.fit_intercept or not (means**2).any():
            return damped_inverse(hessian).dot
        pivot = np.argmax(means**2 / (hessian.diagonal() + (CONSTANT * means) ** 2 + 1e-300))
        multiples = means / means[pivot]
        multiples[pivot] = 0.0
        hessian -= np.outer(hessian[:, pivot], multiples)
        hessian -= np.outer(multiples, hessian[pivot])
        hessian[pivot, pivot] += weight * means[pivot] ** 2
        inverse = damped_inverse(hessian)

        def times(slopes: Floats) -> Floats:
            step = inverse @ (slopes - multiples * slopes[pivot])
            step[pivot] -= multiples @ step
            return step

        return times

    def _invert(self, columns: Indices, curvature: Floats) -> Callable[[Floats], Floats]:
        design, centred = self.problem.design, self.problem.fit_intercept
        if columns.size <= design.largest_gram:
            return self._invert_exactly(columns, curvature)
        from scipy.sparse.linalg import LinearOperator, cg

        def product(step: Floats) -> Floats:
            return design.correlate(self._response(columns, curvature, step))[columns]

        diagonal = design.moments(curvature).squares(centred)[columns]
        scales = np.divide(1, diagonal, out=np.zeros_like(diagonal), where=diagonal > 0)
        hessian, jacobi = (
            LinearOperator((columns.size,) * 2, apply, dtype=float)
            for apply in (product, scales.__mul__)
        )
        return lambda slopes: cg(hessian, slopes, rtol=1e-9, M=jacobi)[0]
