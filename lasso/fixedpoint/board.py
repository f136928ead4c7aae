"""How threads learn of each other's updates within a round.

Each keeps `x` and the cache to itself, posts the blocks that it changes, and repeats the others'
changes on its own cache. Writing to one cache would have the cores fight over its memory, which
costs more than a second core gives.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from lasso.arrays import Floats, Indices
from lasso.compiled import method

_RING = 4096  # posts that a log keeps
_POSTED, _MISSED = _RING + 8, _RING + 9  # counters, in a cache line of their own
_LOG = _RING + 24


class Board(NamedTuple):
    """One agent's view. Every number has one writer, so nothing is locked and nothing is lost."""

    x: Floats
    logs: Floats  # a row for each agent
    me: int
    seen: Indices  # how far this agent has read each log
    period: int  # the blocks that it changes between two looks

    @classmethod
    def over(cls, state: Floats, size: int, me: int, n_blocks: int) -> Board:
        logs = state[size:].reshape(-1, _LOG)
        period = 1 + math.isqrt(n_blocks) // (48 * len(logs))  # keeps the delay far below sqrt(m)
        return cls(state[:size], logs, me, np.zeros(len(logs), np.intp), period)

    @method
    def post(self, k: int) -> None:
        count = int(self.logs[self.me, _POSTED])
        self.logs[self.me, count % _RING] = k
        self.logs[self.me, _POSTED] = count + 1

    @method
    def unread(self, agent: int) -> tuple[int, int]:
        """The numbers of an agent's new posts, which then count as read."""
        first, last = self.seen[agent], int(self.logs[agent, _POSTED])
        if last > first:  # a needless write could take a cache line from another core
            self.seen[agent] = last
        return max(first, last - _RING), last

    @method
    def posted(self, agent: int, number: int) -> int:
        return int(self.logs[agent, number % _RING])

    @method
    def count_missed(self, count: int) -> None:
        self.logs[self.me, _MISSED] += count


def with_logs(x: Floats, n_agents: int) -> Floats:
    return np.concatenate([x, np.zeros(n_agents * _LOG)])


def mean_delay(state: Floats, size: int) -> float:
    """Give the mean number of updates that an update did not see. Only changes count."""
    logs = state[size:].reshape(-1, _LOG)
    return float(logs[:, _MISSED].sum() / max(logs[:, _POSTED].sum(), 1))


NO_BOARD = Board(np.zeros(0), np.zeros((0, _LOG)), 0, np.zeros(0, np.intp), 0)
