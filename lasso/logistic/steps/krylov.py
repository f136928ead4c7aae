"""Newton steps that need only products with the Hessian, for many columns."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from lasso.logistic.costs import Costs, Step
from lasso.logistic.objective import Hessian, Objective, Point
from lasso.logistic.steps.conjugate import conjugate_move
from lasso.logistic.steps.model import Model, Move
from lasso.logistic.steps.narrowing import Part
from lasso.logistic.steps.proximal import accelerated_move, foreseen_signs
from lasso.logistic.steps.sketch import Sketch

_STALE = 12  # products in one step, beyond which the preconditioner is worth a pass to renew
_SETTLED = 0.005  # once signs have proved wrong, the share of them that may still change


class Krylov:
    """Conjugate gradients; with an L1 penalty, on the signs that a diagonal step foresees.

    Where those signs prove wrong, and for groups, accelerated proximal steps take their place.
    """

    def __init__(self, objective: Objective) -> None:
        self._objective, self._part, self.n_products = objective, Part(objective), 0
        self._sketch: Sketch | None = None
        self._has_erred = False  # in foreseeing the signs
        self._damping = 0.0
        self._crowding = 1.0  # see `accelerated_move`

    def went(self, length: float) -> None:
        """A step that had to be cut short calls for damping, which whole steps wear off."""
        if length < 1:
            self._damping, self._sketch = min(max(4 * self._damping, 0.05), 1.0), None
        else:
            self._damping = self._damping / 4 if self._damping > 1e-3 else 0.0

    def step(self, point: Point, costs: Costs, goal: float) -> Step:
        """Minimise the penalised quadratic model, unless the gap is at most `goal` already."""
        objective, part = self._objective, self._part
        if self._damping and not (costs.is_smooth or costs.any_free):
            point = objective.damped(point, self._damping)
        is_origin = point.theta is objective.null_model[0]
        sketch = self._sketch = self._sketch or Sketch.at(objective, point, is_origin)
        gap = sketch.gap(point, costs)
        if gap <= goal and not costs.any_free:
            return Step(np.zeros_like(point.theta), 0.0, gap)
        accuracy = self._accuracy(costs, 0.3 * goal / gap if gap else 0.0)
        part.follow(point, costs, sketch)
        point, costs = part.cut(point, costs)
        sketch = sketch if part.is_whole else Sketch.at(part.objective, point)
        hessian = Hessian(part.objective, point)
        change, response = self._move(Model(point, costs, hessian, sketch, accuracy))
        gain = abs(float(np.vdot(change, response)))
        if costs.any_free:  # only a whole step shows how far unpenalised coefficients have to go
            gap = costs.gap(point, costs.flat(point.slopes - response), gain)
        self.n_products += hessian.n_products
        if hessian.n_products > _STALE and part.is_whole:
            self._sketch = None
        is_dear = costs.is_smooth or hessian.n_products > _STALE // 2
        return Step(part.widened(change), gain, gap, is_dear)

    def _accuracy(self, costs: Costs, need: float) -> Callable[[float], float]:
        """`need` is the share to which the gap has to fall."""
        unit = self._objective.null_model[1] or 1.0
        if costs.any_free:
            return partial(_forcing, unit, 1e-3, 0.0)
        if costs.is_smooth:
            return partial(_forcing, unit, 0.1, math.sqrt(need))
        return partial(_forcing, unit, 0.2, need)  # signs change, which wastes early accuracy

    def _move(self, model: Model) -> Move:
        if model.costs.is_smooth:
            return conjugate_move(model)
        if not model.costs.is_grouped:
            signs = foreseen_signs(model)
            changes = np.count_nonzero(signs != np.sign(model.point.theta[:-1]))
            if not self._has_erred or changes <= _SETTLED * np.count_nonzero(signs):
                if _is_sound(model, move := conjugate_move(model, signs)):
                    return move
                self._has_erred = True
        move, self._crowding = accelerated_move(model, max(self._crowding / 2, 1.0))
        return move


def _forcing(unit: float, loosest: float, need: float, size: float) -> float:
    """Solve more exactly as the optimum nears, but no more so than it takes to finish."""
    forcing = min(loosest, (size / unit) ** 0.25)
    return need if 0.4 * forcing < need else max(forcing, 1e-4)


def _is_sound(model: Model, move: Move) -> bool:
    """Whether a step that took the signs for granted gains enough under the true penalty."""
    point, costs, moved = model.point, model.costs, model.point.theta + move.change
    if costs.positive and (moved[:-1] < 0).any():
        return False
    saved = np.vdot(move.change, point.slopes) + costs.value(point.theta) - costs.value(moved)
    return bool(saved + 1e-13 * point.loss > 0.55 * np.vdot(*move))
