"""Newton's method: find a step, search along it, and stop once the duality gap has closed."""

from __future__ import annotations

import time
from typing import NamedTuple

import numpy as np

from lasso.arrays import Floats
from lasso.history import Check, History
from lasso.logistic.costs import Costs, Step
from lasso.logistic.objective import Objective, Point
from lasso.logistic.steps.choice import FLAT, Steps

MAX_ITER = 200
_PATIENCE = 6  # steps without progress before giving up
_ENOUGH = 0.1  # the share of its promised gain that a step must bring
_FLATTER = 0.06  # the share by which the loss must beat its model for a longer step to be tried


class Outcome(NamedTuple):
    point: Point
    history: History
    separable: bool


class _Trial(NamedTuple):
    length: float  # as a share of the step
    point: Point
    total: float  # the loss and the penalty


class Newton:
    """For one objective and any number of penalties."""

    def __init__(self, objective: Objective, steps: Steps) -> None:
        self._objective, self._steps = objective, steps

    def solve(
        self, costs: Costs, point: Point, tol: float, max_iter: int, started: float | None = None
    ) -> Outcome:
        started = time.perf_counter() if started is None else started
        unit, history = self._objective.null_model[1], History()
        total, runs_off = point.loss + costs.value(point.theta), costs.any_free
        if unit < 1e-20:  # a fold in which only one class has weight
            return Outcome(point, History([Check(0, 0.0, total, 0.0)]), False)
        self._steps.begin(point, costs)
        while True:
            # Where the objective is far below its unit, `tol` is held to a share of it instead.
            goal = tol * max(min(total, unit), 0.01 * unit)
            step = self._steps.at(point, costs, goal)
            seconds, runs_off = time.perf_counter() - started, runs_off and step.gap > 0
            history.append(Check(len(history), seconds, total, step.gap / unit))
            if runs_off and len(history) > 1 and max(c.gap for c in history[-2:]) < FLAT:
                return Outcome(point, history, True)
            is_solved = step.gap <= goal and not runs_off
            if is_solved or len(history) > max_iter:
                return Outcome(point, history, False)
            if _has_stalled(history):  # the last points have one objective, so any gap serves all
                history[-1] = history[-1]._replace(gap=min(c.gap for c in history[-_PATIENCE:]))
                return Outcome(point, history, False)
            length, moved, total = self._search(_Trial(0.0, point, total), costs, step)
            self._steps.went(length)
            # Towards separation, each step raises some scores by 1 however little it gains.
            point, runs_off = moved, costs.any_free and point.drift(moved) > 1.5

    def _search(self, start: _Trial, costs: Costs, step: Step) -> _Trial:
        """Go as far along the step as lowers the objective enough; nearly always, all the way."""
        length = 1.0
        for _ in range(25):
            trial = self._try(length, start.point.theta + length * step.change, costs)
            rise, promised = trial.total - start.total, length * step.gain
            if rise <= 1e-13 * start.total - _ENOUGH * promised:
                return self._lengthen(start, trial, costs, step) if length == 1 else trial
            # The least of a parabola through what is known, kept within safe bounds.
            share = 0.5 * promised / (rise + promised)
            length *= min(share, 0.5) if share > 0.1 else 0.1
        return start

    def _lengthen(self, start: _Trial, whole: _Trial, costs: Costs, step: Step) -> _Trial:
        """The loss flattens as scores grow, so early steps fall short. A pass can save a step."""
        if not (step.is_dear and step.gain > 1e-3 * start.total):
            return whole
        here = start.point
        bend = whole.point.loss - here.loss + float(np.vdot(here.slopes, step.change))
        ridge = float(costs.ridge @ costs.flat(step.change) ** 2) if costs.is_smooth else 0.0
        flatter = 0.5 - (bend + ridge / 2) / step.gain
        if not flatter > _FLATTER:
            return whole
        theta = here.theta + (length := 1 + 8 * flatter) * step.change
        if not costs.is_smooth:  # a coefficient that has reached zero stays there
            theta[:-1] *= theta[:-1] * whole.point.theta[:-1] > 0
        return min(whole, self._try(length, theta, costs), key=lambda trial: trial.total)

    def _try(self, length: float, theta: Floats, costs: Costs) -> _Trial:
        point = self._objective.at(theta)
        return _Trial(length, point, point.loss + costs.value(theta))


def _has_stalled(history: History) -> bool:
    """Whether rounding error, not the solver, keeps the gap open."""
    if len(history) <= _PATIENCE:
        return False
    recent, earlier = history[-_PATIENCE:], history[:-_PATIENCE]
    descends = recent[-1].objective < earlier[-1].objective * (1 - 1e-13)
    return not descends and min(c.gap for c in recent) >= 0.9 * min(c.gap for c in earlier)
