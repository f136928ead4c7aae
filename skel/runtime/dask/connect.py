"""Starting a local cluster, and connecting to one that is running."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import multiprocessing
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

import dask
from distributed import Client, LocalCluster, Security, get_worker

from skel.runtime.backend import Runtime
from skel.runtime.dask.cluster import Cluster
from skel.runtime.dask.flights import Flights
from skel.runtime.failures import ClusterError

Startable = TypeVar("Startable", Client, LocalCluster)

_TIMEOUT = 5.0
_STOP_SECONDS = 1.0
_UNGUARDED = "SKEL_UNGUARDED_MARK"

_LOCAL_CONFIG = {
    "distributed.deploy.lost-worker-timeout": "1000d",  # or a worker that dies twice stays dead
    "distributed.admin.low-level-log-length": 10,  # Dask's logs keep whole messages, items and all
    # The scheduler and the workers' upkeep share the cores with the work.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "2s",
    "distributed.scheduler.work-stealing": False,
}
_LOCAL_OPTIONS = {
    "threads_per_worker": 1,
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "silence_logs": logging.CRITICAL,  # Dask calls a loss unrecoverable while we recover it
    "preload": ["skel.runtime.dask.onworker", "skel.runtime.dask.memory"],
}


def ambient() -> Runtime | None:
    """Give the runtime that Dask's own state implies, if it implies one."""
    with contextlib.suppress(ValueError):
        get_worker()
        return Runtime()  # inside someone else's Dask task, where waiting could deadlock
    try:
        client = Client.current()
    except ValueError:
        return None
    if client.asynchronous or client.status != "running":
        return None
    if "_skel_runtime" not in vars(client):  # kept there so that it lives as long as the client
        vars(client)["_skel_runtime"] = _adopt(client, ExitStack(), _TIMEOUT)
    return vars(client)["_skel_runtime"]


def connect(
    address: Any, scheduler_file: Any, security: Security | None, timeout: float
) -> Cluster:
    if (address is None) == (scheduler_file is None):
        raise TypeError("cluster needs one of: an address, a Client or a scheduler file")
    if isinstance(address, Client):
        if address.asynchronous:
            raise TypeError("cluster needs a blocking Client, not one with asynchronous=True")
        return _adopt(address, ExitStack(), timeout)
    if isinstance(address, os.PathLike) or str(address).endswith(".json"):
        address, scheduler_file = None, address
    if scheduler_file is not None:
        _await_file(Path(scheduler_file), timeout)
        scheduler_file = os.fspath(scheduler_file)
    with ExitStack() as cleanup:
        client = _client(address, scheduler_file, security, timeout)
        cleanup.callback(client.close)
        return _adopt(client, cleanup, timeout)


def _await_file(path: Path, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    while not path.is_file():  # Dask would wait for ever
        if time.monotonic() > deadline:
            raise ClusterError(f"there is no scheduler file {path} (waited {timeout:g} s)")
        time.sleep(0.05)


def _client(address: Any, file: str | None, security: Security | None, timeout: float) -> Client:
    options = {"scheduler_file": file, "security": security, "timeout": timeout}
    try:
        return _started(Client, address=address, set_as_default=False, **options)
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        raise ClusterError(
            f"cannot connect to the Dask scheduler at {address or file}: {_cause(error, timeout)}"
        ) from error


def _started(kind: type[Startable], **options: Any) -> Startable:
    """Make a client or a cluster, and close it if it fails to start.

    Dask would leave its thread running, and the client to the garbage collector. That may close
    it on the thread of the next client to start, and each then waits for the other.
    """
    made = kind.__new__(kind)
    try:
        kind.__init__(made, **options)
    except BaseException:
        if hasattr(made, "_loop_runner") and made._loop_runner.is_started():
            made.close()
            made._loop_runner.stop()
        raise
    return made


def _cause(error: Exception, timeout: float) -> str:
    if "ssl_context" in str(error):
        return "it uses TLS, so give security=Security(...) or set distributed.comm.tls in Dask"
    if "Timed out" in str(error):
        return f"no answer in {timeout:g} s; check the address, and that `dask scheduler` runs"
    return str(error) or type(error).__name__


def _adopt(
    client: Client, cleanup: ExitStack, timeout: float, direct: bool | None = None
) -> Cluster:
    flights = Flights(client, timeout, direct)
    return Cluster(flights, cleanup.pop_all())


def start_local(workers: int, options: dict[str, Any]) -> Cluster:
    _exit_if_rerun_by_a_worker()
    main = sys.modules["__main__"]
    if getattr(main, "__file__", None) == "<stdin>":
        del main.__file__  # or each worker would try to run a file of that name
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="skel-"))
        cleanup.enter_context(dask.config.set(_LOCAL_CONFIG))
        local = _start_cluster(workers, options, Path(folder), cleanup)
        cleanup.callback(local.sync, _stop_workers, local)
        client = _client(local, None, None, 30.0)
        cleanup.callback(client.close)
        return _adopt(client, cleanup, 30.0, direct=True)


def _start_cluster(
    workers: int, options: dict[str, Any], folder: Path, cleanup: ExitStack
) -> LocalCluster:
    # Dask sets these in this process for its workers to inherit, and again for each restart.
    names = [*dask.config.get("distributed.nanny.pre-spawn-environ"), "PYTHONHASHSEED", _UNGUARDED]
    environment = {name: os.environ.get(name) for name in names}
    cleanup.callback(_restore, environment)
    mark = folder / "unguarded"
    os.environ[_UNGUARDED] = str(mark)
    settings: dict[str, Any] = _LOCAL_OPTIONS | {"local_directory": str(folder)} | options
    try:
        local = cleanup.enter_context(_started(LocalCluster, n_workers=workers, **settings))
    except RuntimeError as error:
        if not mark.exists():
            raise ClusterError(
                f"the local cluster did not start: {error.__cause__ or error}"
            ) from error
        raise ClusterError(
            "each worker process imports this script, which would start workers again: "
            'put the code that calls skel.processes under `if __name__ == "__main__":`'
        ) from None
    finally:
        _restore(environment)
    return local


async def _stop_workers(local: LocalCluster) -> None:
    """Give cancelled tasks a moment, rather than Dask's several seconds."""
    stops = [nanny.close(timeout=_STOP_SECONDS) for nanny in local.workers.values()]
    await asyncio.gather(*stops, return_exceptions=True)


def _exit_if_rerun_by_a_worker() -> None:
    """Leave a mark for the caller, and spare the user a screen of errors from each worker."""
    if (
        getattr(multiprocessing.current_process(), "_inheriting", False)
        and _UNGUARDED in os.environ
    ):
        Path(os.environ[_UNGUARDED]).touch()
        os._exit(1)


def _restore(environment: dict[str, str | None]) -> None:
    for name, value in environment.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
