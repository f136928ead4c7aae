"""Training tables that come in parts: a Dask frame, a folder, a glob or one large file."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import skel
from lasso.arrays import Floats, Matrix
from lasso.inputs.features import Features, column_totals
from skel.tables import NUMERIC, Column, Schema, Table
from skel.tables.dates import moments_of
from skel.tables.partitioned.loading import load
from skel.tables.partitioned.parts import Block, Request
from skel.tables.partitioned.table import PartitionedTable

# A cell is held as it was read, in the joined column, and as up to four terms of the matrix.
_REQUEST = Request(classes=False, bytes_per_cell=40, keep_weightless=True)
_TILE_BYTES = 1 << 27
_TILES_IN_MEMORY = 24


def read_parts(X: Any, y: Any, sample_weight: Any) -> tuple[Any, pd.Series, Floats | None]:
    """Give X, the target and the weights. On a cluster X stays there; elsewhere it is a frame."""
    table = load(X, y, sample_weight, _REQUEST)
    targets, weights = zip(*table.map(target_and_weights), strict=True)
    y = pd.Series(_decoded(table.target, np.concatenate(targets)), name=table.target.name)
    if not skel.current().remote:
        pairs = zip(table.schema, table.gather().columns, strict=True)
        X = pd.DataFrame({column.name: _decoded(column, own) for column, own in pairs}, copy=False)
    else:
        X = table
    return X, y, None if weights[0] is None else np.concatenate(weights)


def spread_features(table: PartitionedTable) -> tuple[Features, skel.Blocks]:
    """Find the terms of a table, and encode it as blocks of rows that stay on the workers."""
    spread = table.weight_spread
    totals = table.weighed_in(spread and spread[1]).sum(block_totals, table.schema)
    features = Features.of_totals(table.schema, totals.by_column)
    runtime = skel.current()
    tile_bytes = min(_TILE_BYTES, (runtime.memory or np.inf) / _TILES_IN_MEMORY)
    most = int(tile_bytes / (8 * min(features.sources.size, 4 * features.n_columns)))
    n_rows = max(min(most, -(-table.n_rows // runtime.workers)), 1)
    return features, table.blocks(n_rows, expand_rows, features)


def table_of(block: Block, features: Features) -> Table:
    return Table(features.schema, block.columns, len(block.target), {})


def expand_rows(block: Block, features: Features) -> Matrix:
    return features.expand(table_of(block, features))


def target_and_weights(block: Block) -> tuple[NDArray[Any], Floats | None]:
    return block.target, block.weights


@dataclasses.dataclass(frozen=True)
class _Totals:
    by_column: list[Floats]

    def __add__(self, other: _Totals) -> _Totals:
        return _Totals(list(map(np.add, self.by_column, other.by_column)))


def block_totals(block: Block, schema: Schema) -> _Totals:
    weights = np.ones(len(block.target)) if block.weights is None else block.weights
    pairs = zip(schema, block.columns, strict=True)
    return _Totals([column_totals(column, values, weights) for column, values in pairs])


def _decoded(column: Column, values: NDArray[Any]) -> Any:
    if column.kind == NUMERIC:
        return moments_of(values) if column.is_date else values
    return pd.Categorical.from_codes(values, pd.Index(column.levels, dtype=object), validate=False)
