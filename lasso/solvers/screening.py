"""The solver for columns that are costly to load: few passes, and all else done in memory."""

from __future__ import annotations

import numpy as np

from lasso.arrays import Floats, Indices, Mask
from lasso.designs.on_demand import OnDemand
from lasso.solvers.monitor import Monitor
from lasso.solvers.problem import Point, Problem
from lasso.solvers.working_sets import WorkingSets

_SURE_SHARE = 0.25  # of the room: groups pulled so hard are loaded if the pass did not keep them


class Screening:
    """Each pass checks the gap and keeps the likeliest columns; those are then solved in full."""

    max_iter = 100

    def __init__(self, problem: Problem) -> None:
        assert isinstance(problem.design.source, OnDemand)
        self._source = problem.design.source

    def solve(self, problem: Problem, start: Point, monitor: Monitor) -> Point:
        design, point = problem.design, start
        while not monitor.accepts(point):
            monitor.iterations += 1
            groups = np.flatnonzero(self._choose(problem, monitor.pulls))
            # Even the first round is solved in full: that costs less than the pass it may save.
            point = _solve_within(problem, point, groups, 0.5 * monitor.tol)
            active = design.as_stored(point.w != 0)
            correlations = self._source.correlate(point.residual, design.scales, active)
            point = point._replace(correlations=design.arrange(correlations))
        return point

    def _choose(self, problem: Problem, pulls: Floats) -> Mask:
        """The groups that are at hand, those that are active and those that are pulled hardest."""
        design, held = problem.design, self._source.held
        group_of = problem.penalty.norm.spread(np.arange(pulls.size))
        absent = ~design.ordered(held)
        chosen = (np.bincount(group_of, absent, pulls.size) == 0) | np.isinf(pulls)
        room = _SURE_SHARE * self._source.room * pulls.size / design.shape[1]
        pulled = np.flatnonzero((pulls > 1) & np.isfinite(pulls))
        chosen[pulled[np.argsort(-pulls[pulled])[: int(room) + 1]]] = True
        chosen[pulls.argmax()] = True
        return chosen


def _solve_within(problem: Problem, point: Point, groups: Indices, tol: float) -> Point:
    """Solve for some groups alone, which include all those that are not zero."""
    members = problem.penalty.norm.members(groups)
    part = problem._replace(
        design=problem.design.part(members),
        penalty=problem.penalty.take(groups),
        origin=_restricted(problem.origin, members),
    )
    solver = WorkingSets(part)
    with part.design.runtime():
        solved = solver.solve(
            part, _restricted(point, members), Monitor(part, tol, solver.max_iter)
        )
    w = np.zeros_like(point.w)
    w[members] = solved.w
    return solved._replace(w=w, correlations=None)


def _restricted(point: Point, members: Indices) -> Point:
    assert point.correlations is not None
    return point._replace(w=point.w[members], correlations=point.correlations[members])
