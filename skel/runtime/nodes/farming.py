"""A running farm."""

from __future__ import annotations

import math
from collections import deque
from time import perf_counter
from typing import Any

from skel.runtime.backend import Task, even_runs
from skel.runtime.dispatch import Dispatcher
from skel.runtime.failures import Failure, Raised, WorkerDied, blame
from skel.runtime.grain import Grain
from skel.runtime.inline import Batch, Many
from skel.runtime.nodes.chain import Feedback, Node
from skel.runtime.nodes.parallel import Job, ParallelNode
from skel.runtime.waiting import ByPriority
from skel.skeletons.program import Farm

_OVERRUN = 2  # a batch that takes this many times too long hands its other items back


class FarmNode(ParallelNode):
    def __init__(
        self, farm: Farm[Any, Any], upstream: Node, dispatcher: Dispatcher, loop: Feedback | None
    ) -> None:
        super().__init__(farm, upstream, dispatcher, loop)
        self._farm = farm
        self._seconds = dispatcher.runtime.grain
        adapts = farm.batch == "auto" and not dispatcher.inline
        self._grain = Grain(self._seconds) if adapts else None
        self._size = 1 if farm.batch == "auto" else farm.batch
        self._work = Batch(farm, _OVERRUN * self._seconds if adapts else math.inf)
        self._handed_back: deque[Job] = deque()

    def _start_more(self) -> bool:
        if self._running >= self._dispatcher.window or self._running == self._farm.workers:
            return False
        job, priority = (self._resume(), None) if self._handed_back else self._gather()
        if job is None:
            return False
        task = Task(self._name, self._work, job.values, len(job.values))
        task.ticket = job, priority
        self._running += 1
        alone = self._jobs == task.size == 1 and self._caller_is_idle()
        self._dispatcher.start(task, self._finish, here=alone)
        return True

    def _gather(self) -> tuple[Job | None, Any]:
        """Take a batch from upstream. In a prioritised loop, also give its highest priority."""
        if not self._has_room():
            return None, None
        size, priority, deadline = self._size, None, math.inf
        if self._grain is not None:
            if isinstance(self._loop, ByPriority) and self._loop:
                priority = self._loop.highest()
                size = size if self._grain.is_quick(priority) else 1
            if size > 1:
                share = self._upstream.backlog() / self._dispatcher.window
                size = int(min(size, self._grain.near_the_end(share, self._delivered)))
            deadline = perf_counter() + self._seconds  # slow input is not worth waiting for
        job = self._take(size, deadline)
        if job is not None and self._farm.ordered:
            self._line.append(job)
        return job, priority

    def _resume(self) -> Job:
        job = self._handed_back.popleft()
        self._hand_back(job, self._size)
        return job

    def _hand_back(self, job: Job, start: int) -> None:
        """Make a job's items from `start` on a job of their own, the next to be run."""
        if start >= len(job.values):
            return
        rest = Job(job.values[start:], job.families[start:])
        del job.values[start:], job.families[start:]
        self._jobs += 1
        self._handed_back.appendleft(rest)
        if self._farm.ordered:
            self._line.insert(self._line.index(job) + 1, rest)

    def _finish(self, task: Task) -> None:
        self._running -= 1
        job, priority = task.ticket
        if task.error is not None:
            self._salvage(job, task.error)
            return
        outcomes = task.result
        task.size = len(outcomes)
        if self._grain is not None:
            self._grain.measure(task.ended - task.started, len(outcomes), priority)
            finite = self._upstream.backlog() < math.inf
            self._size = self._grain.size(self._delivered, finite, job.values[0], outcomes[0])
        self._settle(job, outcomes)

    def _settle(self, job: Job, outcomes: list[Any]) -> None:
        """Finish a job with the outcomes of its first items."""
        if self._farm.on_error is not None:
            for position, outcome in enumerate(outcomes):
                if type(outcome) is Raised:
                    self._farm.on_error(Failure(self._name, job.values[position], outcome.error))
                    outcomes[position] = Many()
        if type(outcomes[-1]) is Raised:
            self._stopped = True
            del job.families[len(outcomes) :]
        elif unfinished := len(job.values) - len(outcomes):
            for run in reversed(even_runs(unfinished, self._dispatcher.workers)):
                self._hand_back(job, len(outcomes) + run.start)
        job.values, job.done = outcomes, True
        if not self._farm.ordered:
            self._line.append(job)

    def _salvage(self, job: Job, error: BaseException) -> None:
        """Pin a whole task's failure on the item that killed its worker, or else raise it."""
        if not isinstance(error, WorkerDied) or error.position is None:
            raise error
        blame(error, self._name, job.values[error.position])
        if self._farm.on_error is None:
            raise error
        if not error.position:
            self._settle(job, [Raised(error)])
            return
        self._hand_back(job, error.position)
        self._settle(self._handed_back.popleft(), [Raised(error)])
        self._handed_back.appendleft(job)  # the items before it, whose results died too
