"""Where X is kept: in the caller's memory, or only on the workers."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy import sparse

import skel
from lasso.arrays import Indices, Matrix
from lasso.designs.lines import ColumnsInRows, Lines, columns_of, gather_columns
from lasso.designs.storage import as_matrix
from lasso.designs.tiles import Tile, within
from skel import Blocks
from skel.tables import DataError

_TILE_ENTRIES = 150_000  # on threads, a smaller tile costs more to hand out than to work on
_FREE_COPY = 60_000  # entries up to which nobody will notice a copy of all columns


class Source(Protocol):
    """What a design asks of the place where X is kept."""

    shape: tuple[int, int]
    n_stored: int
    is_sparse: bool
    in_rows: bool  # whether `row_tiles` may be used

    @property
    def tiles(self) -> Blocks:
        """Tiles that cover X, cut in any way."""

    @property
    def row_tiles(self) -> Blocks:
        """Tiles that each hold whole rows. Kernels count on a sparse one being CSR."""

    @property
    def rows(self) -> list[slice]:
        """The rows of each of those."""

    def submatrix(self, columns: Indices) -> Matrix:
        """Some columns, in the caller's process."""

    def lines(self, columns: Indices) -> Lines | ColumnsInRows:
        """The same as lines, which may be views."""


class InMemory:
    """A matrix in the caller's memory. On threads its tiles are views."""

    def __init__(self, X: Any, split: str = "auto", parts: int | None = None) -> None:
        self.matrix, self.split = as_matrix(X), split
        self.shape, self.n_stored = self.matrix.shape, int(self.matrix.size)
        self.is_sparse, self.in_rows = sparse.issparse(X), split in ("auto", "rows")
        self.parts = parts or self._count_parts()

    def _count_parts(self) -> int:
        runtime = skel.current()
        if self.split != "auto":  # asked for, so it is made even where it cannot pay
            return max(runtime.workers, 2)
        worthwhile = runtime.workers if runtime.remote else self.n_stored // _TILE_ENTRIES
        return max(min(runtime.workers, worthwhile), 1)

    def __reduce__(self) -> tuple[Any, ...]:
        return InMemory, (self.matrix, "auto", 1)  # it travels only to be used by one worker

    @cached_property
    def tile(self) -> Tile:
        """All of it, by columns if it is sparse."""
        return Tile(self._by_columns, slice(0, self.shape[0]), slice(0, self.shape[1]))

    @cached_property
    def tiles(self) -> Blocks:
        if self.parts == 1:
            return Blocks([self.tile])
        if self.split == "rows":
            return self.row_tiles
        down = 2 if self.split == "grid" else 1
        return _cut(self._by_columns, down, max(self.parts // down, down))

    @cached_property
    def row_tiles(self) -> Blocks:
        return _cut(self.matrix.tocsr() if self.is_sparse else self.matrix, self.parts, 1)

    @property
    def rows(self) -> list[slice]:
        return [tile.rows for tile in self.row_tiles]

    def submatrix(self, columns: Indices) -> Matrix:
        return self._by_columns[:, columns]

    def lines(self, columns: Indices) -> Lines | ColumnsInRows:
        whole = self.tile
        if not whole.by_rows:
            return whole.lines.take(columns)
        if columns.size == self.shape[1] and self.n_stored > _FREE_COPY:
            return ColumnsInRows(whole.lines, columns)
        return gather_columns(whole.lines, columns)

    @cached_property
    def _by_columns(self) -> Matrix:
        return self.matrix.tocsc() if self.is_sparse else self.matrix


class OnWorkers:
    """A grid of matrices, such as the chunks of a Dask array, that stay where they are."""

    def __init__(self, blocks: Blocks) -> None:
        described = skel.map(_describe)(blocks)
        shapes, sizes, kinds = zip(*described, strict=True)
        self._across = across = blocks.grid[1]
        self.rows = rows = spans_of([height for height, _ in shapes[::across]])
        columns = spans_of([width for _, width in shapes[:across]])
        self.shape, self.n_stored = (rows[-1].stop, columns[-1].stop), sum(sizes)
        if 0 in self.shape:
            raise DataError(f"X is empty: its shape is {self.shape}")
        self.is_sparse, self.in_rows = any(kinds), across == 1
        self.tiles = blocks.map(Tile.of, Blocks(itertools.product(rows, columns)))
        self._held: tuple[Indices, Matrix] = np.empty(0, np.intp), None  # the last working set

    @cached_property
    def row_tiles(self) -> Blocks:
        return self.tiles.map(_stored_by_rows) if self.is_sparse else self.tiles

    def submatrix(self, columns: Indices) -> Matrix:
        order, matrix = self._collect(columns)
        return as_matrix(matrix[:, _places(columns, order)])

    def lines(self, columns: Indices) -> Lines:
        order, matrix = self._held = self._collect(columns)
        return columns_of(matrix).take(_places(columns, order))

    def _collect(self, columns: Indices) -> tuple[Indices, Matrix]:
        """Give the columns in some order. Only those that the last working set lacked travel."""
        held, matrix = self._held
        stays, new = np.isin(held, columns), np.setdiff1d(columns, held)
        runs = [matrix[:, stays]] if stays.any() else []
        if new.size or not runs:
            parts = skel.map(_select, over=self.tiles)(new)
            runs += [self._stacked(parts[at :: self._across]) for at in range(self._across)]
        return np.append(held[stays], new), side_by_side(runs, self.is_sparse)

    def _stacked(self, parts: list[Matrix]) -> Matrix:
        if self.is_sparse:
            return sparse.vstack([sparse.csc_array(part) for part in parts], format="csc")
        return np.concatenate(parts)


def _places(wanted: Indices, among: Indices) -> Indices:
    order = among.argsort()
    return order[among.searchsorted(wanted, sorter=order)]


def _cut(matrix: Matrix, down: int, across: int) -> Blocks:
    if down == across == 1:
        return Blocks([Tile(matrix, *(slice(0, size) for size in matrix.shape))])
    blocks = skel.partition(matrix, parts=(down, across), axis="both")
    assert blocks.spans is not None
    return blocks.like(Tile(part, *span) for part, span in zip(blocks, blocks.spans, strict=True))


def spans_of(sizes: Iterable[int]) -> list[slice]:
    """Slices of those sizes, end to end."""
    return list(itertools.starmap(slice, itertools.pairwise([0, *itertools.accumulate(sizes)])))


def side_by_side(runs: list[Matrix], is_sparse: bool) -> Matrix:
    """Join runs of columns into a matrix that is stored by columns."""
    if is_sparse:
        return as_matrix(sparse.hstack([sparse.csc_array(run) for run in runs], format="csc"))
    runs = [run.toarray() if sparse.issparse(run) else run for run in runs]
    shape = len(runs[0]), sum(run.shape[1] for run in runs)
    joined = np.empty(shape, np.result_type(*{run.dtype for run in runs}), order="F")
    return as_matrix(np.concatenate(runs, axis=1, out=joined))


def _describe(block: Any) -> tuple[tuple[int, int], int, bool]:
    return block.shape, int(block.size), sparse.issparse(block)


def _stored_by_rows(tile: Tile) -> Tile:
    if tile.by_rows or not sparse.issparse(tile.matrix):
        return tile
    return Tile.of(tile.matrix.tocsr(), (tile.rows, tile.columns))


def _select(tile: Tile, columns: Indices) -> Matrix:
    return tile.matrix[:, within(columns, tile.columns)[1]]
