"""What farms and maps have in common: a bounded line of jobs that workers finish."""

from __future__ import annotations

import math
from collections import deque
from time import perf_counter
from typing import Any

from skel.runtime.dispatch import Dispatcher
from skel.runtime.failures import Raised
from skel.runtime.inline import Many
from skel.runtime.nodes.chain import Family, Feedback, Node, Token, send_back
from skel.skeletons.program import Again, Stage, name_of

_LOOKAHEAD = 8  # windows of finished jobs that may wait behind a slow one


class Job:
    """Some items, which their outcomes replace when it is done.

    It keeps lists rather than tokens, which in their thousands would busy the garbage collector.
    """

    __slots__ = ("done", "families", "values")

    def __init__(self, values: list[Any], families: list[Family]) -> None:
        self.values = values
        self.families = families
        self.done = False


class ParallelNode:
    def __init__(
        self, stage: Stage, upstream: Node, dispatcher: Dispatcher, loop: Feedback | None
    ) -> None:
        self._name = name_of(stage)
        self._stage = stage
        self._upstream = upstream
        self._dispatcher = dispatcher
        self._loop = loop
        self._line: deque[Job] = deque()  # in the order in which they will leave
        self._leaving = Job([], [])  # last first
        self._jobs = 0  # taken, and not yet leaving
        self._taken = self._delivered = 0  # items
        self._running = 0  # tasks
        self._stopped = False  # an error is on its way out, so take no more
        self._upstream_error: Exception | None = None

    def pull(self) -> Token | None:
        while self._leaving.values or self._advance():
            leaving = self._leaving
            token = Token(leaving.values.pop(), leaving.families.pop())
            kind = type(token.value)
            if kind is Again:
                send_back(token, self._loop, self._stage)
            elif kind is Many:
                token.family.alive += len(token.value) - 1
                leaving.families += [token.family] * len(token.value)
                leaving.values += reversed(token.release())
            elif kind is Raised:
                raise token.release().error
            else:
                return token
        return None

    def backlog(self) -> float:
        held = self._taken - self._delivered + len(self._leaving.values)
        return held + self._upstream.backlog()

    def _advance(self) -> bool:
        """Start what can be started, and let the first job leave if it is done."""
        while self._start_more():
            pass
        if not (self._line and self._line[0].done):
            if self._upstream_error is not None and not self._jobs:
                raise self._upstream_error
            return False
        job = self._leaving = self._line.popleft()
        job.values.reverse()
        job.families.reverse()
        self._jobs -= 1
        self._delivered += len(job.values)
        return True

    def _start_more(self) -> bool:
        """Start work if there is both room and input, and say whether there was."""
        raise NotImplementedError

    def _caller_is_idle(self) -> bool:
        """With nothing else to attend to, the caller saves a hand-over by doing a task itself."""
        dispatcher = self._dispatcher
        return not (dispatcher.runtime.remote or dispatcher.busy or self._upstream.backlog())

    def _has_room(self) -> bool:
        window = self._dispatcher.window
        blocked = self._line and not self._line[0].done
        return self._jobs < (window * _LOOKAHEAD if blocked else window)

    def _take(self, count: int, deadline: float = math.inf) -> Job | None:
        values: list[Any] = []
        families: list[Family] = []
        pull = self._upstream.pull
        try:
            while not self._stopped and (token := pull()) is not None:
                values.append(token.value)
                families.append(token.family)
                if len(values) == count or perf_counter() > deadline:
                    break
        except Exception as error:  # the results before it leave first
            self._stopped, self._upstream_error = True, error
        if not values:
            return None
        self._jobs += 1
        self._taken += len(values)
        return Job(values, families)
