"""What one pass tells of a Hessian: its diagonal, and how the columns lean on the intercepts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lasso.arrays import Floats, Mask
from lasso.logistic.costs import Costs
from lasso.logistic.kernels.chunks import Reals
from lasso.logistic.objective import Objective, Point


@dataclass(frozen=True, eq=False)
class Sketch:
    """By output: its total curvature and, weighted by that, each column's mean and variance."""

    objective: Objective
    totals: Floats
    means: Floats  # these two have a single column if all outputs weigh the rows alike
    variances: Floats

    @classmethod
    def at(cls, objective: Objective, point: Point, evenly: bool = False) -> Sketch:
        """`evenly` takes all rows to bend alike, which is cheaper, and true at the origin."""
        sums, squares = objective.column_sums(None if evenly else point)
        totals = sums[-1].copy()
        means, squares = (each[:-1] / np.maximum(totals, 1e-300) for each in (sums, squares))
        variances = squares - means**2
        if (swamped := variances < 1e-10 * squares).any():  # by a mean, or the column is constant
            exact = np.append(objective.moments.squares(centred=True), 0)[:, None]
            variances = np.where(swamped, objective.arranged(exact, 2)[:-1], variances)
        if evenly:
            totals = sum(np.einsum("ik->k", bends) for bends in point.bends)
            totals = totals * np.maximum(1 - totals, 0) if objective.coupled else totals
        return cls(objective, totals, means, variances)

    @cached_property
    def diagonal(self) -> Floats:
        """Of the Hessian, once any intercepts are eliminated."""
        offsets = 0.0 if self.objective.fit_intercept else self.means**2
        return self.totals * (self.variances + offsets)

    @cached_property
    def precision(self) -> type:
        """Single, if that saves time, holds the columns' squares and tells them from the means."""
        if self.objective.n_outputs == 1 or self.totals.max() < 1e-6:
            return np.float64
        is_centred = (self.means**2 <= 100 * self.variances).all()
        is_tame = is_centred and 1e-10 < self.totals.max() * self.variances.max() < 1e10
        return np.float32 if is_tame else np.float64

    def settled(self, slopes: Floats) -> tuple[Floats, Floats]:
        """The coefficients' slopes after a step on the intercepts alone, and that step."""
        if not self.objective.fit_intercept:
            return slopes[:-1], np.zeros_like(self.totals)
        return slopes[:-1] - self.means * slopes[-1], slopes[-1] / np.maximum(self.totals, 1e-300)

    def gap(self, point: Point, costs: Costs) -> float:
        """The duality gap that such a step shows."""
        slopes, shift = self.settled(point.slopes)
        return costs.gap(point, costs.flat(slopes), float(shift @ point.slopes[-1]))

    def with_intercepts(self, change: Floats) -> Floats:
        """Add to a change of coefficients that of the intercepts which keeps the mean scores."""
        shifts = np.einsum("jk,jk->k", change, self.means)
        return np.vstack([change, -shifts * self.objective.fit_intercept])


class Preconditioner:
    """Inverts the Hessian that the `moving` columns would have if, centred, they were unrelated.

    The means matter: in text, they alone give one eigenvalue tens of times the others.
    """

    def __init__(self, sketch: Sketch, ridge: Floats, moving: Mask | None, dtype: type) -> None:
        self._objective, self._totals, self.dtype = sketch.objective, sketch.totals, dtype
        # Without an intercept, a constant column has a use.
        floor = 0.0 if sketch.objective.fit_intercept else 1e-12 * sketch.means**2
        inverse = _reciprocal(sketch.totals * np.maximum(sketch.variances, floor) + ridge)
        inverse = inverse if moving is None else inverse * moving
        leaning = inverse * sketch.means
        self._leverage = np.einsum("jk,jk->k", leaning, sketch.means)
        self._inverse: Reals = inverse.astype(dtype, copy=False)
        self._leaning: Reals = leaning.astype(dtype, copy=False)
        # Adding a vector to every class changes no probability, so steps stay clear of that.
        self._centring: Reals | None = None
        if sketch.objective.coupled and moving is None:
            real = np.arange(sketch.totals.size) < sketch.objective.n_outputs
            self._centring = (np.diag(real) - np.outer(real, real) / real.sum()).astype(dtype)

    def __call__(self, residual: Reals) -> Reals:
        totals, result = self._totals, np.empty_like(residual)
        along = np.einsum("jk,jk->k", self._leaning, residual[:-1])
        if self._objective.fit_intercept:
            pull = residual[-1]
            result[-1] = pull * (_reciprocal(totals) + self._leverage) - along
        else:  # Sherman and Morrison's formula
            pull, result[-1] = totals * along / (1 + totals * self._leverage), 0
        np.multiply(self._inverse, residual[:-1], out=result[:-1])
        result[:-1] -= self._leaning * pull.astype(residual.dtype)
        return result if self._centring is None else result @ self._centring


def _reciprocal(values: Floats) -> Floats:
    return 1 / np.where(values > 0, values, np.inf)
