"""The rows or the columns of a matrix, dense or sparse, as kernels see them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lasso.arrays import Floats, Indices, Matrix
from lasso.compiled import TIGHT_LOOP, as_input, method
from lasso.designs.storage import positions_of
from skel import read_only
from skel.kernels import kernel, subkernel

_GATHER_ROWS = 64  # few enough to stay in the cache while each column takes its entry
_RUNS, _LEAST_RUN = 20, 8  # in which columns are copied out of rows, and the fewest in each


class Lines(NamedTuple):
    """Line `j` holds `values[starts[j]:stops[j]]`, at those `positions` or, if dense, in order."""

    starts: Indices
    stops: Indices
    positions: NDArray[np.uint32] | None
    values: NDArray[np.floating]
    length: int

    @method
    def extent(self, j: int) -> tuple[int, int]:
        """Where line `j` starts in `values`, and how many entries it has."""
        return self.starts[j], self.stops[j] - self.starts[j]

    @method
    def entry_at(self, start: int, k: int) -> tuple[Any, Any]:
        """The position and the value of entry `k` of the line that begins at `start`."""
        at = np.uint64(start + k)  # an unsigned index skips the test for a negative one
        return _position(self.positions, at, k), self.values[at]

    @method
    def dot(self, j: int, v: NDArray[np.floating]) -> Any:
        """The product of line `j` with `v`, in the finer of their precisions."""
        start, count = self.extent(j)
        total = v.dtype.type(0)
        for k in range(count):
            position, value = self.entry_at(start, k)
            total += value * v[position]
        return total

    @method
    def add_to(self, j: int, factor: float, v: NDArray[np.floating]) -> None:
        """Add `factor` times line `j` to `v`, in place."""
        start, count = self.extent(j)
        for k in range(count):
            position, value = self.entry_at(start, k)
            v[position] += v.dtype.type(factor) * value

    def take(self, lines: Indices) -> Lines:
        """Choose some lines without copying their values."""
        return Lines(self.starts[lines], self.stops[lines], *self[2:])

    def to_dense(self) -> Floats:
        """Dense lines as the rows of an array."""
        return self.values[self.starts[:, None] + np.arange(self.length)].astype(np.float64)

    def dots(self, v: Floats) -> Floats:
        """The product of each line with `v`."""
        products = np.empty(self.starts.size)
        _dots(self, as_input(v), products)
        return products

    def combine(self, factors: Floats, skip_zeros: bool = True) -> Floats:
        """The sum of the lines, each times its factor."""
        total = np.zeros(self.length)
        _combine(self, as_input(factors), skip_zeros, total)
        return total

    def runs(self) -> Iterator[tuple[slice, Lines]]:
        """All of them in one run, as they are at hand."""
        yield slice(None), self


class ColumnsInRows:
    """Columns that are left in their dense rows. They stand in for `Lines`, but not in kernels."""

    positions = None

    def __init__(self, rows: Lines, columns: Indices) -> None:
        self._rows, self._columns, self.length = rows, columns, rows.starts.size
        self.starts = np.arange(columns.size) * self.length
        self.stops = self.starts + self.length

    def runs(self) -> Iterator[tuple[Indices, Lines]]:
        """Copy them out, a few neighbours at a time, and say which of ours those are."""
        order = self._columns.argsort()
        for run in np.array_split(order, min(_RUNS, 1 + order.size // _LEAST_RUN)):
            yield run, gather_columns(self._rows, self._columns[run])

    def to_dense(self) -> Floats:
        """The columns as the rows of an array."""
        return gather_columns(self._rows, self._columns).to_dense()

    def combine(self, factors: Floats) -> Floats:
        """The sum of the columns, each times its factor."""
        by_column = np.zeros(self._rows.length)
        by_column[self._columns] = factors
        return self._rows.dots(by_column)


def lies_by_rows(matrix: Matrix) -> bool:
    """Whether the lines that are contiguous in memory are the rows."""
    if not isinstance(matrix, np.ndarray):
        return bool(matrix.format == "csr")
    return not (matrix.flags.f_contiguous or matrix.strides[0] == matrix.itemsize)


def lines_of(matrix: Matrix) -> Lines:
    """View the contiguous lines of a matrix that `storage.as_matrix` has passed."""
    by_rows = lies_by_rows(matrix)
    count, length = matrix.shape if by_rows else matrix.shape[::-1]
    if not isinstance(matrix, np.ndarray):
        bounds = matrix.indptr.astype(np.intp)
        return Lines(bounds[:-1], bounds[1:], positions_of(matrix), read_only(matrix.data), length)
    if matrix.flags.forc:
        stride, values = length, matrix.ravel("K")
    else:
        stride = matrix.strides[not by_rows] // matrix.itemsize
        extent = (count - 1) * stride + length if matrix.size else 0
        values = np.lib.stride_tricks.as_strided(matrix, (extent,), (matrix.itemsize,))
    starts = np.arange(count) * stride
    return Lines(starts, starts + length, None, read_only(values), length)


def columns_of(matrix: Matrix) -> Lines:
    """The columns of CSC, or of any dense matrix."""
    return lines_of(np.asfortranarray(matrix) if isinstance(matrix, np.ndarray) else matrix)


def gather_columns(rows: Lines, columns: Indices) -> Lines:
    """Copy some columns out of dense rows."""
    gathered = np.empty((columns.size, rows.starts.size), rows.values.dtype)
    order, starts = columns.argsort(), np.empty_like(columns)
    _gather(rows, columns[order], gathered)
    height = rows.starts.size
    starts[order] = np.arange(0, gathered.size, height)
    return Lines(starts, starts + height, None, read_only(gathered.ravel()), height)


@subkernel(**TIGHT_LOOP, forceinline=True)
def _position(positions: NDArray[np.uint32] | None, at: Any, k: int) -> Any:
    if positions is None:  # settled at compile time
        return np.uint64(k)
    return np.uint64(positions[at])


@kernel(**TIGHT_LOOP)
def _dots(lines: Lines, v: Floats, products: Floats) -> None:
    for j in range(products.size):
        products[j] = lines.dot(j, v)


@kernel(**TIGHT_LOOP)
def _combine(lines: Lines, factors: Floats, skip_zeros: bool, total: Floats) -> None:
    for j in range(factors.size):
        if factors[j] != 0 or not skip_zeros:
            lines.add_to(j, factors[j], total)


@kernel(**TIGHT_LOOP)
def _gather(rows: Lines, columns: Indices, gathered: NDArray[np.floating]) -> None:
    for top in range(0, rows.starts.size, _GATHER_ROWS):
        starts = rows.starts[top : top + _GATHER_ROWS]
        for j in range(columns.size):
            column, run = columns[j], gathered[j, top:]
            for i in range(starts.size):
                run[i] = rows.entry_at(starts[i], column)[1]
