"""Tasks on their way through a cluster: sending them, and sending them again."""

from __future__ import annotations

import asyncio
import contextlib
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Coroutine
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, Future, KilledWorker
from distributed.client import FutureCancelledError

from skel.runtime.backend import Task
from skel.runtime.dask import onworker
from skel.runtime.dask.parcels import pack
from skel.runtime.dask.placement import Made, Placement, new_key
from skel.runtime.dask.roster import Roster
from skel.runtime.failures import ClusterError, Raised, WorkerDied
from skel.store.shared import Shared

_LOOK_AROUND_SECONDS = 0.1
_RESTART_SECONDS = 15.0  # for a worker to come back when the last has died
_MOST_ATTEMPTS = 10
_RELEASE_SECONDS = 0.1
_SMALL_BYTES = 1 << 20
_REVOKED, _STRANDED = object(), object()
_CLOSED: Any = object()


class _Flight:
    """A task, and its latest attempt."""

    def __init__(self, task: Task, cap: int | None) -> None:
        self.task = task
        self.cap = cap
        self.key = self.worker = ""
        self.future: Future | None = None
        self.handles: list[Shared[Any]] = []
        self.needs: list[Future] = []
        self.movable = False
        self.attempts = 0
        self.deaths = 0
        self.suspects: list[int | None] = []  # the position running at each death but the first


class Flights:
    def __init__(self, client: Client, timeout: float, direct: bool | None) -> None:
        self.client = client
        self.lock = threading.RLock()  # several of the caller's threads may run programs
        self._roster = Roster(client)
        self._roster.await_workers(timeout)
        self._patience = self._full_patience = max(timeout, _RESTART_SECONDS)
        self.placement = Placement(client, self._roster.members, direct)
        self._flights: dict[Task, _Flight] = {}
        self._spent: list[Any] = []
        self._releasing = False
        self._threads: dict[tuple[str, int], str] = {}

    def slots(self, cap: int | None) -> list[str]:
        """Name a worker for each thread that may be used."""
        with self.lock:
            self._look_around()
            self._require_workers()
            members = self._roster.members.items()
            return [address for address, member in members for _ in range(member.threads)][:cap]

    def memory_per_thread(self) -> int | None:
        with self.lock:
            self.slots(None)
            members = self._roster.members.values()
            return min((m.memory // m.threads for m in members if m.memory), default=None)

    def threads_of(self, workers: Collection[str]) -> int:
        with self.lock:
            return sum(m.threads for at, m in self._roster.members.items() if at in workers)

    def submit(self, task: Task, cap: int | None) -> None:
        with self.lock:
            flight = self._flights[task] = _Flight(task, cap)
            self._launch(flight)

    def wait(self, inbox: SimpleQueue[Any]) -> Task:
        while True:
            try:
                message = inbox.get(timeout=_LOOK_AROUND_SECONDS)
            except Empty:
                with self.lock:
                    self._look_around()
                    self._feed_the_idle()
                continue
            if message is _CLOSED:
                raise ClusterError("this stream's runtime has closed: read it inside its `with`")
            flight, key, news, when = message
            with self.lock:
                if flight.key == key and self._land(flight, news, when):
                    flight.key = ""
                    del self._flights[flight.task]
                    return flight.task

    def cancel(self, tasks: Collection[Task]) -> None:
        with self.lock:
            flights = [self._flights.pop(task) for task in tasks if task in self._flights]
            keys, workers = [flight.key for flight in flights], {f.worker for f in flights}
            for flight in flights:
                self._ground(flight)
            if flights and self.client.status == "running":
                self._soon(self._run_on(workers & set(self._roster.members), onworker.stop, keys))

    def close(self) -> None:
        with self.lock:
            for flight in self._flights.values():  # of a stream that may yet be read again
                flight.task.inbox.put(_CLOSED)
            self.cancel(list(self._flights))
            self.placement.clear()

    def _launch(self, flight: _Flight) -> None:
        """Send an attempt. Whatever stops it becomes news for the thread that waits for it."""
        self._ground(flight)
        flight.key = new_key(flight.task.stage)
        flight.attempts += 1
        try:
            self._send(flight, self._choose_worker(flight))
        except Exception as error:
            self._tell(flight, flight.key, error)

    def _choose_worker(self, flight: _Flight) -> str:
        threads = Counter(self.slots(flight.cap))
        if flight.task.home in threads:
            return flight.task.home
        load = self._load()
        return min(threads, key=lambda worker: (load[worker] + 0.5) / threads[worker])

    def _load(self) -> Counter[str]:
        return Counter(flight.worker for flight in self._flights.values())

    def _send(self, flight: _Flight, worker: str) -> None:
        task, placement = flight.task, self.placement
        made: Made = {}
        try:
            work, handles = placement.function(task.work, worker, made)
            in_work = len(handles)
            parcel = pack(task.payload, handles, grow=True)
        except OSError:
            raise
        except Exception as error:
            raise TypeError(
                f"stage {task.stage!r}, or an item for it, cannot be pickled for Dask's workers: "
                f"{error}"
            ) from error
        shared = [
            placement.locate(handle, worker, made, move=task.home is not None and index >= in_work)
            for index, handle in enumerate(handles)
        ]
        arguments = work, placement.argument(parcel, worker), *shared
        heading = flight.key, task.stage, flight.deaths > 0
        flight.future = self.client.submit(
            onworker.run_task, *heading, *arguments, key=flight.key, workers=[worker]
        )
        flight.worker, flight.handles, flight.movable = worker, handles, task.home is None
        flight.needs = [argument for argument in arguments if isinstance(argument, Future)]
        task.nbytes = parcel.nbytes
        self._soon(self._watch(flight, flight.future))

    def _ground(self, flight: _Flight) -> None:
        """Drop an attempt. Dask forgets a task whose future is released."""
        if flight.future is not None:
            flight.future.release()
        flight.future, flight.needs, flight.key, flight.worker = None, [], "", ""

    def _soon(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        return asyncio.run_coroutine_threadsafe(coroutine, self.client.loop.asyncio_loop)  # type: ignore[union-attr]

    async def _watch(self, flight: _Flight, future: Future) -> None:
        self._flush()
        try:
            news = await future
        except Exception as error:
            news = error
        if news is not None:  # a revoked task says nothing
            self._tell(flight, future.key, news)

    def _flush(self) -> None:
        """Send now what the client would hold for up to 10 ms, the least a round could take."""
        stream = self.client.scheduler_comm
        if stream is not None and stream.buffer:
            stream.recent_message_log.clear()  # or it keeps the items of a thousand tasks
            stream.next_deadline = None
            stream.waker.set()

    async def _release_later(self) -> None:
        await asyncio.sleep(_RELEASE_SECONDS)
        self._releasing = False
        while self._spent:
            self._spent.pop().release()

    async def _run_on(self, workers: set[str], function: Callable[..., Any], *args: Any) -> Any:
        with contextlib.suppress(OSError):
            return await self.client.run(function, *args, workers=list(workers), on_error="ignore")

    def _tell(self, flight: _Flight, key: Any, news: Any) -> None:
        flight.task.inbox.put((flight, key, news, time.perf_counter()))  # type: ignore[arg-type]

    def _land(self, flight: _Flight, news: Any, when: float) -> bool:
        """Act on news of the current attempt, and say whether the task has ended."""
        if isinstance(news, onworker.Reply):
            self._unpack(flight, news, when)
        elif news is _REVOKED:
            flight.attempts -= 1
            self._launch(flight)
            return False
        elif news is _STRANDED or isinstance(news, FutureCancelledError | OSError):
            key = flight.key
            self._look_around(force=True)
            if flight.key != key:
                return False  # its worker has died, and that news is on its way
            flight.task.error = self._reason_to_give_up(flight, news)
            if flight.task.error is None:
                self._launch(flight)
                return False
        else:
            flight.task.error = _died(flight) if isinstance(news, KilledWorker) else news
        flight.task.payload = None
        if isinstance(news, onworker.Reply) and flight.task.nbytes < _SMALL_BYTES:
            self._retire(flight)
        self._ground(flight)
        return True

    def _retire(self, flight: _Flight) -> None:
        """Release a small result later, with others: the message would delay the next task."""
        self._spent.append(flight.future)
        if not self._releasing:
            self._releasing = True
            self._soon(self._release_later())
        flight.future = None

    def _reason_to_give_up(self, flight: _Flight, news: Any) -> Exception | None:
        suspect = flight.suspects[-1] if flight.suspects else None
        if flight.task.once or (suspect is not None and flight.suspects.count(suspect) > 1):
            return _died(flight)
        if flight.attempts >= _MOST_ATTEMPTS:
            if news is _STRANDED:
                return _died(flight)
            return ClusterError(
                f"a task of stage {flight.task.stage!r} failed to run {flight.attempts} times; "
                f"its worker may be paused for lack of memory ({type(news).__name__}: {news})"
            )
        try:
            self._require_workers()
        except ClusterError as error:
            return error if suspect is None else _died(flight)
        return None

    def _require_workers(self) -> None:
        if not self._roster.members:
            # Having waited in vain, do not wait again for each task.
            patience, self._patience = self._patience, 0.0
            self._roster.await_workers(patience)
        self._patience = self._full_patience

    def _unpack(self, flight: _Flight, reply: onworker.Reply, when: float) -> None:
        task, opened = flight.task, time.perf_counter()
        try:
            outcome = reply.outcome.open(flight.handles)
        except Exception as error:
            error.add_note(f"while loading a result of stage {task.stage!r}")
            outcome = Raised(error)
        if type(outcome) is Raised:
            task.error = outcome.error
        else:
            task.result = outcome
        for handle, size in zip(flight.handles, reply.sizes, strict=True):
            handle.nbytes = size
        now = time.perf_counter()
        # Clocks differ between machines, so keep the task inside what was seen from here.
        started = reply.started - time.time() + now
        task.started = max(task.submitted, min(started, when - reply.seconds))
        task.ended = task.started + reply.seconds
        there = max(0.0, min(task.started - task.submitted, reply.rested))
        task.transfer = there + max(0.0, when - task.ended) + now - opened
        task.nbytes += reply.outcome.nbytes
        task.worker = self._thread_name(flight.worker, reply.thread)

    def _thread_name(self, worker: str, thread: int) -> str:
        if (worker, thread) not in self._threads:
            member = self._roster.members[worker]
            number = sum(known == worker for known, _ in self._threads)
            suffix = f"/{number}" if member.threads > 1 else ""
            self._threads[worker, thread] = f"worker {member.name}{suffix}"
        return self._threads[worker, thread]

    def _look_around(self, force: bool = False) -> None:
        """Notice workers that have come or gone, and report the tasks that the gone ones strand."""
        if not self._roster.refresh(force=force):
            return
        self.placement.forget_unfinished()
        for flight in self._flights.values():
            died = flight.worker not in self._roster.members
            if flight.future is None or not (died or _lacks_input(flight)):
                continue
            if died:
                if flight.deaths:
                    flight.suspects.append(self.client.get_metadata(["skel", flight.key], None))
                flight.deaths += 1
            self._ground(flight)
            flight.key = new_key("stranded")
            self._tell(flight, flight.key, _STRANDED)

    def _feed_the_idle(self) -> None:
        """Take back a task that is queued behind a long one, if some worker has nothing to do."""
        load, members = self._load(), self._roster.members
        for flight in reversed(self._flights.values()):
            member = members.get(flight.worker)
            if flight.movable and member and load[flight.worker] > member.threads:
                threads = Counter(self.slots(flight.cap))
                if any(load[worker] < count for worker, count in threads.items()):
                    flight.movable = False
                    self._soon(self._revoke(flight, flight.key, flight.worker))
                    return

    async def _revoke(self, flight: _Flight, key: str, worker: str) -> None:
        replies = await self._run_on({worker}, onworker.revoke, key)
        if replies and replies.get(worker):
            self._tell(flight, key, _REVOKED)


def _lacks_input(flight: _Flight) -> bool:
    return any(future.status != "finished" for future in flight.needs)


def _died(flight: _Flight) -> WorkerDied:
    error = WorkerDied(
        f"every worker that ran this task of stage {flight.task.stage!r} died: "
        "it may crash the process, or run out of memory"
    )
    error.position = flight.suspects[-1] if flight.suspects else None
    return error
