"""What a fit, a path and cross-validation ask of a problem, in users' units."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from lasso.arrays import Floats, Indices
from lasso.history import History
from lasso.options import Options
from lasso.penalties import Penalty

EXACT = 1e-12  # the gap to which a small problem is solved, as that costs next to nothing
_RIDGE_SHARE = 1e-3  # a ridge never gives zeros: its path starts as if this much of it were L1


class Solution(NamedTuple):
    """The answer at one alpha, in the units and the order of the terms."""

    alpha: float
    support: Indices  # the rest are zero; several classes' coefficients lie end to end
    values: Floats
    intercept: Any  # a number, or one for each of several classes
    history: History
    separable: bool = False  # whether classes are, so that no finite answer is best
    blurred: bool = False  # whether the gap is the rounding in a Gram matrix that workers made

    @property
    def gap(self) -> float:
        """The duality gap that was reached."""
        return self.history[-1].gap

    def coef(self, n_terms: int) -> Floats:
        """All the coefficients, zeros included."""
        coef = np.zeros((*np.shape(self.intercept), n_terms))
        coef.ravel()[self.support] = self.values
        return coef


class Fitter(ABC):
    """One problem, ready to be solved at any alpha."""

    options: Options

    @abstractmethod
    def solve(self, alpha: float, start: Floats | None = None) -> Solution:
        """Solve at one alpha, from zero or from the coefficients `start`."""

    @abstractmethod
    def walk(self, alphas: Iterable[float]) -> Iterator[Solution]:
        """Solve at each alpha in turn, starting each from the one before."""

    @abstractmethod
    def alpha_max(self) -> float:
        """The least alpha at which every penalised coefficient is zero."""

    def grid(self) -> Floats:
        """The alphas that the options ask for, largest first."""
        alphas = self.options.alphas
        if np.ndim(alphas):
            return np.sort(np.asarray(alphas, dtype=np.float64))[::-1]
        return (self.alpha_max() or 1.0) * np.geomspace(1, self.options.eps, alphas)


def zeroing_alpha(penalty: Penalty, correlations: Floats) -> float:
    """The least multiple of `penalty` that holds its groups at zero against `correlations`."""
    weights = np.where(penalty.weights > 0, penalty.weights, _RIDGE_SHARE * penalty.ridge)
    audit = penalty._replace(weights=weights).audit(np.zeros_like(correlations), correlations)
    return float(audit.pulls[weights > 0].max(initial=0.0))
