"""C4.5 on a table that no one process holds.

Large nodes are scored across all the blocks. Once a node fits a worker, its cases move there, and
the in-memory learner grows and prunes it.
"""

from c45.partitioned.job import rows_per_block
from c45.partitioned.learn import learn_blocks

__all__ = ["learn_blocks", "rows_per_block"]
