"""Between users' units and a solver's: one problem, ready to be solved at any alpha."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lasso.arrays import Floats, Indices
from lasso.designs import Design
from lasso.fitting.grouping import penalty_for
from lasso.history import History
from lasso.inputs.dataset import Dataset
from lasso.losses import Squares
from lasso.options import Options
from lasso.penalties import Penalty
from lasso.problem import Point, Problem
from lasso.solvers import Monitor, solver_for
from lasso.solvers.quick_walk import QuickWalk

EXACT = 1e-12  # the gap to which a small problem is solved, as that costs next to nothing
_RIDGE_SHARE = 1e-3  # a ridge never gives zeros: its path starts as if this much of it were L1


class Solution(NamedTuple):
    """The answer at one alpha, in the units and the order of the terms."""

    alpha: float
    support: Indices  # with several classes, in their coefficients laid end to end
    values: Floats
    intercept: Any  # a number, or one for each of several classes
    history: History
    separable: bool = False  # whether classes are, so that no finite answer is best

    @property
    def gap(self) -> float:
        return self.history[-1].gap

    def coef(self, n_terms: int) -> Floats:
        coef = np.zeros((*np.shape(self.intercept), n_terms))
        coef.ravel()[self.support] = self.values
        return coef


def reduces_rows(data: Dataset, options: Options, n_solves: int) -> bool:
    """Whether a few rows will stand for all: see `SolverFitter`."""
    is_squares = data.family.loss is Squares
    return options.solver == "auto" and is_squares and data.design.suits_gram(n_solves)


class Fitter(ABC):
    """What paths, cross-validation and single fits ask for."""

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
    weights = np.where(penalty.weights > 0, penalty.weights, _RIDGE_SHARE * penalty.ridge)
    audit = penalty._replace(weights=weights).audit(np.zeros_like(correlations), correlations)
    return float(audit.pulls[weights > 0].max(initial=0.0))


class SolverFitter(Fitter):
    """Standardises, brings groups together and, for tall least squares, replaces the rows.

    There, one pass reduces the Gram matrix over the row blocks. Its Cholesky factor is a design
    with a row for each column and the same objective, which any solver can take from there.
    """

    def __init__(self, data: Dataset, options: Options, n_solves: int = 1) -> None:
        self.options, self._started = options, time.perf_counter()
        design, loss = data.design, data.family.loss(data.y, data.weights)
        penalty, order = penalty_for(options, data.features)
        fit_intercept, moments = options.fit_intercept, None
        self._means = np.zeros(0)  # of the terms and the target, if the new rows are centred
        if data.moments or reduces_rows(data, options, n_solves):
            moments = data.moments or design.joint_moments(data.weights, data.y)
            rows = moments.equivalent_rows(centred=fit_intercept)
            design, loss = Design.local(rows[:, :-1]), Squares(rows[:, -1], np.ones(len(rows)))
            self._means, fit_intercept = moments.means * fit_intercept, False
        scales = None
        if options.standardize:
            moments = moments or design.moments(data.weights)
            scales = moments.unit_scales()[: design.shape[1]]
        self.problem = Problem.of(design.arranged(order, scales), loss, penalty, fit_intercept)

    def solve(self, alpha: float, start: Floats | None = None) -> Solution:
        problem, point = self.problem, self.problem.origin
        if start is not None and point.loss > 0:
            w = problem.design.from_coef(start)
            feasible = problem.penalty.times(0).prox(w, np.zeros_like(problem.penalty.weights))
            point = problem.correlated(problem.point(feasible))
        exact = self.options.solver == "auto" and problem.design.is_small
        tol = min(self.options.tol, EXACT) if exact else self.options.tol
        return next(self._walk([alpha], point, tol, self._started))[1]

    def walk(self, alphas: Iterable[float]) -> Iterator[Solution]:
        return (solution for _, solution in self._walk(alphas, self._base, self.options.tol))

    def alpha_max(self) -> float:
        penalty, point = self.problem.penalty, self._base
        assert point.correlations is not None
        return zeroing_alpha(penalty, point.correlations)

    @cached_property
    def _base(self) -> Point:
        """Where a path begins: only what is unpenalised has been fitted."""
        if not self.problem.penalty.unpenalised().any():
            return self.problem.origin
        return next(self._walk([1e100], self.problem.origin, min(self.options.tol, EXACT)))[0]

    def _walk(
        self, alphas: Iterable[float], point: Point, tol: float, started: float | None = None
    ) -> Iterator[tuple[Point, Solution]]:
        solver, max_iter = solver_for(self.problem, self.options), self.options.max_iter
        quick = started is None and max_iter is None and QuickWalk.suits(self.problem)
        shortcut = QuickWalk(self.problem) if quick else None
        for alpha in alphas:
            problem, history = self.problem.at_alpha(alpha), History()
            if shortcut and alpha > 0:
                point, check = shortcut.solve(problem, point, tol)
                history.append(check)
            if not history or history[-1].gap > tol:
                monitor = Monitor(problem, tol, max_iter or solver.max_iter, started)
                with problem.design.runtime():
                    point, history = solver.solve(problem, point, monitor), monitor.history
            yield point, self._solution(float(alpha), point, history)

    def _solution(self, alpha: float, point: Point, history: History) -> Solution:
        coef, intercept = self.problem.design.to_coef(point.w), point.intercept
        if self._means.size:
            intercept = float(self._means[-1] - self._means[:-1] @ coef)
        support = np.flatnonzero(coef != 0)
        return Solution(alpha, support, coef[support], intercept, history)
