"""Case weights, class weights and the costs of errors.

A class weighs in proportion to all that it costs to mistake it, as in Ting, "An instance-weighting
method to induce cost-sensitive trees". A prediction is then the class of least expected cost.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c45.options import BALANCED, Options
from skel.tables import Column, DataError
from skel.tables.problems import quoted

Floats = NDArray[np.float64]

_GREATEST = 1e15  # of a class's weight or a cost; their products must not overflow
_HEAVIEST = 1e100  # so that no sum, nor a product with a class's weight, overflows


def weight_unit(least: float, greatest: float, mean: float) -> float | None:
    """Give the weight of one case, or None if each row is one.

    Weights that average less than 1 are scaled up, lest normalised weights give a single leaf.
    """
    if greatest > _HEAVIEST:
        raise DataError(f"a weight may be at most {_HEAVIEST:g}, but one is {greatest:g}")
    return None if least == greatest <= 1 else min(mean, 1.0)


def as_cases(weights: Floats | None) -> Floats | None:
    """Scale positive weights to count cases."""
    if weights is None:
        return None
    with np.errstate(over="ignore"):  # such weights are about to be refused
        unit = weight_unit(weights.min(), weights.max(), weights.mean())
    return None if unit is None else weights / unit


def sorted_order(target: Column) -> list[int]:
    """The codes of the classes, in the order of an estimator's `classes_`."""
    from skel.tables.levels import sort_key  # it loads pandas, which `c45 show` can do without

    return sorted(range(len(target.levels)), key=lambda code: sort_key(target.levels[code]))


def resolved(options: Options, target: Column) -> Options:
    """Check class weights and costs, and make them plain lists in the sorted order of classes."""
    if not options.weighs_classes:
        return options
    classes = tuple(target.levels[code] for code in sorted_order(target))
    if options.class_weight is not None and not isinstance(options.class_weight, str):
        options = replace(options, class_weight=_class_weights(options.class_weight, classes))
    if options.costs is not None:
        options = replace(options, costs=_cost_matrix(options.costs, classes))
    return options


def class_factors(options: Options, target: Column, counts: Floats, n_rows: int) -> Floats:
    """What each class's weights are multiplied by, given their totals. Options are `resolved`."""
    factors = np.ones(len(counts))
    if options.class_weight == BALANCED:
        np.divide(counts.sum() / np.count_nonzero(counts), counts, out=factors, where=counts > 0)
    elif options.class_weight is not None:
        factors[sorted_order(target)] = options.class_weight
    if options.costs is not None:
        stakes, weighted = _stakes(cost_matrix(options, target)), counts * factors
        factors *= stakes * (weighted.sum() / (weighted @ stakes))
    return factors / min(float(counts @ factors) / n_rows, 1.0)


def cost_matrix(options: Options, target: Column) -> Floats:
    """The costs by the codes of the actual and the predicted class."""
    if options.costs is None:
        return 1 - np.eye(len(target.levels))
    place = np.argsort(sorted_order(target))
    return np.array(options.costs, np.float64)[np.ix_(place, place)]


def merits(options: Options, target: Column) -> Floats | None:
    """The matrix that turns a row's probabilities into scores, of which the greatest costs least.

    None if the most probable class does. That is so for two classes, where weights say it all.
    """
    if options.costs is None or len(target.levels) <= 2:
        return None
    costs = cost_matrix(options, target)
    return np.asarray(1 - costs / _stakes(costs)[:, None])


def _stakes(costs: Floats) -> Floats:
    sums = costs.sum(axis=1)
    return np.where(sums > 0, sums, 1.0)


def _class_weights(given: Any, classes: tuple[Any, ...]) -> list[float]:
    if hasattr(given, "items"):
        names, values = list(given.keys()), [weight for _, weight in given.items()]
        weights = np.ones(len(classes))
        weights[_codes(names, classes, "class_weight")] = _numbers(values, "class_weight")
    else:
        weights = _numbers(given, "class_weight")
    if weights.shape != (len(classes),):
        raise DataError(f"class_weight needs a weight for each of {quoted(list(classes))}")
    if not weights.all():
        raise DataError("a class's weight must be above 0; to leave a class out, drop its rows")
    return list(weights.tolist())


def _cost_matrix(given: Any, classes: tuple[Any, ...]) -> list[list[float]]:
    if hasattr(given, "columns") and hasattr(given, "stack"):  # a frame, labelled with classes
        given = given.stack().to_dict()
    if isinstance(given, Mapping):
        if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in given):
            raise DataError("each key of costs must be a pair: (actual class, predicted class)")
        actual, predicted = (_codes([p[side] for p in given], classes, "costs") for side in (0, 1))
        costs = 1 - np.eye(len(classes))
        costs[actual, predicted] = _numbers(list(given.values()), "costs")
    else:
        costs = _numbers(given, "costs")
    if costs.shape != (len(classes),) * 2:
        raise DataError(f"costs needs a row and a column for each of {quoted(list(classes))}")
    if costs.diagonal().any():
        raise DataError("a right prediction must cost 0")
    if len(classes) > 1 and (free := np.flatnonzero(~costs.any(axis=1))).size:
        raise DataError(f"some mistake on class {classes[free[0]]!r} must cost more than 0")
    return list(costs.tolist())


def _codes(names: list[Any], classes: tuple[Any, ...], owner: str) -> NDArray[Any]:
    from skel.tables.levels import Coded, match_levels, plain_levels

    codes, unknown = match_levels(Coded(np.arange(len(names)), plain_levels(names)), classes)
    if unknown:
        raise DataError(
            f"{owner} names {quoted(list(unknown))}, but the classes are {quoted(list(classes))}"
        )
    return codes


def _numbers(values: Any, owner: str) -> Floats:
    try:
        numbers = np.array(values, np.float64)
    except (TypeError, ValueError):
        raise DataError(f"{owner} must hold numbers, not {values!r}") from None
    if not (np.isfinite(numbers) & (numbers >= 0)).all():
        raise DataError(f"{owner} must hold numbers that are finite and not negative")
    if (numbers > _GREATEST).any():
        raise DataError(f"{owner} must hold numbers up to {_GREATEST:g}")
    return numbers
