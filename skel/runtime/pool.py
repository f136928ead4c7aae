"""The back end for threads."""

from __future__ import annotations

import contextlib
import os
import threading
import weakref
from collections.abc import Collection
from queue import Empty, SimpleQueue
from time import perf_counter

from skel.runtime.backend import Runtime, Task

# A thread cannot be stopped. Wait this long for a cancelled task, then let it end by itself.
_GRACE_SECONDS = 2.0


class Threads(Runtime):
    """A pool that starts with its first task and lasts until it is closed."""

    grain = 0.002

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._forget_threads()
        _pools.add(self)

    def _forget_threads(self) -> None:
        self._queue: SimpleQueue[Task | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._smaller: dict[int, Threads] = {}
        self._starting = threading.Lock()

    @property
    def workers(self) -> int:
        return self._workers

    def capped(self, workers: int) -> Runtime:
        # A pool of its own keeps to the cap while queued tasks still start by themselves.
        if workers not in self._smaller:
            self._smaller.setdefault(workers, Threads(workers))
        return self._smaller[workers]

    def submit(self, task: Task) -> None:
        if len(self._threads) < self._workers:
            self._start()
        self._queue.put(task)

    def _start(self) -> None:
        with self._starting:
            for number in range(len(self._threads), self._workers):
                name = f"skel-{number}"
                thread = threading.Thread(None, _serve, name, (self._queue, name), daemon=True)
                self._threads.append(thread)
                thread.start()

    def cancel(self, tasks: Collection[Task], inbox: SimpleQueue[Task]) -> None:
        deadline = perf_counter() + _GRACE_SECONDS
        with contextlib.suppress(Empty):
            while any(task.started and not task.ended for task in tasks):
                inbox.get(timeout=max(0.0, deadline - perf_counter()))

    def close(self) -> None:
        queue, threads, smaller = self._queue, self._threads, self._smaller
        self._forget_threads()
        for _ in threads:
            queue.put(None)
        for pool in smaller.values():
            pool.close()
        deadline = perf_counter() + _GRACE_SECONDS
        for thread in threads:
            if thread.is_alive():
                thread.join(max(0.0, deadline - perf_counter()))

    def __del__(self) -> None:
        for _ in self._threads:  # started again after closing, or never closed
            self._queue.put(None)

    def __repr__(self) -> str:
        return f"skel.threads({self._workers})"


def _serve(queue: SimpleQueue[Task | None], name: str) -> None:
    while (task := queue.get()) is not None:
        if task.claim():
            if not task.cancelled:
                task.worker = name
                task.execute()
            task.inbox.put(task)
        del task  # or its result would live until the next task comes


def usable_cores() -> int:
    """Count the cores that this process may use, within a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = cores or 1
    with contextlib.suppress(OSError, ValueError), open("/sys/fs/cgroup/cpu.max") as file:  # noqa: PTH123
        quota, period = file.read().split()
        cores = min(cores, -(-int(quota) // int(period)))
    return cores


def _after_fork() -> None:
    for pool in _pools:
        pool._forget_threads()


_pools: weakref.WeakSet[Threads] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
