"""Working sets whose subproblems are solved by asynchronous coordinate updates."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from lasso.arrays import Floats, Indices, Matrix
from lasso.designs.moments import column_moments
from lasso.fixedpoint import LeastSquares, forward_backward
from lasso.fixedpoint.running.settings import Settings
from lasso.fixedpoint.running.solving import search
from lasso.solvers.descent import Effort, Quadratic
from lasso.solvers.problem import Point, Problem
from lasso.solvers.subproblem import Subproblem
from lasso.solvers.working_sets import WorkingSets

_ROUGHEST = 0.1  # the share of its residual that a subproblem may be left with
_MOST_SWEEPS = 300
_LEAST_CURVATURE = 1e-6  # as a share of its bound


class Asynchronous(WorkingSets):
    """Between checks of the gap, agents minimise the loss's quadratic model at their own pace."""

    def __init__(self, problem: Problem, staleness: int | None = 8) -> None:
        super().__init__(problem)
        self._staleness = staleness
        self._may_take_all = False  # the agents get a new copy in every round

    def _cut_down(self, problem: Problem, groups: Indices) -> Subproblem:
        subproblem = _ByAgents(problem, groups, self._excess)
        subproblem.staleness = self._staleness
        return subproblem


class _ByAgents(Subproblem):
    staleness: int | None

    def _descend(
        self, problem: Problem, point: Point, quadratic: Quadratic, effort: Effort
    ) -> tuple[Floats, bool]:
        loss, free = problem.loss, int(problem.fit_intercept)
        weights = np.maximum(loss.curvature(point.scores), _LEAST_CURVATURE * loss.max_curvature)
        matrix = _with_intercept(self._matrix(), weights) if free else self._matrix()
        start = np.append(quadratic.anchor, np.zeros(free))
        target = matrix @ start + point.residual / np.maximum(weights, 1e-300)
        squares = LeastSquares(matrix, target, weights)
        settings = Settings(
            "shuffle",
            "async",
            self.staleness,
            eta=1.0,
            tol=min(effort.enough, _ROUGHEST),
            max_iter=min(effort.most_sweeps, _MOST_SWEEPS),
            from_start=True,
        )
        result = search(forward_backward(squares, quadratic.penalty, free=free), start, settings)
        return result.x[: start.size - free], result.converged

    def _matrix(self) -> Matrix:
        lines = self.columns
        if lines.positions is None:
            return lines.to_dense().T * self.scales
        lengths = lines.stops - lines.starts
        bounds = np.append(0, np.cumsum(lengths))
        entries = np.repeat(lines.starts - bounds[:-1], lengths) + np.arange(bounds[-1])
        values = lines.values[entries] * np.repeat(self.scales, lengths)
        shape = lines.length, lengths.size
        return sparse.csc_array((values, lines.positions[entries], bounds), shape)


def _with_intercept(matrix: Matrix, weights: Floats) -> Matrix:
    """Add a column of ones, and centre the columns that are nearly parallel to it.

    A sparse one of those is more than half full already.
    """
    moments, ones = column_moments(matrix, weights), np.ones((weights.size, 1))
    squares = moments.squares(centred=True)
    if not sparse.issparse(matrix):
        return np.hstack([(matrix - moments.means) * (squares > 0), ones])
    shifts = moments.means * (moments.weight * moments.means**2 > squares)
    if shifts.any():
        matrix = (matrix - sparse.csc_array(ones) @ sparse.csc_array(shifts[None])) * (squares > 0)
    return sparse.hstack([sparse.csc_array(matrix), sparse.csc_array(ones)], format="csc")
