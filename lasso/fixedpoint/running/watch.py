"""Judging the checked iterates: when to stop, when to shorten the step, and when to look again."""

from __future__ import annotations

import math
from typing import NamedTuple

from lasso.arrays import Floats

_GROWTH = 10.0  # of the residual, that counts as divergence where there is no objective
_RUNAWAY = 1e12  # growth that no convex objective allows while it falls
_ROUNDING = 1e-11  # of the objective
_MOST_RETREATS = 60
_PATIENCE = 6  # checks without progress
_FLOOR = 1e-13  # a residual that stays below this is rounding error
_LONG_STALL = 2000  # sweeps; splitting methods cross plateaus
_FIRST_LEG, _LONGEST_LEG = 4, 256


class Point(NamedTuple):
    """An iterate, and what was computed afresh from it."""

    x: Floats
    cache: Floats
    image: Floats
    distance: float  # from its image
    objective: float | None
    error: float  # that distance at the operator's default step, which a given step cannot fake

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.distance + self.error) and math.isfinite(self.objective or 0.0)


class Watch:
    def __init__(self, start: Point, unit: float, tol: float) -> None:
        self.point = self.best = start
        self.unit, self.sweeps, self.caution = unit, 0, 1.0
        self._goal, self._first_objective = tol * unit, abs(start.objective or 0.0)
        self._retreats = self._idle = self._last_progress = 0
        self._least_distance, self._runaway = start.distance, _RUNAWAY * max(start.error, unit)
        self.leg = _FIRST_LEG

    @property
    def has_converged(self) -> bool:
        return self.point.error <= self._goal

    def reason_to_give_up(self) -> str | None:
        if self._retreats > _MOST_RETREATS:
            return "it diverges however short the step"
        if self.point.objective is not None and self.point.error > self._runaway:
            return "the objective falls without bound"
        if self._idle > _PATIENCE and self.best.error < _FLOOR * self.unit:
            return "only rounding error is left"
        if self.sweeps - self._last_progress > max(_LONG_STALL, self._last_progress):
            return "it has stopped making progress, so there may be no fixed point"
        return None

    def judge(self, point: Point, sweeps: int) -> None:
        self.sweeps += sweeps
        if self._diverges(point):
            self._retreats += 1
            self.point, self.caution, self.leg = self.best, self.caution / 2, _FIRST_LEG
            return
        self.leg = self._next_leg(point.error / self.point.error, point.error, sweeps)
        self.point = point
        descends = self._rise(point) < -1e-3 * _ROUNDING
        if descends or point.distance < (1 - 1e-6) * self._least_distance:
            self.best, self._idle, self._last_progress = point, 0, self.sweeps
            self._least_distance = min(point.distance, self._least_distance)
            return
        self._idle += 1
        if self._idle == _PATIENCE and self.caution == 1:  # it may be going round in a circle
            self.caution = 0.5

    def _diverges(self, point: Point) -> bool:
        if not point.is_finite:
            return True
        # Some iterations grow before they shrink, whatever the step, so the allowance grows too.
        grows = point.distance > _GROWTH * 1.5**self._retreats * self._least_distance
        if point.objective is None:
            return grows and point.error > _FLOOR * self.unit
        return self._rise(point) > _ROUNDING

    def _rise(self, point: Point) -> float:
        if point.objective is None or self.best.objective is None:
            return 0.0
        size = max(self._first_objective, abs(self.best.objective), 1e-300)
        return (point.objective - self.best.objective) / size

    def _next_leg(self, ratio: float, error: float, sweeps: int) -> int:
        """The sweeps that should reach the goal at this rate, but at most twice those so far."""
        longest = min(2 * self.sweeps, _LONGEST_LEG)
        if not (0 < ratio < 1 and 0 < self._goal < error):
            return longest
        needed = sweeps * math.log(self._goal / error) / math.log(ratio)
        return min(max(math.ceil(needed), 2, self.sweeps // 32), longest)
