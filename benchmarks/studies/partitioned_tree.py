"""Fit C4.5 to a folder of Parquet files on two workers of 1 GB, and compare with a fit in memory.

    python -m benchmarks.studies.partitioned_tree FOLDER [--millions 30] [--only WAY]

The files and the models are kept in FOLDER. Each fit has a process of its own, so that the
caller's peak memory is that fit's alone.
"""

from __future__ import annotations

import argparse
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import dask.dataframe as dd
import pandas as pd

import c45
import skel
from benchmarks.agrawal import agrawal

WAYS = ("memory", "workers", "killed")


def fit(way: str, files: list[Path]) -> tuple[c45.C45Classifier, float]:
    if way == "memory":
        return timed(pd.concat(map(pd.read_parquet, files), ignore_index=True))
    with skel.processes(2, memory_limit="1GB") as cluster:
        if way == "killed":  # while the top of the tree grows
            victim = next(iter(cluster.client.run(os.getpid).values()))
            threading.Timer(1.3 * len(files), os.kill, (victim, signal.SIGKILL)).start()
        fitted = timed(dd.read_parquet(files))
        if way == "killed" and victim in cluster.client.run(os.getpid).values():
            sys.exit("the fit ended before the worker was killed")
        return fitted


def timed(table: pd.DataFrame | dd.DataFrame) -> tuple[c45.C45Classifier, float]:
    X, y = table.drop(columns="group"), table["group"]
    start = time.perf_counter()
    return c45.C45Classifier().fit(X, y), time.perf_counter() - start


def write_files(folder: Path, millions: int) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"part-{seed:03}.parquet" for seed in range(millions)]
    for seed, file in enumerate(files):
        if not file.exists():
            table = agrawal(1_000_000, noise=0.05, seed=seed)
            for name in ("elevel", "car", "zipcode"):  # Parquet keeps only text as categories
                table[name] = table[name].cat.rename_categories("{:02}".format)
            table.to_parquet(file)
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--millions", type=int, default=30)
    parser.add_argument("--only", choices=WAYS)
    args = parser.parse_args()
    files = write_files(args.folder, args.millions)
    if args.only is None:
        print("| Fit | s | caller's peak, MB | nodes | same file as in memory |")
        for way in WAYS:
            subprocess.run(
                [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--only", way], check=True
            )
        return

    model, seconds = fit(args.only, files)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    saved, reference = (args.folder / f"{way}-{len(files)}.json" for way in (args.only, "memory"))
    model.save(saved)
    same = saved.read_bytes() == reference.read_bytes()
    print(f"| {args.only} | {seconds:.1f} | {peak:.0f} | {model.model_.n_nodes:,} | {same} |")


if __name__ == "__main__":
    main()
