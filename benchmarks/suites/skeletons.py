"""The skeletons and the store, beside joblib, Dask, NumPy and futures by hand."""

from __future__ import annotations

import operator
import random
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from joblib import Parallel, delayed

import skel
from benchmarks.interfaces import through
from benchmarks.race import CORES, Outcome, race, row
from skel import Again, farm, loop, pipe, reduce

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]


def increment(n: int) -> int:
    return n + 1


def spin(cpu_seconds: float) -> None:
    """Use processor time, so that whatever else needs the core slows this down."""
    end = time.thread_time() + cpu_seconds
    while time.thread_time() < end:
        sum(range(200))


def uneven(count: int, seed: int) -> list[float]:
    chance = random.Random(seed)
    return [chance.lognormvariate(-7, 1.5) for _ in range(count)]


@contextmanager
def mappers(runtime: str) -> Iterator[dict[str, Mapper]]:
    """Choose skel's runtime, and give the peers that suit it, with their workers started."""
    with Parallel(CORES, backend="threading" if runtime == "threads" else "loky") as parallel:
        parallel(delayed(increment)(n) for n in range(100))
        peers = {"joblib": lambda work, items: parallel(delayed(work)(item) for item in items)}
        if runtime == "threads":
            with ThreadPoolExecutor(CORES) as pool:
                yield peers | {
                    "ThreadPoolExecutor": lambda work, items: list(pool.map(work, items))
                }
        else:
            with skel.processes(CORES):
                yield peers


def farming(runtime: str, work: Callable[[Any], Any], items: Sequence[Any]) -> Outcome:
    with mappers(runtime) as peers:
        assert farm(work).run(items[:100]) == [work(item) for item in items[:100]]
        theirs = {name: partial(mapper, work, items) for name, mapper in peers.items()}
        return race(lambda: farm(work).run(items), theirs)


def tiny_items(runtime: str, count: int, seed: int) -> Outcome:
    return farming(runtime, increment, range(count))


def uneven_items(seed: int) -> Outcome:
    return farming("Dask", spin, uneven(500, seed))


def two_stages(seed: int) -> Outcome:
    items = range(50_000)
    with mappers("threads") as peers:
        theirs = {
            name: lambda mapper=mapper: mapper(str, mapper(increment, items))
            for name, mapper in peers.items()
        }
        return race(partial(pipe(farm(increment), farm(str)).run, items), theirs)


def nothing(block: Any, item: int) -> int:
    return 0


def our_rounds(count: int) -> Callable[[], Any]:
    def step(got: tuple[int, int]) -> Any:
        return Again(got[0] + 1) if got[0] < count else got[1]

    blocks = skel.Blocks(range(CORES))
    program = loop(pipe(skel.map(nothing, over=blocks), reduce(operator.add, keep=True), step))
    return partial(program, 1)


def their_rounds(count: int, submit: Any, gather: Any, blocks: Sequence[Any]) -> None:
    for item in range(count):
        sum(gather([submit(nothing, block, item) for block in blocks]))


def rounds_on_threads(count: int, seed: int) -> Outcome:
    with ThreadPoolExecutor(CORES) as pool:
        results = partial(map, operator.methodcaller("result"))
        theirs = partial(their_rounds, count, pool.submit, results, range(CORES))
        return race(our_rounds(count), {"ThreadPoolExecutor": theirs})


def rounds_on_dask(count: int, seed: int) -> Outcome:
    with skel.processes(CORES) as cluster:
        client = cluster.client
        submit, blocks = partial(client.submit, pure=False), client.scatter(list(range(CORES)))
        theirs = partial(their_rounds, count, submit, client.gather, blocks)
        return race(our_rounds(count), {"Dask futures": theirs}, budget=2)


def sort_array(seed: int) -> Outcome:
    values = np.random.default_rng(seed).random(4_000_000)
    theirs = {"NumPy": partial(np.sort, values, stable=True)}
    return race(lambda: skel.sort(skel.partition(values)).gather(), theirs)


def sort_frame(seed: int) -> Outcome:
    """Dask's sort is not stable."""
    keys = np.random.default_rng(seed).random(4_000_000)
    frame = pd.DataFrame({"key": keys, "row": np.arange(len(keys))})
    with skel.processes(CORES) as cluster, cluster.client.as_current():
        table = cluster.client.persist(dd.from_pandas(frame, npartitions=8))
        blocks = skel.partition(table)
        theirs = {"Dask": lambda: table.sort_values("key").map_partitions(len).compute()}
        return race(lambda: skel.map(len)(skel.sort(blocks, key="key")), theirs, budget=3)


def scan(interface: str, seed: int) -> Outcome:
    values = np.random.default_rng(seed).random((10_000_000, 1))
    with through("NumPy" if interface == "threads" else "Dask array", values) as given:
        blocks = skel.partition(given[:, 0])
        if interface == "threads":
            theirs = {"NumPy": partial(np.cumsum, given[:, 0])}
        else:
            theirs = {"Dask": lambda: da.cumsum(given[:, 0], axis=0).max().compute()}
        return race(lambda: skel.map(len)(skel.scan(blocks, operator.add)), theirs)


def merge_sort(seed: int) -> Outcome:
    values = np.random.default_rng(seed).random(2_000_000)
    stable = partial(np.sort, stable=True)
    program = skel.divide_and_conquer(
        partial(np.array_split, indices_or_sections=2),
        lambda _, halves: stable(np.concatenate(halves)),
        is_small=lambda part: part.size <= 250_000,
        solve=stable,
    )
    return race(partial(program, values), {"NumPy": partial(stable, values)})


def start_cluster(seed: int) -> Outcome:
    def ours() -> None:
        with skel.processes(CORES):
            farm(abs).run([1, 2])

    def theirs() -> None:
        local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
        with LocalCluster(n_workers=CORES, **local) as cluster, Client(cluster) as client:
            client.gather(client.map(abs, [1, 2]))

    return race(ours, {"LocalCluster": theirs}, budget=3)


ROWS = [
    row("`farm`, 2 tiny items", "threads", tiny_items, "threads", 2),
    row("`farm`, 50,000 tiny items", "threads", tiny_items, "threads", 50_000),
    row("`farm`, 2 tiny items", "Dask", tiny_items, "Dask", 2),
    row("`farm`, 200,000 tiny items", "Dask", tiny_items, "Dask", 200_000),
    row("`farm`, 500 uneven items", "Dask", uneven_items),
    row("`pipe` of two farms, 50,000 tiny items", "threads", two_stages),
    row("`loop` of 1,000 empty rounds of `map` and `reduce`", "threads", rounds_on_threads, 1000),
    row("`loop` of 30 empty rounds of `map` and `reduce`", "Dask", rounds_on_dask, 30),
    row("`divide_and_conquer`, a stable sort of 2,000,000", "threads", merge_sort),
    row("`sort`, 4,000,000 numbers", "threads", sort_array),
    row("`sort`, a frame of 4,000,000 rows", "Dask", sort_frame),
    row("`scan`, 10,000,000 numbers", "threads", scan, "threads"),
    row("`scan`, 10,000,000 numbers", "Dask", scan, "Dask"),
    row("Start and stop two processes", "Dask", start_cluster),
]
