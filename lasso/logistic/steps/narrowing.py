"""A sparse problem without the columns that its penalty holds at zero.

A pass over it reads about half of the entries, and its vectors are short enough for the cache.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lasso.arrays import Floats, Indices, Mask, Matrix
from lasso.compiled import TIGHT_LOOP
from lasso.designs import Design, Tile
from lasso.designs.lines import Lines
from lasso.logistic.costs import Costs
from lasso.logistic.objective import Objective, Point
from lasso.logistic.steps.sketch import Sketch
from skel import read_only
from skel.kernels import kernel

_NEAR = 0.9  # a column is kept at hand once its pull is this near to moving it
_SLACK = 1.25  # a copy may hold so many times the columns that a new one would


class Part:
    """Some `columns` of a problem, and the `objective` of their coefficients. At first, all."""

    def __init__(self, whole: Objective) -> None:
        self._whole = whole
        self._hold(np.ones(whole.design.shape[1], bool))

    @property
    def is_whole(self) -> bool:
        return self.objective is self._whole

    def follow(self, point: Point, costs: Costs, sketch: Sketch) -> None:
        """Hold every column that the slopes may move, and few others if a copy pays."""
        if costs.is_smooth or costs.any_free or not self._whole.design.source.is_sparse:
            return self._hold(np.ones_like(self.columns))
        slopes = sketch.settled(point.slopes)[0]
        pulls = costs.penalty.audit(costs.flat(point.theta), costs.flat(slopes)).pulls
        pulls = costs.rows(costs.penalty.norm.spread(pulls)).max(axis=1)
        near = pulls > _NEAR
        if (pulls[~self.columns] > 1).any() or self.columns.sum() > _SLACK * near.sum():
            self._hold(near if 0 < near.mean() <= 0.5 else np.ones_like(near))

    def cut(self, point: Point, costs: Costs) -> tuple[Point, Costs]:
        """The same, for the part's own objective."""
        if self.is_whole:
            return point, costs
        own = point._replace(theta=point.theta[self.rows], slopes=point.slopes[self.rows])
        return own, costs.narrowed(self.columns, self.objective)

    def widened(self, change: Floats) -> Floats:
        """A change of the part's coefficients, as one of all."""
        whole = np.zeros(self._whole.shape)
        whole[self.rows] = change
        return whole

    def _hold(self, columns: Mask) -> None:
        self.columns, self.objective = columns, self._whole  # frees the last copy first
        self.rows: Any = slice(None)  # of the coefficients and the intercepts
        if not columns.all():
            self.objective = _narrowed(self._whole, columns)
            self.rows = np.append(columns, True).nonzero()[0]


def _narrowed(whole: Objective, columns: Mask) -> Objective:
    design, stored = whole.design, whole.design.as_stored(columns)
    places = np.where(stored, np.cumsum(stored, dtype=np.int32) - 1, -1)
    if whole.is_one_block:  # it stays here, as a sample does even on a cluster
        data = whole.data._replace(design=Design.local(_narrow(whole.tiles[0], places)))
    else:
        data = whole.data._replace(design=Design.of(whole.tiles.map(_narrow, places)))
    order = None if design.order is None else places[design.order[columns]]
    scales = None if design.scales is None else design.scales[stored]
    return Objective(data, whole.fit_intercept, whole.coupled).arranged_as(order, scales)


def _narrow(tile: Tile, places: NDArray[np.int32]) -> Matrix:
    """Move each column to its place or, if that is -1, drop it. Untouched room takes no memory."""
    if tile.lines.positions is None:  # a dense chunk among sparse ones
        return tile.matrix[:, places >= 0]
    room, bounds = tile.matrix.size + 1, np.zeros(tile.matrix.shape[0] + 1, np.intp)
    positions, values = np.empty(room, np.int32), np.empty(room, tile.matrix.dtype)
    _keep(tile.lines, read_only(places), bounds, positions, values)
    matrix = sparse.csr_array((bounds.size - 1, places.max() + 1), dtype=values.dtype)
    kept = slice(bounds[-1])
    matrix.data, matrix.indices, matrix.indptr = values[kept], positions[kept], bounds
    return matrix


@kernel(**TIGHT_LOOP)
def _keep(
    rows: Lines, places: NDArray[np.int32], bounds: Indices, positions: NDArray, values: NDArray
) -> None:
    kept = np.uint64(0)
    for i in range(rows.starts.size):
        start, count = rows.extent(i)
        for k in range(count):
            j, values[kept] = rows.entry_at(start, k)
            positions[kept] = place = places[j]
            kept += np.uint64(place >= 0)  # no branch to guess wrong
        bounds[i + 1] = kept
