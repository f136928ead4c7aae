"""Any loss and any penalty, by a solver that makes passes over the data."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from functools import cached_property

from lasso.arrays import Floats
from lasso.designs import Design
from lasso.fitting.fitter import EXACT, Fitter, Solution, zeroing_alpha
from lasso.fitting.grouping import penalty_for
from lasso.fitting.underflow import refuse_faint_terms
from lasso.history import History
from lasso.inputs.dataset import Dataset
from lasso.inputs.features import Features
from lasso.losses import Loss
from lasso.options import Options
from lasso.solvers import Monitor, solver_for
from lasso.solvers.problem import Point, Problem


class SolverFitter(Fitter):
    """Sets a problem up with its groups as runs of columns, and hands it to the chosen solver."""

    def __init__(
        self,
        features: Features,
        options: Options,
        design: Design,
        loss: Loss,
        fit_intercept: bool,
        started: float,
    ) -> None:
        self.options, self._started = options, started
        penalty, order = penalty_for(options, features)
        design = design.arranged(order, design.scales)
        self.problem = Problem.of(design, loss, penalty, fit_intercept)

    @classmethod
    def of(cls, data: Dataset, options: Options) -> SolverFitter:
        started, design = time.perf_counter(), data.design
        if options.standardize:
            design = design.arranged(None, design.moments(data.weights).unit_scales())
        loss = data.family.loss(data.y, data.weights)
        fitter = cls(data.features, options, design, loss, options.fit_intercept, started)
        design, _, penalty, _, origin = fitter.problem
        assert origin.correlations is not None
        refuse_faint_terms(data, options, design, penalty, origin.correlations, origin.loss)
        return fitter

    def solve(self, alpha: float, start: Floats | None = None) -> Solution:
        problem, point = self.problem, self.problem.origin
        if start is not None and point.loss > 0:
            w = problem.penalty.feasible(problem.design.from_coef(start))
            point = problem.correlated(problem.point(w))
        exact = self.options.solver == "auto" and problem.design.is_small
        tol = min(self.options.tol, EXACT) if exact else self.options.tol
        return self._solution(*next(self._walk([alpha], point, tol, self._started)))

    def walk(self, alphas: Iterable[float]) -> Iterator[Solution]:
        return (
            self._solution(*found) for found in self._walk(alphas, self._base, self.options.tol)
        )

    def alpha_max(self) -> float:
        assert self._base.correlations is not None
        return zeroing_alpha(self.problem.penalty, self._base.correlations)

    @cached_property
    def _base(self) -> Point:
        """Where a path begins: only what is unpenalised has been fitted."""
        if not self.problem.penalty.unpenalised().any():
            return self.problem.origin
        return next(self._walk([1e100], self.problem.origin, min(self.options.tol, EXACT)))[1]

    def _walk(
        self, alphas: Iterable[float], point: Point, tol: float, started: float | None = None
    ) -> Iterator[tuple[float, Point, History]]:
        solver = solver_for(self.problem, self.options)
        for alpha in alphas:
            problem = self.problem.at_alpha(alpha)
            monitor = Monitor(problem, tol, self.options.max_iter or solver.max_iter, started)
            with problem.design.runtime():
                point = solver.solve(problem, point, monitor)
            yield float(alpha), point, monitor.history

    def _solution(self, alpha: float, point: Point, history: History) -> Solution:
        coef = self.problem.design.to_coef(point.w)
        (support,) = (coef != 0).nonzero()
        return Solution(alpha, support, coef[support], point.intercept, history)
