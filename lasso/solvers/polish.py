"""An exact finish on the coefficients that are not zero, for when coordinate descent crawls."""

from __future__ import annotations

import numpy as np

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
