"""Choosing where programs run."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from skel.runtime.backend import Runtime, chosen, require_count, this_thread
from skel.runtime.pool import Threads, usable_cores

if TYPE_CHECKING:
    from distributed import Client, Security

    from skel.runtime.dask.cluster import Cluster

_caps: ContextVar[tuple[int, ...]] = ContextVar("skel.caps", default=())
_INLINE = Runtime()


def serial() -> Runtime:
    """Run everything in the caller's thread, one item at a time: for debugging."""
    return Runtime()


def threads(workers: int | None = None) -> Runtime:
    """Run on a pool of threads, by default one for each usable core."""
    return Threads(_count(workers))


def processes(workers: int | None = None, **options: Any) -> Cluster:
    """Start a local Dask cluster of single-threaded processes, listening on loopback only.

    `options`, such as `memory_limit="2GB"`, go to `distributed.LocalCluster`.
    """
    count = _count(workers)
    from skel.runtime.dask.connect import start_local

    return start_local(count, options)


def cluster(
    address: str | os.PathLike[str] | Client | None = None,
    *,
    scheduler_file: str | os.PathLike[str] | None = None,
    security: Security | None = None,
    timeout: float = 5.0,
) -> Cluster:
    """Run on a Dask scheduler, given by its address, its scheduler file or a `Client`.

    `timeout` is the seconds to wait for the scheduler, and then for a first worker. A `Client`
    that is passed in stays open afterwards.
    """
    from skel.runtime.dask.connect import connect

    return connect(address, scheduler_file, security, timeout)


def current() -> Runtime:
    """Give the runtime that a program started here would use, after any `limit`.

    That is the innermost `with`, else the active Dask `Client`, else threads. Inside a worker,
    it is the worker itself.
    """
    if this_thread.task is not None:
        return _INLINE
    runtime = entered[-1] if (entered := chosen.get()) else _default()
    if caps := _caps.get():
        available = runtime.workers
        workers = max(1, min(cap if cap > 0 else available + 1 + cap for cap in caps))
        if workers < available:
            return runtime.capped(workers)
    return runtime


@contextlib.contextmanager
def limit(n_jobs: int | None) -> Iterator[None]:
    """Use at most `n_jobs` workers in this block. None and -1 mean all, -2 all but one."""
    if n_jobs is None:
        yield
        return
    require_count("n_jobs", n_jobs, least=-sys.maxsize)
    if n_jobs == 0:
        raise ValueError("n_jobs cannot be 0: give a number of workers, or -1 for all")
    token = _caps.set((*_caps.get(), int(n_jobs)))
    try:
        yield
    finally:
        _caps.reset(token)


def _default() -> Runtime:
    if "distributed" in sys.modules:  # without it there can be no Client
        return _ambient()() or _default_threads()
    return _default_threads()


@functools.cache
def _ambient() -> Any:
    from skel.runtime.dask.connect import ambient

    return ambient


@functools.cache
def _default_threads() -> Runtime:
    return threads()


def _count(workers: int | None) -> int:
    if workers is None:
        return usable_cores()
    require_count("workers", workers)
    return int(workers)
