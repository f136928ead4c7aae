"""A penalty on the coefficients of all outputs, and the duality gap that it leaves."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from lasso.arrays import Floats, Indices, Mask
from lasso.logistic.objective import Point
from lasso.penalties import AbsoluteValue, Penalty


class Step(NamedTuple):
    """A Newton step, and what finding it has shown of the point that it starts from."""

    change: Floats
    gain: float  # about twice what the whole step should take off the objective
    gap: float


class Costs:
    """Each output pays the same penalty, on its coefficients laid out `flat`."""

    def __init__(self, penalty: Penalty, shape: tuple[int, int], positive: bool) -> None:
        self.penalty, self.shape, self.positive = penalty, shape, positive
        self.is_grouped = not isinstance(penalty.norm, AbsoluteValue)
        self.is_smooth = not (positive or penalty.weights.any())
        self._order: Literal["C", "F"] = "F" if self.is_grouped else "C"  # groups must be runs

    @classmethod
    def of(cls, penalty: Penalty, shape: tuple[int, int], positive: bool) -> Costs:
        """Repeat the penalty of one output for a `theta` of this shape."""
        groups, width = np.arange(penalty.weights.size), shape[1]
        repeat = np.repeat if isinstance(penalty.norm, AbsoluteValue) else np.tile
        return cls(penalty.take(repeat(groups, width)), shape, positive)

    def times(self, alpha: float) -> Costs:
        return Costs(self.penalty.times(alpha), self.shape, self.positive)

    @cached_property
    def free(self) -> Mask:
        return self.penalty.unpenalised()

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

    def groups_of(self, n_outputs: int) -> Indices:
        """All groups but those of the padding."""
        return (
            np.arange(self.penalty.weights.size)
            .reshape(-1, self.shape[1], order=self._order)[:, :n_outputs]
            .ravel(self._order)
        )

    def value(self, theta: Floats) -> float:
        return self.penalty.value(self.flat(theta))

    def gap(self, point: Point, slopes: Floats, bend: float) -> float:
        """The duality gap at the residual that the quadratic model predicts after a step.

        `slopes` are the flat slopes that it predicts, and `bend` is the step's `d'Hd`. The step
        must have settled the intercepts and whatever else is free. The loss's share of the gap is
        a Kullback-Leibler divergence, which both convexity and chi-squared bound without a pass.
        """
        w = self.flat(point.theta)
        if self.free.any():
            slopes = np.where(self.free, 0.0, slopes)
        value, _, feasible, gap = self.penalty.audit(w, slopes)
        rest, bend = 1 - feasible, max(bend, 0.0)
        by_convexity = rest * point.loss + feasible * bend
        by_chi_squared = (rest * math.sqrt(point.pearson) + feasible * math.sqrt(bend)) ** 2
        return min(max(gap, 0.0) + min(by_convexity, by_chi_squared), point.loss + value)
