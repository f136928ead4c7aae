"""A shortcut along the path of a small least-squares problem.

There the calls that arrange a round of the working-set solver cost ten times the round itself.
This keeps only the descent and the duality gap, and leaves any alpha that resists to that solver.
"""

from __future__ import annotations

import time

import numpy as np

from lasso.history import Check
from lasso.losses import Squares
from lasso.problem import Point, Problem
from lasso.solvers.curvature import pack
from lasso.solvers.descent import Effort, Quadratic, descend

_ROUNDS = 3


class QuickWalk:
    """For a problem that `suits`, at any multiple of its penalty."""

    @staticmethod
    def suits(problem: Problem) -> bool:
        """Whether it is the few unweighted rows that stand for a Gram matrix, all penalised."""
        design = problem.design
        is_penalised = problem.origin.loss > 0 and not problem.penalty.unpenalised().any()
        is_reduced = design.is_local and isinstance(problem.loss, Squares)
        return is_reduced and design.shape[1] <= 600 and is_penalised

    def __init__(self, problem: Problem) -> None:
        assert isinstance(problem.loss, Squares)
        self._target, self._unit = problem.loss.target, problem.origin.loss
        columns, scales = problem.design.columns(np.arange(problem.design.shape[1]))
        self._columns = scales[:, None] * columns.to_dense()
        self._curvature = pack(columns, scales, problem.loss.weights, centred=False)
        excess = np.zeros_like(problem.penalty.weights)
        self._bounds = self._curvature.group_bounds(problem.penalty.norm, excess)
        self._most_sweeps = 30 + 1_000_000 // (self._columns.size + 150 * scales.size)

    def solve(self, problem: Problem, start: Point, tol: float) -> tuple[Point, Check]:
        """Return a point that is no worse than `start`, and its check, which it may fail."""
        started, penalty = time.perf_counter(), problem.penalty
        w, _, scores, residual, loss, slopes = start
        assert slopes is not None
        accurate = True
        for rounds in range(_ROUNDS + 1):
            value, _, feasible, gap = audit = penalty.audit(w, slopes)
            gap = max(gap + (1 - feasible) ** 2 * loss, 0.0) / self._unit
            if gap <= tol or rounds == _ROUNDS or not accurate:
                break
            accuracy = max(0.3 * tol / max(gap, audit.unrest / self._unit), 1e-8)
            quadratic = Quadratic(w, slopes, self._curvature, self._bounds, penalty)
            effort = Effort(accuracy, 0, accuracy, self._most_sweeps)
            w, accurate = descend(quadratic, effort, seed=1 + rounds)
            scores = w @ self._columns
            residual = self._target - scores
            loss, slopes = 0.5 * float(residual @ residual), self._columns @ residual
        check = Check(rounds, time.perf_counter() - started, loss + value, gap)
        return Point(w, 0.0, scores, residual, loss, slopes), check
