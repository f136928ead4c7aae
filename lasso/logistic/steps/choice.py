"""Which way to find each step: by secants, by products with the Hessian, or by factoring it."""

from __future__ import annotations

import math

import numpy as np

import skel
from lasso.arrays import Indices
from lasso.logistic.costs import Costs, Step
from lasso.logistic.objective import Objective, Point
from lasso.logistic.steps.factored import Factored
from lasso.logistic.steps.krylov import Krylov
from lasso.logistic.steps.secant import Secant
from lasso.logistic.steps.signed import SignedSecant
from lasso.logistic.steps.sketch import Sketch

FLAT = 1e-12  # a gap at which scores that still move will do so for ever
_FAR = 0.7  # a change in a score over which its curvature halves
_SLIGHT = 1e-20  # a curvature that hides nothing, as of a class that a fold lacks
_WILD, _DAMPING = 1e4, 0.05  # a step that promises so many times the loss is found again, damped
_CHEAP = 3  # passes: a Hessian that costs no more beats secants on any problem
_FEW_PRODUCTS = 8  # what a step of conjugate gradients takes on an easy problem
_MOST_SECANTS = 40  # steps still to go, beyond which Newton's method is quicker
_ALL_BELOW = 300  # coefficients, up to which choosing a working set saves nothing
_LEAST_ROOM = 100  # groups that may enter a working set at once


class Steps:
    """Begins with the cheapest way that may do, and moves on once that proves slow.

    Secants give way to products when their rate is poor, and either to factoring when they
    have cost as much as a few Hessians. `only_products` rules out the other two.
    """

    def __init__(self, objective: Objective, only_products: bool) -> None:
        self._objective, self._krylov = objective, Krylov(objective)
        self._size = objective.n_outputs * objective.design.shape[1]
        self._whole_cost = hessian_cost(objective, self._size)
        self.is_easy = not only_products  # until secants have proved slow
        self._affordable = -math.inf if only_products else _FEW_PRODUCTS
        self._signed: SignedSecant | None = None
        self._sketch: Sketch | None = None
        self._factored: Factored | None = None
        self._last_factored: tuple[Point, float] | None = None  # see `_vouch`

    def begin(self, point: Point, costs: Costs) -> None:
        """Turn to another penalty. What is known of the loss is kept."""
        self._secant, self._last_gain, self._krylov.n_products = None, math.inf, 0
        suits = self.is_easy and SignedSecant.suits(self._objective, point, costs)
        self._signed = SignedSecant(self._objective) if suits else None
        if self.is_easy and self._whole_cost > _CHEAP and costs.is_smooth and not costs.any_free:
            self._sketch = self._sketch or Sketch.at(self._objective, point, evenly=True)
            self._secant = Secant(self._sketch, costs)

    def at(self, point: Point, costs: Costs, goal: float) -> Step:
        """Find a step, and the gap at `point`. One below `goal` is of no further use."""
        patience = min(3 * (1 + self._whole_cost), _MOST_SECANTS)
        if self._secant and self._secant.steps_to(goal) > patience:
            self._secant, self.is_easy = None, False
        step = self._secant.step(point, goal) if self._secant else self._newton(point, costs, goal)
        if step.gain > _WILD * self._objective.null_model[1]:  # a row is sure, and wrong
            self._secant = self._factored = None
            calmer = self._newton(self._objective.damped(point, _DAMPING), costs, goal)
            step, self._factored = calmer._replace(gap=step.gap), None
        self._last_gain = step.gain
        return step

    def went(self, length: float) -> None:
        """Learn what share of the last step was taken."""
        self._krylov.went(length)
        if self._affordable > 0:
            spent = self._krylov.n_products + (self._signed.n_passes if self._signed else 0)
            self._affordable = max(self._affordable, spent // 3)

    def _newton(self, point: Point, costs: Costs, goal: float) -> Step:
        groups, size = self._working_set(point, costs)
        cost = self._whole_cost if size == self._size else hessian_cost(self._objective, size)
        if cost > self._affordable:
            self._factored = self._last_factored = None
            if self._signed and not self._signed.pays(point, costs):
                self._signed = None
            return (self._signed or self._krylov).step(point, costs, goal)
        if found := self._by_old_hessian(point, costs, goal, groups, cost):
            return self._vouch(point, costs, goal, *found)
        self._factored = None  # frees it first
        self._factored = Factored(self._objective, point, costs, groups)
        return self._vouch(point, costs, goal, self._factored.step(point, costs, goal), 1.0)

    def _by_old_hessian(
        self, point: Point, costs: Costs, goal: float, groups: Indices, cost: float
    ) -> tuple[Step, float] | None:
        """A step from the last Hessian and the drift since, if it is quick or closes the gap."""
        old = self._factored
        is_far = cost < _CHEAP and 0.01 * point.loss < self._last_gain < math.inf
        if is_far or not (old and old.holds(groups)):
            return None
        step = old.step(point, costs, goal)
        is_quick = step.gap > goal and step.gain < min(0.004 * cost, 0.1) * self._last_gain
        may_close = step.gap <= goal and not costs.any_free  # separation needs true steps
        if not (is_quick or may_close):
            return None
        drift = old.point.drift(point)
        gap = min(step.gap * drift, point.loss + costs.value(point.theta))
        return (step._replace(gap=gap), drift) if is_quick or gap <= goal else None

    def _vouch(self, point: Point, costs: Costs, goal: float, step: Step, drift: float) -> Step:
        """Let a factored step close the gap only if the one before it moved no score far.

        A row with a huge value lends its column a curvature that hides all there is to gain, and
        each step only raises that row's score by 1, or by 1 / `drift` if the Hessian is old.
        """
        last, self._last_factored = self._last_factored, (point, drift)
        if step.gap > goal or not step.gain or (costs.any_free and step.gap < FLAT):
            return step
        if last and math.log(max(last[0].drift(point, _SLIGHT), 1.0)) * last[1] < _FAR:
            return step
        if drift > 2:
            self._factored = None
        return step._replace(gap=point.loss + costs.value(point.theta))

    def _working_set(self, point: Point, costs: Costs) -> tuple[Indices, int]:
        """The active groups, as many again of those pulled hardest, and their total size."""
        objective, penalty, size = self._objective, costs.penalty, self._size
        is_cheap = size <= _ALL_BELOW or (objective.n_outputs == 1 and size <= 3 * _ALL_BELOW)
        if self._affordable < 0 or (costs.is_smooth and size > objective.design.largest_gram):
            return np.zeros(0, np.intp), size
        if costs.is_smooth or is_cheap:
            return costs.groups, size
        pulls = penalty.audit(costs.flat(point.theta), costs.flat(point.slopes)).pulls
        groups = costs.groups
        groups = groups[pulls[groups] >= min(0.9, pulls[groups].max())]
        wanted = penalty.norm.members(groups[pulls[groups] > 1]).size
        n_active = int(np.isinf(pulls[groups]).sum())
        if wanted > 4 * objective.design.largest_gram and self._affordable == _FEW_PRODUCTS:
            return groups, wanted
        if groups.size > (room := n_active + max(n_active // 2, _LEAST_ROOM)):
            groups = np.sort(groups[np.argpartition(-pulls[groups], room)[:room]])
        return groups, penalty.norm.members(groups).size


def hessian_cost(objective: Objective, size: int) -> float:
    """The time to reduce and factor the Hessian of `size` coefficients, in products with it."""
    design, runtime = objective.design, skel.current()
    (n, p), stored, is_sparse = design.shape, design.n_stored, design.source.is_sparse
    if size > design.largest_gram:
        return math.inf
    # In nanoseconds.
    if objective.n_outputs == 1 and size == p:
        reducing = stored**2 / n * (1.0 if is_sparse else 0.035)
    else:
        reducing = n * size * (8 + 0.035 * size)
    factoring = 0.05 * size**3 + 30 * size**2
    return 1 + (factoring + reducing / runtime.workers) / objective.pass_time
