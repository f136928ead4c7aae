"""The Hessian as a matrix, reduced over the blocks of rows, with the intercepts eliminated."""

from __future__ import annotations

import operator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lasso.arrays import Floats, Indices
from lasso.designs import Tile
from lasso.designs.moments import Moments, joint_moments
from lasso.logistic.kernels.passes import Share, own_bends
from lasso.logistic.objective import Objective, Point
from lasso.solvers.cholesky import damped_inverse

_CHUNK_ENTRIES = 1 << 17


class Reduced(NamedTuple):
    matrix: Floats
    means: Floats  # by intercept and coefficient: how far the one falls as the other rises
    intercept_inverse: Floats  # of the intercepts' own Hessian


def reduced_hessian(
    objective: Objective, point: Point, columns: Indices, outputs: Indices
) -> Reduced:
    """For some coefficients, each given by its column of the design and its output."""
    design = objective.design
    stored = columns if design.order is None else design.order[columns]
    if objective.n_outputs == 1 and stored.size == design.shape[1]:
        found = _of_all_columns(objective, point)
    else:
        found = _of_some_entries(objective, point, stored, outputs)
    objective.require_finite(found.matrix)
    if design.scales is not None:
        found.means[:] *= (scales := design.scales[stored])
        found.matrix[:] *= scales * scales[:, None]
    return found


def _of_all_columns(objective: Objective, point: Point) -> Reduced:
    centred, order = objective.fit_intercept, objective.design.order
    moments: Moments = objective.reduce(
        _moments, Moments.merge, None, objective.blocks(point.bends)
    )
    matrix, means = moments.gram(centred), centred * moments.means[None]
    if order is not None:
        matrix, means = matrix[np.ix_(order, order)], means[:, order]
    return Reduced(matrix, means, np.array([[centred / max(moments.weight, 1e-300)]]))


def _of_some_entries(
    objective: Objective, point: Point, stored: Indices, outputs: Indices
) -> Reduced:
    size, centred, moments = stored.size, objective.fit_intercept, objective.moments
    request = stored, (centres := centred * moments.means[stored]), outputs
    whole = objective.reduce(_products, operator.add, request, objective.blocks(point.bends))
    varies = np.concatenate([moments.squares(centred)[stored] > 0, [centred] * objective.n_outputs])
    whole *= varies & varies[:, None]
    own, between = whole[size:, size:], whole[size:, :size]
    if objective.coupled:  # a shift of all intercepts changes nothing: give it some curvature
        own = own + own.diagonal() * own.diagonal()[:, None] / max(own.trace(), 1e-300)
    inverse = damped_inverse(own)
    means = inverse @ between
    matrix = whole[:size, :size] - between.T @ means
    means[outputs, np.arange(size)] += centres
    matrix.flat[:: size + 1] = np.maximum(matrix.diagonal(), 0)
    return Reduced(matrix, means, inverse)


def _moments(tile: Tile, share: Share, bends: Floats, _: None) -> Moments:
    return joint_moments(tile.matrix, bends[:, 0])


def _products(
    tile: Tile, share: Share, bends: Floats, request: tuple[Indices, Floats, Indices]
) -> Floats:
    """A block's Hessian for some centred columns, each of one output, and then the intercepts."""
    columns, centres, outputs = request
    outputs = np.concatenate([outputs, np.arange(share.n_outputs)])
    members = [(outputs == k).nonzero()[0] for k in range(share.n_outputs)]
    between, within = np.zeros((outputs.size,) * 2), [0.0] * share.n_outputs
    shared = bends / np.sqrt(np.maximum(share.weights, 1e-300))[:, None]
    roots = np.sqrt(np.maximum(own_bends(share, bends), 0))
    height = max(_CHUNK_ENTRIES // outputs.size, 512)
    for top in range(0, len(bends), height):
        rows = slice(top, top + height)
        part = tile.matrix[rows][:, columns]
        chunk = np.ones((part.shape[0], outputs.size), order="F")
        chunk[:, : columns.size] = (part.toarray() if sparse.issparse(part) else part) - centres
        for k, entries in enumerate(members):
            scaled = chunk[:, entries] * roots[rows, k, None]
            within[k] += scaled.T @ scaled
        if share.coupled:
            chunk *= shared[rows][:, outputs]
            between -= chunk.T @ chunk
    for entries, block in zip(members, within, strict=True):
        between[entries[:, None], entries] = block
    return between
