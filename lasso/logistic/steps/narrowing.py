"""Sparse rows without the columns that a penalty holds at zero, which halves a product's time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lasso.arrays import Indices, Mask
from lasso.compiled import TIGHT_LOOP
from lasso.designs import Tile
from lasso.designs.lines import Lines
from lasso.logistic.objective import Objective
from skel import Blocks, read_only
from skel.kernels import kernel


class Narrowed(NamedTuple):
    columns: Mask  # those that the tiles hold, in their old places
    tiles: Blocks

    @classmethod
    def of(cls, objective: Objective, columns: Mask) -> Narrowed:
        """Keep at least `columns`. Where a copy would save little, that is all of them."""
        design = objective.design
        if not design.source.is_sparse or columns.mean() > 0.5:
            return cls(np.ones_like(columns), objective.tiles)
        return cls(columns, objective.tiles.map(_narrow, design.as_stored(columns)))


def _narrow(tile: Tile, columns: Mask) -> Tile:
    """In single precision, as products only steer the steps. Untouched room takes no memory."""
    if tile.lines.positions is None or not tile.by_rows:
        return tile
    room, bounds = tile.matrix.size + 1, np.zeros(tile.matrix.shape[0] + 1, np.intp)
    positions, values = np.empty(room, np.int32), np.empty(room, np.float32)
    _keep(tile.lines, read_only(columns), bounds, positions, values)
    matrix = sparse.csr_array(tile.matrix.shape, dtype=np.float32)
    matrix.data, matrix.indices, matrix.indptr = (
        values[: bounds[-1]],
        positions[: bounds[-1]],
        bounds,
    )
    return Tile(matrix, tile.rows, tile.columns)


@kernel(**TIGHT_LOOP)
def _keep(
    rows: Lines, columns: Mask, bounds: Indices, positions: NDArray[np.int32], values: NDArray
) -> None:
    kept = np.uint64(0)
    for i in range(rows.starts.size):
        start, count = rows.extent(i)
        for k in range(count):
            j, values[kept] = rows.entry_at(start, k)
            positions[kept] = j
            kept += np.uint64(columns[j])  # no branch to guess wrong
        bounds[i + 1] = kept
