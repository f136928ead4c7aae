"""Proximal gradient steps that cannot overshoot, for the first-order solvers."""

from __future__ import annotations

import numpy as np

from lasso.arrays import Floats, Mask
from lasso.crowding import crowding
from lasso.solvers.monitor import Monitor
from lasso.solvers.problem import Point, Problem

_CHECK_EVERY = 10  # iterations; a check costs as much as one of them
_POWER_ITERATIONS = 8


class Stepper:
    """Steps by `1 / (crowding * curvature)` in each group.

    `curvature` is that of the group's steepest column, which makes units irrelevant. `crowding`
    says how far the columns that move together reinforce each other. Every step is measured, and
    one that was more crowded than assumed is taken again, so the loss's bound always holds.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem, norm = problem, problem.penalty.norm
        self._rows = problem.loss.max_curvature
        squares = problem.design.moments(self._rows).squares(problem.fit_intercept)
        self._varies = squares > 0
        self.group_of = norm.spread(np.arange(problem.penalty.weights.size))
        self._curvature = np.zeros_like(problem.penalty.weights)
        np.maximum.at(self._curvature, self.group_of, squares)
        self._curvature[self._curvature == 0] = 1.0
        self._by_column = self._curvature[self.group_of]
        self.crowding = 1.0

    def step(
        self, problem: Problem, point: Point, correlations: Floats, moving: Mask | bool = True
    ) -> Point:
        """Step the `moving` coefficients, which are whole groups."""
        while True:
            steps = 1 / (self.crowding * self._curvature)
            ahead = point.w + steps[self.group_of] * correlations * self._varies
            w = np.where(moving, problem.penalty.prox(ahead, steps), point.w)
            change = problem.design.times(w - point.w)
            measured = self._crowding(w - point.w, change)
            if not measured > self.crowding:
                return problem.point(w, point.scores + change, point.intercept)
            self.crowding = 1.2 * measured

    def worst_crowding(self, moving: Mask) -> float:
        """Estimate the largest crowding of any step on the `moving` columns."""
        design, scale = self._problem.design, np.sqrt((moving & self._varies) / self._by_column)

        def times(v: Floats) -> Floats:
            return scale * design.correlate(self._rows * self._centred(design.times(scale * v)))

        return crowding(times, scale.size, _POWER_ITERATIONS)

    def inner(self, a: Floats, b: Floats) -> float:
        """The inner product in which steps are measured."""
        return float(self._by_column @ (a * b))

    def _crowding(self, direction: Floats, change: Floats) -> float:
        alone = self.inner(direction, direction)
        return float(self._rows @ self._centred(change) ** 2 / alone) if alone else 0.0

    def _centred(self, change: Floats) -> Floats:
        return change - self._problem.fit_intercept * (self._rows @ change) / self._rows.sum()


def certified(problem: Problem, point: Point, monitor: Monitor) -> Point | None:
    """Count an iteration. Now and then check `point` afresh, and return it if it is the last."""
    monitor.iterations += 1
    if monitor.iterations % _CHECK_EVERY and monitor.iterations < monitor.max_iter:
        return None
    point = problem.correlated(problem.point(point.w, intercept=point.intercept))
    return point if monitor.accepts(point) else None
