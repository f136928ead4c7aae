"""A penalised quadratic whose Hessian is at hand, solved at any number of alphas in one call.

Coordinate descent finds which coefficients are not zero, and Newton's method settles them. The
lasso's factor serves one alpha after another, so a whole path costs about one factorisation.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lasso import penalties
from lasso.arrays import Floats, Indices
from lasso.compiled import TIGHT_LOOP, method
from lasso.crowding import block_crowding, sizes_and_steepest
from lasso.penalties import Face, Penalty
from lasso.solvers.cholesky import Factor
from lasso.solvers.descent import Effort, Quadratic, run_sweeps
from lasso.solvers.newton import Newton, newton_step
from skel.kernels import kernel, subkernel

_MOST_ROUNDS = 200
_POWER_ITERATIONS = 4
_STALL = 1e-14  # a round that gains less than this share of the objective has met rounding error


class Gram(NamedTuple):
    """A Hessian, as coordinate descent takes it. The image of `d` is its product with `d`."""

    matrix: Floats

    @method
    def product(self, j: int, image: Floats) -> float:
        return image[j]

    @method
    def move(self, j: int, change: float, image: Floats) -> None:
        row = self.matrix[j]
        for i in range(row.size):
            image[i] += change * row[i]

    @method
    def square(self, w: Floats, anchor: Floats, image: Floats) -> tuple[float, float]:
        total = 0.0
        for j in range(w.size):
            total += (w[j] - anchor[j]) * image[j]
        return total, 1e-10 * abs(total)

    def group_bounds(self, penalty: Penalty) -> Floats:
        """Estimate each group's greatest curvature."""
        diagonal, n_groups = self.matrix.diagonal(), penalty.weights.size
        if n_groups == diagonal.size:
            return diagonal.copy()
        group_of = penalty.norm.spread(np.arange(n_groups))
        sizes, steepest = sizes_and_steepest(group_of, diagonal)
        own = self.matrix * (group_of == group_of[:, None])
        return steepest * block_crowding(own.dot, sizes, steepest, _POWER_ITERATIONS)


class Fits(NamedTuple):
    """A row for each alpha."""

    coefs: Floats
    objectives: Floats  # at the start and at the end, as are the next
    gaps: Floats


class _Progress(NamedTuple):
    """What one alpha hands on to the next."""

    change: float  # in the loss, since the anchor
    size: int  # of the factor
    spent: float  # sweeps since the last Newton step


class _Room(NamedTuple):
    """What the kernels work in, since they cannot allocate."""

    penalty: penalties.Penalty  # at the alpha in hand
    newton: Newton
    slopes: Floats
    scratch: Floats
    pulls: Floats
    order: Indices
    ws: Floats  # these two as in `run_sweeps`
    images: Floats


def minimise(
    quadratic: Quadratic,
    loss: float,
    alphas: Floats,
    start: Floats,
    tol: float,
    most_rounds: int = _MOST_ROUNDS,
) -> Fits:
    """Solve for each multiple of the penalty in turn, the first from `start`.

    The curvature is a `Gram`. `tol` bounds the duality gap of least squares whose value at the
    anchor is `loss`. A negative one goes on for as long as the objective falls, and heeds even
    slopes that may be rounding error.
    """
    size, count = start.size, alphas.size
    fits = Fits(np.empty((count, size)), np.empty((count, 2)), np.empty((count, 2)))
    fits.coefs[0] = start
    memory = np.zeros((19, size)), np.empty((2, size), np.intp), np.empty((size, size))
    _walk(quadratic, loss, alphas, tol, most_rounds, fits, *memory)
    return fits


@kernel(**TIGHT_LOOP)
def _walk(
    quadratic: Quadratic,
    loss: float,
    alphas: Floats,
    tol: float,
    most_rounds: int,
    fits: Fits,
    vectors: Floats,
    indices: Indices,
    triangle: Floats,
) -> None:
    unit, n_groups, v = quadratic.penalty, quadratic.bounds.size, vectors
    penalty = Penalty(unit.norm, v[0, :n_groups], v[1, :n_groups])
    factor, face = Factor(triangle, indices[0], v[18], v[2], v[3]), Face(v[4], v[5], v[6], v[7])
    newton = Newton(quadratic.curvature.matrix, factor, face, v[8], v[9], v[10])
    pulls, order = v[13, :n_groups], indices[1, :n_groups]
    room = _Room(penalty, newton, v[11], v[12], pulls, order, v[14:16], v[16:18])
    progress = _Progress(_refresh(quadratic, fits.coefs[0], room.slopes), 0, 0.0)
    for at in range(alphas.size):
        for k in range(n_groups):
            penalty.weights[k], penalty.ridge[k] = (
                alphas[at] * unit.weights[k],
                alphas[at] * unit.ridge[k],
            )
        _copy(fits.coefs[max(at - 1, 0)], fits.coefs[at])
        progress = _solve(quadratic, room, loss, tol, most_rounds, fits, at, progress)


@subkernel(**TIGHT_LOOP)
def _solve(
    quadratic: Quadratic,
    room: _Room,
    anchor_loss: float,
    tol: float,
    most_rounds: int,
    fits: Fits,
    at: int,
    progress: _Progress,
) -> _Progress:
    """Sweep, and take a Newton step whenever the sweeps since the last one have cost as much."""
    penalty, newton, slopes, scratch, pulls, order, ws, images = room
    w, (change, size, spent), last = fits.coefs[at], progress, np.inf
    is_curved = order.size < w.size  # if so, no factor lasts beyond one step
    for k in range(order.size):
        is_curved |= penalty.ridge[k] > 0
    spent = np.inf if tol < 0 else 0.0 if is_curved else spent
    for round_ in range(most_rounds + 1):
        loss, (value, feasible, gap) = (
            anchor_loss + change,
            penalty.compare(w, slopes, scratch, pulls),
        )
        gap = max(gap + (1 - feasible) ** 2 * max(loss, 0.0), 0.0)
        for end in range(min(round_, 1), 2):
            fits.objectives[at, end], fits.gaps[at, end] = loss + value, gap
        stalled = not last - loss - value > _STALL * (anchor_loss + abs(loss) + value)
        if gap <= tol or round_ == most_rounds or (stalled and spent == 0):
            break
        last, size = loss + value, 0 if is_curved else size
        accuracy = max(0.3 * tol / max(gap, (1 - feasible) * value), 1e-8)
        effort = Effort(accuracy, 0, accuracy, int(max(_price(w, size) - spent, 1.0)))
        here = Quadratic(w, slopes, quadratic.curvature, quadratic.bounds, penalty)
        spent += 1 + run_sweeps(here, effort, 1 + round_, order, ws, images, scratch)
        for j in range(w.size):
            w[j], scratch[j] = ws[0, j], slopes[j] - images[0, j]  # the slopes after the sweeps
        if stalled or spent >= _price(w, size):
            noise = _noise(quadratic, w) if tol >= 0 else 0.0
            size, spent = newton_step(newton, size, penalty, scratch, noise, w), 0.0
        change = _refresh(quadratic, w, slopes)
        if spent == 0 and _backtrack(penalty, ws[0], scratch, w, slopes):
            change = _refresh(quadratic, w, slopes)
    return _Progress(change, size, spent)


@subkernel(**TIGHT_LOOP)
def _price(w: Floats, size: int) -> float:
    """The sweeps that cost as much as a Newton step, if the factor has `size` rows already."""
    active = 0.0
    for j in range(w.size):
        active += w[j] != 0
    new_rows = max(active * active * active - size * size * size, 0.0) / 6
    return 1 + (new_rows + active * active) / (w.size * (active + 60))


@subkernel(**TIGHT_LOOP)
def _noise(quadratic: Quadratic, w: Floats) -> float:
    """The rounding error of `_refresh`, for a column of length 1."""
    terms = 0.0
    for j in range(w.size):
        terms += abs(w[j] - quadratic.anchor[j]) * np.sqrt(quadratic.curvature.matrix[j, j])
    return 1e-14 * terms


@subkernel(**TIGHT_LOOP)
def _refresh(quadratic: Quadratic, w: Floats, slopes: Floats) -> float:
    """Work out the slopes at `w` afresh, and return the change in the loss since the anchor."""
    _copy(quadratic.slopes, slopes)
    for j in range(w.size):
        if w[j] != quadratic.anchor[j]:
            quadratic.curvature.move(j, quadratic.anchor[j] - w[j], slopes)
    change = 0.0
    for j in range(w.size):
        change += 0.5 * (quadratic.slopes[j] + slopes[j]) * (quadratic.anchor[j] - w[j])
    return change


@subkernel(**TIGHT_LOOP)
def _backtrack(
    penalty: penalties.Penalty, start: Floats, start_slopes: Floats, w: Floats, slopes: Floats
) -> bool:
    """Halve the step from `start` to `w` until it does no harm; say whether that was needed."""
    gain, bend, ceiling = 0.0, 0.0, penalty.total(start) * (1 + _STALL)
    for j in range(w.size):
        gain += start_slopes[j] * (w[j] - start[j])
        bend += (start_slopes[j] - slopes[j]) * (w[j] - start[j])
    for halvings in range(30):
        if bend / 2 - gain + penalty.total(w) <= ceiling:
            return halvings > 0
        gain, bend = gain / 2, bend / 4
        for j in range(w.size):
            w[j] = (start[j] + w[j]) / 2
    _copy(start, w)
    return True


@subkernel(**TIGHT_LOOP)
def _copy(source: Floats, target: Floats) -> None:
    for j in range(target.size):
        target[j] = source[j]
