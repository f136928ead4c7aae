"""Kinds of target: how each is read, which loss fits it, and how a fit to it is scored."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lasso.arrays import Floats
from lasso.logistic.classes import read_classes
from lasso.logistic.scores import class_errors
from lasso.losses import Logistic, Loss, Squares
from lasso.options import Options
from skel import tables
from skel.tables import Column, DataError

_LEAST_TARGET = 1e-100  # any less, and the squares of small errors would underflow


class Family(NamedTuple):
    read_target: Callable[[Any, int], tuple[Column, NDArray[Any]]]  # from y and the count of rows
    loss: Callable[[NDArray[Any], Floats], Loss]  # from the target, and weights that add up to 1
    errors: Callable[[NDArray[Any], Floats, Floats, Options], Floats]  # as `_squared_errors`
    stratified: bool  # whether folds spread the target's values evenly


def _numbers(y: Any, n_rows: int) -> tuple[Column, Floats]:
    target, values = tables.numeric_target(y, n_rows)
    if abs(values[0]) < _LEAST_TARGET and 0 < np.abs(values).max() < _LEAST_TARGET:
        raise DataError(f"the target {target.name!r} is too small to fit, below 1e-100: rescale it")
    return target, values


def _squared_errors(target: Floats, weights: Floats, scores: Floats, options: Options) -> Floats:
    """The mean squared error of each column of `scores`."""
    return weights @ (scores - target[:, None]) ** 2


def _log_loss(codes: NDArray[Any], weights: Floats) -> Loss:
    return Logistic(codes.astype(float), weights)


REGRESSION = Family(_numbers, Squares, _squared_errors, stratified=False)
CLASSIFICATION = Family(read_classes, _log_loss, class_errors, stratified=True)
