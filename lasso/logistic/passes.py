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
from lasso.compiled import TIGHT_LOOP, read_only
from lasso.designs import Tile
from lasso.logistic.chunks import Reals, Rows, backward, forward, rows_of, width_of
from lasso.logistic.lanes import Lanes
from lasso.losses import SURE
from skel.kernels import kernel, subkernel


class Share(NamedTuple):
    """What goes with a tile of X."""

    codes: NDArray[np.int32]  # the output that is right, if any; a single output's code is 1
    weights: Floats
    n_outputs: int
    coupled: bool  # whether the outputs compete in one softmax, or each has a loss of its own


class Evaluation(NamedTuple):
    loss: float
    pearson: float  # the weighted sum of the odds against the truth
    slopes: Floats  # minus the gradient
    bends: tuple[Floats, ...]  # by block, row and output: weight times p(1 - p); if coupled, p

    def merge(self, other: Evaluation) -> Evaluation:
        return Evaluation(*map(operator.add, self, other))


def evaluate(tile: Tile, share: Share, theta: Floats) -> Evaluation:
    rows, lanes = rows_of(tile, share.n_outputs)
    slopes, bends = np.zeros(theta.shape), np.zeros((share.codes.size, rows.width))
    chunk = np.empty(rows.height * rows.width)
    sums = _evaluate(
        rows, lanes, _settled(share), _flat(theta), chunk, slopes.ravel(), bends.ravel()
    )
    return Evaluation(*sums, slopes, (bends,))


def multiply(tile: Tile, share: Share, bends: Floats, direction: Reals) -> Reals:
    """`X'(D(X direction))`, in the precision of `direction`."""
    rows, lanes = rows_of(tile, share.n_outputs)
    product, chunk = (
        np.zeros(direction.shape, direction.dtype),
        np.empty(rows.height * rows.width, direction.dtype),
    )
    _multiply(rows, lanes, _settled(share), _flat(bends), _flat(direction), chunk, product.ravel())
    return product


def sketch(tile: Tile, share: Share, bends: Floats, _: None) -> Floats:
    """`X'd` and `(X * X)'d`, where `d` is the diagonal of `D`."""
    rows, lanes = rows_of(tile, share.n_outputs)
    sums = np.zeros((2, rows.n_columns + 1, rows.width))
    _sketch(rows, lanes, _settled(share), _flat(own_bends(share, bends)), *sums.reshape(2, -1))
    return sums


def own_bends(share: Share, bends: Floats) -> Floats:
    """The second derivative of each row's loss by each of its scores."""
    if not share.coupled:
        return bends
    return bends * (1 - bends / np.maximum(share.weights, 1e-300)[:, None])


def _settled(share: Share) -> Share:
    return share._replace(codes=_flat(share.codes), weights=_flat(share.weights))


def _flat(array: NDArray[Any]) -> NDArray[Any]:
    """As kernels take it, even if it has travelled and lost its alignment."""
    return read_only(array.ravel() if array.flags.aligned else array.flatten())


@kernel(**TIGHT_LOOP)
def _evaluate(
    rows: Rows,
    lanes: Lanes,
    share: Share,
    theta: Floats,
    chunk: Floats,
    slopes: Floats,
    bends: Floats,
) -> tuple[float, float]:
    width = width_of(rows, lanes)
    loss = pearson = 0.0
    for top in range(0, share.codes.size, rows.height):
        height = min(rows.height, share.codes.size - top)
        forward(rows, lanes, top, height, theta, chunk)
        for i in range(height):
            row, weight = top + i, share.weights[top + i]
            scores, own = chunk[i * width : (i + 1) * width], bends[row * width : (row + 1) * width]
            for k in range(share.n_outputs if weight else 0, width):
                scores[k] = 0.0
            if weight == 0:
                continue
            if lanes is None:
                value, odds = _sigmoids(scores, 1, share.codes[row] - 1, weight, own)
            elif share.coupled:
                value, odds = _softmax(scores, share.n_outputs, share.codes[row], weight, own)
            else:
                value, odds = _sigmoids(scores, share.n_outputs, share.codes[row], weight, own)
            loss += weight * value
            pearson += weight * odds
        backward(rows, lanes, top, height, chunk, slopes, False)
    return loss, pearson


@kernel(**TIGHT_LOOP)
def _multiply(
    rows: Rows,
    lanes: Lanes,
    share: Share,
    bends: Floats,
    direction: Reals,
    chunk: Reals,
    product: Reals,
) -> None:
    width = width_of(rows, lanes)
    for top in range(0, share.codes.size, rows.height):
        height = min(rows.height, share.codes.size - top)
        forward(rows, lanes, top, height, direction, chunk)
        own = bends[top * width :]
        for i in range(height if share.coupled else 0):
            mean, first, last = 0.0, np.uint64(i * width), np.uint64((i + 1) * width)
            for at in range(first, last):
                mean += own[at] * chunk[at]
            mean /= max(share.weights[top + i], 1e-300)
            for at in range(first, last):
                chunk[at] -= mean
        for k in range(height * width):
            chunk[k] *= own[k]
        backward(rows, lanes, top, height, chunk, product, False)


@kernel(**TIGHT_LOOP)
def _sketch(
    rows: Rows, lanes: Lanes, share: Share, bends: Floats, sums: Floats, squares: Floats
) -> None:
    for top in range(0, share.codes.size, rows.height):
        height = min(rows.height, share.codes.size - top)
        backward(rows, lanes, top, height, bends[top * rows.width :], sums, False)
        backward(rows, lanes, top, height, bends[top * rows.width :], squares, True)


@subkernel(**TIGHT_LOOP, forceinline=True)
def _sigmoids(
    scores: Floats, count: int, truth: int, weight: float, bends: Floats
) -> tuple[float, float]:
    """Turn a row's scores into its residuals. Return its loss and the odds against it."""
    loss = odds = tails = 0.0
    for k in range(count):
        sign = 1.0 if k == truth else -1.0
        margin = sign * scores[k]
        small = np.exp(-min(abs(margin), SURE))
        likelier = 1 / (1 + small)
        scores[k] = weight * sign * likelier * (small if margin > 0 else 1.0)
        bends[k] = weight * small * likelier * likelier
        odds += small if margin > 0 else 1 / small
        loss += max(-margin, 0.0)
        tails += small * (1 + tails)  # one logarithm serves a product of many (1 + small)
        if tails > 1e100:
            loss, tails = loss + np.log(tails), 0.0
    return loss + _log1p(tails), odds


@subkernel(**TIGHT_LOOP, forceinline=True)
def _softmax(
    scores: Floats, count: int, truth: int, weight: float, bends: Floats
) -> tuple[float, float]:
    """As `_sigmoids`."""
    highest, others = scores[0], 0.0
    for k in range(count):
        highest = max(highest, scores[k])
    for k in range(count):
        bends[k] = np.exp(max(scores[k] - highest, -SURE))
        others += bends[k] if k != truth else 0.0
    right, behind = bends[truth], highest - scores[truth]
    factor = weight / (right + others)
    for k in range(count):
        bends[k] *= factor
        scores[k] = -bends[k]
    scores[truth] = factor * others
    return behind + (_log1p(others) if behind == 0 else np.log(right + others)), others / right


@subkernel(**TIGHT_LOOP, forceinline=True)
def _log1p(x: float) -> float:
    """The library's own takes three times as long as its logarithm."""
    return np.log(1 + x) if x > 1e-4 else x * (1 - x * (0.5 - x / 3))
