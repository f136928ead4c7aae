"""A row of the benchmark, and what running it gives."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from benchmarks.timing import BUDGET, Job, fastest

CORES = 2  # for skelmine and for each peer that can use them


@dataclass(frozen=True)
class Outcome:
    seconds: float
    peers: dict[str, float] = field(default_factory=dict)  # the seconds of each
    note: str = ""

    @property
    def best_peer(self) -> str | None:
        return min(self.peers, key=self.peers.__getitem__, default=None)

    @property
    def ratio(self) -> float | None:
        """How many times as fast as the fastest peer."""
        return min(self.peers.values()) / self.seconds if self.peers else None

    def beside(self, peers: dict[str, float]) -> Outcome:
        """Add peers that were timed by a clock of their own."""
        return replace(self, peers=self.peers | peers)

    def noting(self, note: str) -> Outcome:
        return replace(self, note=note)


@dataclass(frozen=True)
class Growth:
    """One feature at a size and at ten times that."""

    seconds: list[float]
    peak_bytes: list[int]


class Row(NamedTuple):
    work: str
    interface: str
    measure: Callable[[int], Outcome | Growth]  # takes the seed


def row(work: str, interface: str, measure: Callable[..., Any], *args: Any, **options: Any) -> Row:
    """A row that calls `measure(*args, seed, **options)`."""
    return Row(work, interface, partial(measure, *args, **options))


def race(ours: Job, peers: dict[str, Job] | None = None, budget: float = BUDGET) -> Outcome:
    """Time skelmine, once it has compiled, in turns with its peers."""
    peers = peers or {}
    ours()
    seconds, *theirs = fastest(ours, *peers.values(), budget=budget)
    return Outcome(seconds, dict(zip(peers, theirs, strict=True)))
