"""Timing an entrant at the loosest tolerance that reaches the accuracy."""

from __future__ import annotations

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from benchmarks.linear.checks import widest_gap
from benchmarks.linear.workloads import WORKLOADS, Workload
from benchmarks.timing import BUDGET

ACCURACY = 1e-6
TIGHTENINGS = 10  # of half a decade each


class Entrant(NamedTuple):
    """A function of ours.py or peers.py. A peer's `tol` is tightened until its answer passes."""

    function: str
    tol: float | None = None
    settings: dict[str, Any] | None = None


@dataclass(frozen=True)
class Contest:
    workload: str
    ask: Callable[[Workload], Any]  # gives the second argument of each entrant
    ours: Entrant
    peers: tuple[Entrant, ...]
    error: Callable[[Workload, Any], float] = widest_gap

    def data(self, seed: int) -> Workload:
        return WORKLOADS[self.workload](seed)

    def seconds(
        self,
        function: Callable[..., Any],
        entrant: Entrant,
        data: Workload,
        to_beat: float = math.inf,
    ) -> float:
        """The best time, compilation aside. Infinite if it fails, or falls far behind `to_beat`."""
        settings = (entrant.settings or {}) | ({"tol": entrant.tol} if entrant.tol else {})

        def once(data: Workload, question: Any) -> tuple[float, Any]:
            fresh = copy.deepcopy(data)  # peers overwrite X, and SciPy remembers its checks
            start = time.perf_counter()
            answer = function(fresh, question, **settings)
            return time.perf_counter() - start, answer

        corner, question = _corner(data), self.ask(data)
        once(corner, self.ask(corner))
        for _ in range(TIGHTENINGS):
            seconds, answer = once(data, question)
            if self.error(data, answer) <= ACCURACY:
                break
            if "tol" not in settings or seconds > 2 * to_beat + 0.01:
                return math.inf
            settings["tol"] /= math.sqrt(10)
        else:
            return math.inf
        times = [seconds]
        # skelmine may compile more for the whole problem than for its corner, so it always repeats.
        while sum(times) < BUDGET or len(times) < (3 if entrant == self.ours else 1):
            times.append(once(data, question)[0])
        return min(times)


def _corner(data: Workload) -> Workload:
    """A small problem of the same types, on which to compile."""
    X = data.X[:500, :200].copy(order="K") if isinstance(data.X, np.ndarray) else data.X[:500, :200]
    groups = None if data.groups is None else data.groups[:200]
    weights = None if data.weights is None else data.weights[:500]
    return replace(data, X=X, y=data.y[:500], groups=groups, weights=weights)
