"""Which workers a cluster has just now, and whether they can run our tasks."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from distributed import Client

from skel.runtime.failures import ClusterError

_FRESH_SECONDS = 0.4


class Member(NamedTuple):
    name: str
    threads: int
    memory: int | None


def _inspector() -> Callable[..., dict[str, Any]]:
    """Give a function that reports on a process, and readies it if it is a worker.

    It is pickled by value, so that it runs where skel is missing.
    """

    def inspect(dask_worker: Any = None) -> dict[str, Any]:
        import contextlib
        import importlib.metadata
        import sys

        versions = {"Python": "{}.{}".format(*sys.version_info), "skelmine": "", "numba": ""}
        try:
            versions["skelmine"] = importlib.import_module("skel").__version__
            versions["numba"] = importlib.metadata.version("numba")
            importlib.import_module("skel.runtime.dask.onworker")
        except (ImportError, AttributeError):
            pass
        if not hasattr(dask_worker, "memory_manager"):  # the caller, or the scheduler
            return {"versions": versions}
        with contextlib.suppress(ImportError):
            from skel.runtime.dask.memory import pause_only_while_it_helps

            pause_only_while_it_helps(dask_worker)
        name, memory = str(dask_worker.name), dask_worker.memory_manager.memory_limit
        return {"versions": versions, "name": name, "memory": memory}

    return inspect


class Roster:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.address = client.scheduler.address if client.scheduler else "its old address"
        self.members: dict[str, Member] = {}  # by address, in order of arrival
        self._unfit: set[str] = set()
        self._counted = -_FRESH_SECONDS
        self._versions = _inspector()()["versions"]
        self._require_running()
        found = client.run_on_scheduler(_inspector())
        if problem := self._mismatch(f"the scheduler at {self.address}", found):
            raise ClusterError(problem)

    def refresh(self, *, force: bool = False) -> bool:
        """Count the workers again if it is time to, and say whether any has gone."""
        if not force and time.monotonic() - self._counted < _FRESH_SECONDS:
            return False
        self._require_running()
        try:
            threads = self.client.nthreads()
            if arrivals := sorted(set(threads) - set(self.members) - self._unfit):
                self._admit(arrivals, threads)
        except OSError as error:
            raise self._lost() from error
        gone = [address for address in self.members if address not in threads]
        for address in gone:
            del self.members[address]
        self._counted = time.monotonic()
        return bool(gone)

    def _admit(self, arrivals: list[str], threads: dict[str, int]) -> None:
        connecting = not self.members
        reports = self.client.run(_inspector(), workers=arrivals, on_error="ignore")
        problems = {
            address: self._mismatch(f"the worker at {address}", found)
            for address, found in reports.items()
        }
        if connecting and any(problems.values()):
            raise ClusterError(next(filter(None, problems.values())))
        for address, found in sorted(reports.items(), key=lambda report: report[1]["name"]):
            if problems[address]:  # one late worker must not end a run that is going well
                self._unfit.add(address)
                logging.getLogger("skel").warning("Not using a worker: %s", problems[address])
            else:
                self.members[address] = Member(found["name"], threads[address], found["memory"])

    def _mismatch(self, who: str, found: dict[str, Any]) -> str:
        for package, ours in self._versions.items():
            theirs = found["versions"][package]
            if ours and theirs != ours:
                has = f"{package} {theirs}" if theirs else f"no {package}"
                cure = f"use Python {ours}"
                if package != "Python":
                    cure = f"run `pip install {package}=={ours}`"
                return f"{who} has {has}, but this process has {ours}: {cure} there and restart it"
        return ""

    def _require_running(self) -> None:
        if self.client.status != "running":
            raise self._lost()

    def _lost(self) -> ClusterError:
        return ClusterError(f"the connection to the Dask scheduler at {self.address} is closed")

    def await_workers(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        self.refresh(force=True)
        demand = None if self.members else self.client.submit(int, pure=False)  # wakes adapt()
        while not self.members and time.monotonic() < deadline:
            time.sleep(0.05)
            self.refresh(force=True)
        del demand
        if not self.members:
            raise ClusterError(
                f"the Dask scheduler at {self.address} has no workers (waited {seconds:g} s): "
                f"start some with `dask worker {self.address}`"
            )
