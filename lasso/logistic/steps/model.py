"""The quadratic model of the loss around a point, as far as products and a sketch show it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from lasso.arrays import Floats
from lasso.logistic.costs import Costs
from lasso.logistic.objective import Hessian, Point
from lasso.logistic.steps.sketch import Sketch

MOST_PRODUCTS = 250  # in one Newton step


class Model(NamedTuple):
    point: Point
    costs: Costs
    hessian: Hessian
    sketch: Sketch
    accuracy: Callable[[float], float]  # the share to which a residual of that square must fall


class Move(NamedTuple):
    change: Floats
    response: Floats  # the Hessian times it
