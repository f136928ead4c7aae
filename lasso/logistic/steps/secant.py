"""Steps that cost no pass of their own, by limited-memory BFGS. Easy problems need no more."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace

import numpy as np

from lasso.arrays import Floats
from lasso.logistic.costs import Costs, Step
from lasso.logistic.kernels.chunks import Reals
from lasso.logistic.objective import Point
from lasso.logistic.steps.sketch import Preconditioner, Sketch

_MEMORY = 4  # steps; with a preconditioner, more gain little
_TRIAL = 6  # steps before their rate is judged: at first the coefficients only grow


class Secant:
    """For a ridge on every coefficient, as only that gives a gap from the slopes alone."""

    def __init__(self, sketch: Sketch, costs: Costs) -> None:
        self._sketch, self._costs, self._ridge = sketch, costs, costs.rows(costs.ridge)
        n_rows, n_columns = sketch.objective.design.shape
        if n_rows < n_columns:  # like scales keep the steps among the rows, where the answer lies
            least = 2 * sketch.variances.mean()
            sketch = replace(sketch, variances=np.maximum(sketch.variances, least))
        self._precondition = Preconditioner(sketch, self._ridge, None, sketch.precision)
        self._pairs: deque[tuple[Reals, Reals, float]] = deque(maxlen=_MEMORY)
        self._last: tuple[Floats, Reals] | None = None
        self._scale, self._gap = 1.0, math.inf
        self._gains: list[float] = []

    def steps_to(self, goal: float) -> float:
        """How many more steps would close the gap so far, at the recent rate."""
        if len(self._gains) < _TRIAL:
            return 0.0
        fall, latest = self._gains[-5] / min(self._gains[-2:]), self._gap
        return 4 * math.log(latest / goal, fall) if fall > 1 and goal > 0 else math.inf

    def step(self, point: Point, goal: float) -> Step:
        self._gap = self._sketch.gap(point, self._costs)
        if self._gap <= goal:
            return Step(np.zeros(point.theta.shape), 0.0, self._gap)
        slopes: Reals = point.slopes.astype(self._precondition.dtype)
        slopes[:-1] = point.slopes[:-1] - self._ridge * point.theta[:-1]
        self._learn(point.theta, slopes)
        change = self._solve(slopes)
        if not self._pairs:  # columns that share their rows all make the same correction
            change *= min(point.pearson / (float(np.vdot(change, slopes)) or 1.0), 1.0)
        self._gains.append(max(float(np.vdot(change, slopes)), 1e-300))
        return Step(change, self._gains[-1], self._gap, is_dear=False)

    def _learn(self, theta: Floats, slopes: Reals) -> None:
        """The last move, and how the slopes fell along it, are a product with the Hessian."""
        if self._last is not None:
            move, fall = (theta - self._last[0]).astype(slopes.dtype), self._last[1] - slopes
            bend, size = float(np.vdot(move, fall)), float(np.vdot(fall, self._precondition(fall)))
            if bend > 0 and size > 0:
                self._pairs.append((move, fall, bend))
                self._scale = bend / size
        self._last = theta, slopes

    def _solve(self, slopes: Reals) -> Reals:
        """Nocedal's two loops."""
        rest, shares = slopes.copy(), []
        for move, fall, bend in reversed(self._pairs):
            shares.append(float(np.vdot(move, rest)) / bend)
            rest -= shares[-1] * fall
        change = self._precondition(rest)
        change *= self._scale
        for move, fall, bend in self._pairs:
            change += (shares.pop() - float(np.vdot(fall, change)) / bend) * move
        return change
