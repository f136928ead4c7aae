"""A problem cut down to a working set, and one proximal Newton step on it."""

from __future__ import annotations

import numpy as np

from lasso.arrays import Floats, Indices
from lasso.penalties import Penalty
from lasso.problem import Point, Problem
from lasso.solvers.curvature import Curvature, pack
from lasso.solvers.descent import Effort, Quadratic, descend
from lasso.solvers.polish import polish

_MOST_SWEEPS = 5000
_LONG_COLUMN = 256  # entries from which reading columns out of order costs little
_ENOUGH, _AMPLE, _LEAST, _NEED = 0.1, 0.03, 0.5, 0.3


class Subproblem:
    """The columns of some groups, held in the caller's process."""

    def __init__(self, problem: Problem, groups: Indices, excess: Floats) -> None:
        self.groups, self._excess = groups, excess
        self.members = problem.penalty.norm.members(groups)
        self.columns, self.scales = problem.design.columns(self.members)
        self.n_stored = int((self.columns.stops - self.columns.starts).sum())
        self._holds = np.zeros(excess.size, bool)
        self._holds[groups] = True
        self._packed: tuple[Floats, Curvature, Floats] | None = None
        self._steps = 0

    def suits(self, groups: Indices) -> bool:
        """Whether this holds all of `groups`, and not many more."""
        return 3 * self.groups.size <= 4 * groups.size and bool(self._holds[groups].all())

    def improve(self, problem: Problem, point: Point, need: float) -> Point:
        """Step towards the optimum. `need` is the share to which the gap has yet to fall."""
        assert point.correlations is not None
        penalty = problem.penalty.take(self.groups)
        row_curvature = problem.loss.curvature(point.scores)
        curvature, bounds = self._pack(problem, penalty, row_curvature)
        slopes = point.correlations[self.members] * (curvature.diagonal > 0)
        quadratic = Quadratic(point.w[self.members], slopes, curvature, bounds, penalty)
        reshuffle = self._steps > 0 or self.n_stored > _LONG_COLUMN * self.groups.size
        self._steps += 1
        w, accurate = descend(quadratic, self._effort(problem, need), self._steps, reshuffle)
        if not accurate:
            w = self._polish(problem, quadratic, row_curvature, w)
        return self._search(problem, point, quadratic, w)

    def _pack(
        self, problem: Problem, penalty: Penalty, row_curvature: Floats
    ) -> tuple[Curvature, Floats]:
        if self._packed is None or not np.array_equal(self._packed[0], row_curvature):
            self._packed = None
            curvature = pack(self.columns, self.scales, row_curvature, problem.fit_intercept)
            excess = self._excess[self.groups]
            self._packed = row_curvature, curvature, curvature.group_bounds(penalty.norm, excess)
            self._excess[self.groups] = excess
        return self._packed[1:]

    def _effort(self, problem: Problem, need: float) -> Effort:
        """Weigh sweeps against another round and against Newton's method, in nanoseconds."""
        design, size, n = problem.design, self.members.size, self.columns.length
        dense = self.columns.positions is None
        sweep = self.n_stored * (0.2 if dense else 1.0) + 20 * size + n
        one_round = 1e5 + 0.4 * design.n_stored + 3 * sweep
        gram = self.n_stored**2 / n * (0.04 if dense else 1.0)
        newton = 3e5 + gram + 0.05 * size**3 + 30 * size**2
        most = int(min(20 + newton / sweep, _MOST_SWEEPS))
        least = min(int(_LEAST * one_round / sweep), most // 2)
        return Effort(max(_ENOUGH, _NEED * need), least, max(_AMPLE * need, 1e-8), most)

    def _polish(
        self, problem: Problem, quadratic: Quadratic, row_curvature: Floats, w: Floats
    ) -> Floats:
        covered = np.flatnonzero((w != 0) | (quadratic.anchor != 0))
        if not 0 < covered.size <= problem.design.largest_gram:
            return w
        hessian = problem.design.gram(self.members[covered], row_curvature, problem.fit_intercept)
        return polish(hessian, quadratic.slopes[covered], quadratic.penalty, quadratic.anchor, w)

    def _search(self, problem: Problem, point: Point, quadratic: Quadratic, w: Floats) -> Point:
        """Go as far towards `w` as lowers the objective: all the way, if the loss is quadratic."""
        anchor, penalty = quadratic.anchor, quadratic.penalty
        before = point.loss + penalty.value(anchor)
        for _ in range(30):
            whole = np.zeros_like(point.w)
            whole[self.members] = w
            scores = point.scores + self.columns.combine((w - anchor) * self.scales)
            moved = problem.point(whole, scores, point.intercept)
            if moved.loss + penalty.value(w) <= before + 1e-11 * problem.origin.loss:
                return moved
            w = (anchor + w) / 2
        return point
