"""Losses: weighted sums, over the rows, of a convex function of each row's score `x·w + b`."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

import numpy as np

from lasso.arrays import Floats
from lasso.compiled import method


class Loss(Protocol):
    """What a solver may ask of a loss. The rows' weights are part of each answer.

    `residual` and `curvature` serve all rows in Python, and one row at a time in a kernel.
    """

    @property
    def weights(self) -> Floats: ...

    @property
    def max_curvature(self) -> Floats:
        """An upper bound on `curvature`, whatever the scores."""

    def value(self, scores: Floats) -> float: ...

    def residual(self, scores: Any, rows: Any = ...) -> Any:
        """Minus the derivative by each score."""

    def curvature(self, scores: Any, rows: Any = ...) -> Any:
        """The second derivative by each score."""

    def best_shift(self, scores: Floats) -> float:
        """The constant that, added to every score, makes the loss least."""

    def gap(self, scores: Floats, dual: Floats) -> float:
        """The Fenchel-Young gap: never negative, and zero when `dual` is the residual."""


class Squares(NamedTuple):
    """Half the weighted sum of squared errors."""

    target: Floats
    weights: Floats

    @property
    def max_curvature(self) -> Floats:
        return self.weights

    def value(self, scores: Floats) -> float:
        errors = self.target - scores
        return 0.5 * float(errors @ (self.weights * errors))

    @method
    def residual(self, scores: Any, rows: Any = ...) -> Any:
        return self.weights[rows] * (self.target[rows] - scores)

    @method
    def curvature(self, scores: Any, rows: Any = ...) -> Any:
        return self.weights[rows]

    def best_shift(self, scores: Floats) -> float:
        return float(self.weights @ (self.target - scores) / self.weights.sum())

    def gap(self, scores: Floats, dual: Floats) -> float:
        excess = self.residual(scores) - dual  # zero in rows of no weight
        return 0.5 * float(excess @ (excess / np.maximum(self.weights, 1e-300)))
