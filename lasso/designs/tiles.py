"""A rectangle of X on one worker, what is mapped over such tiles, and how the results join."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from lasso.arrays import Floats, Indices, Mask, Matrix
from lasso.designs.lines import lies_by_rows, lines_of
from lasso.designs.storage import as_matrix

_CHUNK_ENTRIES = 1 << 18


class Tile:
    """`X[rows, columns]`, as `as_matrix` leaves it, and a view of it for kernels."""

    def __init__(self, matrix: Matrix, rows: slice, columns: slice) -> None:
        self.matrix, self.rows, self.columns = matrix, rows, columns
        self.lines, self.by_rows = lines_of(matrix), lies_by_rows(matrix)

    @classmethod
    def of(cls, matrix: Any, place: tuple[slice, slice]) -> Tile:
        return cls(as_matrix(matrix), *place)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tile.of, (self.matrix, (self.rows, self.columns))

    def __sizeof__(self) -> int:  # tells Dask when to spill
        return self.matrix.size * (self.matrix.dtype.itemsize + 4 * sparse.issparse(self.matrix))


class Piece(NamedTuple):
    """A term of a sum of arrays that is zero outside a run of rows."""

    start: int
    values: Floats


def join(a: Piece, b: Piece) -> Piece:
    """Add two pieces: end to end, on top of each other, or anything between."""
    start, stop = min(a.start, b.start), max(a.start + len(a.values), b.start + len(b.values))
    if a.start + len(a.values) == b.start:
        return Piece(start, np.concatenate([a.values, b.values]))
    total = np.zeros((stop - start, *a.values.shape[1:]))
    for first, values in (a, b):
        total[first - start : first - start + len(values)] += values
    return Piece(start, total)


def multiply(tile: Tile, w: Floats) -> Piece:
    """The tile's share of `X w`."""
    product = tile.lines.dots if tile.by_rows else tile.lines.combine
    return Piece(tile.rows.start, product(w[tile.columns]))


def correlate(tile: Tile, residual: Floats) -> Piece:
    """The tile's share of `X'residual`. It reads every entry, so none that is not finite hides."""
    own = residual[tile.rows]
    if tile.lines.positions is None and tile.matrix.dtype == np.float64:
        with np.errstate(invalid="ignore", over="ignore"):
            values = own @ tile.matrix  # BLAS reads several lines at once
    else:
        values = tile.lines.combine(own, skip_zeros=False) if tile.by_rows else tile.lines.dots(own)
    return Piece(tile.columns.start, values)


def correlate_some(tile: Tile, request: tuple[Floats, Mask]) -> Piece:
    """As `correlate`, for a residual and the columns that are wanted. Others may be left zero."""
    residual, wanted = request
    if tile.by_rows:
        return correlate(tile, residual)
    values, own = np.zeros(tile.matrix.shape[1]), np.flatnonzero(wanted[tile.columns])
    values[own] = tile.lines.take(own).dots(residual[tile.rows])
    return Piece(tile.columns.start, values)


def score(tile: Tile, request: tuple[Indices, Indices, Floats]) -> Piece:
    """The tile's share of `X[rows, columns] @ coefs`. The rows and the columns rise."""
    rows, columns, coefs = request
    (top, own_rows), (left, own_columns) = within(rows, tile.rows), within(columns, tile.columns)
    if 2 * own_columns.size > tile.matrix.shape[1]:  # a few zeros cost less than choosing
        matrix, factors = tile.matrix, np.zeros((tile.matrix.shape[1], coefs.shape[1]))
        factors[own_columns] = coefs[left : left + own_columns.size]
    else:
        matrix, factors = tile.matrix[:, own_columns], coefs[left : left + own_columns.size]
    if sparse.issparse(matrix):
        return Piece(top, matrix[own_rows] @ factors)
    chunks = np.array_split(own_rows, 1 + own_rows.size * matrix.shape[1] // _CHUNK_ENTRIES)
    return Piece(top, np.concatenate([matrix[_as_run(chunk)] @ factors for chunk in chunks]))


def within(indices: Indices, span: slice) -> tuple[int, Indices]:
    """Where rising `indices` enter a span, and those inside it, counted from its start."""
    first, last = np.searchsorted(indices, (span.start, span.stop))
    return int(first), indices[first:last] - span.start


def _as_run(indices: Indices) -> Indices | slice:
    is_run = indices.size and (np.diff(indices) == 1).all()
    return slice(indices[0], indices[-1] + 1) if is_run else indices
