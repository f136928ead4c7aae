"""One pass over a block of rows: the loss and its gradient, or a product with its Hessian.

Each takes a few rows at a time through `X θ`, then the loss, then `X'`, so that X comes from memory
once, and each adds into a vector of its own. `θ` has a row for each column of X, then one of
intercepts, and `width` entries in a row: one for each output, and padding.
"""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lasso.arrays import Floats
from lasso.compiled import TIGHT_LOOP
from lasso.designs import Tile
from lasso.logistic.kernels.chunks import Reals, Rows, backward, forward, rows_of, width_of
from lasso.logistic.kernels.lanes import Lanes, zeros
from lasso.logistic.kernels.links import sigmoids, softmax
from skel import read_only
from skel.kernels import kernel


class Share(NamedTuple):
    """What goes with a tile of X."""

    codes: NDArray[np.int32]  # the output that is right, if any; a single output's code is 1
    weights: Floats
    n_outputs: int
    coupled: bool  # whether the outputs compete in one softmax, or each has a loss of its own
    lanes: Lanes


class Evaluation(NamedTuple):
    loss: float
    pearson: float  # the weighted sum of the odds against the truth
    slopes: Floats  # minus the gradient
    bends: tuple[Floats, ...]  # by block, row and output: weight times p(1 - p); if coupled, p

    def merge(self, other: Evaluation) -> Evaluation:
        return Evaluation(*map(operator.add, self, other))


def evaluate(tile: Tile, share: Share, theta: Floats) -> Evaluation:
    (codes, weights, n_outputs, coupled, lanes), width = share, theta.shape[1]
    rows, bends = rows_of(tile, width), np.empty(codes.size * width)
    chunk, slopes = zeros(rows.height * width, lanes), zeros(theta.size, lanes)
    target = _flat(codes), _flat(weights), n_outputs, coupled
    sums = _evaluate(rows, lanes, *target, _copy(theta, lanes), chunk, slopes, bends)
    return Evaluation(*sums, slopes.reshape(-1, width), (bends.reshape(-1, width),))


def multiply(tile: Tile, share: Share, bends: Floats, direction: Reals) -> Reals:
    """`X'(D(X direction))`, in the precision of `direction`."""
    lanes, width, dtype = share.lanes, direction.shape[1], direction.dtype
    rows, curvature = rows_of(tile, width), (_flat(share.weights), share.coupled, _flat(bends))
    chunk, product = zeros(rows.height * width, lanes, dtype), zeros(direction.size, lanes, dtype)
    _multiply(rows, lanes, *curvature, _copy(direction, lanes), chunk, product)
    return product.reshape(-1, width)


def sketch(tile: Tile, share: Share, bends: Floats | None, _: None = None) -> Floats:
    """`X'd` and `(X * X)'d`, where `d` is the diagonal of `D` or, with no `bends`, the weights."""
    diagonal = share.weights[:, None] if bends is None else own_bends(share, bends)
    rows, lanes = rows_of(tile, diagonal.shape[1]), None if bends is None else share.lanes
    sums = zeros(2 * (rows.n_columns + 1) * rows.width, lanes).reshape(2, -1)
    _sketch(rows, lanes, _flat(diagonal), *sums)
    return sums.reshape(2, -1, rows.width)


def own_bends(share: Share, bends: Floats) -> Floats:
    """The second derivative of each row's loss by each of its scores."""
    if not share.coupled:
        return bends
    own = bends / -np.maximum(share.weights, 1e-300)[:, None]
    own += 1  # in place, as it is as large as X where there are as many classes as columns
    return np.multiply(own, bends, out=own)


def _flat(array: NDArray[Any]) -> NDArray[Any]:
    """As kernels take it, even if it has travelled and lost its alignment."""
    return read_only(array.ravel() if array.flags.aligned else array.flatten())


def _copy(theta: Reals, lanes: Lanes) -> Reals:
    copy = zeros(theta.size, lanes, theta.dtype)
    copy[:] = theta.ravel()
    return copy


@kernel(**TIGHT_LOOP)
def _evaluate(
    rows: Rows,
    lanes: Lanes,
    codes: NDArray[np.int32],
    weights: Floats,
    n_outputs: int,
    coupled: bool,
    theta: Floats,
    chunk: Floats,
    slopes: Floats,
    bends: Floats,
) -> tuple[float, float]:
    width = width_of(rows, lanes)
    loss = pearson = 0.0
    for top in range(0, weights.size, rows.height):
        truths, some, own = codes[top:], weights[top : top + rows.height], bends[top * width :]
        forward(rows, lanes, top, some.size, theta, chunk)
        if lanes is not None and coupled:
            value, odds = softmax(truths, some, n_outputs, width, chunk, own)
        else:
            value, odds = sigmoids(truths, some, n_outputs, width, chunk, own)
        loss, pearson = loss + value, pearson + odds
        backward(rows, lanes, top, some.size, chunk, slopes, False)
    return loss, pearson


@kernel(**TIGHT_LOOP)
def _multiply(
    rows: Rows,
    lanes: Lanes,
    weights: Floats,
    coupled: bool,
    bends: Floats,
    direction: Reals,
    chunk: Reals,
    product: Reals,
) -> None:
    width = width_of(rows, lanes)
    for top in range(0, weights.size, rows.height):
        height, own = min(rows.height, weights.size - top), bends[top * width :]
        forward(rows, lanes, top, height, direction, chunk)
        for i in range(height if lanes is not None and coupled else 0):
            mean, first, last = 0.0, np.uint64(i * width), np.uint64((i + 1) * width)
            for at in range(first, last):
                mean += own[at] * chunk[at]
            mean /= max(weights[top + i], 1e-300)
            for at in range(first, last):
                chunk[at] -= mean
        for k in range(height * width):
            chunk[k] *= own[k]
        backward(rows, lanes, top, height, chunk, product, False)


@kernel(**TIGHT_LOOP)
def _sketch(rows: Rows, lanes: Lanes, bends: Floats, sums: Floats, squares: Floats) -> None:
    n_rows = bends.size // rows.width
    for top in range(0, n_rows, rows.height):
        height = min(rows.height, n_rows - top)
        backward(rows, lanes, top, height, bends[top * rows.width :], sums, False)
        backward(rows, lanes, top, height, bends[top * rows.width :], squares, True)
