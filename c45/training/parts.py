"""Training tables that come in parts: a Dask collection, a folder, a glob or one large file."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from c45.learn import Trees
from c45.options import Options
from c45.partitioned import learn_blocks, rows_per_block
from c45.training.cases import Cases
from c45.training.identifiers import count_levels, testable
from c45.training.weighting import class_factors, weight_unit
from skel.mining.terminal import Progress
from skel.tables import Column, Table
from skel.tables.partitioned.loading import load
from skel.tables.partitioned.parts import Block, Request
from skel.tables.partitioned.table import PartitionedTable

# A cell is held as it was read, as a rank, and in the sorted lists of a node and its children.
_REQUEST = Request(classes=True, bytes_per_cell=40)


class SpreadCases(NamedTuple):
    """As `Cases`, for rows that stay on their workers."""

    table: PartitionedTable
    target: Column

    def gathered(self) -> Cases:
        columns, labels, weights = self.table.gather()
        table = Table(self.table.schema, columns, self.table.n_rows, {})
        return Cases(table, self.target, labels, weights)

    def testable(self) -> list[int]:
        n_levels, n_rows = self.table.n_levels, self.table.n_rows
        n_known = [n_rows - n_missing for n_missing in self.table.n_missing()]
        # With fewer levels than known values some level repeats, so no row need be read.
        suspects = [n if n and n >= n_known[a] else None for a, n in enumerate(n_levels)]
        return testable(suspects, lambda a: self.table.sum(_count_levels, a, n_levels[a]))

    def learn(self, attributes: list[int], options: Options, progress: Progress) -> Trees:
        table, n_classes, factors = self.table, len(self.target.levels), None
        if not attributes:
            return self.gathered().learn(attributes, options, progress)
        if options.weighs_classes:
            counts = table.sum(_count_classes, n_classes)
            factors = class_factors(options, self.target, counts, table.n_rows)
        n_blocks = max(skel.current().workers, 2)  # or a worker would idle
        n_rows = min(rows_per_block(len(table.schema)), -(-table.n_rows // n_blocks))
        blocks = table.blocks(n_rows, _to_learn, attributes, factors)
        n_levels = [table.schema[a].n_levels for a in attributes]
        return learn_blocks(blocks, n_levels, n_classes, options, progress)


def _count_levels(block: Block, attribute: int, n_levels: int) -> NDArray[Any]:
    return count_levels(block.columns[attribute], n_levels)


def _count_classes(block: Block, n_classes: int) -> NDArray[np.float64]:
    return np.bincount(block.target, block.weights, n_classes).astype(np.float64)


def _to_learn(block: Block, attributes: list[int], factors: NDArray[Any] | None) -> Block:
    weights = block.weights
    if factors is not None:
        weights = factors[block.target] * (1 if weights is None else weights)
    return Block([block.columns[a] for a in attributes], block.target, weights)


def prepare_parts(X: Any, y: Any, sample_weight: Any, options: Options) -> Cases | SpreadCases:
    """Encode the table. Off a cluster it must fit in memory, where it is fitted much faster."""
    table = load(X, y, sample_weight, _REQUEST)
    if (spread := table.weight_spread) is not None:
        table = table.weighed_in(weight_unit(*spread))
    cases = SpreadCases(table, table.target)
    return cases if skel.current().remote or options.parallel_cases else cases.gathered()
