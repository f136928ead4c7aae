"""Clocks and scales. The peers' environment imports this too, so it needs no other library."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

Job = Callable[[], object]

BUDGET = 0.6  # seconds for which a job is repeated
BATCH = 0.02  # quicker calls are timed in batches that take about this long


def once(job: Job, calls: int = 1) -> float:
    """The mean seconds of some calls in a row."""
    start = time.perf_counter()
    for _ in range(calls):
        job()
    return (time.perf_counter() - start) / calls


def fastest(*jobs: Job, budget: float = BUDGET) -> list[float]:
    """Each job's least seconds a call. They take turns, so that all meet the same machine."""
    best = [once(job) for job in jobs]
    spent = best.copy()
    while waiting := [place for place, seconds in enumerate(spent) if seconds < budget]:
        for place in waiting:
            calls = math.ceil(BATCH / best[place])
            seconds = once(jobs[place], calls)
            best[place], spent[place] = min(best[place], seconds), spent[place] + calls * seconds
    return best
