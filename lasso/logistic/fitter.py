"""Logistic problems in users' units, ready to be solved at any alpha."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

import skel
from lasso.arrays import Floats
from lasso.fitting.fitter import EXACT, Fitter, Solution, zeroing_alpha
from lasso.fitting.grouping import penalty_for
from lasso.fitting.underflow import refuse_faint_terms
from lasso.inputs.dataset import Dataset
from lasso.logistic.costs import Costs
from lasso.logistic.newton import MAX_ITER, Newton, Outcome
from lasso.logistic.objective import Objective, Point
from lasso.logistic.sampling import sample_of
from lasso.logistic.steps.choice import Steps
from lasso.options import Options


class NewtonFitter(Fitter):
    """Two classes or many, with any penalty, on blocks of whole rows."""

    def __init__(self, data: Dataset, options: Options) -> None:
        self.options, self._started = options, time.perf_counter()
        penalty, order = penalty_for(options, data.features)
        objective = Objective(data, options.fit_intercept, options.multi_class == "multinomial")
        scales = objective.moments.unit_scales() if options.standardize else None
        self._objective = objective.arranged_as(order, scales)
        self._penalty = penalty.sized(data.design.shape[1])

    def solve(self, alpha: float, start: Floats | None = None) -> Solution:
        options, costs = self.options, self._costs(alpha)
        steps = self._steps(self._objective)
        start = self._guess(costs, steps) if start is None else self._theta(start)
        tol = min(options.tol, EXACT) if self._objective.design.is_small else options.tol
        found = Newton(self._objective, steps).solve(  # which alone holds the start, and frees it
            costs, self._first_point(start, costs), tol, self._max_iter, self._started
        )
        return self._solution(alpha, costs, found)

    def walk(self, alphas: Iterable[float]) -> Iterator[Solution]:
        newton, point = self._newton(), self._base
        for alpha in alphas:
            costs = self._costs(alpha)
            found = newton.solve(costs, point, self.options.tol, self._max_iter)
            point = found.point
            yield self._solution(float(alpha), costs, found)

    def alpha_max(self) -> float:
        costs = self._costs(1.0)
        return zeroing_alpha(costs.penalty, costs.flat(self._base.slopes))

    def _costs(self, alpha: float) -> Costs:
        return Costs(self._penalty.times(alpha), self._objective, self.options.positive)

    @property
    def _max_iter(self) -> int:
        return self.options.max_iter or MAX_ITER

    def _newton(self) -> Newton:
        return Newton(self._objective, self._steps(self._objective))

    def _steps(self, objective: Objective) -> Steps:
        return Steps(objective, only_products=self.options.solver == "newton-cg")

    def _origin(self) -> Point:
        return self._checked(self._objective.null_model[0])

    @cached_property
    def _base(self) -> Point:
        """Where a path begins: only what is unpenalised has been fitted."""
        if not self._costs(1.0).any_free:
            return self._origin()
        return self._newton().solve(self._costs(1e50), self._origin(), EXACT, MAX_ITER).point

    def _checked(self, theta: Floats) -> Point:
        objective, point = self._objective, self._objective.at(theta)
        objective.require_finite(point.slopes)
        slopes, loss = point.slopes[:-1, 0], objective.null_model[1]
        refuse_faint_terms(
            objective.data, self.options, objective.design, self._penalty, slopes, loss
        )
        return point

    def _first_point(self, theta: Floats | None, costs: Costs) -> Point:
        """The better of the origin and `theta`."""
        if theta is not None:
            point = self._checked(theta)
            if point.loss + costs.value(theta) < self._objective.null_model[1]:
                return point
        return self._origin()

    def _guess(self, costs: Costs, steps: Steps) -> Floats | None:
        """The answer for a sample, from which a few steps on all rows are enough."""
        if (sample := sample_of(self._objective)) is None:
            return None
        origin, own = sample.at(sample.null_model[0]), self._steps(sample)
        if not np.isfinite(origin.slopes).all():  # the pass over all rows will say where
            return None
        theta = Newton(sample, own).solve(costs, origin, 1e-3, 16).point.theta
        steps.is_easy &= own.is_easy
        return theta

    def _theta(self, coef: Floats) -> Floats:
        """A start from some coefficients, with intercepts that keep the mean scores as at zero."""
        objective, coef = self._objective, np.atleast_2d(coef)
        coef = np.maximum(coef, 0) if self.options.positive else coef
        if objective.coupled and self._costs(1.0).is_smooth:
            coef = coef - coef.mean(axis=0)
        theta = objective.null_model[0].copy()
        theta[:-1, : len(coef)] = np.transpose([objective.design.from_coef(own) for own in coef])
        theta[-1, : len(coef)] -= objective.fit_intercept * coef @ objective.moments.means
        return theta

    def _solution(self, alpha: float, costs: Costs, found: Outcome) -> Solution:
        objective, theta = self._objective, found.point.theta
        if objective.coupled and not costs.positive:
            # Of the answers that differ by a constant for all classes, give the one of mean zero.
            loose = np.append(costs.is_smooth | costs.rows(costs.free)[:, 0], True)
            theta = theta - (loose * theta.sum(axis=1) / objective.n_outputs)[:, None]
        theta = objective.stored(theta)[:, : objective.n_outputs]
        coef = theta[:-1].T.ravel()
        intercept = theta[-1].copy() if objective.n_outputs > 1 else float(theta[-1, 0])
        support = np.flatnonzero(coef != 0)
        return Solution(alpha, support, coef[support], intercept, found.history, found.separable)


class OneVsRest(Fitter):
    """A fitter of two classes for each of many. They share one design."""

    def __init__(self, data: Dataset, options: Options, n_solves: int) -> None:
        from lasso.fitting.choice import fitter_for

        self.options, self._design = options, data.design
        two = data._replace(target=replace(data.target, levels=(False, True)))
        self._fitters = [
            fitter_for(two._replace(y=(data.y == code).astype(np.int32)), options, n_solves)
            for code in range(len(data.target.levels))
        ]

    def solve(self, alpha: float, start: Floats | None = None) -> Solution:
        def solve_class(code: int) -> Solution:
            return self._fitters[code].solve(alpha, None if start is None else start[code])

        # On a cluster the blocks stay where they are, and each fit is parallel within itself.
        on_threads = self._design.in_memory and not skel.current().remote
        program = skel.farm(solve_class, batch=1) if on_threads else skel.pipe(solve_class)
        return self._joined(program.run(range(len(self._fitters))))

    def walk(self, alphas: Iterable[float]) -> Iterator[Solution]:
        alphas = list(alphas)
        return map(self._joined, zip(*(one.walk(alphas) for one in self._fitters), strict=True))

    def alpha_max(self) -> float:
        return max(fitter.alpha_max() for fitter in self._fitters)

    def _joined(self, solutions: Iterable[Solution]) -> Solution:
        """With the history of the class that was left with the widest gap."""
        each, n_terms = list(solutions), self._design.shape[1]
        return max(each, key=lambda one: one.gap)._replace(
            support=np.concatenate([one.support + k * n_terms for k, one in enumerate(each)]),
            values=np.concatenate([one.values for one in each]),
            intercept=np.array([one.intercept for one in each]),
            separable=any(one.separable for one in each),
        )
