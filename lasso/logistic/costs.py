"""A penalty on the coefficients of all outputs, and the duality gap that it leaves."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from lasso.arrays import Floats, Indices, Mask
from lasso.logistic.objective import Objective, Point
from lasso.penalties import AbsoluteValue, Penalty


class Step(NamedTuple):
    """A step, and what finding it has shown of the point that it starts from."""

    change: Floats
    gain: float  # about twice what the whole step should take off the objective
    gap: float
    is_dear: bool = True  # whether saving a step like it is worth a pass


class Costs:
    """Each output pays the same penalty, on its coefficients laid out `flat`."""

    def __init__(self, penalty: Penalty, objective: Objective, positive: bool) -> None:
        """`penalty` is that of one output."""
        self.shape, self._n_outputs, self.positive = objective.shape, objective.n_outputs, positive
        self._of_one = penalty
        self.is_grouped = not isinstance(penalty.norm, AbsoluteValue)
        if self.shape[1] > 1:
            repeat = np.tile if self.is_grouped else np.repeat
            penalty = penalty.take(repeat(np.arange(penalty.weights.size), self.shape[1]))
        self.penalty = penalty
        self.is_smooth = not (self.positive or np.count_nonzero(penalty.weights))
        self.free: Mask = penalty.unpenalised()
        self.any_free = bool(np.count_nonzero(self.free))
        self._order: Literal["C", "F"] = "F" if self.is_grouped else "C"  # groups must be runs

    def narrowed(self, columns: Mask, objective: Objective) -> Costs:
        """For an objective of those columns alone."""
        return Costs(self._of_one.restricted(columns), objective, self.positive)

    @cached_property
    def ridge(self) -> Floats:
        return self.penalty.norm.spread(self.penalty.ridge)

    def flat(self, rows: Floats) -> Floats:
        """Lay out an array with a row for each column. Any row of intercepts is left out."""
        return np.asarray(rows[: self.shape[0] - 1], np.float64).ravel(self._order)

    def rows(self, flat: Any) -> Any:
        return flat.reshape(-1, self.shape[1], order=self._order)

    def places(self, entries: Indices) -> tuple[Indices, ...]:
        """The column and the output of some flat entries."""
        return np.unravel_index(entries, (self.shape[0] - 1, self.shape[1]), self._order)

    @cached_property
    def groups(self) -> Indices:
        """All groups but those of the padding."""
        every = self.rows(np.arange(self.penalty.weights.size))
        return every[:, : self._n_outputs].ravel(self._order)

    def value(self, theta: Floats) -> float:
        return self.penalty.value(self.flat(theta))

    def gap(self, point: Point, slopes: Floats, bend: float) -> float:
        """The duality gap at the residual that the quadratic model predicts after a step.

        `slopes` are the flat slopes that it predicts, and `bend` is the step's `d'Hd`. The step
        must have settled the intercepts and whatever else is free. The loss's share of the gap is
        a Kullback-Leibler divergence, which both convexity and chi-squared bound without a pass.
        """
        w = self.flat(point.theta)
        if self.any_free:
            slopes = np.where(self.free, 0.0, slopes)
        value, _, feasible, gap = self.penalty.audit(w, slopes)
        rest, bend = 1 - feasible, max(bend, 0.0)
        by_convexity = rest * point.loss + feasible * bend
        by_chi_squared = (rest * math.sqrt(point.pearson) + feasible * math.sqrt(bend)) ** 2
        return min(max(gap, 0.0) + min(by_convexity, by_chi_squared), point.loss + value)
