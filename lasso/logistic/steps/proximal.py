"""Proximal gradient steps on the model, each coefficient scaled by its own curvature."""

from __future__ import annotations

from typing import Any

import numpy as np

from lasso.arrays import Floats
from lasso.compiled import TIGHT_LOOP
from lasso.logistic.costs import Costs
from lasso.logistic.steps.model import MOST_PRODUCTS, Model, Move
from skel.kernels import kernel


def foreseen_signs(model: Model) -> Floats:
    """Those that the coefficients have after one such step."""
    point, costs = model.point, model.costs
    slopes = costs.flat(model.sketch.settled(point.slopes)[0])
    return np.sign(costs.rows(_step(costs, costs.flat(point.theta), slopes, _metric(model))))


def accelerated_move(model: Model, crowding: float) -> tuple[Move, float]:
    """Many steps, with momentum and restarts.

    `crowding` is a guess at the Hessian's size as a multiple of its diagonal's. It is returned,
    raised as far as the steps showed it to be too low.
    """
    point, costs, hessian, sketch, accuracy = model
    w, metric, start = costs.flat(point.theta), _metric(model), np.zeros_like(point.theta)
    start[-1] = sketch.settled(point.slopes)[1]
    now = ahead = np.stack([start, hessian.times(start)])  # a step, and the Hessian times it
    streak, enough = 0, None
    for _ in range(MOST_PRODUCTS):
        slopes, shift = sketch.settled(point.slopes - ahead[1])
        here = w + costs.flat(ahead[0])
        there = _step(costs, here, costs.flat(slopes), crowding * metric)
        move = sketch.with_intercepts(costs.rows(there - here))
        move[-1] += shift / crowding
        response = hessian.times(move)
        size = float(metric @ (there - here) ** 2 + sketch.totals @ (shift / crowding) ** 2)
        if (bend := float(np.vdot(move, response))) > crowding * size:
            crowding = 1.2 * bend / size
            continue
        if sketch.objective.coupled:
            _level(costs, there, sketch.objective.n_outputs)
        last, now = now, ahead + np.stack([move, response])
        now[0, :-1] = costs.rows(there - w)  # so that zeros come out exactly
        enough = accuracy(crowding * size) ** 2 * size if enough is None else enough
        if size <= enough:
            break
        is_onward = metric @ ((there - here) * costs.flat(now[0] - last[0])) > 0
        streak = streak + 1 if is_onward else 0
        ahead = now + streak / (streak + 3) * (now - last)
    return Move(now[0], now[1]), crowding


def _level(costs: Costs, w: Floats, n_classes: int) -> None:
    """Lower the penalty by adding the same to all of a column's classes, in place.

    The loss ignores that, so steps that go by its curvature barely do it in a column of large
    values. The sum is the least of a parabola that lies above the penalty. Zeros hold their column.
    """
    own = costs.rows(w)[:, :n_classes]
    if not (loose := own.all(axis=1)).any():
        return
    pulls = costs.rows(costs.penalty.face(w).gradient)[:, :n_classes]
    loose &= pulls.any(axis=1)
    values, pulls = own[loose], pulls[loose]
    excess = pulls.sum(axis=1) / (pulls / values).sum(axis=1)
    own[loose] -= (values.min(axis=1) if costs.positive else excess)[:, None]


def _metric(model: Model) -> Floats:
    """With no curvature, as where all its rows are certain, a coefficient follows its penalty."""
    costs = model.costs
    diagonal, w = costs.flat(model.sketch.diagonal), costs.flat(model.point.theta)
    shares = np.where((w == 0) | costs.free, 1.0, 1e-12)
    return np.where(diagonal > 0, diagonal, shares * (diagonal.max() or 1.0))


def _step(costs: Costs, w: Floats, slopes: Floats, metric: Floats) -> Floats:
    """The least point of the penalty plus a quadratic around `w` whose Hessian is `metric`."""
    if not costs.is_grouped:
        return costs.penalty.prox(w + slopes / metric, 1 / metric)
    pulls = metric * w + slopes
    _yield_to(costs.penalty, metric + costs.ridge, pulls)
    return pulls


@kernel(**TIGHT_LOOP)
def _yield_to(penalty: Any, stiffness: Floats, pulls: Floats) -> None:
    """Replace `pulls` with the `w` that minimises `stiffness·w²/2 - pulls·w` plus the group norms.

    A group's `w` is `pulls / (stiffness + threshold / length)`, where `length` is its own. As for a
    trust region, Newton's method climbs to that length from below.
    """
    norm = penalty.norm
    for k in range(penalty.weights.size):
        (start, stop), threshold = norm.span(k), penalty.weights[k] * norm.shares[k]
        squares, stiffest = 0.0, 0.0
        for j in range(start, stop):
            norm.entry.shrink(j, pulls, penalty.weights[k] * norm.l1_ratio)
            squares, stiffest = squares + pulls[j] ** 2, max(stiffest, stiffness[j])
        length = rise = max(np.sqrt(squares) - threshold, 0.0) / stiffest
        while rise > 1e-9 * length:
            squares, slope = 0.0, 0.0
            for j in range(start, stop):
                inverse = 1 / (stiffness[j] * length + threshold)
                squares += (pulls[j] * inverse) ** 2
                slope += (pulls[j] * inverse) ** 2 * inverse * stiffness[j]
            rise = (np.sqrt(squares) - 1) * squares / slope
            length += rise
        for j in range(start, stop):
            pulls[j] *= length / (stiffness[j] * length + threshold) if length > 0 else 0.0
