"""One agent: a task that cycles through its blocks, and what its step sees of the parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skel.runtime.agents.ledger import Ledger, Message, Outcome, Reply, Update
from skel.runtime.backend import Cancelled, this_thread
from skel.runtime.failures import ClusterError, blame
from skel.skeletons.program import name_of
from skel.store.mutable import add_to
from skel.store.shared import Shared

_MUSTER_SECONDS = 5.0


class Absent(Exception):
    """Some agent has found no free thread, so the others give theirs up."""


class ServerLost(ClusterError):
    """The worker that holds the parameters cannot be reached."""


class Agent:
    """A step's way to the parameters.

    Attributes:
        index: Which agent this is, from 0.
        clock: How often it has ticked in this run.
        notes: A dict for the step's own use, which lasts for this run.
    """

    def __init__(self, index: int, link: Any, staleness: int | None, in_memory: bool) -> None:
        self.index, self.clock = index, 0
        self.notes: dict[Any, Any] = {}
        self._link = link  # the ledger, or a line to it
        self._synchronous, self._in_memory = staleness == 0, in_memory
        self._block = 0
        self._updates: list[Update] = []
        self._copy: NDArray[Any] | None = None

    def read(self) -> NDArray[Any]:
        """Give a copy of the array with every tick that is older than the staleness allows.

        Unless the staleness is 0, it has this agent's own additions and may have newer ticks.
        """
        if isinstance(self._link, Ledger):
            array = self._link.read(self.index)
        else:
            array = np.array(self._copy)
        for _, at, change in () if self._synchronous else self._updates:
            add_to(array, at, change)
        return array

    def live(self) -> NDArray[Any] | None:
        """Give the array itself, or None on a cluster or with a staleness of 0.

        Others change it meanwhile. Write only to entries that no other agent writes or adds to.
        """
        shared = self._in_memory and not self._synchronous
        return self._link.read(self.index, copy=False) if shared else None

    def add(self, change: ArrayLike, at: Any = ...) -> None:
        """Add to the array, or to `array[at]`. The others see it after this agent's next tick."""
        at = at.copy() if isinstance(at, np.ndarray | list) else at
        self._updates.append(Update(self._block, at, np.array(change)))

    def tick(self) -> None:
        """Publish the additions, then wait until no agent is too far behind."""
        self._send(self._ticked())

    def _ticked(self) -> Message:
        updates, self._updates = self._updates, []
        self.clock += 1
        return Message(self.index, updates)

    def _send(self, message: Message) -> Reply:
        deadline = perf_counter() + _MUSTER_SECONDS
        while True:
            require_running(self._link)
            reply: Reply = self._link.exchange(message)
            if reply.may_go:
                self._copy = reply.array
                return reply
            if not reply.all_present and perf_counter() > deadline:
                raise Absent
            message = Message(self.index)


def require_running(link: Any) -> None:
    if link.stopped or (this_thread.task is not None and this_thread.task.cancelled):
        raise Cancelled


class Duty(NamedTuple):
    """The payload of an agent's task."""

    agent: int
    server: Any  # a ledger, or the address of one
    staleness: int | None
    start: NDArray[Any] | None
    blocks: dict[int, Sequence[Shared[Any]]]
    rounds: int


class Cycle:
    """The work of an agent's task. The last agent to finish gives the outcome."""

    def __init__(self, step: Callable[..., object]) -> None:
        self.step = step

    def __call__(self, duty: Duty) -> Outcome | None:
        in_memory = isinstance(duty.server, Ledger)
        link = duty.server if in_memory else duty.server.connect()
        try:
            return self._serve(Agent(duty.agent, link, duty.staleness, in_memory), duty)
        except Cancelled:  # whoever stopped the run reports why
            return None
        except BaseException:
            link.stopped = True
            raise

    def _serve(self, agent: Agent, duty: Duty) -> Outcome | None:
        blocks = {index: [each.view for each in zipped] for index, zipped in duty.blocks.items()}
        message = Message(agent.index, start=duty.start)
        for _ in range(duty.rounds):
            if message.updates is not None or not agent.clock:
                agent._send(message)
            clock = agent.clock
            for agent._block, zipped in blocks.items():
                self._step(zipped, agent)
            has_ticked = agent.clock > clock and not agent._updates
            message = Message(agent.index) if has_ticked else agent._ticked()
        return agent._send(message._replace(leaves=True)).outcome

    def _step(self, zipped: list[Any], agent: Agent) -> None:
        try:
            self.step(*zipped, agent)
        except Exception as error:
            blame(error, f"{name_of(self.step)}, block {agent._block}", zipped[0])
            raise
