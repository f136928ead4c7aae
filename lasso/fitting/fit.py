"""The fitting function, which the estimators and the command both call."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from lasso.arrays import Floats
from lasso.fitting.choice import fitter_for
from lasso.fitting.crossval import cross_validate
from lasso.inputs.dataset import Dataset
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
    n_terms, validation, fold_blurred = data.design.shape[1], None, False
    if options.alpha is None:
        validation, fitter, fold_blurred = cross_validate(data, options, progress)
        alpha = float(validation.alphas[validation.choose(options.rule)])
        options = replace(fitter.options, alpha=alpha)
    else:
        fitter, alpha = fitter_for(data, options), options.alpha
    if start is not None:
        shape = data.coef_shape
        start = start.reshape(shape) if start.size == math.prod(shape) else None
    solution = fitter.solve(alpha, start)
    return LinearModel(
        data.features,
        data.target,
        options,
        solution.coef(n_terms),
        solution.intercept,
        solution.gap,
        solution.history[-1].iteration,
        solution.history,
        validation,
        data.total_weight,
        solution.separable,
        solution.blurred or fold_blurred,
    )
