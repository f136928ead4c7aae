"""Preconditioned conjugate gradients on the Hessian plus a ridge."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from lasso.arrays import Floats, Mask
from lasso.logistic.chunks import Reals
from lasso.logistic.objective import Hessian, Objective, Sketch

MOST_PRODUCTS = 250  # in one Newton step


class Preconditioner:
    """Inverts the Hessian that the `moving` columns would have if, centred, they were unrelated.

    The means matter: in text, they alone give one eigenvalue tens of times the others.
    """

    def __init__(
        self, objective: Objective, sketch: Sketch, ridge: Floats, moving: Mask | None, dtype: type
    ) -> None:
        self._objective, self._totals = objective, sketch.totals
        floor = 1e-12 * sketch.diagonal  # without an intercept, a constant column has a use
        inverse = _reciprocal(np.maximum(sketch.scatter, floor) + ridge)
        inverse = inverse if moving is None else inverse * moving
        leaning = inverse * sketch.means
        self._leverage = np.einsum("jk,jk->k", leaning, sketch.means)
        self._inverse: Reals = inverse.astype(dtype, copy=False)
        self._leaning: Reals = leaning.astype(dtype, copy=False)
        self.ridge: Reals = ridge.astype(dtype, copy=False)
        # Adding a vector to every class changes no probability, so steps stay clear of that.
        self._centring: Reals | None = None
        if objective.coupled and moving is None:
            real = np.arange(objective.shape[1]) < objective.n_outputs
            self._centring = (np.diag(real) - np.outer(real, real) / real.sum()).astype(dtype)

    def __call__(self, residual: Reals) -> Reals:
        totals, result = self._totals, np.zeros_like(residual)
        along = np.einsum("jk,jk->k", self._leaning, residual[:-1])
        if self._objective.fit_intercept:
            pull = residual[-1]
            result[-1] = pull * (_reciprocal(totals) + self._leverage) - along
        else:  # Sherman and Morrison's formula
            pull = totals * along / (1 + totals * self._leverage)
        np.multiply(self._inverse, residual[:-1], out=result[:-1])
        result[:-1] -= self._leaning * pull.astype(residual.dtype)
        return result if self._centring is None else result @ self._centring


def conjugate_gradients(
    hessian: Hessian,
    precondition: Preconditioner,
    slopes: Floats,
    accuracy: Callable[[float], float],
) -> tuple[Floats, Floats]:
    """Solve for `slopes`, and return the step and what is left of them.

    `accuracy(size)` is the share to which a residual of that squared size has to fall.
    """
    ridge, unit = precondition.ridge, float(np.abs(slopes).max()) or 1.0
    residual = (slopes / unit).astype(ridge.dtype)  # scaled, lest single precision underflow
    step, direction = np.zeros_like(residual), precondition(residual)
    size = float(np.vdot(residual, direction))
    enough = accuracy(max(size, 0.0) * unit**2) ** 2 * size
    for _ in range(MOST_PRODUCTS if size > 0 else 0):
        product = hessian.times(direction)
        product[:-1] += ridge * direction[:-1]
        if not (bend := float(np.vdot(direction, product))) > 0:
            break
        step += size / bend * direction
        residual -= size / bend * product
        preconditioned = precondition(residual)
        size, last = float(np.vdot(residual, preconditioned)), size
        if size <= enough:
            break
        direction *= size / last
        direction += preconditioned
    return np.multiply(step, unit, dtype=float), np.multiply(residual, unit, dtype=float)


def _reciprocal(values: Floats) -> Floats:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)
