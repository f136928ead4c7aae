"""Newton steps that need only products with the Hessian, for many columns."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from lasso.arrays import Floats, Mask
from lasso.logistic.costs import Costs, Step
from lasso.logistic.objective import Hessian, Objective, Point
from lasso.logistic.steps.conjugate import MOST_PRODUCTS, conjugate_gradients
from lasso.logistic.steps.narrowing import Narrowed
from lasso.logistic.steps.sketch import Preconditioner, Sketch

_STALE = 12  # products in one step, beyond which the preconditioner is worth a pass to renew
_SETTLED = 0.005  # once signs have proved wrong, the share of them that may still change
_NEAR = 0.95  # a column is kept at hand once its pull is this near to moving it


class Krylov:
    """Conjugate gradients; with an L1 penalty, on the signs that a diagonal step foresees.

    Where those signs prove wrong, and for groups, accelerated proximal steps take their place.
    """

    def __init__(self, objective: Objective) -> None:
        self._objective, self.n_products = objective, 0
        self._sketch: Sketch | None = None
        self._narrowed: Narrowed | None = None
        self._has_erred = False  # in foreseeing the signs
        self._damping = 0.0
        self._crowding = 1.0  # the Hessian's size, as a multiple of its diagonal's

    def went(self, length: float) -> None:
        """A step that had to be cut short calls for damping, which whole steps wear off."""
        if length < 1:
            self._damping, self._sketch = min(max(4 * self._damping, 0.05), 1.0), None
        else:
            self._damping = self._damping / 4 if self._damping > 1e-3 else 0.0

    def step(self, point: Point, costs: Costs, goal: float) -> Step:
        """Minimise the penalised quadratic model, unless the gap is at most `goal` already."""
        if self._damping and not (costs.is_smooth or costs.any_free):
            point = self._objective.damped(point, self._damping)
        hessian = Hessian(self._objective, point)
        is_origin = point.theta is self._objective.null_model[0]
        sketch = self._sketch = self._sketch or Sketch.at(self._objective, point, is_origin)
        gap = sketch.gap(point, costs)
        # Only a whole step, found with care, shows how far unpenalised coefficients have to go.
        careful = costs.any_free
        if gap <= goal and not careful:
            return Step(np.zeros_like(point.theta), 0.0, gap)
        need = 0.3 * goal / gap if gap else 0.0
        need = math.sqrt(need) if costs.is_smooth else need
        loosest = 0.1 if costs.is_smooth else 0.2  # signs change, which wastes early accuracy
        accuracy = partial(self._accuracy, *((1e-3, 0.0) if careful else (loosest, need)))
        if costs.is_smooth:
            change, response = self._conjugate(hessian, point, costs, None, accuracy)
        else:
            slopes = sketch.settled(point.slopes)[0]
            if self.n_products and not careful:  # after a first step, which sorts columns out
                hessian.tiles = self._narrow(point, costs, slopes).tiles
            change, response = self._proximal(hessian, point, costs, slopes, accuracy)
        gain = abs(float(np.vdot(change, response)))
        if careful:
            gap = costs.gap(point, costs.flat(point.slopes - response), gain)
        self.n_products += hessian.n_products
        self._sketch = sketch if hessian.n_products <= _STALE else None
        return Step(change, gain, gap, is_dear=costs.is_smooth or hessian.n_products > _STALE // 2)

    def _accuracy(self, loosest: float, need: float, size: float) -> float:
        """Solve more exactly as the optimum nears, but no more so than it takes to finish."""
        forcing = min(loosest, (size / (self._objective.null_model[1] or 1.0)) ** 0.25)
        return need if 0.4 * forcing < need else max(forcing, 1e-4)

    def _conjugate(
        self,
        hessian: Hessian,
        point: Point,
        costs: Costs,
        signs: Floats | None,
        accuracy: partial[float],
    ) -> tuple[Floats, Floats]:
        """The step, and the Hessian times it. Coefficients whose sign is zero go to zero."""
        assert self._sketch is not None
        w, ridge = point.theta[:-1], costs.rows(costs.ridge)
        slopes, moving = point.slopes.copy(), None if signs is None else signs != 0
        slopes[:-1] -= ridge * w
        dropped: Any = 0.0
        response: Any = 0.0
        if signs is not None:
            slopes[:-1] -= signs * costs.rows(costs.penalty.weights)
            if (leaving := np.where(signs == 0, -w, 0.0)).any():
                dropped = self._sketch.with_intercepts(leaving)
                slopes -= (response := hessian.times(dropped))
        dtype = np.float64 if costs.any_free else self._sketch.precision
        precondition = Preconditioner(self._sketch, ridge, moving, dtype)
        most = math.inf if signs is None else 2 * (point.pearson + 2 * costs.value(point.theta))
        change, left = conjugate_gradients(hessian, precondition, ridge, slopes, accuracy, most)
        slopes -= left
        slopes[:-1] -= ridge * change[:-1]
        return change + dropped, slopes + response

    def _proximal(
        self, hessian: Hessian, point: Point, costs: Costs, slopes: Floats, accuracy: partial[float]
    ) -> tuple[Floats, Floats]:
        assert self._sketch is not None
        w, penalty = costs.flat(point.theta), costs.penalty
        diagonal = np.zeros_like(penalty.weights)
        group_of = penalty.norm.spread(np.arange(diagonal.size))
        np.maximum.at(diagonal, group_of, costs.flat(self._sketch.diagonal))
        steps = 1 / np.where(diagonal > 0, diagonal, diagonal.max() or 1.0)
        if not costs.is_grouped:
            signs = np.sign(costs.rows(penalty.prox(w + steps * costs.flat(slopes), steps)))
            changes = np.count_nonzero(signs != np.sign(point.theta[:-1]))
            if not self._has_erred or changes <= _SETTLED * np.count_nonzero(signs):
                change, response = self._conjugate(hessian, point, costs, signs, accuracy)
                if _is_sound(point, costs, change, response):
                    return change, response
                self._has_erred = True
        return self._accelerate(hessian, point, costs, steps, accuracy)

    def _accelerate(
        self, hessian: Hessian, point: Point, costs: Costs, steps: Floats, accuracy: partial[float]
    ) -> tuple[Floats, Floats]:
        """Proximal gradient steps on the model, with momentum and restarts."""
        sketch = self._sketch
        assert sketch is not None
        w, metric = costs.flat(point.theta), 1 / costs.penalty.norm.spread(steps)
        start = np.zeros_like(point.theta)
        start[-1] = sketch.settled(point.slopes)[1]
        now = ahead = np.stack([start, hessian.times(start)])  # a step, and the Hessian times it
        streak, enough, self._crowding = 0, None, max(self._crowding / 2, 1.0)
        for _ in range(MOST_PRODUCTS):
            slopes, shift = sketch.settled(point.slopes - ahead[1])
            here, crowding = w + costs.flat(ahead[0]), self._crowding
            there = here + costs.flat(slopes) / (crowding * metric)
            there = costs.penalty.prox(there, steps / crowding)
            move = sketch.with_intercepts(costs.rows(there - here))
            move[-1] += shift / crowding
            response = hessian.times(move)
            size = metric @ (there - here) ** 2 + sketch.totals @ (shift / crowding) ** 2
            if (bend := float(np.vdot(move, response))) > crowding * size:
                self._crowding = 1.2 * bend / size
                continue
            last, now = now, ahead + np.stack([move, response])
            now[0, :-1] = costs.rows(there - w)  # so that zeros come out exactly
            enough = accuracy(crowding * size) ** 2 * size if enough is None else enough
            if size <= enough:
                break
            streak = (
                streak + 1 if metric @ ((there - here) * costs.flat(now[0] - last[0])) > 0 else 0
            )
            ahead = now + streak / (streak + 3) * (now - last)
        return now[0], now[1]

    def _narrow(self, point: Point, costs: Costs, slopes: Floats) -> Narrowed:
        pulls = costs.penalty.audit(costs.flat(point.theta), costs.flat(slopes)).pulls

        def pulled(least: float) -> Mask:
            return np.asarray(costs.rows(costs.penalty.norm.spread(pulls > least)).any(axis=1))

        if self._narrowed is None or (pulled(1.0) & ~self._narrowed.columns).any():
            self._narrowed = None  # frees its entries first
            self._narrowed = Narrowed.of(self._objective, pulled(_NEAR))
        return self._narrowed


def _is_sound(point: Point, costs: Costs, change: Floats, response: Floats) -> bool:
    """Whether a step that took the signs for granted gains enough under the true penalty."""
    moved = point.theta + change
    if costs.positive and (moved[:-1] < 0).any():
        return False
    saved = np.vdot(change, point.slopes) + costs.value(point.theta) - costs.value(moved)
    return bool(saved + 1e-13 * point.loss > 0.55 * np.vdot(change, response))
