"""The log-loss of a whole dataset and its derivatives, each one `map` and one `reduce`."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

import skel
from lasso.arrays import Floats, Indices
from lasso.designs import Tile
from lasso.designs.moments import Moments, column_moments
from lasso.inputs.dataset import Dataset
from lasso.logistic.kernels import passes
from lasso.logistic.kernels.chunks import Reals
from lasso.logistic.kernels.lanes import lanes_for
from lasso.logistic.kernels.passes import Evaluation, Share

_RAREST = 1e-30  # the share that stands for a class of no weight, whose intercept has no best value


class Point(NamedTuple):
    """Coefficients and what one pass finds there. See `Evaluation`."""

    theta: Floats  # a row for each of the design's columns and then the intercepts, by output
    loss: float
    pearson: float
    slopes: Floats
    bends: tuple[Floats, ...]

    def drift(self, later: Point, floor: float = 1e-300) -> float:
        """The largest factor by which a row's curvature has fallen: no Hessian falls by more."""
        pairs = zip(self.bends, later.bends, strict=True)
        return max((old / (new + floor)).max(initial=1.0) for old, new in pairs)


class Objective:
    """The weighted mean log-loss, as a function of the coefficients of an arranged design."""

    def __init__(self, data: Dataset, fit_intercept: bool, coupled: bool) -> None:
        n_classes = len(data.target.levels)
        self.data, self.design, self.fit_intercept = data, data.design, fit_intercept
        self.n_outputs = n_classes if n_classes > 2 else 1
        self.coupled = coupled and n_classes > 2
        source = self.design.source
        width, lanes = lanes_for(self.n_outputs, source.is_sparse)
        self.shape = self.design.shape[1] + 1, width
        shares = [
            Share(data.y[rows], data.weights[rows], self.n_outputs, self.coupled, lanes)
            for rows in source.rows
        ]
        self.is_one_block = self.design.in_memory and len(shares) == 1
        self.tiles, self._shares = source.row_tiles, self.blocks(shares)
        self._first = self.tiles[0] if self.is_one_block else None

    def arranged_as(self, order: Indices | None, scales: Floats | None) -> Objective:
        other = copy.copy(self)
        other.design = self.design.arranged(order, scales)
        return other

    def at(self, theta: Floats) -> Point:
        found: Evaluation = self.reduce(passes.evaluate, Evaluation.merge, self.stored(theta))
        if not self.fit_intercept:
            found.slopes[-1] = 0
        return Point(theta, found.loss, found.pearson, self.arranged(found.slopes), found.bends)

    @property
    def pass_time(self) -> float:
        """About how many nanoseconds a pass takes, from its call to its result."""
        design, runtime = self.design, skel.current()
        work = design.n_stored * (2.0 if design.source.is_sparse else 0.6) * (1 + self.shape[1] / 5)
        return (2e7 if runtime.remote else 2e5) + work / runtime.workers

    @cached_property
    def null_model(self) -> tuple[Floats, float]:
        """Zero coefficients with the best intercepts, and the loss there: the unit of a gap."""
        shares = np.bincount(self.data.y, self.data.weights, len(self.data.target.levels))
        shares, theta = shares[-self.n_outputs :], np.zeros(self.shape)
        outcomes = np.array([shares] if self.coupled else [shares, 1 - shares])
        logs = np.log(np.maximum(outcomes, _RAREST))
        if not self.fit_intercept:
            logs[:] = -np.log(self.n_outputs if self.coupled else 2)
        elif self.coupled:
            theta[-1, : self.n_outputs] = logs[0]
        else:
            theta[-1, : self.n_outputs] = logs[0] - logs[1]
        return theta, -float(np.vdot(outcomes, logs))

    @cached_property
    def moments(self) -> Moments:
        """Of the stored columns, under the rows' own weights."""
        moments: Moments = self.reduce(_column_moments, Moments.merge, None)
        self.require_finite(moments.scatter)
        return moments

    def damped(self, point: Point, share: float) -> Point:
        """Mix in the curvature of even odds, so that rows that are sure still hold a step back."""
        real = np.arange(self.shape[1]) < self.n_outputs
        even = real / (self.n_outputs if self.coupled else 4)
        bends = (
            (1 - share) * own + share * np.outer(self.data.weights[rows], even)
            for own, rows in zip(point.bends, self.design.source.rows, strict=True)
        )
        return point._replace(bends=tuple(bends))

    def column_sums(self, point: Point | None) -> tuple[Floats, Floats]:
        """Of the columns and their squares, by the rows' curvature at a point or their weights."""
        bends = () if point is None else (self.blocks(point.bends),)
        sums, squares = self.reduce(passes.sketch, operator.add, None, *bends)
        self.require_finite(squares)
        return self.arranged(sums), self.arranged(squares, power=2)

    def blocks(self, parts: Sequence[Any]) -> Any:
        """Something for each block of rows, as `reduce` takes it. Workers get each part once."""
        return parts if self.is_one_block else skel.Blocks(parts)

    def reduce(self, on_block: Callable[..., Any], op: Any, item: Any, *more: Any) -> Any:
        """Combine `on_block(tile, share, *more, item)` over the blocks of rows."""
        if self.is_one_block:  # a program would cost more than a small problem's whole pass
            own = [parts[0] for parts in (self._shares, *more)]
            return on_block(self._first, *own, item)
        over = self.tiles, self._shares, *more
        return skel.pipe(skel.map(on_block, over=over), skel.reduce(op))(item)

    def require_finite(self, result: Floats) -> None:
        self.design.require_finite(result, self.tiles)

    def stored(self, theta: Reals) -> Reals:
        """The same coefficients, for the columns as they are stored."""
        if self.design.order is None and self.design.scales is None:
            return theta
        stored = np.vstack([self.design.as_stored(theta[:-1]), theta[-1]])
        if self.design.scales is not None:
            stored[:-1] *= self.design.scales[:, None]
        return stored

    def arranged(self, sums: Reals, power: int = 1) -> Reals:
        """Turn sums over the stored columns, or their squares, into the design's, in place."""
        if self.design.scales is not None:
            sums[:-1] *= self.design.scales[:, None] ** power
        if self.design.order is not None:
            sums[:-1] = sums[self.design.order]
        return sums


class Hessian:
    """The second derivative at a point. Each block's curvatures are sent to it once."""

    def __init__(self, objective: Objective, point: Point) -> None:
        self.objective, self.bends = objective, objective.blocks(point.bends)
        self.n_products = 0

    def times(self, direction: Reals) -> Reals:
        objective, self.n_products = self.objective, self.n_products + 1
        stored = objective.stored(direction)
        return objective.arranged(
            objective.reduce(passes.multiply, operator.add, stored, self.bends)
        )


def _column_moments(tile: Tile, share: Share, _: None) -> Moments:
    return column_moments(tile.matrix, share.weights)
