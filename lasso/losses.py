"""Losses: weighted sums, over the rows, of a convex function of each row's score `x·w + b`."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

import numpy as np

from lasso.arrays import Floats
from lasso.compiled import method

SURE = 200.0  # a score beyond which the odds are taken to grow no more, lest they overflow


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


class Logistic(NamedTuple):
    """The weighted log-loss of a target of zeros and ones. No score makes it overflow."""

    target: Floats
    weights: Floats

    @property
    def max_curvature(self) -> Floats:
        return self.weights / 4

    def value(self, scores: Floats) -> float:
        return float(self.weights @ _softplus((1 - 2 * self.target) * scores))

    @method
    def residual(self, scores: Any, rows: Any = ...) -> Any:
        signs = 2 * self.target[rows] - 1
        return self.weights[rows] * signs / (1 + np.exp(np.minimum(signs * scores, SURE)))

    @method
    def curvature(self, scores: Any, rows: Any = ...) -> Any:
        odds = np.exp(-np.minimum(np.abs(scores), SURE))
        return self.weights[rows] * odds / (1 + odds) ** 2

    def best_shift(self, scores: Floats) -> float:
        """Newton's method, in steps that may only double and that stay inside what is known."""
        shift, low, high, reach = 0.0, -np.inf, np.inf, 2.0
        for _ in range(60):
            residual = self.residual(scores + shift)
            slope, size = residual.sum(), np.abs(residual)
            bend = size @ (1 - size / np.maximum(self.weights, 1e-300))
            step = np.clip(slope, -reach * bend, reach * bend) / bend if bend > 0 else np.inf
            if abs(step) < 1e-7 or size.sum() < 1e-30:  # the latter if only one class has weight
                return float(shift + (step if bend > 0 else 0.0))
            low, high = (shift, high) if slope > 0 else (low, shift)
            shift, reach = shift + np.copysign(min(abs(step), reach), slope), 2 * reach
            shift = shift if low < shift < high else (low + high) / 2
        return float(shift)

    def gap(self, scores: Floats, dual: Floats) -> float:
        signs = 2 * self.target - 1
        wrong = signs * dual / np.maximum(self.weights, 1e-300)  # the dual's chance of an error
        if wrong.min() < -1e-9 or wrong.max() > 1 + 1e-9:
            return np.inf
        wrong, margins = wrong.clip(1e-300, 1 - 1e-16), signs * scores
        entropy = wrong * np.log(wrong) + (1 - wrong) * np.log(1 - wrong)
        return float(self.weights @ (entropy + _softplus(-margins) + wrong * margins))


def _softplus(x: Floats) -> Floats:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))
