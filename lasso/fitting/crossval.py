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
from lasso.designs.moments import Moments
from lasso.fitting.by_gram import suits_gram
from lasso.fitting.choice import fitter_for
from lasso.fitting.fitter import Fitter
from lasso.inputs.dataset import Dataset
from lasso.model import Validation
from lasso.options import Options
from lasso.threads import single_threaded_blas
from skel import Shared
from skel.mining.folds import folds
from skel.tables import DataError


class _Trial(NamedTuple):
    options: Options
    alphas: Floats
    train: Indices
    test: Indices
    moments: tuple[Moments, Moments] | None  # of both, if those stand for the rows


def cross_validate(
    data: Dataset, options: Options, progress: Callable[[str, float], None] | None = None
) -> tuple[Validation, Fitter, bool]:
    """Score every alpha and l1_ratio.

    Also return a fitter of all rows, at the best l1_ratio, and whether the widest gap is blurred.
    """
    splits = _splits(data, options)
    shared = replace(options, cv=len(splits))  # the trials travel, and need only their own rows
    moments: list[Any] = [None] * len(splits)
    handle = skel.share(data)
    n, p = data.design.shape
    has_room = len(splits) * p * p <= max(data.design.n_stored // 4, 1 << 21)
    if n > p and has_room and suits_gram(data, options, options.n_alphas):
        whole, moments = _fold_moments(handle, splits)
        data = data._replace(moments=whole)
    fitters = [fitter_for(data, replace(shared, l1_ratio=ratio)) for ratio in options.l1_ratios]
    grids = np.array([fitter.grid() for fitter in fitters])
    trials = [
        _Trial(fitter.options, alphas, *split, pair)
        for fitter, alphas in zip(fitters, grids, strict=True)
        for split, pair in zip(splits, moments, strict=True)
    ]
    errors, worst = [], (0.0, False)
    for trial_errors, trial_worst in _for_each(_try, handle).stream(trials):
        errors.append(trial_errors)
        worst = max(worst, trial_worst)
        if progress:
            progress("cross-validating", len(errors) / len(trials))
    by_ratio = np.reshape(errors, (len(fitters), len(splits), -1)).transpose(0, 2, 1)
    worst_gap, blurred = worst
    validation = Validation(np.array(options.l1_ratios, float), grids, by_ratio, worst_gap)
    return validation, fitters[validation.choose(options.rule)[0]], blurred


def _for_each(work: Callable[..., Any], data: Shared[Dataset]) -> Any:
    if data.value.design.in_memory:
        return skel.farm(work, batch=1, using={"data": data})
    return skel.pipe(functools.partial(work, data=data.value))  # parallel over blocks that stay put


def _fold_moments(
    handle: Shared[Dataset], splits: list[tuple[Indices, Indices]]
) -> tuple[Moments | None, list[tuple[Moments, Moments]]]:
    """The moments of all rows, if they come free, and of each fold's training and test rows.

    Where each fold trains on what the others test, every row is read only once.
    """
    data = handle.value

    def once_each(*parts: Indices) -> bool:
        counts = np.bincount(np.concatenate(parts), minlength=data.y.size)
        return bool(((counts == 1) | (data.weights == 0)).all())

    trains, tests = zip(*splits, strict=True)
    measure = _for_each(_moments_of, handle)
    tested, whole = measure.run(tests), None
    if len(splits) > 1 and once_each(*tests) and all(once_each(*split) for split in splits):
        *before, whole = itertools.accumulate(tested, Moments.merge)
        after = list(itertools.accumulate(tested[:0:-1], Moments.merge))[::-1]
        trained = [after[0], *map(Moments.merge, before[:-1], after[1:]), before[-1]]
    else:
        trained = measure.run(trains)
    return whole, [(a.per_weight(), b) for a, b in zip(trained, tested, strict=True)]


def _moments_of(rows: Indices, data: Dataset) -> Moments:
    return data.design.joint_moments(data.weights_of(rows), data.y)


@single_threaded_blas()
def _try(trial: _Trial, data: Dataset) -> tuple[Floats, tuple[float, bool]]:
    """The test error at each alpha, and the widest gap left with whether it is blurred.

    Test rows are given no weight.
    """
    n_terms, alphas = data.design.shape[1], trial.alphas
    if trial.moments:
        training = data._replace(moments=trial.moments[0], fold=trial.train)
    else:
        weights = data.weights_of(trial.train)
        training = data._replace(weights=weights / weights.sum())
        alphas = alphas / (weights.sum() if trial.options.same_c else 1.0)
    fitter = fitter_for(training, trial.options, alphas.size)
    measure, n_scored = _tester(data, trial)
    batch = max(max(data.design.n_stored // 16, 1 << 18) // max(n_scored, n_terms), 1)
    batch = -(-batch // math.prod(data.coef_shape[:-1]))
    solutions, errors, worst = fitter.walk(alphas), [], (0.0, False)
    while some := list(itertools.islice(solutions, batch)):
        coefs = np.array([one.coef(n_terms) for one in some])
        errors.append(measure(coefs, np.array([one.intercept for one in some])))
        worst = max(worst, *((one.gap, one.blurred) for one in some))
    return np.concatenate(errors), worst


def _tester(data: Dataset, trial: _Trial) -> tuple[Callable[..., Floats], int]:
    """A function from coefficients and intercepts to test errors, and the rows that it scores."""
    design, errors, n_terms = data.design, data.family.errors, data.design.shape[1]
    test, options = trial.test, trial.options

    def on_test_rows(coefs: Floats, intercepts: Floats) -> Floats:
        scores = design.scores(coefs.reshape(-1, n_terms), test).reshape(-1, *coefs.shape[:-1])
        return errors(y, weights / weights.sum(), scores + intercepts, options)

    def from_moments(coefs: Floats, intercepts: Floats) -> Floats:
        return moments.mean_square(np.column_stack([coefs, -np.ones(len(coefs))]), intercepts)

    if trial.moments is None:
        y, weights = data.y[test], data.test_weights[test]
        return on_test_rows, test.size
    moments = trial.moments[1]
    return from_moments, n_terms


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
