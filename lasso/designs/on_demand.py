"""A source whose tiles are made for each pass and dropped again."""

from __future__ import annotations

import itertools
import math
import threading
import weakref
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

import skel
from lasso.arrays import Floats, Indices, Mask, Matrix
from lasso.column_blocks import ColumnBlocks
from lasso.designs.lines import Lines, columns_of
from lasso.designs.sources import InMemory, Source, side_by_side, spans_of
from lasso.designs.storage import as_matrix
from lasso.designs.tiles import Tile, correlate, within
from skel import Blocks
from skel.tables import DataError
from skel.tables.memory import fits_in_memory, free_memory, size_text

_MOST_HELD = 4e9  # bytes, by default
_this_thread = threading.local()


class LazyTile:
    """Stands for a `Tile`. Each thread keeps only the last one that it loaded."""

    def __init__(self, place: tuple[int, slice], blocks: ColumnBlocks) -> None:
        (self._index, self.columns), self._blocks = place, blocks
        self.rows = slice(0, blocks.n_rows)

    def __getattr__(self, name: str) -> Any:
        if name not in ("matrix", "lines", "by_rows"):
            raise AttributeError(name)
        loaded = vars(_this_thread).setdefault("loaded", weakref.WeakKeyDictionary())
        if self not in loaded:
            loaded.clear()
            loaded[self] = Tile.of(self._blocks.block(self._index), (self.rows, self.columns))
        return getattr(loaded[self], name)


class _Held(NamedTuple):
    """Some columns of one block."""

    columns: Indices  # rising
    matrix: Matrix


class OnDemand:
    """Loading a block costs far more than using it, so a pass also brings back its best columns."""

    in_rows = False

    def __init__(self, blocks: ColumnBlocks, sample: Matrix, memory: float) -> None:
        self.shape, self.is_sparse = blocks.shape, sparse.issparse(sample)
        self.n_stored = int(sample.size / sample.shape[1] * self.shape[1])
        self._column_bytes = _bytes_of(sample) / sample.shape[1]
        self.room = max(int(memory / self._column_bytes), 1)  # in columns
        self._starts = [0, *itertools.accumulate(blocks.widths)]
        self.tiles = Blocks(enumerate(spans_of(blocks.widths)), axis=1).map(LazyTile, blocks)
        self._held: list[_Held] = []

    @property
    def row_tiles(self) -> Blocks:
        raise DataError("this fit needs whole rows, and column blocks cannot give them")

    @property
    def rows(self) -> list[slice]:
        return [slice(0, self.shape[0])]

    @property
    def held(self) -> Mask:
        """Which columns are at hand without a load."""
        mask = np.zeros(self.shape[1], bool)
        for columns, _ in self._held:
            mask[columns] = True
        return mask

    def correlate(
        self, residual: Floats, scales: Floats | None, keep: Mask | None = None
    ) -> Floats:
        """Make a pass. Hold each block's most correlated columns, and those marked in `keep`."""
        self._held = []
        request = residual, scales, keep, self.room / self.shape[1]
        results = skel.map(correlate_and_keep, over=self.tiles)(request)
        self._held = [held for _, held in results]
        return np.concatenate([values for values, _ in results])

    def submatrix(self, columns: Indices) -> Matrix:
        order = np.argsort(columns)
        matrix = self._rising(columns[order])
        return matrix if (np.diff(order) > 0).all() else as_matrix(matrix[:, np.argsort(order)])

    def lines(self, columns: Indices) -> Lines:
        return columns_of(self.submatrix(columns))

    def _rising(self, columns: Indices) -> Matrix:
        """Join columns, loading only those blocks that have some which are not at hand."""
        needed = columns.size * self._column_bytes
        if columns.size > 2 * self.room and not fits_in_memory(3 * needed):
            raise DataError(
                f"the {columns.size:,} columns that this fit must hold need about "
                f"{size_text(3 * needed)} of memory; raise alpha, or choose "
                'solver="nesterov", which holds none but makes many passes'
            )
        wanted = np.split(columns, np.searchsorted(columns, self._starts[1:-1]))
        lacking = np.searchsorted(self._starts, columns[~self.held[columns]], "right") - 1
        absent = np.unique(lacking).tolist()
        tiles = Blocks.of_handles([self.tiles.parts[k] for k in absent])
        loaded = skel.map(select_columns, over=tiles)(columns) if absent else []
        held = dict(enumerate(self._held)) | dict(zip(absent, loaded, strict=True))
        runs = [_chosen(held[k], own) for k, own in enumerate(wanted) if own.size]
        return side_by_side(runs, self.is_sparse)


def source_of(blocks: ColumnBlocks, split: str) -> Source:
    """Load every block at once if all fit, judging by the first."""
    memory = blocks.memory or min(free_memory() / 5, _MOST_HELD)
    first = as_matrix(blocks.block(0))
    if _bytes_of(first) / first.shape[1] * blocks.shape[1] > memory:
        return OnDemand(blocks, first, memory)
    others = skel.farm(blocks.block, batch=1).run(range(1, len(blocks.widths)))
    return InMemory(side_by_side([first, *others], sparse.issparse(first)), split)


def correlate_and_keep(
    tile: Tile, request: tuple[Floats, Floats | None, Mask | None, float]
) -> tuple[Floats, _Held]:
    residual, scales, keep, share = request
    values = correlate(tile, residual).values
    strength = np.abs(values) if scales is None else np.abs(values * scales[tile.columns])
    chosen = np.zeros(values.size, bool) if keep is None else keep[tile.columns].copy()
    chosen[np.argsort(-strength)[: math.ceil(share * values.size)]] = True
    return values, select_columns(tile, np.flatnonzero(chosen) + tile.columns.start)


def select_columns(tile: Tile, columns: Indices) -> _Held:
    own = within(columns, tile.columns)[1]
    return _Held(own + tile.columns.start, tile.matrix[:, own])


def _chosen(held: _Held, columns: Indices) -> Matrix:
    if columns.size == held.columns.size:
        return held.matrix
    return held.matrix[:, np.searchsorted(held.columns, columns)]


def _bytes_of(matrix: Matrix) -> int:
    entry = matrix.dtype.itemsize + 4 * sparse.issparse(matrix)
    return int(matrix.size * entry + 8 * matrix.shape[1])
