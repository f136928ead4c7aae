"""The back end for a Dask cluster."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from queue import SimpleQueue
from typing import Any

from distributed import Client

from skel.runtime.backend import Runtime, Task
from skel.runtime.dask.flights import Flights
from skel.store.shared import Shared


class Cluster(Runtime):
    """Runs tasks as Dask futures. `client` is its `distributed.Client`."""

    remote = True
    grain = 0.25

    def __init__(self, flights: Flights, cleanup: ExitStack, cap: int | None = None) -> None:
        self._flights = flights
        self._cleanup = cleanup
        self._cap = cap

    @property
    def client(self) -> Client:
        return self._flights.client

    @property
    def slots(self) -> list[str]:
        """A worker's address for each thread that may be used."""
        return self._flights.slots(self._cap)

    @property
    def workers(self) -> int:
        return len(self._flights.slots(self._cap))

    @property
    def memory(self) -> int | None:
        return self._flights.memory_per_thread()

    @property
    def capacity(self) -> float:
        slots = self._flights.slots(self._cap)
        # Where the cap leaves a worker with spare threads, a queued task would start on one.
        return len(slots) * (1 if self._flights.threads_of(set(slots)) > len(slots) else 2)

    def capped(self, workers: int) -> Runtime:
        return Cluster(self._flights, ExitStack(), workers)

    def spread(self, parts: Sequence[Shared[Any]]) -> list[tuple[Any, Sequence[int]]]:
        with self._flights.lock:
            return self._flights.placement.spread(parts, self._flights.slots(self._cap))

    def submit(self, task: Task) -> None:
        self._flights.submit(task, self._cap)

    def wait(self, inbox: SimpleQueue[Task]) -> Task:
        return self._flights.wait(inbox)

    def cancel(self, tasks: Collection[Task], inbox: SimpleQueue[Task]) -> None:
        self._flights.cancel(tasks)

    def close(self) -> None:
        if self._cap is None:  # a capped view owns nothing
            with self._cleanup:
                self._flights.close()

    def __repr__(self) -> str:
        scheduler = self.client.scheduler
        return f"skel.cluster({scheduler.address!r})" if scheduler else "skel.cluster(<closed>)"
