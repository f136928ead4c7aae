"""The one mutable shared object: an array that agents read and add to."""

from __future__ import annotations

import contextlib
import threading
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skel.runtime.backend import require_count


class Parameters:
    """An array, as the last finished run of `skel.agents` left it.

    Attributes:
        lags: Counts reads by how many ticks the reader was ahead of the slowest agent.
        delays: Counts ticks by how many ticks of others landed since their agent's first read.
        restarts: How many runs began again because a worker was lost.
    """

    def __init__(self, array: NDArray[Any], staleness: int | None) -> None:
        self.staleness = staleness
        self.lags: Counter[int] = Counter()
        self.delays: Counter[int] = Counter()
        self.restarts = 0
        self._array = array
        self._in_use = threading.Lock()

    @property
    def mean_delay(self) -> float:
        """The mean of `delays`."""
        total = sum(delay * count for delay, count in self.delays.items())
        return total / (self.delays.total() or 1)

    def read(self) -> NDArray[Any]:
        """Give a copy of the array."""
        with self.held() as array:
            return array.copy()

    def add(self, change: ArrayLike, at: Any = ...) -> None:
        """Add to the array, or to `array[at]`, between runs."""
        with self.held() as array:
            add_to(array, at, change)

    @contextlib.contextmanager
    def held(self) -> Iterator[NDArray[Any]]:
        """Give the array itself, to one user at a time."""
        if not self._in_use.acquire(blocking=False):
            raise RuntimeError(_USE_THE_AGENT)
        try:
            yield self._array
        finally:
            self._in_use.release()

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(_USE_THE_AGENT)  # what a worker added to a copy would be lost

    def __repr__(self) -> str:
        return f"<parameters {self._array.shape}, staleness={self.staleness}>"


_USE_THE_AGENT = (
    "parameters serve one run of agents at a time, started by their own process; "
    "a step reads and adds through its last argument"
)


def parameters(array: ArrayLike, *, staleness: int | None) -> Parameters:
    """Share a copy of an array of numbers, for `skel.agents` to read and add to.

    No agent reads while another is more than `staleness` ticks behind it. 0 is bulk-synchronous,
    and None sets no bound.
    """
    if staleness is not None:
        require_count("staleness, unless None,", staleness, least=0)
    own = np.array(array, order="C")
    if own.dtype.kind not in "iufc":
        raise TypeError(f"parameters must be numbers, not {own.dtype}")
    return Parameters(own, staleness)


def add_to(array: NDArray[Any], at: Any, change: Any) -> None:
    if at is ... or isinstance(at, slice):
        array[at] += change
    else:  # += would count a repeated index once; add.at would round floats into integers
        np.add.at(array, at, np.asarray(change).astype(array.dtype, casting="same_kind"))
