"""Preconditioned conjugate gradients on the Hessian plus a ridge."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from lasso.arrays import Floats
from lasso.logistic.objective import Hessian
from lasso.logistic.steps.sketch import Preconditioner

MOST_PRODUCTS = 250  # in one Newton step


def conjugate_gradients(
    hessian: Hessian,
    precondition: Preconditioner,
    ridge: Floats,
    slopes: Floats,
    accuracy: Callable[[float], float],
    most_gain: float,
) -> tuple[Floats, Floats]:
    """Solve for `slopes`, and return the step and what is left of them.

    `accuracy(size)` is the share to which a residual of that squared size has to fall. A step
    that promises more than `most_gain` is running off along a flat direction, and ends there.
    """
    ridge, unit = ridge.astype(precondition.dtype), float(np.abs(slopes).max()) or 1.0
    residual = (slopes / unit).astype(ridge.dtype)  # scaled, lest single precision underflow
    step, direction = np.zeros_like(residual), precondition(residual)
    size = float(np.vdot(residual, direction))
    enough = accuracy(max(size, 0.0) * unit**2) ** 2 * size
    for _ in range(MOST_PRODUCTS if size > 0 else 0):
        product = hessian.times(direction)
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
