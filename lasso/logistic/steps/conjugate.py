"""Preconditioned conjugate gradients, for a ridge or for an L1 penalty with known signs."""

from __future__ import annotations

import math

import numpy as np

from lasso.arrays import Floats
from lasso.logistic.steps.model import MOST_PRODUCTS, Model, Move
from lasso.logistic.steps.sketch import Preconditioner


def conjugate_move(model: Model, signs: Floats | None = None) -> Move:
    """Minimise the model, taking `signs` for granted. A coefficient whose sign is 0 goes there."""
    point, costs, hessian, sketch, _ = model
    w, ridge = point.theta[:-1], costs.rows(costs.ridge)
    slopes, moving, most = point.slopes.copy(), None, math.inf
    slopes[:-1] -= ridge * w
    dropped = Move(*np.zeros((2, *slopes.shape)))
    if signs is not None:
        moving, most = signs != 0, 2 * (point.pearson + 2 * costs.value(point.theta))
        slopes[:-1] -= signs * costs.rows(costs.penalty.weights)
        if (leaving := np.where(moving, 0.0, -w)).any():
            change = sketch.with_intercepts(leaving)
            dropped = Move(change, hessian.times(change))
            slopes -= dropped.response
    dtype = np.float64 if costs.any_free else sketch.precision
    change, left = _solve(model, Preconditioner(sketch, ridge, moving, dtype), ridge, slopes, most)
    slopes -= left
    slopes[:-1] -= ridge * change[:-1]
    return Move(change + dropped.change, slopes + dropped.response)


def _solve(
    model: Model, precondition: Preconditioner, ridge: Floats, slopes: Floats, most_gain: float
) -> tuple[Floats, Floats]:
    """Solve for `slopes`, and return the step and what is left of them.

    A step that promises more than `most_gain` is running off along a flat direction, and ends.
    """
    ridge, unit = ridge.astype(precondition.dtype), float(np.abs(slopes).max()) or 1.0
    residual = (slopes / unit).astype(ridge.dtype)  # scaled, lest single precision underflow
    step, direction = np.zeros_like(residual), precondition(residual)
    size = float(np.vdot(residual, direction))
    enough = model.accuracy(max(size, 0.0) * unit**2) ** 2 * size
    for _ in range(MOST_PRODUCTS if size > 0 else 0):
        product = model.hessian.times(direction)
        product[:-1] += ridge * direction[:-1]
        if not (bend := float(np.vdot(direction, product))) > 0:
            break
        most_gain -= size / bend * size * unit**2
        step += size / bend * direction
        residual -= size / bend * product
        preconditioned = precondition(residual)
        size, last = float(np.vdot(residual, preconditioned)), size
        if size <= enough or most_gain < 0:
            break
        direction *= size / last
        direction += preconditioned
    return np.multiply(step, unit, dtype=float), np.multiply(residual, unit, dtype=float)
