"""Secant steps under an L1 penalty, in rounds over the columns that are in play."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace

import numpy as np

from lasso.arrays import Floats, Indices
from lasso.logistic.costs import Costs, Step
from lasso.logistic.objective import Objective, Point
from lasso.logistic.steps.bfgs import Likeness, Pair
from lasso.logistic.steps.narrowing import Part
from lasso.logistic.steps.sketch import Sketch

_MEMORY = 5  # steps
_SHORTEST, _LONGEST = 4, 12  # steps in a round, as they grow
_MISSES = 4  # steps of one round that fail to descend, at which this way is given up...
_MOST_PASSES = 300  # ...as it is after so many in all
_ENTRY_TIME = 15  # nanoseconds that a step spends on each entry of its likeness's factors
_DEAREST = 4  # passes: what finding a step may cost, beyond which products are quicker


class SignedSecant:
    """Limited-memory BFGS, whose model is minimised with the penalty on it.

    Each step takes one pass over a `Part`. To Newton's loop a whole round of them is one step,
    after which its pass over all columns shows the gap, and which columns to take next.
    """

    def __init__(self, objective: Objective) -> None:
        self._objective, self._part = objective, Part(objective)
        self.n_passes, self._has_failed, self._last_gap = 0, False, math.inf
        self._sketch: Sketch | None = None  # its means centre the columns from first to last
        self._pairs: deque[Pair] = deque(maxlen=_MEMORY)  # for the part's columns, centred
        self._last: tuple[Point, Sketch] | None = None  # where the step that ended a round began

    @staticmethod
    def suits(objective: Objective, start: Point, costs: Costs) -> bool:
        """From a near start, or with fewer rows than columns, products are quicker."""
        (n, p), is_origin = objective.design.shape, start.theta is objective.null_model[0]
        return is_origin and n >= p and not (costs.is_smooth or costs.is_grouped or costs.any_free)

    def pays(self, point: Point, costs: Costs) -> bool:
        """Whether rounds still gain, and their sums cost less than the passes that they save."""
        if self._has_failed or self.n_passes > _MOST_PASSES:
            return False
        objective, weights = self._objective, costs.rows(costs.penalty.weights)
        n_entries = np.count_nonzero((point.theta[:-1] != 0) | (abs(point.slopes[:-1]) > weights))
        n_factors = 2 * _MEMORY + (0 if objective.fit_intercept else objective.shape[1])
        return bool(_ENTRY_TIME * n_factors * n_entries <= _DEAREST * objective.pass_time)

    def step(self, point: Point, costs: Costs, goal: float) -> Step:
        """A round, unless the gap is at most `goal` already."""
        whole = self._sketch = self._sketch or Sketch.at(self._objective, point, evenly=True)
        if (gap := whole.gap(point, costs)) <= goal:
            return Step(np.zeros_like(point.theta), 0.0, gap)
        part = self._follow(point, costs, whole)
        point, costs = part.cut(point, costs)
        sketch = replace(Sketch.at(part.objective, point), means=whole.means[part.columns])
        theta, gain = self._round(point, costs, sketch, goal)
        self._has_failed |= gain < goal and gap > self._last_gap / 2  # stuck short of the optimum
        self._last_gap = gap
        return Step(part.widened(theta - point.theta), max(gain, 0.0), gap, is_dear=False)

    def _follow(self, point: Point, costs: Costs, whole: Sketch) -> Part:
        """Turn to the columns that are now in play, with all that has been learnt."""
        part = self._part
        if self._last is not None:
            self._learn(*self._last, part.cut(point, costs)[0])
            self._last = None
        pairs = [Pair(*map(part.widened, pair)) for pair in self._pairs]
        part.follow(point, costs, whole)
        self._pairs = deque((Pair(m[part.rows], f[part.rows]) for m, f in pairs), _MEMORY)
        return part

    def _round(
        self, point: Point, costs: Costs, sketch: Sketch, goal: float
    ) -> tuple[Floats, float]:
        """Where some steps end, and what they gain. One that misses still teaches the next."""
        start = total = point.loss + costs.value(point.theta)
        left, misses = min(_SHORTEST + self.n_passes // 2, _LONGEST), 0
        while left and misses < _MISSES:
            theta = point.theta + self._change(point, costs, sketch)
            self.n_passes += 1
            if left == 1 and not misses:  # Newton's loop will make this pass
                self._last = point, sketch
                return theta, start - total
            trial = sketch.objective.at(theta)
            self._learn(point, sketch, trial)
            if (reached := trial.loss + costs.value(theta)) <= total * (1 + 1e-13):
                point, total = trial, reached
                left = 0 if sketch.gap(point, costs) < goal else left - 1
            else:
                misses += 1
        self._has_failed = misses == _MISSES
        return point.theta, start - total

    def _learn(self, point: Point, sketch: Sketch, later: Point) -> None:
        move, fall = later.theta - point.theta, point.slopes - later.slopes
        move[-1] -= sketch.with_intercepts(move[:-1])[-1]
        fall[:-1] = sketch.settled(fall)[0]
        self._pairs.append(Pair(move, fall))

    def _change(self, point: Point, costs: Costs, sketch: Sketch) -> Floats:
        """One step, in the coefficients that have moved lately or are pulled to."""
        slopes = np.vstack([sketch.settled(point.slopes)[0], point.slopes[-1]])
        used = point.theta != 0
        for pair in self._pairs:
            used |= pair.move != 0
        used[:-1] |= np.abs(slopes[:-1]) > costs.rows(costs.penalty.weights)
        used[-1] = True
        entries, change = np.flatnonzero(used), np.zeros(point.theta.shape)
        pairs = [Pair(move.take(entries), fall.take(entries)) for move, fall in self._pairs]
        likeness = _likeness(sketch, entries).taught([each for each in pairs if np.vdot(*each) > 0])
        penalty = costs.penalty.take(entries[: -costs.shape[1]])
        change.put(entries, likeness.step(point.theta.take(entries), slopes.take(entries), penalty))
        change[-1] += sketch.with_intercepts(change[:-1])[-1]
        return change


def _likeness(sketch: Sketch, entries: Indices) -> Likeness:
    """For some coefficients and then the intercepts, were the centred columns unrelated."""
    totals = sketch.totals
    columns, outputs = np.divmod(entries[: -totals.size], totals.size)
    diagonal = np.append(totals[outputs] * sketch.variances[columns, outputs], totals)
    factors = np.zeros((0 if sketch.objective.fit_intercept else totals.size, entries.size))
    if len(factors):  # with no intercept to take them up, the means tie all columns together
        leaning = np.sqrt(totals)[outputs] * sketch.means[columns, 0]
        factors[outputs, np.arange(outputs.size)] = leaning
        diagonal[: outputs.size] += 1e-6 * leaning**2  # or a constant column has no solution
    diagonal = np.where(diagonal > 0, diagonal, diagonal.max() or 1.0)
    return Likeness(diagonal, factors, np.ones(len(factors)))
