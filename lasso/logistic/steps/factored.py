"""Newton steps from the Hessian itself, for few columns or for a working set of many."""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

from lasso.arrays import Floats, Indices
from lasso.logistic.costs import Costs, Step
from lasso.logistic.objective import Objective, Point
from lasso.logistic.steps.hessians import reduced_hessian
from lasso.solvers.descent import Quadratic
from lasso.solvers.gram import Gram, minimise

_DAMPINGS = 10.0 ** np.arange(-14, 1, 2)  # as shares of the diagonal
_ONCE = np.ones(1)


class Factored:
    """The Hessian of some groups' coefficients at `point`.

    It goes on serving later points and other alphas for as long as it gives good steps.
    """

    def __init__(self, objective: Objective, point: Point, costs: Costs, groups: Indices) -> None:
        self.point, self._groups = point, groups
        self._members = costs.penalty.norm.members(groups)
        self._places = costs.places(self._members)
        self._hessian = reduced_hessian(objective, point, *self._places)
        self._varies = self._hessian.matrix.diagonal() > 0
        self._factor: tuple[Costs, Floats] | None = None

    def holds(self, groups: Indices) -> bool:
        return groups is self._groups or bool(np.isin(groups, self._groups).all())

    def step(self, point: Point, costs: Costs, goal: float) -> Step:
        """Minimise the penalised quadratic model. A gap below `goal` is of no further use."""
        matrix, means, intercept_inverse = self._hessian
        intercept_slopes, w = point.slopes[-1, : len(means)], point.theta[self._places]
        shift = intercept_inverse.dot(intercept_slopes)
        gain = float(shift.dot(intercept_slopes))
        slopes = (point.slopes[self._places] - intercept_slopes.dot(means)) * self._varies
        if costs.is_smooth:
            slopes -= costs.ridge[self._members] * w
            move = self._solve(costs, slopes)
            gain = gap = gain + abs(float(move.dot(slopes)))
        else:
            move = self._descend(point, costs, w, slopes, goal) - w
            response, predicted = matrix.dot(move), costs.flat(point.slopes).copy()
            predicted[self._members] = slopes - response
            gain += abs(float(move.dot(response)))  # rounding can leave the Hessian indefinite
            gap = costs.gap(point, predicted, gain)
        change = np.zeros(point.theta.shape)
        change[self._places], change[-1, : len(means)] = move, shift - means.dot(move)
        return Step(change, gain, gap)

    def _solve(self, costs: Costs, slopes: Floats) -> Floats:
        """By Cholesky's factor, with the least damping that allows one."""
        if self._factor is None or self._factor[0] is not costs:
            diagonal = self._hessian.matrix.diagonal() + costs.ridge[self._members]
            for damping in _DAMPINGS:
                damped = self._hessian.matrix.copy()
                damped.flat[:: slopes.size + 1] = diagonal * (1 + damping) + (diagonal == 0)
                factor, failed = lapack.dpotrf(damped.T, clean=False, overwrite_a=True)
                if not failed:
                    break
            self._factor = costs, factor
        return lapack.dpotrs(self._factor[1], slopes)[0]

    def _descend(
        self, point: Point, costs: Costs, w: Floats, slopes: Floats, goal: float
    ) -> Floats:
        """The lasso's solver for a Gram matrix. Its gap says nothing of free coefficients."""
        gram, penalty = Gram(self._hessian.matrix), costs.penalty.take(self._groups)
        quadratic = Quadratic(w, slopes, gram, gram.group_bounds(penalty), penalty)
        tol = -1.0 if costs.any_free else 0.05 * goal
        return minimise(quadratic, point.loss, _ONCE, w, tol).coefs[0]
