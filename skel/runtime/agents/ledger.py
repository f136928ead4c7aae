"""The array and the clocks of one run of agents. Threads share it; on Dask an Actor holds it."""

from __future__ import annotations

import contextlib
import threading
from collections import Counter
from concurrent.futures import Future
from typing import Any, NamedTuple

from numpy.typing import NDArray

from skel.store.mutable import add_to

POLL_SECONDS = 0.1  # a waiting agent looks up this often, to see whether the run is still on


class Update(NamedTuple):
    block: int
    at: Any
    change: NDArray[Any]


class Message(NamedTuple):
    """From an agent, which also asks for its next turn."""

    agent: int
    updates: list[Update] | None = None  # if given, the agent ticks
    leaves: bool = False
    start: NDArray[Any] | None = None  # the first agent brings the array


class Outcome(NamedTuple):
    array: NDArray[Any]
    lags: Counter[int]
    delays: Counter[int]


class Reply(NamedTuple):
    may_go: bool
    all_present: bool = True
    array: NDArray[Any] | None = None  # for an agent in another process
    outcome: Outcome | None = None  # for the last agent to leave


class Ledger:
    """No method blocks: an agent that is too far ahead gets a future to wait on."""

    array: NDArray[Any]

    def __init__(self, n_agents: int, staleness: int | None) -> None:
        self.staleness = staleness
        self.stopped = False
        self._lock = threading.Lock()
        self._clocks = dict.fromkeys(range(n_agents), 0)  # of those that have not left
        self._absent = set(self._clocks)
        self._turns: dict[int, Future[None]] = {}  # of those that wait
        self._round: dict[int, list[Update]] = {}  # held back until a synchronous round is whole
        self._landed = 0  # ticks
        self._landed_at_read: dict[int, int] = {}
        self._lags: Counter[int] = Counter()
        self._delays: Counter[int] = Counter()

    def exchange(self, message: Message) -> Reply:
        """Serve an agent in this process, keeping it for at most `POLL_SECONDS`."""
        turn = self.receive(message)
        if isinstance(turn, Reply):
            return turn
        with contextlib.suppress(TimeoutError):
            turn.result(POLL_SECONDS)
        return self.reply(turn)

    def receive(self, message: Message) -> Reply | Future[None]:
        agent = message.agent
        with self._lock:
            self._absent.discard(agent)
            if message.start is not None:
                self.array = message.start.copy()
            if message.updates is not None:
                self._tick(agent, message.updates)
            if message.leaves:
                del self._clocks[agent]
            self._move_on()
            if not self._clocks:
                return Reply(True, outcome=Outcome(self.array, self._lags, self._delays))
            if message.leaves or self._may_read(agent):
                return Reply(True)
            return self._turns.setdefault(agent, Future())

    def reply(self, turn: Future[None]) -> Reply:
        return Reply(turn.done(), not self._absent)

    def read(self, agent: int, copy: bool = True) -> NDArray[Any]:
        with self._lock:
            self._lags[self._clocks[agent] - min(self._clocks.values())] += 1
            self._landed_at_read.setdefault(agent, self._landed)  # its oldest update counts
            return self.array.copy() if copy else self.array

    def _tick(self, agent: int, updates: list[Update]) -> None:
        self._clocks[agent] += 1
        if self.staleness == 0:
            self._round[agent] = updates
        else:
            self._land({agent: updates})

    def _move_on(self) -> None:
        if self._round and self._round.keys() >= self._clocks.keys():
            self._land(self._round)
            self._round = {}
        for agent in [agent for agent in self._turns if self._may_read(agent)]:
            self._turns.pop(agent).set_result(None)

    def _land(self, ticks: dict[int, list[Update]]) -> None:
        # In block order, so that the number of agents cannot change the rounding.
        updates = [update for own in ticks.values() for update in own]
        for _, at, change in sorted(updates, key=lambda update: update.block):
            add_to(self.array, at, change)
        self._landed += len(ticks)
        for agent in ticks.keys() & self._landed_at_read.keys():
            self._delays[self._landed - self._landed_at_read.pop(agent) - 1] += 1

    def _may_read(self, agent: int) -> bool:
        if self._absent:  # all start together
            return False
        lag = self._clocks[agent] - min(self._clocks.values())
        return self.staleness is None or lag <= self.staleness
