"""Kinds of target: how each is read, which loss fits it, and how a fit to it is scored."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from lasso.arrays import Floats
from lasso.losses import Loss, Squares
from skel import tables
from skel.tables import Column


class Family(NamedTuple):
    read_target: Callable[[Any, int], tuple[Column, NDArray[Any]]]  # from y and the count of rows
    loss: Callable[[NDArray[Any], Floats], Loss]  # from the target, and weights that add up to 1
    errors: Callable[[NDArray[Any], Floats, Floats], Floats]  # as `_squared_errors`; less is better
    stratified: bool  # whether folds spread the target's values evenly


def _numbers(y: Any, n_rows: int) -> tuple[Column, Floats]:
    return tables.numeric_target(y, n_rows)


def _squared_errors(target: Floats, weights: Floats, scores: Floats) -> Floats:
    """The mean squared error of each column of `scores`."""
    return weights @ (scores - target[:, None]) ** 2


REGRESSION = Family(_numbers, Squares, _squared_errors, stratified=False)
