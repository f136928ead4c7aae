"""Products with a few rows of a tile, dense or sparse, for one output or many."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lasso.compiled import TIGHT_LOOP
from lasso.designs import Tile
from lasso.designs.lines import Lines
from lasso.logistic.lanes import Lanes, add_scaled, lanes_for, load, store
from skel.kernels import subkernel

Reals = NDArray[Any]  # of single or double precision

_CHUNK_ENTRIES = 1024  # of rows that lie in memory as rows: they stay in the first cache
_CHUNK_ROWS = 2048  # of rows that lie as columns: enough for each to stream


class Rows(NamedTuple):
    lines: Lines
    by_rows: bool
    n_columns: int
    height: int  # of a chunk
    width: int  # the outputs, and their padding


def rows_of(tile: Tile, n_outputs: int) -> tuple[Rows, Lanes]:
    (n_rows, n_columns), (width, lanes) = tile.matrix.shape, lanes_for(n_outputs)
    per_row = tile.matrix.size // max(n_rows, 1) + width
    height = 1 + (_CHUNK_ENTRIES // per_row if tile.by_rows else _CHUNK_ROWS // width)
    return Rows(tile.lines, tile.by_rows, n_columns, height, width), lanes


@subkernel(**TIGHT_LOOP, forceinline=True)
def width_of(rows: Rows, lanes: Lanes) -> int:
    return 1 if lanes is None else rows.width  # a constant spares one output all inner loops


@subkernel(**TIGHT_LOOP, forceinline=True)
def forward(rows: Rows, lanes: Lanes, top: int, height: int, theta: Reals, chunk: Reals) -> None:
    """Fill `chunk` with the scores of some rows."""
    width = width_of(rows, lanes)
    intercepts = theta[rows.n_columns * width :]
    for i in range(height):
        for k in range(width):
            chunk[np.uint64(i * width + k)] = intercepts[k]
    _add_product(rows, lanes, top, height, rows.by_rows, theta, chunk, False)


@subkernel(**TIGHT_LOOP, forceinline=True)
def backward(
    rows: Rows, lanes: Lanes, top: int, height: int, chunk: Reals, total: Reals, squared: bool
) -> None:
    """Add the transposed product of some rows, or of their squares, with `chunk`."""
    width = width_of(rows, lanes)
    intercepts = total[rows.n_columns * width :]
    for i in range(height):
        for k in range(width):
            intercepts[k] += chunk[np.uint64(i * width + k)]
    _add_product(rows, lanes, top, height, not rows.by_rows, chunk, total, squared)


@subkernel(**TIGHT_LOOP, forceinline=True)
def _add_product(
    rows: Rows,
    lanes: Lanes,
    top: int,
    height: int,
    along: bool,
    source: Reals,
    target: Reals,
    squared: bool,
) -> None:
    """Sum `along` each line of the chunk into `target`, or spread `source` along each."""
    for line in range(height if rows.by_rows else rows.n_columns):
        if rows.by_rows:
            start, count = rows.lines.extent(top + line)
        else:
            start, count = rows.lines.starts[line] + top, height
        if along:
            _sum_along(rows, lanes, start, count, source, target, line, squared)
        else:
            _spread(rows, lanes, start, count, source, target, line, squared)


@subkernel(**TIGHT_LOOP, forceinline=True)
def _sum_along(
    rows: Rows,
    lanes: Lanes,
    start: int,
    count: int,
    source: Reals,
    target: Reals,
    line: int,
    squared: bool,
) -> None:
    if lanes is None:
        total = 0.0
        for k in range(count):
            at, value = _entry(rows, start, k, squared)
            total += value * source[at]
        target[line] += total
    else:
        for run in range(0, rows.width, len(lanes)):
            totals = load(target, line * rows.width + run, lanes)
            for k in range(count):
                at, value = _entry(rows, start, k, squared)
                totals = add_scaled(
                    totals, value, load(source, np.intp(at) * rows.width + run, lanes)
                )
            store(target, line * rows.width + run, totals)


@subkernel(**TIGHT_LOOP, forceinline=True)
def _spread(
    rows: Rows,
    lanes: Lanes,
    start: int,
    count: int,
    source: Reals,
    target: Reals,
    line: int,
    squared: bool,
) -> None:
    if lanes is None:
        factor = source[line]
        for k in range(count):
            at, value = _entry(rows, start, k, squared)
            target[at] += value * factor
    else:
        for run in range(0, rows.width, len(lanes)):
            factors = load(source, line * rows.width + run, lanes)
            for k in range(count):
                at, value = _entry(rows, start, k, squared)
                place = np.intp(at) * rows.width + run
                store(target, place, add_scaled(load(target, place, lanes), value, factors))


@subkernel(**TIGHT_LOOP, forceinline=True)
def _entry(rows: Rows, start: int, k: int, squared: bool) -> tuple[Any, Any]:
    at, value = rows.lines.entry_at(start, k)
    return at, np.float64(value) * value if squared else np.float64(value)
