"""The fitting function, which the estimators and the command both call."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from lasso.arrays import Floats
from lasso.crossval import cross_validate
from lasso.dataset import Dataset
from lasso.fitter import Fitter
from lasso.model import LinearModel
from lasso.options import Options
from lasso.threads import single_threaded_blas


@single_threaded_blas()
def fit_model(
    data: Dataset,
    options: Options,
    start: Floats | None = None,
    progress: Callable[[str, float], None] | None = None,
) -> LinearModel:
    """Fit at the options' alpha or, if they have none, at the one that cross-validation chooses.

    `start` is a guess at the coefficients. The caller should pass on the model's `shortfall()`.
    """
    n_terms, validation = data.design.shape[1], None
    if options.alpha is None:
        validation, fitter = cross_validate(data, options, progress)
        alpha = float(validation.alphas[validation.choose(options.rule)])
    else:
        fitter, alpha = Fitter(data, options), options.alpha
    solution = fitter.solve(alpha, start if start is not None and start.size == n_terms else None)
    return LinearModel(
        data.features,
        data.target,
        replace(fitter.options, alpha=alpha),
        solution.coef(n_terms),
        solution.intercept,
        solution.gap,
        solution.history[-1].iteration,
        solution.history,
        validation,
    )
