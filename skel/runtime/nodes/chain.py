"""What moves through a running program, and the nodes that need no worker."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from time import perf_counter
from typing import Any, Protocol

from skel.runtime.dispatch import Dispatcher
from skel.runtime.failures import blame, stray_again
from skel.runtime.tracing.records import Record
from skel.runtime.waiting import ByPriority, InOrder
from skel.skeletons.program import Again, Stage, name_of

Feedback = InOrder | ByPriority


class Family:
    """All that descends from one input of a loop."""

    __slots__ = ("alive", "parent", "results")

    def __init__(self, parent: Family | None) -> None:
        self.parent = parent  # the input's own family, in the loop outside
        self.alive = 1  # tokens that wait or are in the body
        self.results: list[Token] = []


class Token:
    """Carries a value. Each stage replaces the value, so that the old one is freed at once."""

    __slots__ = ("family", "value")

    def __init__(self, value: Any, family: Family) -> None:
        self.value = value
        self.family = family

    def release(self) -> Any:
        value, self.value = self.value, None
        return value


class Node(Protocol):
    def pull(self) -> Token | None:
        """Give the next result, or None if there is none until a task ends."""

    def backlog(self) -> float:
        """Estimate how many results are still to come: infinity if that is unknown."""


def send_back(token: Token, loop: Feedback | None, stage: Stage) -> None:
    """Put the items of a token's `Again` in the waiting line of the innermost loop."""
    if loop is None:
        raise stray_again(name_of(stage))
    items, family = token.release().items, token.family
    family.alive += len(items) - 1
    for item in items:
        loop.add(Token(item, family), item)


class Source:
    def __init__(self, items: Iterator[Any]) -> None:
        self._items = items
        self._family = Family(None)

    def pull(self) -> Token | None:
        for item in self._items:
            return Token(item, self._family)
        self._items = iter(())  # some iterators start again, or block, when asked past their end
        return None

    def backlog(self) -> float:
        try:
            count = operator.length_hint(self._items, -1)
        except OverflowError:
            return math.inf
        return count if count >= 0 else math.inf


class Sequential:
    """A plain callable, called in the caller's thread."""

    def __init__(
        self, stage: Stage, upstream: Node, dispatcher: Dispatcher, loop: Feedback | None
    ) -> None:
        self._stage = stage
        self._upstream = upstream
        self._dispatcher = dispatcher
        self._loop = loop

    def pull(self) -> Token | None:
        call = self._observed if self._dispatcher.observers else self._stage
        while (token := self._upstream.pull()) is not None:
            try:
                token.value = call(token.value)
            except Exception as error:
                blame(error, name_of(self._stage), token.value)
                raise
            if type(token.value) is not Again:
                return token
            send_back(token, self._loop, self._stage)
        return None

    def backlog(self) -> float:
        return self._upstream.backlog()

    def _observed(self, item: Any) -> Any:
        started = perf_counter()
        result = self._stage(item)
        self._dispatcher.report(Record(name_of(self._stage), "caller", 1, started, perf_counter()))
        return result
