"""A record of every task, to see where a run's time goes."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from skel.runtime.backend import Task


class Record(NamedTuple):
    """One task, or one call of a sequential stage. Times are seconds on the caller's clock."""

    stage: str
    worker: str
    items: int
    start: float
    end: float
    transfer: float = 0.0  # spent on getting it to its worker and its result back
    bytes: int = 0  # of its items and results, if they crossed between processes

    @classmethod
    def of(cls, task: Task) -> Record:
        return cls(
            task.stage, task.worker, task.size, task.started, task.ended, task.transfer, task.nbytes
        )


Observer = Callable[[Record], None]
observers: ContextVar[tuple[Observer, ...]] = ContextVar("skel.observers", default=())


class Trace:
    """What `skel.trace()` has recorded."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self._origin = perf_counter()

    def tasks(self) -> pd.DataFrame:
        """Give a row for each task, with times in seconds from the start of the trace.

        `idle` is how long its worker had had nothing to do when it started.
        """
        import pandas as pd

        kinds = {"items": int, "start": float, "end": float, "transfer": float, "bytes": int}
        tasks = pd.DataFrame(self.records, columns=list(Record._fields)).astype(kinds)
        tasks = tasks.sort_values("start", ignore_index=True)
        tasks[["start", "end"]] -= self._origin
        tasks["compute"] = tasks["end"] - tasks["start"]
        busy_until = tasks.groupby("worker")["end"].cummax().groupby(tasks["worker"]).shift()
        tasks["idle"] = (tasks["start"] - busy_until.fillna(tasks["start"].min())).clip(lower=0)
        return tasks

    def summary(self) -> pd.DataFrame:
        """Give, by stage, tasks, items, seconds of compute, transfer and idling, and bytes."""
        stages = self.tasks().groupby("stage", sort=False)
        summary = stages[["items", "compute", "transfer", "idle", "bytes"]].sum()
        summary.insert(0, "tasks", stages.size())
        return summary

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write Chrome trace JSON, which Perfetto and chrome://tracing open."""
        from skel.runtime.tracing.views import save_chrome

        save_chrome(self.tasks(), path)

    def plot(self) -> Figure:
        """Draw a timeline by worker, and task size against compute and transfer time."""
        from skel.runtime.tracing.views import plot

        return plot(self.tasks())


@contextlib.contextmanager
def trace() -> Iterator[Trace]:
    """Record every task of the programs started in this block."""
    recording = Trace()
    token = observers.set((*observers.get(), recording.records.append))
    try:
        yield recording
    finally:
        observers.reset(token)
