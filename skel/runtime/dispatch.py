"""The tasks of one run, between the engine's nodes and a back end."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from queue import SimpleQueue
from time import perf_counter

from skel.runtime.backend import Task, this_thread
from skel.runtime.choice import current
from skel.runtime.tracing.records import Record, observers


class Dispatcher:
    """Sends tasks to the runtime that is current when it is made, and delivers their results."""

    def __init__(self) -> None:
        self.runtime = current()
        self.observers = observers.get() if this_thread.task is None else ()
        self.inline = self.runtime.inline
        self.busy: set[Task] = set()  # submitted, and not yet delivered
        self._held: deque[Task] = deque()  # beyond the back end's capacity
        self._inbox: SimpleQueue[Task] = SimpleQueue()
        self._count_workers()

    def _count_workers(self) -> None:
        self.workers = self.runtime.workers
        self._capacity = self.runtime.capacity
        # One task running and one queued for each worker: none waits for the caller.
        self.window = 1 if self.inline else 2 * self.workers

    def start(self, task: Task, deliver: Callable[[Task], None], here: bool = False) -> None:
        """Run a task, in this thread if `here`, and in time call `deliver` from this thread."""
        task.deliver, task.inbox, task.submitted = deliver, self._inbox, perf_counter()
        if here or self.inline:
            task.execute()
            self._deliver(task)
        else:
            self._held.append(task)
            self._submit_held()

    def take_back(self) -> None:
        """Run here the tasks that no thread has begun: a short one ends before a thread wakes."""
        for task in list(self.busy):
            if task.claim():
                self.busy.remove(task)
                task.execute()
                self._deliver(task)

    def _submit_held(self) -> None:
        while self._held and len(self.busy) < self._capacity:
            task = self._held.popleft()
            self.busy.add(task)
            self.runtime.submit(task)

    def wait(self) -> None:
        """Block until a task ends, then deliver all that have."""
        while True:
            task = self.runtime.wait(self._inbox)
            self.busy.remove(task)
            self._deliver(task)
            if self.runtime.remote or self._inbox.empty():
                break
        if self.runtime.remote:
            self._count_workers()  # they come and go
            self._submit_held()

    def _deliver(self, task: Task) -> None:
        if isinstance(task.error, KeyboardInterrupt):
            raise task.error
        task.deliver(task)
        task.result = task.ticket = task.error = None  # its thread may not have let go of it yet
        if self.observers:
            self.report(Record.of(task))

    def report(self, record: Record) -> None:
        for observer in self.observers:
            observer(record)

    def cancel(self) -> None:
        self._held.clear()
        if self.busy:
            for task in self.busy:
                task.cancelled = True
            self.runtime.cancel(self.busy, self._inbox)
            self.busy.clear()
            while not self._inbox.empty():
                self._inbox.get()
