"""What every task of a partitioned fit knows, and how much one task can hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

import skel
from c45.kernels.table import Floats, Table
from c45.options import Options
from c45.program.cases import Cases
from c45.program.sort import Legend, sort_table

# Of a worker's memory. The rest is for its libraries, the task's input, and the next task's.
_WORKING_SHARE = 0.22
_MOST_WORKING_BYTES = 1 << 30


class Job(NamedTuple):
    n_levels: Sequence[int | None]
    n_classes: int
    options: Options
    working_bytes: int
    # The rest is known once the blocks are ranked.
    total_weight: float = 0.0
    complete: bool = False  # no value is unknown
    most_in_task: int = 0  # cases
    least_large: int = 0  # a node with this many cases is large: all workers share it

    def sort(
        self, columns: Sequence[NDArray[Any]], labels: NDArray[Any], weights: Floats | None
    ) -> tuple[Table, Legend, Cases]:
        """Some of the training set's cases, as the in-memory learner takes them."""
        return sort_table(
            columns, self.n_levels, labels, self.n_classes, weights, self.options, self.total_weight
        )


def working_bytes() -> int:
    """The memory that one task may take on the current runtime."""
    memory = skel.current().memory
    return min(int(_WORKING_SHARE * memory), _MOST_WORKING_BYTES) if memory else _MOST_WORKING_BYTES


def rows_per_block(n_columns: int) -> int:
    """How many rows a block should have, so that it can be ranked within a task's memory."""
    return max(1, min(working_bytes() // (40 + 20 * n_columns), 1 << 22))


def cases_per_task(n_listed: int, n_counted: int, complete: bool) -> int:
    """The largest node that the in-memory learner can grow within a task's memory."""
    per_case = 32 + 28 * n_listed + 6 * n_counted
    return max(1, working_bytes() // (per_case if complete else 3 * per_case // 2))
