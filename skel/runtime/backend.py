"""What the engine asks of a back end, and the simplest one: the caller's own thread."""

from __future__ import annotations

import functools
import itertools
import math
import numbers
import threading
from collections.abc import Callable, Collection, Sequence
from contextvars import ContextVar
from queue import SimpleQueue
from time import perf_counter
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from skel.store.shared import Shared

chosen: ContextVar[tuple[Runtime, ...]] = ContextVar("skel.runtimes", default=())  # innermost last


class _ThisThread(threading.local):
    task: Task | None = None  # what it is running, if it is a worker just now


this_thread = _ThisThread()


class Cancelled(BaseException):
    """Ends a running task whose result is no longer wanted."""


class Task:
    """One call of `work(payload)` on a worker."""

    inbox: SimpleQueue[Task]  # where the back end puts it when it ends
    deliver: Callable[[Task], None]  # what the engine then calls
    ticket: Any = None  # the stage's own note of what the task is for
    home: Any = None  # where it must run, from `Runtime.spread`
    announce: Callable[[int], None] | None = None  # told of each position before it is worked on
    once = False  # if so, it fails rather than runs again after a loss
    cancelled = False
    result: Any = None
    error: BaseException | None = None
    worker = "caller"
    submitted = started = ended = transfer = 0.0
    nbytes = 0

    def __init__(self, stage: str, work: Callable[[Any], Any], payload: Any, size: int) -> None:
        self.stage = stage
        self.work = work
        self.payload = payload
        self.size = size
        self._unclaimed = [True]

    def claim(self) -> bool:
        """Say yes to the first thread that asks, which must then run it."""
        try:
            return self._unclaimed.pop()  # which is atomic
        except IndexError:
            return False

    def execute(self) -> None:
        outer, this_thread.task = this_thread.task, self
        self.started = perf_counter()
        try:
            self.result = self.work(self.payload)
        except BaseException as error:  # even SystemExit belongs to the caller, not the worker
            self.error = error
        finally:
            self.ended = perf_counter()
            self.payload = None
            this_thread.task = outer


class Runtime:
    """Where tasks run. It is current inside its `with` block, and closes at the end.

    This base class runs each task at once, in the caller's thread.
    """

    remote = False  # whether tasks and results cross to other processes
    grain = 0.0  # seconds of work that make a task's own cost small
    _entries = 0  # the `with` blocks that are open on it, in any thread

    @property
    def workers(self) -> int:
        """How many tasks can run at once."""
        return 1

    @property
    def memory(self) -> int | None:
        """The bytes of the smallest worker's memory limit for each of its threads, if limited."""
        return None

    @property
    def inline(self) -> bool:
        """Whether the engine should run tasks itself, rather than submit them."""
        return not self.remote and self.workers == 1

    @property
    def capacity(self) -> float:
        """How many tasks one run may have submitted. The engine holds the rest."""
        return math.inf

    def capped(self, workers: int) -> Runtime:
        """Give a view of this runtime that uses only so many of its workers."""
        return self

    def spread(self, parts: Sequence[Shared[Any]]) -> list[tuple[Any, Sequence[int]]]:
        """Deal out the indices of blocks: a home and its indices for each worker."""
        return [(None, run) for run in even_runs(len(parts), self.workers)]

    def submit(self, task: Task) -> None:
        """Have a task run, and put it in its inbox when it ends."""
        task.execute()
        task.inbox.put(task)

    def wait(self, inbox: SimpleQueue[Task]) -> Task:
        """Block until a task has ended."""
        return inbox.get()

    def cancel(self, tasks: Collection[Task], inbox: SimpleQueue[Task]) -> None:
        """Drop submitted tasks."""

    def close(self) -> None:
        """Stop what this runtime started, and free what it holds."""

    def __enter__(self) -> Self:
        chosen.set((*chosen.get(), self))
        self._entries += 1
        return self

    def __exit__(self, *exception: object) -> None:
        chosen.set(chosen.get()[:-1])
        self._entries -= 1
        if not self._entries:
            self.close()

    def __repr__(self) -> str:
        return "skel.serial()"


@functools.lru_cache(maxsize=256)
def even_runs(count: int, pieces: int) -> Sequence[range]:
    """Cut `range(count)` into at most `pieces` runs of nearly equal length, none empty."""
    pieces = min(count, pieces)
    cuts = [-(-count * piece // pieces) for piece in range(pieces)]
    return tuple(range(start, stop) for start, stop in itertools.pairwise([*cuts, count]))


def require_count(name: str, value: Any, least: int = 1) -> None:
    """Refuse an argument that is not a whole number of at least `least`."""
    if type(value) is not int and (type(value) is bool or not isinstance(value, numbers.Integral)):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
