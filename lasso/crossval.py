"""Choose alpha by cross-validation: a farm of folds, each of which walks the whole path."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

import skel
from lasso.arrays import Floats, Indices
from lasso.dataset import Dataset
from lasso.fitters import AnyFitter, fitter_for
from lasso.model import Validation
from lasso.options import Options
from lasso.threads import single_threaded_blas
from skel.mining.folds import folds
from skel.tables import DataError


class _Trial(NamedTuple):
    options: Options
    alphas: Floats
    train: Indices
    test: Indices


def cross_validate(
    data: Dataset, options: Options, progress: Callable[[str, float], None] | None = None
) -> tuple[Validation, AnyFitter]:
    """Score every alpha and l1_ratio. Also return a fitter of all rows, at the best l1_ratio."""
    splits = _splits(data, options)
    shared = replace(options, cv=len(splits))  # the trials travel, and need only their own rows
    fitters = [fitter_for(data, replace(shared, l1_ratio=ratio)) for ratio in options.l1_ratios]
    grids = np.array([fitter.grid() for fitter in fitters])
    trials = [
        _Trial(fitter.options, alphas, *split)
        for fitter, alphas in zip(fitters, grids, strict=True)
        for split in splits
    ]
    if data.design.in_memory:
        program = skel.farm(_try, batch=1, using={"data": skel.share(data)})
    else:  # the blocks stay where they are, and each trial is parallel within itself
        program = skel.pipe(functools.partial(_try, data=data))
    errors, worst_gap = [], 0.0
    for trial_errors, gap in program.stream(trials):
        errors.append(trial_errors)
        worst_gap = max(worst_gap, gap)
        if progress:
            progress("cross-validating", len(errors) / len(trials))
    by_ratio = np.reshape(errors, (len(fitters), len(splits), -1)).transpose(0, 2, 1)
    validation = Validation(np.array(options.l1_ratios, float), grids, by_ratio, worst_gap)
    return validation, fitters[validation.choose(options.rule)[0]]


@single_threaded_blas()
def _try(trial: _Trial, data: Dataset) -> tuple[Floats, float]:
    """The test error at each alpha, and the widest gap left. Test rows are given no weight."""
    (n_rows, n_terms), test = data.design.shape, trial.test
    weights = data.weights * np.bincount(trial.train, minlength=n_rows)
    fitter = fitter_for(
        data._replace(weights=weights / weights.sum()), trial.options, trial.alphas.size
    )
    test_weights = data.test_weights[test] / data.test_weights[test].sum()
    alphas = trial.alphas / (weights.sum() if trial.options.same_c else 1.0)
    batch = max(max(data.design.n_stored // 16, 1 << 18) // max(test.size, n_terms), 1)
    batch = -(-batch // math.prod(data.coef_shape[:-1]))
    solutions, errors, worst_gap = fitter.walk(alphas), [], 0.0
    while some := list(itertools.islice(solutions, batch)):
        coefs = np.array([one.coef(n_terms) for one in some])
        scores = data.design.scores(coefs.reshape(-1, n_terms), test).reshape(-1, *coefs.shape[:-1])
        scores += [one.intercept for one in some]
        errors.append(data.family.errors(data.y[test], test_weights, scores, trial.options))
        worst_gap = max(worst_gap, *(one.gap for one in some))
    return np.concatenate(errors), worst_gap


def _splits(data: Dataset, options: Options) -> list[tuple[Indices, Indices]]:
    cv: Any = 5 if options.cv is None else options.cv
    rows = np.arange(data.y.size)
    if isinstance(cv, Integral):
        kept = rows[data.weights > 0]
        classes = data.y[kept] if data.family.stratified else None
        pairs = folds(kept.size, int(cv), classes=classes, seed=options.seed)
        return [(kept[train], kept[test]) for train, test in pairs]
    try:
        pairs = cv.split(rows[:, None], data.y) if hasattr(cv, "get_n_splits") else cv
        splits = [
            (rows[np.asarray(train)], np.sort(rows[np.asarray(test)])) for train, test in pairs
        ]
    except (IndexError, TypeError) as error:
        raise DataError(
            f"cv must be a count, a splitter or pairs of row indices: {error}"
        ) from None
    if not splits or not all(data.weights[part].any() for split in splits for part in split):
        raise DataError("cv must give folds that have training rows and test rows of some weight")
    return splits
