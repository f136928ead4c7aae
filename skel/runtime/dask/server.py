"""A run's ledger as a Dask Actor, and the agents' line to it."""

from __future__ import annotations

import asyncio
import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import wait
from typing import Any, NamedTuple

from distributed import get_worker
from distributed.client import FutureCancelledError
from distributed.protocol import to_serialize

from skel.runtime.agents.agent import ServerLost, require_running
from skel.runtime.agents.ledger import POLL_SECONDS, Ledger, Message, Reply
from skel.runtime.backend import even_runs
from skel.runtime.dask.cluster import Cluster
from skel.runtime.dask.parcels import Parcel, pack
from skel.runtime.dask.placement import new_key
from skel.store.shared import Shared


class Server:
    """Its method runs on the worker's event loop, so it takes no agent's thread."""

    def __init__(self, n_agents: int, staleness: int | None) -> None:
        self.ledger = Ledger(n_agents, staleness)

    async def exchange(self, parcel: Parcel) -> Parcel:
        message: Message = parcel.open()
        reply = self.ledger.receive(message)
        if not isinstance(reply, Reply):
            await asyncio.wait([asyncio.wrap_future(reply)], timeout=POLL_SECONDS)
            reply = self.ledger.reply(reply)
        if reply.may_go and not message.leaves:
            reply = reply._replace(array=self.ledger.read(message.agent))
        return pack(reply)


class Address(NamedTuple):
    worker: str
    key: str

    def connect(self) -> Ledger | Line:
        here = get_worker()
        server: Any = here.state.actors.get(self.key)
        return Line(here, self) if server is None else server.ledger


class Line:
    """Calls the Actor as `distributed.Actor` does, but can hang up, and starts no client."""

    stopped = False

    def __init__(self, worker: Any, address: Address) -> None:
        self._worker, self._address = worker, address

    def exchange(self, message: Message) -> Reply:
        loop = self._worker.loop.asyncio_loop
        call = asyncio.run_coroutine_threadsafe(self._call(pack(message)), loop)
        try:
            while not wait([call], POLL_SECONDS).done:
                require_running(self)
        finally:
            call.cancel()
        return call.result().open()

    async def _call(self, parcel: Parcel) -> Parcel:
        worker, key = self._address
        try:
            answer = await self._worker.rpc(worker).actor_execute(
                function="exchange", actor=key, args=[to_serialize(parcel)], kwargs={}
            )
        except (OSError, KeyError) as error:
            raise ServerLost(f"the parameters on the worker at {worker} are lost") from error
        if answer["status"] != "OK":
            raise answer["exception"]
        return answer["result"]


def seats(cluster: Cluster, parts: Sequence[Shared[Any]]) -> list[tuple[Any, Sequence[int]]]:
    """Deal out blocks to at most one agent for each thread, leaving them where they live."""
    threads, held = Counter(cluster.slots), dict[str, list[int]]()
    for worker, indices in cluster.spread(parts):
        held.setdefault(worker, []).extend(indices)
    return [
        (worker, sorted(indices)[run.start : run.stop])
        for worker, indices in held.items()
        for run in even_runs(len(indices), threads[worker] or 1)
    ]


@contextlib.contextmanager
def serving(cluster: Cluster, home: str, n_agents: int, staleness: int | None) -> Iterator[Address]:
    key = new_key("parameters")
    actor = cluster.client.submit(Server, n_agents, staleness, actor=True, key=key, workers=[home])
    try:
        while not actor.done() and home in cluster.slots:
            with contextlib.suppress(TimeoutError, FutureCancelledError):
                actor.exception(POLL_SECONDS)
        if actor.status != "finished":
            raise ServerLost(f"the worker at {home} could not take the parameters")
        yield Address(home, key)
    finally:
        actor.release()
