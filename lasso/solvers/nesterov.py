"""Accelerated proximal gradient descent, with restarts."""

from __future__ import annotations

from typing import Any

from lasso.designs import Piece, correlate, join
from lasso.solvers.monitor import Monitor
from lasso.solvers.problem import Point, Problem
from lasso.solvers.steps import Stepper, certified
from skel import Again, loop, map, pipe, reduce


class Nesterov:
    """Steps on all columns from a point ahead of the last, and restarts when that was too far."""

    max_iter = 100_000

    def __init__(self, problem: Problem) -> None:
        self._stepper = Stepper(problem)

    def solve(self, problem: Problem, start: Point, monitor: Monitor) -> Point:
        design, last, ahead, streak = problem.design, start, start, 0

        def step(piece: Piece) -> Any:
            nonlocal last, ahead, streak
            correlations = design.arrange(piece.values)
            point = self._stepper.step(problem, ahead, correlations)
            turned_back = self._stepper.inner(point.w - ahead.w, point.w - last.w) < 0
            streak = 0 if turned_back else streak + 1
            ahead, last = _beyond(problem, last, point, streak / (streak + 3)), point
            return certified(problem, point, monitor) or Again(ahead.residual)

        if monitor.accepts(start):
            return start
        return loop(pipe(map(correlate, over=design.tiles), reduce(join), step))(start.residual)


def _beyond(problem: Problem, last: Point, point: Point, momentum: float) -> Point:
    def ahead(now: Any, before: Any) -> Any:
        return now + momentum * (now - before)

    scores, intercept = ahead(point.scores, last.scores), ahead(point.intercept, last.intercept)
    return problem.point(ahead(point.w, last.w), scores, intercept)
