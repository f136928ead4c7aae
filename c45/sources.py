"""Training tables that come in parts: a Dask collection, a folder, a glob or one large file."""

from __future__ import annotations

from typing import Any, NamedTuple

import skel
from c45.learn import Trees
from c45.options import Options
from c45.partitioned import learn_blocks, rows_per_block
from c45.training import Cases, weight_unit
from skel.mining.terminal import Progress
from skel.tables import Column, Table
from skel.tables.partitioned.loading import load
from skel.tables.partitioned.parts import Request
from skel.tables.partitioned.table import PartitionedTable

# A cell is held as it was read, as a rank, and in the sorted lists of a node and its children.
_REQUEST = Request(classes=True, bytes_per_cell=40)


class SpreadCases(NamedTuple):
    """As `Cases`, for rows that stay on their workers."""

    table: PartitionedTable
    target: Column

    def learn(self, options: Options, progress: Progress | None) -> Trees:
        table, n_blocks = self.table, max(skel.current().workers, 2)  # or a worker would idle
        blocks = table.blocks(min(rows_per_block(len(table.schema)), -(-table.n_rows // n_blocks)))
        return learn_blocks(blocks, table.n_levels, len(self.target.levels), options, progress)


def prepare_parts(X: Any, y: Any, sample_weight: Any, options: Options) -> Cases | SpreadCases:
    """Encode the table. Off a cluster it must fit in memory, where it is fitted much faster."""
    table = load(X, y, sample_weight, _REQUEST)
    if (spread := table.weight_spread) is not None:
        table = table.weighed_in(weight_unit(*spread))
    if skel.current().remote or options.parallel_cases is not None:
        return SpreadCases(table, table.target)
    columns, labels, weights = table.gather()
    return Cases(Table(table.schema, columns, table.n_rows, {}), table.target, labels, weights)
