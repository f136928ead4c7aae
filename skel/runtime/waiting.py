"""The items that wait to enter a loop's body."""

from __future__ import annotations

import heapq
import itertools
from collections import deque
from typing import Any

from skel.runtime.failures import blame
from skel.skeletons.program import Stage, name_of


class InOrder(deque[Any]):
    """First in, first out."""

    def add(self, entry: Any, item: Any) -> None:
        self.append(entry)

    take = deque.popleft


class ByPriority(list[Any]):
    """Highest `priority(item)` first; among equals, first in."""

    def __init__(self, priority: Stage) -> None:
        self._priority = priority
        self._arrivals = itertools.count()

    def add(self, entry: Any, item: Any) -> None:
        try:
            heapq.heappush(self, _Ranked(self._priority(item), next(self._arrivals), entry))
        except Exception as error:
            blame(error, name_of(self._priority), item)
            raise

    def take(self) -> Any:
        return heapq.heappop(self).entry

    def highest(self) -> Any:
        return self[0].priority


class _Ranked:
    """Reverses the order of priorities, which need not be numbers."""

    __slots__ = ("arrival", "entry", "priority")

    def __init__(self, priority: Any, arrival: int, entry: Any) -> None:
        self.priority = priority
        self.arrival = arrival
        self.entry = entry

    def __lt__(self, other: _Ranked) -> bool:
        return (self.priority, other.arrival) > (other.priority, self.arrival)


def waiting_line(priority: Stage | None) -> InOrder | ByPriority:
    return InOrder() if priority is None else ByPriority(priority)
