"""The functions that Dask runs on its workers. None of them lets an exception out."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import signal
import threading
import time
from typing import Any, NamedTuple

from dask.sizeof import sizeof
from distributed import Worker, get_worker

from skel.runtime.backend import Task
from skel.runtime.dask.parcels import Parcel, pack
from skel.runtime.failures import Raised
from skel.runtime.grain import rough_bytes
from skel.store.shared import Shared

_REMEMBERED = 4096
_claims: dict[str, Task | None] = {}  # recent keys: the task if it has started, None if revoked
_claiming = threading.Lock()
_this_thread = threading.local()


class Reply(NamedTuple):
    outcome: Parcel
    thread: int
    started: float  # by this machine's wall clock
    seconds: float
    rested: float  # since this thread's last task
    sizes: list[int]  # of the shared objects that it used


def run_task(
    key: str, stage: str, announce: bool, work: Parcel, payload: Parcel, *shared: Parcel
) -> Reply | None:
    def call(_: None) -> Any:
        try:
            handles.extend(parcel.handle() for parcel in shared)
            function, items = work.handle(handles).view, payload.open(handles)
        except ImportError as error:
            error.add_note(f"stage {stage!r} needs this module: install it on every Dask worker")
            raise
        return function(items)

    handles: list[Shared[Any]] = []
    task = Task(stage, call, None, 0)
    if _claim(key, task) is not task:
        return None
    if announce:
        task.announce = functools.partial(_announce, key)
    started = time.time()
    task.execute()
    if announce:
        _announce(key, None)
    outcome = _packed(task, handles)
    del task.work  # the claim outlives the task
    task.result = task.error = None
    building = sum(vars(parcel).pop("seconds", 0.0) for parcel in shared)
    started, seconds = started - building, task.ended - task.started + building
    rested = started - getattr(_this_thread, "ended", 0.0)
    _this_thread.ended = started + seconds
    sizes = [parcel.nbytes for parcel in shared]
    return Reply(outcome, threading.get_ident(), started, seconds, rested, sizes)


def _packed(task: Task, handles: list[Shared[Any]]) -> Parcel:
    try:
        return pack(task.result if task.error is None else Raised(task.error), handles)
    except Exception as error:
        failure = TypeError(f"a result of stage {task.stage!r} cannot be pickled: {error}")
        return pack(Raised(failure))


def build(function: Parcel, n_inputs: int, *shared: Parcel) -> Parcel:
    """Make a block. Its function's handles come first in `shared`, and then its inputs."""

    def call(_: None) -> Any:
        handles = [parcel.handle() for parcel in shared]
        inputs = handles[len(handles) - n_inputs :]
        return function.handle(handles).view(*(handle.view for handle in inputs))

    task = Task("build", call, None, 1)
    task.execute()
    parcel = wrap(task.result if task.error is None else Raised(task.error))
    parcel.seconds = task.ended - task.started
    return parcel


def wrap(value: Any) -> Parcel:
    return Parcel(None, Shared(value), max(sizeof(value), rough_bytes(value)))


def keep(parcel: Parcel) -> Parcel:
    """Hold a value under a key of this worker's own: Dask would drop a mere replica."""
    return parcel


def revoke(key: str) -> bool:
    """Make sure that a task will not start here, unless it already has."""
    return _claim(key, None) is None


def stop(keys: list[str]) -> None:
    """Let running tasks end at their next item, and keep the others from starting."""
    for key in keys:
        if (task := _claim(key, None)) is not None:
            task.cancelled = True


def _claim(key: str, task: Task | None) -> Task | None:
    with _claiming:
        if len(_claims) > _REMEMBERED:
            del _claims[next(iter(_claims))]
        return _claims.setdefault(key, task)


def _announce(key: str, position: int | None) -> None:
    """Tell the scheduler what is about to run, so that it is known if this process dies."""
    worker = get_worker()

    async def send() -> None:
        await worker.scheduler.set_metadata(keys=["skel", key], value=position)

    with contextlib.suppress(OSError):
        asyncio.run_coroutine_threadsafe(send(), worker.loop.asyncio_loop).result()  # type: ignore[attr-defined]


def dask_setup(worker: Worker) -> None:
    """Leave Ctrl-C to the caller. A local cluster's workers run this as they start."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
