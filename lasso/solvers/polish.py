"""Newton steps on the coefficients that are not zero, for when coordinate descent crawls."""

from __future__ import annotations

import numpy as np
from scipy.linalg import blas, lapack

from lasso.arrays import Floats
from lasso.penalties import Penalty

_STEPS = 8


def polish(hessian: Floats, slopes: Floats, penalty: Penalty, anchor: Floats, w: Floats) -> Floats:
    """Improve `w` for `-slopes·d + d'Hd / 2 + penalty(anchor + d)`, where `d = w - anchor`.

    `hessian` and `slopes` cover only the coefficients that are not zero in `w` or in `anchor`.
    """
    covered = np.flatnonzero((w != 0) | (anchor != 0))
    for _ in range(_STEPS):
        moving = w[covered] != 0
        if not moving.any():
            break
        here = slopes - hessian @ (w - anchor)[covered]
        face = penalty.face(w)
        step = np.zeros_like(w)
        step[covered[moving]] = _newton_step(
            hessian[np.ix_(moving, moving)] + face.hessian,
            here[moving] - face.gradient,
            w[covered[moving]] if face.kinked else None,
        )
        gain, bend = here @ step[covered], step[covered] @ hessian @ step[covered]
        ceiling = penalty.value(w) * (1 + 1e-14)
        for length in 0.5 ** np.arange(30):
            if length * (length * bend / 2 - gain) + penalty.value(w + length * step) <= ceiling:
                w = w + length * step
                break
        is_exact = length == 1 and not face.hessian.any()
        if is_exact or gain - face.gradient @ step[covered[moving]] <= 1e-14 * ceiling:
            break
    return w


def _newton_step(hessian: Floats, slopes: Floats, w: Floats | None) -> Floats:
    """Minimise the quadratic. If `w` is given, a coefficient that reaches zero stays there."""
    inverse = damped_inverse(hessian)
    direction, step = inverse @ slopes, np.zeros_like(slopes)
    while w is not None:
        with np.errstate(divide="ignore", invalid="ignore"):
            reach = np.where(w * direction < 0, -(w + step) / direction, np.inf)
        j = int(reach.argmin())
        if not (reach[j] < 1 and inverse[j, j] > 0):
            return np.where(w * (w + step + direction) < 0, -w, step + direction)
        step += reach[j] * direction
        # Holding a coefficient still takes one rank off the inverse.
        column, pivot = inverse[:, j].copy(), inverse[j, j]
        direction = (1 - reach[j]) * (direction - column * (direction[j] / pivot))
        inverse = blas.dger(-1 / pivot, column, column, a=inverse, overwrite_a=True)
        step[j], direction[j], inverse[j], inverse[:, j] = -w[j], 0, 0, 0
    return direction


def damped_inverse(hessian: Floats) -> Floats:
    """Invert a positive semidefinite matrix, adding to its diagonal the least that allows it."""
    diagonal = hessian.diagonal()
    scales = np.where(diagonal > 0, 1 / np.sqrt(np.maximum(diagonal, 1e-300)), 0.0)
    for damping in 10.0 ** np.arange(-14, 1, 2):
        scaled = (hessian * scales * scales[:, None]).T
        np.fill_diagonal(scaled, 1 + damping)
        factor, failed = lapack.dpotrf(scaled, overwrite_a=True)
        if not failed:
            break
    inverse = lapack.dpotri(factor, overwrite_c=True)[0]
    inverse += np.triu(inverse, 1).T
    inverse *= scales
    inverse *= scales[:, None]
    return inverse
