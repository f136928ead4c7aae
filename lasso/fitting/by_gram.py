"""Least squares by way of the Gram matrix: one pass over the rows, and seldom another."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from lasso.arrays import Floats
from lasso.designs import Design
from lasso.designs.design import SMALL
from lasso.fitting.by_solver import SolverFitter
from lasso.fitting.fitter import EXACT, Fitter, Solution, zeroing_alpha
from lasso.fitting.grouping import penalty_for
from lasso.fitting.underflow import refuse_faint_terms
from lasso.history import Check, History
from lasso.inputs.dataset import Dataset
from lasso.losses import Squares
from lasso.options import Options
from lasso.solvers.descent import Quadratic
from lasso.solvers.gram import Gram, minimise

_EPSILON = float(np.finfo(float).eps)
_SHARP = 1e-8  # a blur below this share of the loss is not worth more passes, whatever `tol` is


def suits_gram(data: Dataset, options: Options, n_solves: int) -> bool:
    """Whether a `GramFitter` is the quickest way to `n_solves` fits."""
    is_squares = data.family.loss is Squares
    return options.solver == "auto" and is_squares and data.design.suits_gram(n_solves)


class GramFitter(Fitter):
    """Reduces the moments of X and y over the blocks of rows, and solves from those alone.

    Some answers need a residual to certify them: those with unpenalised terms, and those that
    rounding in the matrix could spoil. A `SolverFitter` takes them on. Its rows are the matrix's
    Cholesky factor or, where rounding has blurred the moments themselves, those of the data.
    """

    def __init__(self, data: Dataset, options: Options) -> None:
        self.options, self._started, self._data = options, time.perf_counter(), data
        moments = self._moments = data.moments or data.design.joint_moments(data.weights, data.y)
        penalty, order = penalty_for(options, data.features)
        scales = moments.unit_scales()[:-1] if options.standardize else None
        design = self._design = data.design.arranged(order, scales)
        gram = moments.gram(centred=options.fit_intercept)
        self._means, self._loss = moments.means * options.fit_intercept, 0.5 * float(gram[-1, -1])
        penalty, hessian = penalty.sized(design.shape[1]), Gram(design.arrange_gram(gram[:-1, :-1]))
        self._all_penalised = not penalty.unpenalised().any()
        slopes, bounds = design.arrange(gram[-1, :-1].copy()), hessian.group_bounds(penalty)
        self._quadratic = Quadratic(np.zeros(slopes.size), slopes, hessian, bounds, penalty)
        covariances = design.arrange(moments.scatter[-1, :-1])  # `gram` has dropped faint ones
        refuse_faint_terms(data, options, design, penalty, covariances, self._loss)

    def solve(self, alpha: float, start: Floats | None = None) -> Solution:
        w = self._quadratic.anchor
        if start is not None and self._loss > 0:
            w = self._quadratic.penalty.feasible(self._design.from_coef(start))
        return next(self._walk(np.array([alpha], float), w))

    def walk(self, alphas: Iterable[float]) -> Iterator[Solution]:
        each, zero = np.fromiter(alphas, float), self._quadratic.anchor
        if self._all_penalised:
            return self._walk(each, zero)
        boldest = minimise(self._quadratic, self._loss, each[[each.argmin()]], zero, -1.0).coefs[0]
        if self._needs_data(self._design.to_coef(boldest)):
            return self._on_data.walk(each)
        return map(self._with_intercept, self._on_factor.walk(each))

    def alpha_max(self) -> float:
        if self._all_penalised:
            return zeroing_alpha(self._quadratic.penalty, self._quadratic.slopes)
        return self._on_factor.alpha_max()

    def _walk(self, alphas: Floats, start: Floats) -> Iterator[Solution]:
        quadratic, tol, unit = self._quadratic, self.options.tol, self._loss
        goal = unit * (min(tol, EXACT) if start.size**2 <= SMALL else tol)
        began = time.perf_counter() - self._started
        fits = minimise(quadratic, unit, alphas, start, goal if self._all_penalised else -1.0)
        ended = time.perf_counter() - self._started
        coefs, terms = self._design.to_coef(fits.coefs), np.arange(start.size)
        intercepts = self._means[-1] - coefs @ self._means[:-1]
        sizes = np.abs(fits.coefs) @ np.sqrt(quadratic.curvature.matrix.diagonal())
        each = (part.tolist() for part in (alphas, intercepts, sizes, fits.objectives, fits.gaps))
        for coef, alpha, intercept, size, objectives, gaps in zip(coefs, *each, strict=True):
            rounding = _EPSILON * size * size  # what that of the matrix can do to the objective
            if not (self._all_penalised and alpha and max(gaps[1], 100 * rounding) <= tol * unit):
                yield self._certified(alpha, coef)
                continue
            history = History([Check(0, began, objectives[0], gaps[0] / (unit or 1.0))])
            if gaps[0] > goal:
                history.append(Check(1, ended, objectives[1], max(gaps[1], rounding) / unit))
            yield Solution(alpha, terms, coef, intercept, history)

    def _certified(self, alpha: float, coef: Floats) -> Solution:
        """Go on from `coef`, unless rounding has let it run off, until a residual certifies it."""
        needs_data = self._needs_data(coef)
        if not needs_data:
            found = self._with_intercept(self._on_factor.solve(alpha, self._start(coef)))
            coef = found.coef(coef.size)
            # Only the data's own rows let a certificate set huge means apart from the deviations.
            has_means = not (self.options.fit_intercept or self._data.design.must_stay)
            is_stuck = found.gap > self.options.tol and self.options.max_iter is None
            needs_data = is_stuck and (has_means or self._needs_data(coef))
        if needs_data:
            found = self._on_data.solve(alpha, self._start(coef))
        checks = (one._replace(iteration=one.iteration + 1) for one in found.history)
        return found._replace(history=History(checks))

    def _start(self, coef: Floats) -> Floats | None:
        return coef if self._blur(coef) < 1 else None

    def _blur(self, coef: Floats) -> float:
        """What rounding in the moments can do to the objective, as a share of the loss at zero."""
        size = float(np.abs(coef) @ np.sqrt(self._moments.squares(centred=True)[:-1]))
        return _EPSILON * size * size / (self._loss or 1.0)

    def _needs_data(self, coef: Floats) -> bool:
        is_sharp = 100 * self._blur(coef) <= max(self.options.tol, _SHARP)
        return not (is_sharp or self._data.design.must_stay)

    def _with_intercept(self, found: Solution) -> Solution:
        """Complete an answer of `_on_factor`, whose rows are centred and may be blurred."""
        intercept = float(self._means[-1] - self._means[found.support] @ found.values)
        if (blur := self._blur(found.coef(self._means.size - 1))) > max(found.gap, _SHARP):
            found.history[-1] = found.history[-1]._replace(gap=blur)
            found = found._replace(blurred=self._data.design.must_stay)
        return found._replace(intercept=intercept)

    @cached_property
    def _on_data(self) -> SolverFitter:
        data = self._data
        weights = data.weights if data.fold is None else data.weights_of(data.fold)
        return SolverFitter.of(data._replace(weights=weights / weights.sum()), self.options)

    @cached_property
    def _on_factor(self) -> SolverFitter:
        rows = self._moments.equivalent_rows(centred=self.options.fit_intercept)
        design, loss = Design.local(rows[:, :-1]), Squares(rows[:, -1], np.ones(len(rows)))
        design = design.arranged(None, self._design.scales)
        return SolverFitter(self._data.features, self.options, design, loss, False, self._started)
