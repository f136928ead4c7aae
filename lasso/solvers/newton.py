"""A Newton step on the coefficients that are not zero, where a penalty is smooth."""

from __future__ import annotations

from typing import NamedTuple

from lasso import penalties
from lasso.arrays import Floats
from lasso.compiled import TIGHT_LOOP
from lasso.solvers.cholesky import Factor, add_row, remove_row, solve
from skel.kernels import subkernel

LEAST_DAMPING = 1e-14


class Newton(NamedTuple):
    """What steps keep from one to the next, and their room to work."""

    hessian: Floats  # of the loss
    factor: Factor  # of that and the penalty's together
    face: penalties.Face
    pulls: Floats  # by row of the factor, as is the next
    direction: Floats
    held: Floats  # by coefficient: 1 if it has a row


@subkernel(**TIGHT_LOOP)
def newton_step(
    newton: Newton, size: int, penalty: penalties.Penalty, slopes: Floats, noise: float, w: Floats
) -> int:
    """Move `w` to the least of the quadratic model. One that reaches a kink at zero stays there.

    The first `size` rows of the factor still hold. It returns how many there are afterwards.
    `noise` is the rounding error of a slope, for a column of length 1.
    """
    _, factor, face, pulls, direction, _ = newton
    penalty.describe(w, face)
    size = _refactor(newton, size, penalty, w)
    for i in range(size):
        pulls[i] = slopes[factor.members[i]] - face.gradient[factor.members[i]]
    while True:
        for i in range(size):
            direction[i] = pulls[i]
        solve(factor, size, direction, noise)
        reach, first = 1.0, -1
        for i in range(size):
            j = factor.members[i]
            if face.kinks[j] and w[j] * (w[j] + reach * direction[i]) <= 0:
                reach, first = -w[j] / direction[i] if w[j] else 0.0, i
        for i in range(size):
            j = factor.members[i]
            moved = w[j] + reach * direction[i]
            w[j] = 0.0 if i == first or (face.kinks[j] and moved * w[j] < 0) else moved
        if first < 0:
            return size
        for i in range(size - 1):
            pulls[i] = (1 - reach) * pulls[i + (i >= first)]
        remove_row(factor, size, first)
        size -= 1


@subkernel(**TIGHT_LOOP)
def _refactor(newton: Newton, size: int, penalty: penalties.Penalty, w: Floats) -> int:
    """Give the factor one row for each coefficient that can move, with the least damping."""
    hessian, factor, face, _, _, held = newton
    for j in range(w.size):
        held[j] = 0.0
    for i in range(size - 1, -1, -1):
        if w[factor.members[i]] == 0:
            remove_row(factor, size, i)
            size -= 1
        else:
            held[factor.members[i]] = 1.0
    for k in range(penalty.weights.size):
        start, stop = penalty.norm.span(k)
        for j in range(start, stop):
            if w[j] == 0 or held[j] or not hessian[j, j] > 0:
                continue
            row, factor.members[size], damping = factor.rows[size], j, LEAST_DAMPING
            while damping < 10:
                for i in range(size + 1):
                    other = factor.members[i]
                    spoke = face.spokes[other] if start <= other < stop else 0.0
                    row[i] = hessian[j, other] - face.spokes[j] * spoke
                row[size] += face.stiffness[j]
                if add_row(factor, size, damping):
                    size += 1
                    break
                damping *= 100
    return size
