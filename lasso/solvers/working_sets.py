"""The fast solver: proximal Newton steps on a working set of the groups that matter."""

from __future__ import annotations

from typing import Any

import numpy as np

from lasso.arrays import Floats, Indices
from lasso.designs import Piece, correlate, join
from lasso.problem import Point, Problem
from lasso.solvers.monitor import Monitor
from lasso.solvers.subproblem import Subproblem
from skel import Again, loop, map, pipe, reduce

_NEAR = 0.9  # a group at zero is a candidate once its pull is this near to moving it
_LEAST_COLUMNS, _LEAST_GROUPS = 500, 10  # the candidates admitted in a round, if few are active


class WorkingSets:
    """Each round scores all columns in parallel and then solves for the strongest alone."""

    max_iter = 1000

    def __init__(self, problem: Problem) -> None:
        self._random = np.random.default_rng(0)
        self._excess = np.zeros_like(problem.penalty.weights)  # see `Curvature.group_bounds`
        self._subproblem: Subproblem | None = None

    def solve(self, problem: Problem, start: Point, monitor: Monitor) -> Point:
        design, point = problem.design, start

        def step(correlations: Piece) -> Any:
            nonlocal point
            point = point._replace(correlations=design.arrange(correlations))
            if monitor.accepts(point):
                return point
            point = self._improve(problem, point, monitor)
            return Again(point.residual)

        if monitor.accepts(start):
            return start
        point = self._improve(problem, start, monitor)
        return loop(pipe(map(correlate, over=design.tiles), reduce(join), step))(point.residual)

    def _improve(self, problem: Problem, point: Point, monitor: Monitor) -> Point:
        monitor.iterations += 1
        groups = self._choose(problem, monitor.pulls)
        if self._subproblem is None or not self._subproblem.suits(groups):
            self._subproblem = None  # frees its columns first
            self._subproblem = Subproblem(problem, self._random.permutation(groups), self._excess)
        return self._subproblem.improve(problem, point, monitor.tol / monitor.gap)

    def _choose(self, problem: Problem, pulls: Floats) -> Indices:
        """The active groups, and at most as many again of those that are pulled hardest."""
        if problem.design.is_small:
            return np.arange(pulls.size)
        groups = np.flatnonzero(pulls > min(_NEAR, 0.5 * pulls.max()))
        n_active = int(np.count_nonzero(np.isinf(pulls[groups])))
        least = max(_LEAST_GROUPS, _LEAST_COLUMNS * pulls.size // problem.design.shape[1])
        room = n_active + max(least, n_active)
        if groups.size > room:
            groups = groups[np.argpartition(-pulls[groups], room)[:room]]
        return groups if groups.size else np.zeros(1, np.intp)
