"""Block coordinate descent with restarted momentum, on a penalised quadratic."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lasso import penalties
from lasso.arrays import Floats, Indices
from lasso.compiled import TIGHT_LOOP
from lasso.solvers.curvature import Curvature
from skel.kernels import kernel, subkernel


class Quadratic(NamedTuple):
    """`-slopes·d + d'Hd / 2 + penalty(anchor + d)`, where `H` is the curvature."""

    anchor: Floats
    slopes: Floats
    curvature: Curvature
    bounds: Floats  # on each group's curvature
    penalty: penalties.Penalty


class Effort(NamedTuple):
    """When to stop. Accuracies are the size of a sweep's steps as a share of the first one's."""

    enough: float  # stop here...
    least_sweeps: int  # ...but not before this many sweeps,
    ample: float  # unless this is reached too
    most_sweeps: int


def descend(
    quadratic: Quadratic, effort: Effort, seed: int, reshuffle: bool
) -> tuple[Floats, bool]:
    """Return better coefficients than the anchor, and whether they are accurate enough."""
    size = quadratic.anchor.size
    state = np.zeros(size + quadratic.curvature.columns.length + 1)
    state[:size] = quadratic.anchor
    order = np.arange(quadratic.bounds.size)
    sweeps = _descend(
        quadratic, effort, seed, reshuffle, order, state, state.copy(), np.empty(size)
    )
    return state[:size], sweeps < effort.most_sweeps


@kernel(**TIGHT_LOOP)
def _descend(
    quadratic: Quadratic,
    effort: Effort,
    seed: int,
    reshuffle: bool,
    order: Indices,
    state: Floats,
    kept: Floats,
    trial: Floats,
) -> int:
    """Improve `state`, the coefficients and then their image, and return the sweeps made."""
    w, image = state[: trial.size], state[trial.size :]
    streak, first, kept_value = 0, 0.0, 0.0
    for sweep in range(effort.most_sweeps):
        if reshuffle:
            seed = _shuffle(order, seed)
        moved = _sweep(quadratic, order, w, image, trial)
        value, rounding = _value(quadratic, w, image)
        if not value <= kept_value + (0.0 if streak > 1 else rounding):
            if streak <= 1:  # no momentum to blame, so a group's bound was too low
                for k in range(order.size):
                    quadratic.bounds[k] *= 2
            for i in range(state.size):
                state[i] = kept[i]
            streak = 0
            continue
        first = first or moved
        goal = effort.enough if sweep >= effort.least_sweeps else effort.ample
        if moved <= goal * goal * first:
            return sweep
        momentum = streak / (streak + 3)
        for i in range(state.size):
            state[i], kept[i] = state[i] + momentum * (state[i] - kept[i]), state[i]
        streak, kept_value = streak + 1, value
    for i in range(state.size):
        state[i] = kept[i]
    return effort.most_sweeps


@subkernel(**TIGHT_LOOP)
def _sweep(quadratic: Quadratic, order: Indices, w: Floats, image: Floats, trial: Floats) -> float:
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
def _value(quadratic: Quadratic, w: Floats, image: Floats) -> tuple[float, float]:
    """The change in the objective since the anchor, and a bound on its rounding error."""
    anchor, slopes, curvature, bounds, penalty = quadratic
    squares = 0.0
    for i in range(curvature.columns.length):
        squares += image[i] * image[i]
    value, size = 0.5 * (squares - image[curvature.columns.length] ** 2), squares
    for k in range(bounds.size):
        start, stop = penalty.norm.span(k)
        now = penalty.value_of(k, w)
        change = now - penalty.value_of(k, anchor)
        for j in range(start, stop):
            change -= slopes[j] * (w[j] - anchor[j])
        value += change
        size += now
    return value, 1e-10 * size


@subkernel(**TIGHT_LOOP)
def _shuffle(order: Indices, seed: int) -> int:
    for k in range(order.size - 1, 0, -1):
        seed = (seed * 1664525 + 1013904223) & 0xFFFFFFFF
        other = (seed * (k + 1)) >> 32
        order[k], order[other] = order[other], order[k]
    return seed
