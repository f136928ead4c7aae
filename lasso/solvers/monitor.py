"""The duality gap, which certifies an answer, and the decision to stop."""

from __future__ import annotations

import time
from functools import cached_property

import numpy as np

from lasso.arrays import Floats
from lasso.history import Check, History
from lasso.penalties.penalty import Audit
from lasso.solvers.problem import Point, Problem
from lasso.solvers.projection import Projection

_PATIENCE = 12  # checks without progress before giving up


class Monitor:
    """Judges the points that a solver reaches for one problem, and keeps their history."""

    def __init__(
        self, problem: Problem, tol: float, max_iter: int, started: float | None = None
    ) -> None:
        self.problem, self.tol, self.max_iter = problem, tol, max_iter
        self.history = History()
        self.iterations = 0  # the solver counts them
        self.gap = np.inf
        self.need = 0.0  # the share to which the error has yet to fall
        self.pulls = np.empty(0)  # see `Audit`
        self._started = time.perf_counter() if started is None else started
        self._project = Projection(problem)
        self._least_objective = self._least_gap = np.inf
        self._idle = 0
        self._is_stuck = False

    def accepts(self, point: Point) -> bool:
        """Measure the gap at `point`, which has its correlations, and say whether to stop."""
        problem = self.problem
        dual, correlations = self._project(point)
        gap, audit = self._gap(point, dual, correlations)
        if self._is_stuck:
            noise = self._rounding(point)
            dual, correlations = self._project.settled(point, noise / 2) or (dual, correlations)
            allowed = self._gap(point, dual, correlations - correlations.clip(-noise, noise))
            gap, audit = allowed if allowed[0] < gap else (gap, audit)
        value, self.pulls = audit.value, audit.pulls
        self.gap = max(gap, 0.0) / problem.origin.loss if problem.origin.loss else 0.0
        self.need = self.tol / max(self.gap, audit.unrest / (problem.origin.loss or 1.0), 1e-300)
        seconds = time.perf_counter() - self._started
        self.history.append(Check(self.iterations, seconds, point.loss + value, self.gap))
        return self.gap <= self.tol or self.iterations >= self.max_iter or self._has_stalled()

    def _gap(self, point: Point, dual: Floats, correlations: Floats) -> tuple[float, Audit]:
        audit = self.problem.penalty.audit(point.w, correlations)
        return audit.gap + self.problem.loss.gap(point.scores, audit.feasible * dual), audit

    def _has_stalled(self) -> bool:
        """Notice when rounding error, not the solver, keeps the gap open."""
        objective = self.history[-1].objective
        descends = objective < self._least_objective * (1 - 1e-14)
        self._idle = 0 if descends or self.gap < 0.9 * self._least_gap else self._idle + 1
        if self._idle == 0:
            self._least_gap = min(self.gap, self._least_gap)
        self._least_objective = min(objective, self._least_objective)
        self._is_stuck |= self._idle >= 2
        return self._idle > max(_PATIENCE, len(self.history) // 2)

    def _rounding(self, point: Point) -> Floats:
        """How far rounding can move each correlation as it is summed.

        That can exceed alpha itself in a huge column, and no dual point would look feasible.
        """
        return 4 * np.finfo(float).eps * self._column_lengths * np.sqrt(2 * point.loss)

    @cached_property
    def _column_lengths(self) -> Floats:
        return np.sqrt(self.problem.design.moments(self.problem.loss.max_curvature).squares(False))
