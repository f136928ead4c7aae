"""An exact finish on the coefficients that are not zero, for when coordinate descent crawls."""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

from lasso.arrays import Floats
from lasso.penalties import Penalty
from lasso.solvers.descent import Quadratic
from lasso.solvers.gram import Gram, minimise

_ROUNDS = 8


def polish(hessian: Floats, slopes: Floats, penalty: Penalty, anchor: Floats, w: Floats) -> Floats:
    """Improve `w` for `-slopes·d + d'Hd / 2 + penalty(anchor + d)`, where `d = w - anchor`.

    `hessian` and `slopes` cover only the coefficients that are not zero in `w` or in `anchor`.
    """
    covered, gram = (w != 0) | (anchor != 0), Gram(np.ascontiguousarray(hessian))
    penalty = penalty.restricted(covered)
    quadratic = Quadratic(anchor[covered], slopes, gram, gram.group_bounds(penalty), penalty)
    better = np.zeros_like(w)
    better[covered] = minimise(quadratic, 0.0, np.ones(1), w[covered], -1.0, _ROUNDS).coefs[0]
    return better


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
