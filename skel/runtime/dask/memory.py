"""A worker's memory: keeping what its tasks free, and making room for a large one."""

from __future__ import annotations

import asyncio
import ctypes
import math
import platform
from typing import Any

from distributed import get_worker
from tornado.ioloop import PeriodicCallback

_ROOMY_SHARE = 0.7  # of a worker's limit: above it Dask spills, and soon pauses the worker
_TRIM_MILLISECONDS = 250
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def dask_setup(worker: Any) -> None:
    """Let the allocator reuse freed arrays until memory is short. A worker runs this as a preload.

    Dask has glibc hand every array back to the system, and faulting the next one in takes longer
    than most of what numpy then does with it.
    """
    if _GLIBC is None:
        return
    _GLIBC.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    _GLIBC.mallopt(_M_TRIM_THRESHOLD, 64 << 20)
    trimming = PeriodicCallback(lambda: _trim(worker, 0), _TRIM_MILLISECONDS)
    worker.periodic_callbacks["skel-trim"] = trimming


def pause_only_while_it_helps(worker: Any) -> None:
    """Let a paused worker go on if it has nothing to spill and no other task that could end.

    It would wait for ever. If it now outgrows its limit, the caller gets an error.
    """
    manager, state = worker.memory_manager, worker.state
    usual = manager.memory_pause_fraction

    def adjust() -> None:
        helps = getattr(worker.data, "fast", None) or (state.executing_count and state.nthreads > 1)
        manager.memory_pause_fraction = usual if helps else math.inf

    if usual and "skel-pause" not in worker.periodic_callbacks:
        worker.periodic_callbacks["skel-pause"] = PeriodicCallback(adjust, _TRIM_MILLISECONDS)
        worker.periodic_callbacks["skel-pause"].start()


def make_room(nbytes: int) -> None:
    try:
        worker: Any = get_worker()
    except ValueError:  # this is the caller
        return

    async def spill() -> None:
        while worker.data.fast and not _has_room(worker, nbytes):
            excess, freed = _excess(worker, nbytes), 0
            while worker.data.fast and freed <= excess:
                if (size := worker.data.evict()) < 0:
                    return  # the disk is full
                freed += size

    if hasattr(worker.data, "evict"):
        asyncio.run_coroutine_threadsafe(spill(), worker.loop.asyncio_loop).result()


def _has_room(worker: Any, nbytes: int) -> bool:
    """Say whether the worker can take so many bytes, once the allocator has given up its spare."""
    _trim(worker, nbytes)
    return _excess(worker, nbytes) <= 0


def _trim(worker: Any, nbytes: int) -> None:
    if _GLIBC is not None and _excess(worker, nbytes) > 0:
        _GLIBC.malloc_trim(0)


def _excess(worker: Any, nbytes: int) -> float:
    limit = worker.memory_manager.memory_limit
    return worker.monitor.get_process_memory() + nbytes - _ROOMY_SHARE * limit if limit else 0
