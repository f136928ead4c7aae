"""C4.5 on one thread, all threads and processes, and with each scheduling idea turned off."""

from __future__ import annotations

import sys
from functools import partial

import pandas as pd

import c45
import skel
from benchmarks.report import duration, line
from benchmarks.tables import adult, loans, split
from benchmarks.timing import fastest

NEVER = sys.maxsize
UNBOUNDED = {"task_depth": NEVER, "task_nodes": NEVER}
IDEAS = {
    "Nothing": {},
    "A task grows a subtree": {"task_depth": 1},
    "That subtree is bounded": UNBOUNDED,
    "The largest node goes first": {"largest_first": False},
    "All workers share a huge node": {"parallel_cases": NEVER},
    "Both ways of sharing the work": UNBOUNDED | {"parallel_cases": NEVER},
}


def seconds(table: pd.DataFrame, *settings: dict[str, object]) -> list[float]:
    fits = [partial(c45.C45Classifier(**options).fit, *split(table)) for options in settings]
    fits[0]()
    return fastest(*fits, budget=2)


def workers(tables: dict[str, pd.DataFrame]) -> None:
    cores = skel.current().workers
    print(line("Table", "1 thread", f"{cores} threads", "Ratio", f"{cores} Dask processes"))
    for name, table in tables.items():
        one, many = seconds(table, {"n_jobs": 1}, {})
        with skel.processes(cores):
            (remote,) = seconds(table, {})
        print(line(name, duration(one), duration(many), f"{one / many:.2f}", duration(remote)))


def ideas(table: pd.DataFrame) -> None:
    print(line("Turned off", "Time", "Against the default"))
    times = seconds(table, *IDEAS.values())
    for idea, taken in zip(IDEAS, times, strict=True):
        print(line(idea, duration(taken), f"{taken / times[0]:.2f}"))


if __name__ == "__main__":
    million = loans(1_000_000, seed=0)
    workers({"Adult": adult(), "100,000 loans": million[:100_000], "1,000,000 loans": million})
    ideas(million)
