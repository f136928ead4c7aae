"""A problem cut down to a working set, and one proximal Newton step on it."""

from __future__ import annotations

import numpy as np

from lasso.arrays import Floats, Indices
from lasso.designs.lines import Lines
from lasso.penalties import Norm, Penalty
from lasso.solvers.curvature import Curvature, pack
from lasso.solvers.descent import Effort, Quadratic, descend
from lasso.solvers.gram import Gram, minimise
from lasso.solvers.problem import Point, Problem

_MOST_SWEEPS, _MOST_NEWTON_STEPS = 5000, 8
_LONG_COLUMN = 256  # entries from which reading sparse columns out of order costs little
_SHORT_COLUMN = 32  # entries below which sorting by length saves more than the scattered reads cost
_ROUGH, _FINE = 0.1, 1e-3  # accuracies for a set that is still changing, and for one that is not
_FINEST = 1e-5  # for one that holds every group; single precision allows little more
_MAY_LACK = 0.02  # of the groups that are near to moving
_SMALL_GRAM = 300  # columns whose Gram matrix nobody will notice in memory


class Subproblem:
    """The columns of some groups, held in the caller's process."""

    def __init__(self, problem: Problem, groups: Indices, excess: Floats) -> None:
        norm, self._excess = problem.penalty.norm, excess
        members = norm.members(groups)
        columns, scales = problem.design.columns(members)
        self.n_stored = int((columns.stops - columns.starts).sum())
        self._shuffles = columns.positions is None or self.n_stored > _LONG_COLUMN * groups.size
        if columns.positions is not None and self.n_stored < _SHORT_COLUMN * members.size:
            groups, order = _by_length(norm, groups, columns)
            members, columns, scales = members[order], columns.take(order), scales[order]
        self.groups, self.members, self.columns, self.scales = groups, members, columns, scales
        self._holds = np.zeros(excess.size, bool)
        self._holds[groups] = True
        self._packed: tuple[Floats, Curvature, Floats] | None = None
        self._steps = 0

    def suits(self, groups: Indices) -> bool:
        """Whether this is not much larger than `groups`, and holds nearly all of them."""
        return 3 * self.groups.size <= 4 * groups.size and self.lacks(groups) < _MAY_LACK

    def lacks(self, groups: Indices) -> float:
        """The share of `groups` that this does not hold."""
        return np.count_nonzero(~self._holds[groups]) / max(groups.size, 1)

    def improve(self, problem: Problem, point: Point, need: float, churn: float) -> Point:
        """Step towards the optimum.

        `need` is the share to which the error has yet to fall, and `churn` the share of the working
        set that may yet change.
        """
        assert point.correlations is not None
        penalty = problem.penalty.take(self.groups)
        row_curvature = problem.loss.curvature(point.scores)
        curvature, bounds = self._pack(problem, penalty, row_curvature)
        slopes = point.correlations[self.members] * (curvature.diagonal > 0)
        quadratic = Quadratic(point.w[self.members], slopes, curvature, bounds, penalty)
        self._steps += 1
        effort = self._effort(problem, need, churn)
        w, accurate = self._descend(problem, point, quadratic, effort)
        if not accurate or (need < 1e-8 and problem.design.is_small):  # one step to full precision
            w = self._polish(problem, quadratic, row_curvature, w.copy())
        return self._search(problem, point, penalty, w)

    def _descend(
        self, problem: Problem, point: Point, quadratic: Quadratic, effort: Effort
    ) -> tuple[Floats, bool]:
        """Give the quadratic's minimiser, and whether it is as accurate as asked."""
        return descend(quadratic, effort, seed=self._steps * self._shuffles)

    def _pack(
        self, problem: Problem, penalty: Penalty, row_curvature: Floats
    ) -> tuple[Curvature, Floats]:
        if self._packed is None or (self._packed[0] != row_curvature).any():
            self._packed = None
            curvature = pack(self.columns, self.scales, row_curvature, problem.fit_intercept)
            excess = self._excess[self.groups]
            self._packed = row_curvature, curvature, curvature.group_bounds(penalty.norm, excess)
            self._excess[self.groups] = excess
        return self._packed[1:]

    def _effort(self, problem: Problem, need: float, churn: float) -> Effort:
        """Sweep for half as long as a round takes, but no longer than Newton's method would.

        The costs are rough nanoseconds: a clock would keep results from repeating.
        """
        design, size, n = problem.design, self.members.size, self.columns.length
        dense = self.columns.positions is None
        sweep = self.n_stored * (0.2 if dense else 1.0) + 20 * size + n
        one_round = 2e5 + 0.4 * design.n_stored + 3 * sweep
        gram = self.n_stored**2 / n * (0.04 if dense else 1.0)
        newton = 5e5 + gram + 0.05 * size**3 + 30 * size**2
        if size > _SMALL_GRAM and 4 * size**2 > design.n_stored:  # it would outweigh the data
            newton *= 4
        most = int(min(20 + newton / sweep, _MOST_SWEEPS))
        finest = _FINEST if self.groups.size == self._holds.size else _FINE
        enough = max(min(3 * churn, _ROUGH), finest, 0.5 * need)
        least = min(int(0.5 * one_round / sweep), most // 2)
        return Effort(enough, least, max(0.03 * need, _FINEST), most)

    def _polish(
        self, problem: Problem, quadratic: Quadratic, row_curvature: Floats, w: Floats
    ) -> Floats:
        """Finish by Newton's method on the coefficients that are not zero, or were not."""
        anchor, slopes, _, _, penalty = quadratic
        design, used = problem.design, (w != 0) | (anchor != 0)
        if not 0 < np.count_nonzero(used) <= design.largest_gram:
            return w
        moments = design.moments_of(self.members[used], row_curvature)
        gram = Gram(moments.gram(problem.fit_intercept))
        penalty = penalty.restricted(used)
        exact = Quadratic(anchor[used], slopes[used], gram, gram.group_bounds(penalty), penalty)
        w[used] = minimise(exact, 0.0, np.ones(1), w[used], -1.0, _MOST_NEWTON_STEPS).coefs[0]
        return w

    def _search(self, problem: Problem, point: Point, penalty: Penalty, w: Floats) -> Point:
        """Go as far towards `w` as lowers the objective: all the way, if the loss is quadratic."""
        anchor = point.w[self.members]
        before = point.loss + penalty.value(anchor)
        change = self.columns.combine((w - anchor) * self.scales)
        for _ in range(30):
            whole = np.zeros(point.w.size)
            whole[self.members] = w
            moved = problem.point(whole, point.scores + change, point.intercept)
            if moved.loss + penalty.value(w) <= before + 1e-11 * problem.origin.loss:
                return moved
            w, change = (anchor + w) / 2, change / 2
        return point


def _by_length(norm: Norm, groups: Indices, columns: Lines) -> tuple[Indices, Indices]:
    """Reorder short sparse columns, within their groups or as groups of one.

    Loops of equal length in a row spare the processor a wrong guess at the end of each column.
    """
    lengths = np.minimum(columns.stops - columns.starts, 255).astype(np.uint8)
    order = np.argsort(lengths, kind="stable")
    if groups.size == lengths.size:
        return groups[order], order
    group_of = norm.take(groups).spread(np.arange(groups.size))
    return groups, order[np.argsort(group_of[order], kind="stable")]
