"""How many of a farm's items go into one task."""

from __future__ import annotations

import itertools
import sys
from typing import Any

_MOST_ITEMS = 16384
_MOST_BYTES = 4 << 20
_MEMORY = 0.7  # how much of the past each new measurement keeps


class Grain:
    """Sizes batches to take `seconds`, from the time and the bytes of earlier ones."""

    def __init__(self, seconds: float) -> None:
        self._target = seconds
        self._seconds = self._items = 0.0
        self._quick: Any = None  # the highest priority known to belong to a quick item

    def measure(self, seconds: float, items: int, priority: Any) -> None:
        self._seconds = _MEMORY * self._seconds + seconds
        self._items = _MEMORY * self._items + items
        if priority is None:
            return
        known = self.is_quick(priority)
        if seconds / items < self._target / 2:
            self._quick = self._quick if known else priority
        elif known:
            self._quick = None

    def is_quick(self, priority: Any) -> bool:
        return self._quick is not None and not priority > self._quick

    def size(self, delivered: int, finite: bool, item: Any, result: Any) -> int:
        """Give the size for batches from now on.

        It grows only as results are taken, so input that may be endless is read little ahead.
        """
        size = min(self._items_in(self._target), 1 + delivered * (8 if finite else 1), _MOST_ITEMS)
        if size >= 2:
            size = min(size, _MOST_BYTES / (rough_bytes(item) + rough_bytes(result)))
        return max(1, int(size))

    def near_the_end(self, share: float, delivered: int) -> float:
        """Give an even share of what is left, unless that is too little to be worth a task."""
        return 1 + max(share, min(self._items_in(self._target / 10), delivered // 4))

    def _items_in(self, seconds: float) -> float:
        return seconds * self._items / max(self._seconds, 1e-9)


def rough_bytes(value: Any, depth: int = 3) -> int:
    """Estimate memory from a few members of each container."""
    nbytes = getattr(value, "nbytes", None)
    if isinstance(nbytes, int):
        return nbytes + 100
    own = sys.getsizeof(value, 100)
    if isinstance(value, dict):
        members: Any = value.values()
    elif isinstance(value, list | tuple | set | frozenset):
        members = value
    elif hasattr(value, "__dict__"):
        members = vars(value).values()
    else:
        members = [getattr(value, name, None) for name in getattr(value, "__slots__", ())]
    if not depth or not len(members):
        return own
    sample = [rough_bytes(member, depth - 1) for member in itertools.islice(members, 8)]
    return own + sum(sample) * len(members) // len(sample)
