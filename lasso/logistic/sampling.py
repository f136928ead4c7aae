"""A small likeness of a tall problem, whose answer is a good start."""

from __future__ import annotations

import operator
from contextlib import nullcontext

import numpy as np
from scipy import sparse

import skel
from lasso.arrays import Indices, Matrix
from lasso.designs import Design, Tile
from lasso.designs.tiles import within
from lasso.logistic.kernels.passes import Share
from lasso.logistic.objective import Objective

_SAMPLE = 16  # it has one row in so many...
_ROWS_EACH = 100  # ...if that leaves this many rows for each coefficient
_ROWS_EACH_REMOTE = 25  # where a pass is a round trip, even a rough start pays
_MOST_SAMPLED = 1 << 23  # entries, which come to the caller's process


def sample_of(objective: Objective) -> Objective | None:
    """The same loss on some of the rows, or None if there are too few of them or of a class."""
    design, data = objective.design, objective.data
    (n, p), is_remote = design.shape, skel.current().remote
    wanted = max((_ROWS_EACH_REMOTE if is_remote else _ROWS_EACH) * p * objective.n_outputs, 2000)
    if n < _SAMPLE * wanted:
        return None
    stride = max(_SAMPLE, n // (10 * wanted), design.n_stored // _MOST_SAMPLED)
    rows = np.random.default_rng(0).integers(stride, size=n // stride)
    rows += stride * np.arange(rows.size)
    y, weights = data.y[rows], data.weights[rows]
    if np.bincount(y[weights > 0], minlength=len(data.target.levels)).min() < 2 * p:
        return None
    parts, is_sparse = objective.reduce(_take, operator.add, rows), design.source.is_sparse
    matrix = sparse.vstack(list(map(sparse.csr_array, parts))) if is_sparse else np.vstack(parts)
    with skel.serial() if is_remote else nullcontext():  # one block stays here
        sample = data._replace(design=Design.of(matrix), y=y, weights=weights / weights.sum())
    rough = Objective(sample, objective.fit_intercept, objective.coupled)
    return rough.arranged_as(design.order, design.scales)


def _take(tile: Tile, share: Share, rows: Indices) -> list[Matrix]:
    return [tile.matrix[within(rows, tile.rows)[1]]]
