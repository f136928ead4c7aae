"""Time C4.5, from a pandas frame to the pruned tree.

    python benchmarks/trees.py peers [TABLE...]     beside C5.0 and scikit-learn
    python benchmarks/trees.py workers [TABLE...]   one thread, all threads, and Dask processes
    python benchmarks/trees.py ideas [TABLE...]     with each scheduling idea turned off
    python benchmarks/trees.py size                 time and memory at ten times the rows
    python benchmarks/trees.py command              `c45 fit` on Adult, first and later runs

C5.0 is conda-forge's `r-c50`; its `Rscript` must be on the path.
"""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import pandas as pd
from agrawal import agrawal
from tree_peers import c50_seconds, ordinal_codes, sklearn_tree
from tree_tables import ADULT, TABLES

import c45
import skel

NEVER = sys.maxsize
IDEAS = {
    "a task grows a subtree": {"task_depth": 1},
    "a task's subtree is bounded": {"task_depth": NEVER, "task_nodes": NEVER},
    "the largest node goes first": {"largest_first": False},
    "huge nodes are shared": {"parallel_cases": NEVER},
    "both of the ways to share": {
        "task_depth": NEVER,
        "task_nodes": NEVER,
        "parallel_cases": NEVER,
    },
}


def seconds(*jobs: Callable[[], object], budget: float = 3.0) -> list[float]:
    """Each job's median time. They take turns, for `budget` seconds each or once."""
    times: list[list[float]] = [[] for _ in jobs]
    while sum(map(sum, times)) < budget * len(jobs) and len(times[0]) < 25:
        for job, record in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            record.append(time.perf_counter() - start)
    return [statistics.median(record) for record in times]


def fitting(table: pd.DataFrame, **options: object) -> Callable[[], object]:
    """A fit to time, already run once."""
    fit = partial(c45.C45Classifier(**options).fit, table.iloc[:, :-1], table.iloc[:, -1])
    fit()
    return fit


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def peers(names: list[str]) -> None:
    row("Table", "skelmine, s", "C5.0, s", "ratio", "scikit-learn, s", "ratio")
    for name in names or TABLES:
        table = TABLES[name]()
        (ours,) = seconds(fitting(table))
        (theirs,) = seconds(partial(sklearn_tree().fit, *ordinal_codes(table)))
        c50 = c50_seconds(table)
        c50_cells = ("-", "-") if c50 is None else (c50, f"{c50 / ours:.1f}")
        row(name, f"{ours:.3f}", *c50_cells, f"{theirs:.2f}", f"{theirs / ours:.1f}")


def workers(names: list[str]) -> None:
    cores = skel.current().workers
    row("Table", "1 thread, s", f"{cores} threads, s", "ratio", f"{cores} processes, s")
    for name in names or ["adult", "100k", "1m"]:
        table = TABLES[name]()
        one, many = seconds(fitting(table, n_jobs=1), fitting(table), budget=4)
        with skel.processes(cores):
            (remote,) = seconds(fitting(table))
        row(name, f"{one:.3f}", f"{many:.3f}", f"{one / many:.2f}", f"{remote:.3f}")


def ideas(names: list[str]) -> None:
    row("Table", "Turned off", "s", "against the default")
    for name in names or ["1m"]:
        table = TABLES[name]()
        default, *times = seconds(fitting(table), *(fitting(table, **o) for o in IDEAS.values()))
        for idea, taken in zip(["nothing", *IDEAS], [default, *times], strict=True):
            row(name, idea, f"{taken:.3f}", f"{taken / default:.2f}")


def size(_: list[str]) -> None:
    row("Rows", "s", "peak extra memory, MB", "over the table as float64")
    for rows in (1_000_000, 10_000_000):
        table = agrawal(rows, noise=0.05)
        fit = fitting(table)
        (taken,) = seconds(fit)
        tracemalloc.start()  # it sees every array, since no kernel allocates
        fit()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        as_float64 = 8 * rows * (table.shape[1] - 1)
        row(f"{rows:,}", f"{taken:.2f}", f"{peak / 1e6:.0f}", f"{peak / as_float64:.2f}")


def command(_: list[str]) -> None:
    arguments = ["fit", str(ADULT / "adult.data"), "--test", str(ADULT / "adult.test")]
    with tempfile.TemporaryDirectory() as cache:
        run = partial(
            subprocess.run,
            [sys.executable, "-m", "c45", *arguments],
            env=os.environ | {"NUMBA_CACHE_DIR": cache},
            check=True,
            capture_output=True,
        )
        row("First run, s", "Later runs, s")
        row(f"{seconds(run)[0]:.1f}", f"{seconds(run, budget=6)[0]:.2f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, workers, ideas, size, command)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[1]](sys.argv[2:])
