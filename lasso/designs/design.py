"""X as a solver sees it."""

from __future__ import annotations

import math
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

import skel
from lasso.arrays import Floats, Indices, Mask, Matrix
from lasso.column_blocks import ColumnBlocks, unless_too_large
from lasso.designs.lines import ColumnsInRows, Lines
from lasso.designs.moments import Moments, column_moments, joint_moments
from lasso.designs.on_demand import OnDemand, source_of
from lasso.designs.sources import InMemory, OnWorkers, Source
from lasso.designs.tiles import Tile, correlate, join, multiply, score
from lasso.inputs.matrices import is_dask_array, require_finite
from skel import Blocks
from skel.tables import DataError

SMALL = 20_000  # stored entries, as is the next
_LARGE = 1 << 25
_TRIPS = 5e9  # products that take workers as long as the round trips of a fit by working sets
_MOST_SENT = 1 << 22  # entries of the blocks' Gram matrices that take as long to travel


@dataclass(frozen=True, eq=False)
class Design:
    """The columns of a source, in another `order` and times `scales`. Neither copies anything."""

    source: Source
    order: Indices | None = None  # the stored column behind each of ours
    scales: Floats | None = None  # by stored column
    is_local: bool = False  # if so, it is never worth sending to a cluster

    @classmethod
    def of(cls, X: Any, split: str = "auto") -> Design:
        """Wrap a matrix, blocks of its rows or columns, or a Dask array, which keeps its chunks."""
        X = unless_too_large(X) if is_dask_array(X) else X
        if isinstance(X, ColumnBlocks):
            return cls(source_of(X, split))
        if isinstance(X, Blocks):
            return cls(OnWorkers(X))
        if not is_dask_array(X):
            return cls(InMemory(X, split))
        X = X.rechunk({1: -1}) if split == "rows" else X
        return cls(OnWorkers(skel.partition(X, axis="both")))

    @classmethod
    def local(cls, matrix: Matrix) -> Design:
        """Wrap a matrix that is never cut or sent anywhere."""
        return cls(InMemory(matrix, parts=1), is_local=True)

    def arranged(self, order: Indices | None, scales: Floats | None) -> Design:
        return Design(self.source, order, scales, self.is_local)

    @property
    def shape(self) -> tuple[int, int]:
        return self.source.shape

    @property
    def n_stored(self) -> int:
        return self.source.n_stored

    @property
    def tiles(self) -> Blocks:
        """What programs map over. Tiles hold stored columns: see `arrange` and `to_coef`."""
        return self.source.tiles

    @property
    def in_memory(self) -> bool:
        return isinstance(self.source, InMemory)

    @property
    def _whole(self) -> InMemory | None:
        """The source, if it is a single tile: then a plain call does what a program would."""
        return self.source if isinstance(self.source, InMemory) and self.source.parts == 1 else None

    @property
    def is_small(self) -> bool:
        """Whether a pass over everything costs less than the calls that arrange it."""
        return self.n_stored <= SMALL

    @property
    def largest_gram(self) -> int:
        """The most columns whose Gram matrix, in the few copies that it needs, suits the data."""
        return max(1200, math.isqrt(self.n_stored // 8))

    @property
    def must_stay(self) -> bool:
        """Whether it is too large for a working set of its columns to come to the caller."""
        return not self.in_memory and self.n_stored > _LARGE

    def suits_gram(self, n_solves: int = 1) -> bool:
        """Whether the Gram matrix costs less than the passes that the solves would make."""
        (n, p), stored = self.shape, self.n_stored
        cost_each = stored / n * (8 if self.source.is_sparse else 1)  # for each stored entry
        is_tall = n >= 2 * p and p * p <= max(stored // 6, 250_000)
        is_narrow = p <= (1000 if n_solves >= 10 else 150) and p * p <= 50 * max(stored, 2000)
        is_quick = cost_each <= 400 * math.sqrt(n_solves)
        pays = (is_tall or is_narrow) and (is_quick or self.must_stay)
        return self.source.in_rows and (pays or self._gram_spares_trips(cost_each * stored))

    def _gram_spares_trips(self, n_products: float) -> bool:
        """Whether, on a cluster, a matrix from each block costs less than several rounds."""
        n, p = self.shape
        if self.in_memory or not skel.current().remote or p > min(n // 2, self.largest_gram):
            return False
        return n_products <= _TRIPS and len(self.source.rows) * p * p <= _MOST_SENT

    def runtime(self, tiles: Blocks | None = None) -> AbstractContextManager[Any]:
        """Where to run programs over the tiles. One tile in memory is best left to the caller."""
        alone = self.in_memory and len(tiles or self.tiles) == 1 and not skel.current().remote
        return skel.serial() if alone or self.is_local else nullcontext()

    def arrange(self, correlations: Floats) -> Floats:
        """Turn the stored columns' correlations with something into those of our columns."""
        return self.ordered(correlations if self.scales is None else correlations * self.scales)

    def arrange_gram(self, gram: Floats) -> Floats:
        """As `arrange`, for the products of the stored columns with each other. It copies."""
        gram = gram.copy() if self.order is None else gram.take(self.order, 0).take(self.order, 1)
        if self.scales is not None:
            gram *= (scales := self.ordered(self.scales))
            gram *= scales[:, None]
        return gram

    def ordered(self, stored: Floats | Mask) -> Any:
        """Put an entry for each stored column into our order."""
        return stored if self.order is None else stored[self.order]

    def as_stored(self, values: Floats | Mask) -> Any:
        """The reverse of `ordered`."""
        if self.order is None:
            return values
        stored = np.empty_like(values)
        stored[self.order] = values
        return stored

    def to_coef(self, w: Floats) -> Floats:
        """The stored columns' coefficients that give the same product as `w`, or each row of it."""
        stored = self.as_stored(w.T).T
        return stored if self.scales is None else stored * self.scales

    def from_coef(self, coef: Floats) -> Floats:
        """The reverse of `to_coef`."""
        return self.ordered(coef if self.scales is None else coef / self.scales)

    def times(self, w: Floats) -> Floats:
        """Give `X w`."""
        return self._reduce(multiply, join, self.to_coef(w)).values

    def correlate(self, residual: Floats) -> Floats:
        """Give `X'residual`, in a pass over all the data."""
        if isinstance(self.source, OnDemand):
            return self.arrange(self.source.correlate(residual, self.scales))
        return self.arrange(self._reduce(correlate, join, residual).values)

    def scores(self, coefs: Floats, rows: Indices) -> Floats:
        """`X[rows] @ coefs.T` for coefficients of the stored columns, and `rows` that rise."""
        used = np.flatnonzero(coefs.any(axis=0))
        return self._reduce(score, join, (rows, used, coefs[:, used].T)).values

    def columns(self, columns: Indices) -> tuple[Lines | ColumnsInRows, Floats]:
        """Bring some columns to the caller's process: as they are stored, and their scales."""
        stored = self._stored(columns)
        return self.source.lines(stored), self._scales_of(stored)

    def part(self, columns: Indices) -> Design:
        """The design of some columns alone, copied to the caller's process."""
        stored = self._stored(columns)
        matrix = self.source.submatrix(stored)
        part = Design.local(matrix) if skel.current().remote else Design.of(matrix)
        return part.arranged(None, None if self.scales is None else self.scales[stored])

    def moments_of(self, columns: Indices, weights: Floats) -> Moments:
        """The weighted means of some columns, and the products of their deviations."""
        stored = self._stored(columns)
        weight, means, scatter = joint_moments(self.source.submatrix(stored), weights)
        scales = self._scales_of(stored)
        return Moments(weight, means * scales, scatter * scales * scales[:, None])

    def moments(self, weights: Floats) -> Moments:
        """Each column's weighted mean and sum of squared deviations."""
        strips = self._reduce(_strip_moments, _merge_strips, weights)
        total, means, squares = zip(*(strips[start] for start in sorted(strips)), strict=True)
        scales = 1.0 if self.scales is None else self.scales
        arranged = np.concatenate(means) * scales, np.concatenate(squares) * scales**2
        self.require_finite(arranged[1])
        return Moments(total[0], *map(self.ordered, arranged))

    def joint_moments(self, weights: Floats, target: Floats | None = None) -> Moments:
        """The moments of all stored columns and a target, reduced over blocks of rows."""
        source = self.source
        if self._whole:
            moments = joint_moments(self._whole.matrix, weights, target)
        else:
            is_even = not self.in_memory and weights.min() == weights.max()  # so one need travel
            own = [
                (
                    weights[:1] if is_even else weights[rows],
                    None if target is None else target[rows],
                )
                for rows in source.rows
            ]
            gather = skel.map(_joint_moments, over=(source.row_tiles, Blocks(own)))
            moments = skel.pipe(gather, skel.reduce(Moments.merge))(None)
        if not np.isfinite(moments.scatter.diagonal()).all():
            self.require_finite(moments.scatter, source.row_tiles)
        return moments

    def require_finite(self, result: Floats, tiles: Blocks | None = None) -> None:
        """Given the result of a pass that read every entry, name the one that is not finite."""
        if not np.isfinite(result).all():
            skel.map(_require_finite, over=tiles or self.tiles)(None)
            raise DataError("X or y holds values whose squares are too large for a float")

    def _reduce(self, on_tile: Any, op: Any, item: Any) -> Any:
        if self._whole:
            return on_tile(self._whole.tile, item)
        return skel.pipe(skel.map(on_tile, over=self.tiles), skel.reduce(op))(item)

    def _stored(self, columns: Indices) -> Indices:
        return columns if self.order is None else self.order[columns]

    def _scales_of(self, stored: Indices) -> Floats:
        return np.ones(stored.size) if self.scales is None else self.scales[stored]


def _strip_moments(tile: Tile, weights: Floats) -> dict[int, Moments]:
    return {tile.columns.start: column_moments(tile.matrix, weights[tile.rows])}


def _merge_strips(a: dict[int, Moments], b: dict[int, Moments]) -> dict[int, Moments]:
    return a | b | {start: a[start].merge(b[start]) for start in a.keys() & b.keys()}


def _joint_moments(tile: Tile, rows: tuple[Floats, Floats | None], _: None) -> Moments:
    weights, target = rows
    return joint_moments(tile.matrix, np.broadcast_to(weights, tile.matrix.shape[0]), target)


def _require_finite(tile: Tile, _: None) -> None:
    require_finite(tile.matrix, tile.rows.start, tile.columns.start)
