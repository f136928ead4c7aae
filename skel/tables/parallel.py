"""Work on a table's columns side by side."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

import skel
from skel.tables.problems import DataError

Item = TypeVar("Item")
Result = TypeVar("Result")

_CELLS_WORTH_A_FARM = 100_000
ROWS_WORTH_A_TASK = 5_000


def local_workers() -> int:
    """Count the workers that share the caller's memory. Shipping a column costs more than work."""
    runtime = skel.current()
    return 1 if runtime.remote else runtime.workers


def each_column(
    work: Callable[[Item], Result],
    columns: Sequence[Item],
    n_rows: int,
    cost: Callable[[Item], int] = lambda _: 0,
) -> list[Result]:
    """The costliest start first, lest one end alone. Results and errors come in the given order."""
    small = n_rows < ROWS_WORTH_A_TASK or n_rows * len(columns) < _CELLS_WORTH_A_FARM
    if small or len(columns) < 2 or local_workers() == 1:
        return [work(column) for column in columns]

    def attempt(at: int) -> tuple[int, Result | DataError]:
        try:
            return at, work(columns[at])
        except DataError as error:
            return at, error

    order = sorted(range(len(columns)), key=lambda at: -cost(columns[at]))
    results = []
    for _, result in sorted(skel.farm(attempt, batch=1).run(order)):
        if isinstance(result, DataError):
            raise result
        results.append(result)
    return results
