"""The fast solver: proximal Newton steps on a working set of the groups that matter."""

from __future__ import annotations

from typing import Any

import numpy as np

from lasso.arrays import Floats, Indices
from lasso.designs import Piece, correlate, join
from lasso.losses import Squares
from lasso.solvers.monitor import Monitor
from lasso.solvers.problem import Point, Problem
from lasso.solvers.subproblem import Subproblem
from skel import Again, loop, map, pipe, reduce

_NEAR = 0.95  # a group at zero is a candidate once its pull is this near to moving it
# While few groups are active, a round admits about as many as cost one pass to sweep:
_LEAST_COLUMNS = 700
_LEAST_SHARES = 0.02, 0.15  # but within these shares of all groups,
_LEAST_GROUPS = 10  # and no fewer than this.
_FILLED = 0.8  # a working set with this share active was far too small
_MOST_SHARE = 0.4  # of tall data; a larger set takes all, lest each newcomer force a new copy
_ALL_AT_ONCE = 60_000  # stored entries up to which choosing costs more than it saves


class WorkingSets:
    """Each round scores all columns in parallel and then solves for the strongest alone."""

    max_iter = 1000

    def __init__(self, problem: Problem) -> None:
        self._shuffle = np.random.default_rng(0).permutation
        self._excess = np.zeros_like(problem.penalty.weights)  # see `Curvature.group_bounds`
        self._subproblem: Subproblem | None = None
        # Other losses pack their columns afresh in every round, so each spare one costs.
        self._may_take_all = problem.design.in_memory and isinstance(problem.loss, Squares)

    def solve(self, problem: Problem, start: Point, monitor: Monitor) -> Point:
        design, point = problem.design, start

        def step(correlations: Piece) -> Any:
            nonlocal point
            point = point._replace(correlations=design.arrange(correlations.values))
            if monitor.accepts(point):
                return point
            point = self._improve(problem, point, monitor)
            return Again(point.residual)

        if monitor.accepts(start):
            return start
        point = self._improve(problem, start, monitor)
        return loop(pipe(map(correlate, over=design.tiles), reduce(join), step))(point.residual)

    def _improve(self, problem: Problem, point: Point, monitor: Monitor) -> Point:
        """Choose a working set, or keep the last if it still serves, and solve on it."""
        monitor.iterations += 1
        groups, held = self._choose(problem, monitor.pulls), self._subproblem
        churn = (
            held.lacks(groups[monitor.pulls[groups] > 1])
            if held
            else float(groups.size < monitor.pulls.size)
        )
        if held is None or churn > 0 or not held.suits(groups):
            held = self._subproblem = None  # frees its columns first
            held = self._subproblem = self._cut_down(problem, self._shuffle(groups))
        return held.improve(problem, point, monitor.need, churn)

    def _cut_down(self, problem: Problem, groups: Indices) -> Subproblem:
        return Subproblem(problem, groups, self._excess)

    def _choose(self, problem: Problem, pulls: Floats) -> Indices:
        """The active groups, and usually as many again of those that are pulled hardest."""
        if problem.design.n_stored <= _ALL_AT_ONCE:
            return np.arange(pulls.size)
        groups = (pulls > _NEAR).nonzero()[0]
        n_active = int(np.count_nonzero(np.isinf(pulls[groups])))
        (n, p), (fewest, most) = problem.design.shape, _LEAST_SHARES
        least = pulls.size * min(max(_LEAST_COLUMNS / p, fewest), most)
        room = n_active + max(n_active, int(least), _LEAST_GROUPS)
        if self._subproblem and n_active > _FILLED * self._subproblem.groups.size:
            # While there are rows to spare, more will be needed.
            room = max(room, min(4 * n_active, pulls.size * n // (2 * p)))
        if groups.size > room:
            groups = groups[(-pulls[groups]).argpartition(room)[:room]]
        if self._may_take_all and n >= p and groups.size > _MOST_SHARE * pulls.size:
            return np.arange(pulls.size)
        return groups if groups.size else np.zeros(1, np.intp)
