"""A running loop: an inlet before its body and a node after it."""

from __future__ import annotations

import math
from collections import deque
from typing import Any

from skel.runtime.dispatch import Dispatcher
from skel.runtime.nodes.chain import Family, Node, Source, Token
from skel.runtime.waiting import waiting_line
from skel.skeletons.program import Loop

_OPEN_PER_TASK = 8  # inputs open at first, for each task that may be in flight
_MOST_OPEN = 8192


class Inlet:
    """Feeds the body. New inputs are bounded; what comes back round never is."""

    def __init__(self, loop: Loop[Any, Any], upstream: Node, dispatcher: Dispatcher) -> None:
        self.waiting = waiting_line(loop.priority)
        self.open: deque[Family] = deque()  # in input order, until their results have left
        self.closed = 0
        self._ranked = loop.priority is not None
        self._upstream = upstream
        self._dispatcher = dispatcher
        self._failure: Exception | None = None

    def pull(self) -> Token | None:
        if self._ranked:
            while self._admit():  # inputs compete with what has come back
                pass
        elif not self.waiting:
            self._admit()
        if self.waiting:
            return self.waiting.take()
        if self._failure is not None and not self.open:
            raise self._failure
        return None

    def backlog(self) -> float:
        return len(self.waiting) + min(self._upstream.backlog(), max(0, self._room()))

    def _room(self) -> int:
        most = _OPEN_PER_TASK * self._dispatcher.window
        if not self._ranked:
            most += min(self.closed // 2, _MOST_OPEN)  # small items need company to fill batches
        elif isinstance(self._upstream, Source) and self._upstream.backlog() < math.inf:
            most = _MOST_OPEN  # they exist already, so ranking them all costs little
        return most - len(self.open)

    def _admit(self) -> bool:
        if self._failure is not None or self._room() <= 0:
            return False
        try:
            token = self._upstream.pull()
        except Exception as error:  # the inputs before it finish first
            self._failure = error
            return False
        if token is None:
            return False
        token.family = Family(token.family)
        self.open.append(token.family)
        self.waiting.add(token, token.value)
        return True


class LoopNode:
    """Lets the body's results leave, grouped in input order."""

    def __init__(self, inlet: Inlet, body: Node) -> None:
        self._inlet = inlet
        self._body = body
        self._leaving: deque[Token] = deque()

    def pull(self) -> Token | None:
        self._advance()
        while not self._leaving:
            token = self._body.pull()
            if token is not None:
                token.family.alive -= 1
                token.family.results.append(token)
            if not self._advance() and token is None:
                break
        return self._leaving.popleft() if self._leaving else None

    def backlog(self) -> float:
        return math.inf

    def _advance(self) -> bool:
        """Let the oldest families' results leave, and say whether any family ended."""
        inlet, ended = self._inlet, False
        while inlet.open:
            family = inlet.open[0]
            parent = family.parent
            assert parent is not None
            for token in family.results:
                token.family = parent
                parent.alive += 1
                self._leaving.append(token)
            family.results.clear()
            if family.alive:
                break
            inlet.open.popleft()
            inlet.closed += 1
            parent.alive -= 1
            ended = True
        return ended
