"""Products with a few rows of a tile, dense or sparse, for one output or many."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lasso.compiled import TIGHT_LOOP
from lasso.designs import Tile
from lasso.designs.lines import Lines
from lasso.logistic.kernels.lanes import Lanes, add_scaled, load, n_lanes, store
from skel.kernels import subkernel

Reals = NDArray[Any]  # of single or double precision
Four = tuple[int, int, int, int]

_CHUNK_ENTRIES = 1 << 15  # of rows that lie in memory as rows: they stay in the second cache
_CHUNK_ROWS = 2048  # of rows that lie as columns: enough for each to stream


class Rows(NamedTuple):
    """A tile as kernels see it."""

    lines: Lines
    by_rows: bool
    n_columns: int
    height: int  # of a chunk
    width: int  # the outputs, and their padding


def rows_of(tile: Tile, width: int) -> Rows:
    n_rows, n_columns = tile.matrix.shape
    per_row = tile.matrix.size // max(n_rows, 1) + width
    height = _CHUNK_ENTRIES // per_row if tile.by_rows else _CHUNK_ROWS // width
    return Rows(tile.lines, tile.by_rows, n_columns, min(height, n_rows) // 4 * 4 + 4, width)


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
    _add_product(rows, rows.lines.positions, lanes, top, height, True, theta, chunk, False)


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
    _add_product(rows, rows.lines.positions, lanes, top, height, False, chunk, total, squared)


@subkernel(**TIGHT_LOOP, forceinline=True)
def _add_product(
    rows: Rows,
    positions: Any,
    lanes: Lanes,
    top: int,
    height: int,
    is_forward: bool,
    source: Reals,
    target: Reals,
    squared: bool,
) -> None:
    """Sum `source` along each line of the chunk into `target`, or spread it along each.

    Dense lines are rows or columns; sparse ones are always rows.
    """
    if positions is None:  # settled at compile time, as is `lanes is None`
        lines, first, shift, length = rows.n_columns, 0, top, height
        if rows.by_rows:
            lines, first, shift, length = height, top, 0, rows.n_columns
        starts, apart = rows.lines.starts[first:], (lines + 3) // 4
        for k in range(apart):  # four streams through memory; past the end, line `k` is repeated
            b, c, d = k + apart, k + 2 * apart, k + 3 * apart
            four = k, b if b < lines else k, c if c < lines else k, d if d < lines else k
            at = starts[four[0]], starts[four[1]], starts[four[2]], starts[four[3]]
            values = rows.lines.values[shift:]
            if is_forward == rows.by_rows:
                _sum_four(values, at, length, rows.width, lanes, source, target, four, squared)
            else:
                _spread_four(values, at, length, rows.width, lanes, source, target, four, squared)
    else:
        for i in range(height):
            if is_forward:
                _sum_one(rows, top + i, lanes, source, target, i)
            else:
                _spread_one(rows, top + i, lanes, source, target, i, squared)


@subkernel(**TIGHT_LOOP, forceinline=True)
def _sum_one(rows: Rows, row: int, lanes: Lanes, source: Reals, target: Reals, i: int) -> None:
    start, count = rows.lines.extent(row)
    width = width_of(rows, lanes)
    for run in range(0, width, n_lanes(lanes)):
        total = load(target, i * width + run, lanes)
        for k in range(count):
            at, value = rows.lines.entry_at(start, k)
            total = add_scaled(total, value, load(source, np.intp(at) * width + run, lanes))
        store(target, i * width + run, total)


@subkernel(**TIGHT_LOOP, forceinline=True)
def _spread_one(
    rows: Rows, row: int, lanes: Lanes, source: Reals, target: Reals, i: int, squared: bool
) -> None:
    start, count = rows.lines.extent(row)
    width = width_of(rows, lanes)
    for run in range(0, width, n_lanes(lanes)):
        factors = load(source, i * width + run, lanes)
        for k in range(count):
            at, value = rows.lines.entry_at(start, k)
            place, value = np.intp(at) * width + run, _power(value, squared)
            store(target, place, add_scaled(load(target, place, lanes), value, factors))


@subkernel(**TIGHT_LOOP, forceinline=True)
def _sum_four(
    values: Reals,
    at: Four,
    length: int,
    width: int,
    lanes: Lanes,
    source: Reals,
    target: Reals,
    four: Four,
    squared: bool,
) -> None:
    """Four dense lines share each load. A line that is repeated stores the same sum again."""
    width = 1 if lanes is None else width
    for run in range(0, width, n_lanes(lanes)):
        a, b, c, d = _load_four(target[run:], four, width, lanes)
        for k in range(length):
            shared = load(source, k * width + run, lanes)
            w, x, y, z = _entries(values, at, k, squared)
            a, b = add_scaled(a, w, shared), add_scaled(b, x, shared)
            c, d = add_scaled(c, y, shared), add_scaled(d, z, shared)
        store(target, four[0] * width + run, a)
        store(target, four[1] * width + run, b)
        store(target, four[2] * width + run, c)
        store(target, four[3] * width + run, d)


@subkernel(**TIGHT_LOOP, forceinline=True)
def _spread_four(
    values: Reals,
    at: Four,
    length: int,
    width: int,
    lanes: Lanes,
    source: Reals,
    target: Reals,
    four: Four,
    squared: bool,
) -> None:
    """Four dense lines share each store. A line that is repeated is given a factor of zero."""
    width = 1 if lanes is None else width
    for run in range(0, width, n_lanes(lanes)):
        a, b, c, d = _load_four(source[run:], four, width, lanes)
        b = add_scaled(b, -1.0 * (four[1] == four[0]), b)
        c = add_scaled(c, -1.0 * (four[2] == four[0]), c)
        d = add_scaled(d, -1.0 * (four[3] == four[0]), d)
        for k in range(length):
            w, x, y, z = _entries(values, at, k, squared)
            total = add_scaled(add_scaled(load(target, k * width + run, lanes), w, a), x, b)
            store(target, k * width + run, add_scaled(add_scaled(total, y, c), z, d))


@subkernel(**TIGHT_LOOP, forceinline=True)
def _load_four(array: Reals, four: Four, width: int, lanes: Lanes) -> tuple[Any, ...]:
    a, b = load(array, four[0] * width, lanes), load(array, four[1] * width, lanes)
    return a, b, load(array, four[2] * width, lanes), load(array, four[3] * width, lanes)


@subkernel(**TIGHT_LOOP, forceinline=True)
def _entries(values: Reals, at: Four, k: int, squared: bool) -> tuple[Any, ...]:
    w, x = values[np.uint64(at[0] + k)], values[np.uint64(at[1] + k)]
    y, z = values[np.uint64(at[2] + k)], values[np.uint64(at[3] + k)]
    return _power(w, squared), _power(x, squared), _power(y, squared), _power(z, squared)


@subkernel(**TIGHT_LOOP, forceinline=True)
def _power(value: Any, squared: bool) -> Any:
    return np.float64(value) * value if squared else np.float64(value)
