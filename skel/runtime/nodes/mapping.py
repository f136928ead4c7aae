"""A running map, with the reduce that may follow it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from skel.runtime.backend import Task, even_runs
from skel.runtime.dispatch import Dispatcher
from skel.runtime.failures import Raised, WorkerDied, blame
from skel.runtime.inline import Parts, parts_of
from skel.runtime.nodes.chain import Feedback, Node
from skel.runtime.nodes.parallel import Job, ParallelNode
from skel.skeletons.program import Map


class _Round:
    """One item in a map, and what its tasks have given so far."""

    def __init__(self, job: Job, parts: Sequence[Any], tasks: int) -> None:
        self.job = job
        self.parts = parts
        self.tasks = tasks
        self.subtrees: list[Any] = []


class MapNode(ParallelNode):
    def __init__(
        self, stage: Map[Any, Any], upstream: Node, dispatcher: Dispatcher, loop: Feedback | None
    ) -> None:
        super().__init__(stage, upstream, dispatcher, loop)
        self._map = stage
        self._work = Parts(stage)

    def _start_more(self) -> bool:
        if self._running >= self._dispatcher.window or not self._has_room():
            return False
        if (job := self._take(1)) is None:
            return False
        self._line.append(job)
        parts, handles = parts_of(self._map, job.values[0])
        shares = self._share_out(len(parts), handles)
        round_ = _Round(job, parts, len(shares))
        if not shares:
            self._complete(round_)
        one_each = 0 < len(shares) <= self._dispatcher.workers
        own = shares[-1] if one_each and self._caller_is_idle() else None
        item = job.values[0] if self._map.over else None
        for share in shares:
            home, indices = share
            payload = indices, [parts[index] for index in indices], handles is not None, item
            task = Task(self._name, self._work, payload, len(indices))
            task.ticket, task.home = round_, home
            self._running += 1
            self._dispatcher.start(task, self._finish, here=share is own)
        if own is not None:
            self._dispatcher.take_back()
        return True

    def _share_out(self, count: int, handles: Any) -> list[tuple[Any, Sequence[int]]]:
        dispatcher = self._dispatcher
        runtime = dispatcher.runtime
        if handles is not None and (runtime.remote or self._map.then is not None):
            return runtime.spread(handles)
        # Parts may be uneven, so there are several tasks for each worker to take on demand.
        each = 1 if dispatcher.inline or self._map.fn is None else 4 if runtime.remote else 16
        return [(None, run) for run in even_runs(count, each * dispatcher.workers)]

    def _finish(self, task: Task) -> None:
        self._running -= 1
        round_, error = task.ticket, task.error
        if round_.job.done:
            return  # another of its tasks has failed
        if error is not None:
            if isinstance(error, WorkerDied) and error.position is not None:
                self._blame_part(error, round_, error.position)
            self._fail(round_.job, error)
            return
        round_.subtrees += task.result
        round_.tasks -= 1
        if not round_.tasks:
            self._complete(round_)

    def _complete(self, round_: _Round) -> None:
        job = round_.job
        try:
            job.values, job.done = [self._work.join(job.values[0], round_.subtrees)], True
        except Exception as error:
            self._fail(job, error)

    def _fail(self, job: Job, error: BaseException) -> None:
        job.values, job.done, self._stopped = [Raised(error)], True, True

    def _blame_part(self, error: BaseException, round_: _Round, index: int) -> None:
        if self._map.over:
            blame(error, f"{self._name}, block {index}", round_.job.values[0])
        else:
            blame(error, self._name, round_.parts[index])
