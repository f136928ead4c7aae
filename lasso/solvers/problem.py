"""A loss and a penalty on a design, and the points that solvers move between."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lasso.arrays import Floats
from lasso.designs import Design
from lasso.designs.moments import CONSTANT
from lasso.losses import Loss
from lasso.penalties import Penalty
from skel.tables import DataError


class Point(NamedTuple):
    """Coefficients, with the best intercept for them and what follows from both."""

    w: Floats
    intercept: float
    scores: Floats  # Xw + intercept
    residual: Floats
    loss: float
    correlations: Floats | None = None  # X'residual, once a pass over the data has found it


class Problem(NamedTuple):
    """Minimise `loss(Xw + b) + penalty(w)`."""

    design: Design
    loss: Loss
    penalty: Penalty
    fit_intercept: bool
    origin: Point  # at w = 0; its loss is the unit of the duality gap

    @classmethod
    def of(cls, design: Design, loss: Loss, penalty: Penalty, fit_intercept: bool) -> Problem:
        """Set a problem up, in one pass over the data."""
        n, p = design.shape
        with np.errstate(over="ignore", invalid="ignore"):
            origin = _point(loss, fit_intercept, np.zeros(p), np.zeros(n), 0.0)
        if not np.isfinite(origin.loss):
            raise DataError("y holds values whose squares are too large for a float")
        if origin.loss**0.5 <= CONSTANT * abs(origin.intercept):  # the intercept explains it all
            origin = origin._replace(residual=np.zeros(n), loss=0.0)
        correlations = design.correlate(origin.residual)
        design.require_finite(correlations)
        origin = origin._replace(correlations=correlations)
        return cls(design, loss, penalty.sized(p), fit_intercept, origin)

    def at_alpha(self, alpha: float) -> Problem:
        """The same with `alpha` times the penalty."""
        return self._replace(penalty=self.penalty.times(alpha))

    def point(self, w: Floats, scores: Floats | None = None, intercept: float = 0.0) -> Point:
        """The point at `w`. `scores`, if known, are `Xw + intercept`, for any intercept."""
        scores = self.design.times(w) + intercept if scores is None else scores
        return _point(self.loss, self.fit_intercept, w, scores, intercept)

    def correlated(self, point: Point) -> Point:
        """The point with its correlations, which takes a pass over the data."""
        return point._replace(correlations=self.design.correlate(point.residual))


def _point(loss: Loss, fit_intercept: bool, w: Floats, scores: Floats, intercept: float) -> Point:
    if fit_intercept:
        shift = loss.best_shift(scores)
        scores, intercept = scores + shift, intercept + shift
    residual = loss.residual(scores)
    if fit_intercept:  # a column's mean would magnify whatever rounding leaves of the sum
        residual -= residual.sum() / loss.weights.sum() * loss.weights
    return Point(w, intercept, scores, residual, loss.value(scores))
