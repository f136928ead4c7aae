"""Newton's method: a step from the Hessian or from products with it, and a line search."""

from __future__ import annotations

import math
import time
from functools import cached_property
from typing import NamedTuple

import numpy as np

import skel
from lasso.arrays import Indices
from lasso.history import Check, History
from lasso.logistic.costs import Costs, Step
from lasso.logistic.factored import Factored
from lasso.logistic.krylov import Krylov
from lasso.logistic.objective import Objective, Point
from lasso.logistic.secant import Secant
from lasso.logistic.sketch import Sketch

LOG=[];FURTHER=[.56,8,0]
MAX_ITER = 200
_FEW_PRODUCTS = 8  # what a step of conjugate gradients takes on an easy problem
_CHEAP, _MOST_SECANTS, _FURTHER = 3, 40, 0.2
_ALL_BELOW = 300  # coefficients, up to which choosing a working set saves nothing
_LEAST_ROOM = 100  # groups that may enter a working set at once
_PATIENCE = 6  # steps without progress before giving up
_FLAT = 1e-12  # a gap at which scores that still move will do so for ever


class Outcome(NamedTuple):
    point: Point
    history: History
    separable: bool


def hessian_cost(objective: Objective, size: int) -> float:
    """The time to reduce and factor the Hessian of `size` coefficients, in products with it."""
    design, runtime = objective.design, skel.current()
    (n, p), stored, is_sparse = design.shape, design.n_stored, design.source.is_sparse
    if size > design.largest_gram:
        return math.inf
    # In nanoseconds.
    product = stored * (2.0 if is_sparse else 0.6) * (1 + objective.shape[1] / 5)
    if objective.n_outputs == 1 and size == p:
        reducing = product + stored**2 / n * (1.0 if is_sparse else 0.035)
    else:
        reducing = product + n * size * (8 + 0.035 * size)
    waiting = 2e7 if runtime.remote else 2e5
    factoring = waiting + 0.05 * size**3 + 30 * size**2
    return (factoring + reducing / runtime.workers) / (waiting + product / runtime.workers)


class Newton:
    """For one objective and any number of penalties.

    If it `may_factor`, it does so where that is cheap, and also once conjugate gradients have
    spent what a few Hessians would cost, which is the mark of an ill-conditioned problem.
    """

    def __init__(self, objective: Objective, may_factor: bool) -> None:
        self._objective, self._krylov = objective, Krylov(objective)
        self._affordable = _FEW_PRODUCTS if may_factor else -math.inf
        self._factored: Factored | None = None
        self._is_easy = may_factor
        self._sketch: Sketch | None = None

    def solve(
        self, costs: Costs, point: Point, tol: float, max_iter: int, started: float | None = None
    ) -> Outcome:
        started = time.perf_counter() if started is None else started
        unit, history, spent = self._objective.null_model[1], History(), self._krylov.n_products
        last, gain, value = None, math.inf, costs.value(point.theta)
        if unit < 1e-20:  # a fold in which only one class has weight
            return Outcome(point, History([Check(0, 0.0, point.loss + value, 0.0)]), False)
        secant = self._secant(costs, point)
        while True:
            # Where the objective is far below its unit, `tol` is held to a share of it instead.
            goal = tol * max(min(point.loss + value, unit), 0.01 * unit)
            if secant and secant.steps_to(goal) > min(3 + 3 * self._whole_cost, _MOST_SECANTS):
                secant, self._is_easy = None, False
            step = secant.step(point, goal) if secant else self._step(point, costs, goal, gain)
            gap, seconds = step.gap / unit, time.perf_counter() - started
            history.append(Check(len(history), seconds, point.loss + value, gap))
            # Towards separation, each step raises some scores by 1 however little it gains.
            runs_off = costs.free.any() and (last is None or last.drift(point) > 1.5) and gap > 0
            if runs_off and last is not None and max(gap, history[-2].gap) < _FLAT:
                return Outcome(point, history, True)
            if (
                (step.gap <= goal and not runs_off)
                or len(history) > max_iter
                or _has_stalled(history)
            ):
                return Outcome(point, history, False)
            last, gain, (point, value) = point, step.gain, self._search(point, value, costs, step, not secant)
            if self._affordable > 0:
                self._affordable = max(self._affordable, (self._krylov.n_products - spent) // 3)

    @cached_property
    def _whole_cost(self) -> float:
        objective = self._objective
        return hessian_cost(objective, objective.n_outputs * objective.design.shape[1])

    def _secant(self, costs: Costs, point: Point) -> Secant | None:
        if not (self._is_easy and costs.is_smooth and self._whole_cost > _CHEAP) or costs.free.any():
            return None
        self._sketch = self._sketch or Sketch.at(self._objective, point, evenly=True)
        return Secant(self._sketch, costs)

    def _step(self, point: Point, costs: Costs, goal: float, last_gain: float) -> Step:
        groups, size = self._working_set(point, costs)
        if (cost := hessian_cost(self._objective, size)) > self._affordable:
            self._factored = None
            return self._krylov.step(point, costs, goal)
        if (old := self._factored) and old.holds(groups):
            step = old.step(point, costs, goal)
            if step.gap > goal and step.gain < min(0.004 * cost, 0.1) * last_gain:
                return step
            certifies = step.gap <= goal and not costs.free.any()  # separation needs true steps
            if certifies and (gap := step.gap * old.point.drift(point)) <= goal:
                return step._replace(gap=gap)
        self._factored = old = None  # frees it first
        self._factored = Factored(self._objective, point, costs, groups)
        return self._factored.step(point, costs, goal)

    def _working_set(self, point: Point, costs: Costs) -> tuple[Indices, int]:
        """The active groups, as many again of those pulled hardest, and their total size."""
        objective, penalty = self._objective, costs.penalty
        size = objective.n_outputs * objective.design.shape[1]
        is_cheap = size <= _ALL_BELOW or (objective.n_outputs == 1 and size <= 3 * _ALL_BELOW)
        if self._affordable < 0 or (costs.is_smooth and size > objective.design.largest_gram):
            return np.zeros(0, np.intp), size
        if costs.is_smooth or is_cheap:
            return costs.groups_of(objective.n_outputs), size
        pulls = penalty.audit(costs.flat(point.theta), costs.flat(point.slopes)).pulls
        groups = costs.groups_of(objective.n_outputs)
        groups = groups[pulls[groups] >= min(0.9, pulls[groups].max())]
        wanted = penalty.norm.members(groups[pulls[groups] > 1]).size
        n_active = int(np.isinf(pulls[groups]).sum())
        if wanted > 4 * objective.design.largest_gram and self._affordable == _FEW_PRODUCTS:
            return groups, wanted
        if groups.size > (room := n_active + max(n_active // 2, _LEAST_ROOM)):
            groups = np.sort(groups[np.argpartition(-pulls[groups], room)[:room]])
        return groups, penalty.norm.members(groups).size

    def _search(self, point: Point, value: float, costs: Costs, step: Step, bold: bool) -> tuple[Point, float]:
        """Go as far along the step as lowers the objective enough; nearly always, all the way."""
        before, length = point.loss + value, 1.0
        for _ in range(25):
            moved = self._objective.at(point.theta + length * step.change)
            moved_value = costs.value(moved.theta)
            rise = moved.loss + moved_value - before
            if rise <= 1e-13 * before - 1e-3 * length * step.gain:
                if bold and length == 1 and step.gain > 1e-3 * before and (costs.is_smooth or FURTHER[2]):
                    ratio = -rise / step.gain if costs.is_smooth else 1 + (point.loss - moved.loss - np.vdot(point.slopes, step.change)) / step.gain
                    LOG.append(round(ratio,3))
                    if ratio > FURTHER[0]:
                        th = point.theta + (1 + FURTHER[1] * (ratio - 0.5)) * step.change
                        if not costs.is_smooth: th[:-1] *= th[:-1] * moved.theta[:-1] > 0
                        far = self._objective.at(th)
                        if far.loss + (far_value := costs.value(far.theta)) < before + rise:
                            return far, far_value
                        LOG.append("no")
                return moved, moved_value
            # The least of a parabola through what is known, kept within safe bounds.
            share = 0.5 * length * step.gain / (rise + length * step.gain)
            length *= min(share, 0.5) if share > 0.1 else 0.1
        return point, value


def _has_stalled(history: History) -> bool:
    """Whether rounding error, not the solver, keeps the gap open."""
    if len(history) <= _PATIENCE:
        return False
    recent, earlier = history[-_PATIENCE:], history[:-_PATIENCE]
    descends = recent[-1].objective < earlier[-1].objective * (1 - 1e-13)
    return not descends and min(c.gap for c in recent) >= 0.9 * min(c.gap for c in earlier)
