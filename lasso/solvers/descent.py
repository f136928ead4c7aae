"""Block coordinate descent with restarted momentum, on a penalised quadratic."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from lasso import penalties
from lasso.arrays import Floats, Image, Indices
from lasso.compiled import TIGHT_LOOP
from skel.kernels import kernel, subkernel

_FULL_SWEEP_EVERY = 6  # the sweeps between leave out the groups that rest at zero
_RESTART_AFTER = 0.05  # once steps have shrunk so far, the momentum has outgrown the problem


class Quadratic(NamedTuple):
    """`-slopes·d + d'Hd / 2 + penalty(anchor + d)`, where `H` is the curvature."""

    anchor: Floats
    slopes: Floats
    curvature: Any  # a `Curvature` or a `Gram`
    bounds: Floats  # on each group's curvature; descent raises them if they prove too low
    penalty: penalties.Penalty


class Effort(NamedTuple):
    """When to stop. Accuracies are the size of a sweep's steps as a share of the first one's."""

    enough: float  # stop here...
    least_sweeps: int  # ...but not before this many sweeps,
    ample: float  # unless this is reached too
    most_sweeps: int


def descend(quadratic: Quadratic, effort: Effort, seed: int) -> tuple[Floats, bool]:
    """Return better coefficients than the anchor, and whether they are accurate enough.

    A `seed` above zero shuffles the groups for each sweep, which correlated columns reward.
    """
    anchor, slopes, curvature, bounds, penalty = quadratic
    lengths = np.sqrt(curvature.diagonal)
    unit = (np.abs(slopes) / (lengths + (lengths == 0)) + np.abs(anchor) * lengths).max()
    quadratic = Quadratic(anchor, slopes, curvature._replace(unit=unit or 1.0), bounds, penalty)
    order, ws, trial = np.empty(bounds.size, np.intp), np.empty((2, anchor.size)), anchor.copy()
    sweeps = _descend(quadratic, effort, seed, order, ws, curvature.images(2), trial)
    return ws[0], sweeps < effort.most_sweeps


@subkernel(**TIGHT_LOOP)
def run_sweeps(
    quadratic: Quadratic,
    effort: Effort,
    seed: int,
    order: Indices,
    ws: Floats,
    images: Image,
    trial: Floats,
) -> int:
    """Descend from the anchor, and return the sweeps made.

    The first rows of `ws` and `images` get the coefficients and their step's image. The second
    rows keep them as of the last sweep that lowered the objective, before any momentum.
    """
    w, image = ws[0], images[0]
    for j in range(w.size):
        ws[0, j] = ws[1, j] = quadratic.anchor[j]
    for i in range(image.size):
        images[0, i] = images[1, i] = 0.0
    streak, count, first, at_restart, kept_value = 0, 0, 0.0, 0.0, 0.0
    for sweep in range(effort.most_sweeps):
        if sweep % _FULL_SWEEP_EVERY < 2:
            count = _list_groups(quadratic.penalty, w, sweep % _FULL_SWEEP_EVERY == 0, order)
        if seed:
            seed = _shuffle(order, count, seed)
        moved = _sweep(quadratic, order[:count], w, image, trial)
        value, rounding = _value(quadratic, w, image)
        if not value <= kept_value + (0.0 if streak > 1 else rounding):
            for k in range(order.size if streak <= 1 else 0):  # there is no momentum to blame
                quadratic.bounds[k] *= 2
            _extrapolate(ws, images, -1.0)
            streak = 0
            continue
        first = first or moved
        if moved <= first * (effort.enough if sweep >= effort.least_sweeps else effort.ample) ** 2:
            return sweep
        if at_restart == 0 or moved < _RESTART_AFTER**2 * at_restart:
            at_restart, streak = moved, 0
        _extrapolate(ws, images, streak / (streak + 2))
        streak, kept_value = streak + 1, value
    _extrapolate(ws, images, -1.0)
    return effort.most_sweeps


_descend = kernel(**TIGHT_LOOP)(run_sweeps)  # the same, for Python to call


@subkernel(**TIGHT_LOOP)
def _sweep(quadratic: Quadratic, order: Indices, w: Floats, image: Image, trial: Floats) -> float:
    """Take a proximal gradient step on each group in turn; return the steps' squared size."""
    _, slopes, curvature, bounds, penalty = quadratic
    moved = 0.0
    for k in order:
        start, stop = penalty.norm.span(k)
        step = 1 / max(bounds[k], 1e-200)
        for j in range(start, stop):
            trial[j] = w[j] + step * (slopes[j] - curvature.product(j, image))
        penalty.prox_of(k, trial, step)
        for j in range(start, stop):
            change = trial[j] - w[j]
            if change != 0:
                w[j] = trial[j]
                curvature.move(j, change, image)
                moved += bounds[k] * change * change
    return moved


@subkernel(**TIGHT_LOOP)
def _value(quadratic: Quadratic, w: Floats, image: Image) -> tuple[float, float]:
    """The change in the objective since the anchor, and a bound on its rounding error."""
    anchor, slopes, curvature, bounds, penalty = quadratic
    (square, rounding), value, size = curvature.square(w, anchor, image), 0.0, 0.0
    for j in range(w.size):
        value -= slopes[j] * (w[j] - anchor[j])
    for k in range(bounds.size):
        now = penalty.value_of(k, w)
        value += now - penalty.value_of(k, anchor)
        size += now
    return value + 0.5 * square, rounding + 1e-10 * size


@subkernel(**TIGHT_LOOP)
def _extrapolate(ws: Floats, images: Image, momentum: float) -> None:
    """Keep the first rows, and move them on; a momentum of -1 takes them back instead."""
    _move_on(ws[0], ws[1], momentum)
    _move_on(images[0], images[1], momentum)


@subkernel(**TIGHT_LOOP)
def _move_on(now: Image, kept: Image, momentum: float) -> None:
    for i in range(now.size):
        if momentum < 0:
            now[i] = kept[i]
        else:
            now[i], kept[i] = now[i] + momentum * (now[i] - kept[i]), now[i]


@subkernel(**TIGHT_LOOP)
def _list_groups(penalty: penalties.Penalty, w: Floats, every: bool, order: Indices) -> int:
    """Put every group, or those that are not zero, at the front of `order`, and count them."""
    count = 0
    for k in range(order.size):
        order[count] = k
        count += every or penalty.norm.length(k, w) > 0
    return count


@subkernel(**TIGHT_LOOP)
def _shuffle(order: Indices, count: int, seed: int) -> int:
    for k in range(count - 1, 0, -1):
        seed = (seed * 1664525 + 1013904223) & 0xFFFFFFFF
        other = (seed * (k + 1)) >> 32
        order[k], order[other] = order[other], order[k]
    return seed
