"""The skeletons beside joblib, Dask and hand-written rounds, on two workers.

Usage: python benchmarks/skeletons.py [tiny] [speedup] [rounds] [stream] [start] [sort]
"""

import operator
import random
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import skel
from skel import Again, farm, loop, pipe, reduce

WORKERS = 2


def seconds(action, repeats=3):
    """Give the median time of an action."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def row(work, ours, peer, ratio, target):
    print(f"| {work} | {ours} | {peer} | {ratio} | {target} |", flush=True)


def micro(time_taken):
    return f"{time_taken * 1e6:,.1f} µs"


def increment(n):
    return n + 1


def tiny():
    from distributed import Client
    from joblib import Parallel, delayed

    n = 200_000
    items, expected = range(n), list(range(1, n + 1))

    def per_item(run, repeats=3, n=n):
        def checked():
            assert run() == expected[:n]

        return seconds(checked, repeats) / n

    def joblib_per_item(backend):
        with Parallel(WORKERS, backend=backend) as parallel:
            parallel(delayed(increment)(i) for i in range(100))
            return per_item(lambda: parallel(delayed(increment)(i) for i in items), 1)

    def compare(kind, ours, name, peer, target):
        work = f"200,000 tiny items, {kind}: time per item"
        row(work, micro(ours), f"{name} {micro(peer)}", f"{peer / ours:,.1f}x faster", target)

    with skel.threads(WORKERS):
        ours = per_item(lambda: farm(increment).run(items))
    compare("threads", ours, "joblib", joblib_per_item("threading"), "2x")
    with skel.processes(WORKERS) as cluster:
        ours = per_item(lambda: farm(increment).run(items))
        with Client(cluster.client.scheduler.address, set_as_default=False) as client:
            mapped = lambda: client.gather(client.map(increment, range(2000), pure=False))  # noqa: E731
            dask = per_item(mapped, 1, 2000)
    compare("processes", ours, "joblib", joblib_per_item("loky"), "2x")
    compare("processes", ours, "Client.map (2,000 items)", dask, "50x")


def spin(cpu_seconds):
    """Use processor time, so that whatever else needs the core slows this down."""
    end = time.thread_time() + cpu_seconds
    while time.thread_time() < end:
        sum(range(200))


def speedup():
    chance = random.Random(0)
    loads = {
        "5,000 items of 1 ms": [0.001] * 5000,
        "Uneven items, log-normal, mean 3 ms": [
            chance.lognormvariate(-7, 1.5) for _ in range(2000)
        ],
        "Uneven items, 0.1 ms with 1% of 100 ms": [
            0.1 if chance.random() < 0.01 else 0.0001 for _ in range(5000)
        ],
    }
    for name, load in loads.items():
        alone = seconds(lambda load=load: [spin(item) for item in load], 1)
        with skel.processes(WORKERS):
            farm(spin).run([0] * 10)
            ours = seconds(lambda load=load: farm(spin).run(load))
        share = f"{alone / WORKERS / ours:.0%} of ideal"
        row(f"{name}, processes", f"{ours:.2f} s", f"one core {alone:.2f} s", share, "90%")


def nothing(block, item):
    return 0


def our_round(count):
    blocks = skel.Blocks(range(WORKERS))
    step = lambda got: Again(got[0] + 1) if got[0] < count else got[1]  # noqa: E731
    program = loop(pipe(skel.map(nothing, over=blocks), reduce(operator.add, keep=True), step))
    program(count)
    return seconds(lambda: program(1), 5) / count


def their_round(count, submit, gather, blocks):
    def iterate():
        for item in range(count):
            sum(gather([submit(nothing, block, item) for block in blocks]))

    return seconds(iterate, 5) / count


def rounds():
    from distributed import Client

    def compare(kind, ours, name, peer, target):
        ratio = f"{ours / peer:.2f}x the time"
        row(f"An empty round, {kind}", micro(ours), f"{name} {micro(peer)}", ratio, target)

    with skel.threads(WORKERS), ThreadPoolExecutor(WORKERS) as pool:
        results = lambda futures: [future.result() for future in futures]  # noqa: E731
        peer = their_round(3000, pool.submit, results, range(WORKERS))
        compare("threads", our_round(3000), "ThreadPoolExecutor", peer, "at most 3x")
    with skel.processes(WORKERS) as cluster:
        with Client(cluster.client.scheduler.address, set_as_default=False) as client:
            submit = lambda *call: client.submit(*call, pure=False)  # noqa: E731
            peer = their_round(60, submit, client.gather, client.scatter(list(range(WORKERS))))
            with skel.cluster(client):
                compare("a user's Client", our_round(60), "Dask futures", peer, "at most 1.3x")
        compare("processes", our_round(60), "Dask futures", peer, "at most 1.3x")


def stream():
    import psutil

    process = psutil.Process()
    for runtime in (skel.threads, skel.processes):
        with runtime(WORKERS):
            results = farm(increment).stream(n for n in range(10_000_000))
            memory = [process.memory_info().rss / 1e6 for n in results if n % 500_000 == 0]
        early, late = max(memory[:2]), max(memory)
        work = f"A stream of 10,000,000 items, {runtime.__name__}: peak memory"
        row(work, f"{late:.0f} MB", f"first tenth {early:.0f} MB", f"{late / early:.2f}x", "flat")


def start():
    code = (
        "import sys, time; start = time.perf_counter(); import skel;"
        "print(time.perf_counter() - start, *{'pandas', 'numba', 'dask'} & set(sys.modules))"
    )
    taken, *loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    row("`import skel`", f"{float(taken) * 1e3:.0f} ms", "", f"loads {loaded or 'none'}", "none")
    with skel.threads(WORKERS):
        taken = seconds(lambda: farm(increment).run([1, 2]), 2001)
    row("Build and run a farm of two items, threads", micro(taken), "", "", "")


def sort():
    import dask.dataframe as dd
    import pandas as pd

    keys = np.random.default_rng(0).random(4_000_000)
    frame = pd.DataFrame({"key": keys, "row": np.arange(len(keys))})
    with skel.processes(WORKERS) as cluster:
        table = cluster.client.persist(dd.from_pandas(frame, npartitions=8))
        blocks = skel.partition(table)
        ours = seconds(lambda: skel.map(len)(skel.sort(blocks, key="key")))
        with cluster.client.as_current():
            lengths = lambda: table.sort_values("key").map_partitions(len).compute()  # noqa: E731
            peer = seconds(lengths)
    work = "Sort a frame of 4,000,000 rows in 8 blocks, processes"
    row(
        work, f"{ours:.2f} s", f"Dask, not stable, {peer:.2f} s", f"{ours / peer:.2f}x the time", ""
    )


if __name__ == "__main__":
    benchmarks = {run.__name__: run for run in (tiny, speedup, rounds, stream, start, sort)}
    row("Work", "skel", "Beside", "Result", "Target")
    row(*["---"] * 5)
    for name in sys.argv[1:] or benchmarks:
        benchmarks[name]()
