"""How near processes come to the ideal speed-up, and the memory of a long stream."""

import random

import psutil

import skel
from benchmarks.race import CORES
from benchmarks.report import line
from benchmarks.suites.skeletons import increment, spin, uneven
from benchmarks.timing import once


def speedup():
    chance = random.Random(0)
    loads = {
        "5,000 items of 1 ms": [0.001] * 5000,
        "Log-normal items, mean 3 ms": uneven(2000, seed=0),
        "Items of 0.1 ms, with 1% of 100 ms": [
            0.1 if chance.random() < 0.01 else 0.0001 for _ in range(5000)
        ],
    }
    for name, load in loads.items():
        alone = once(lambda load=load: [spin(item) for item in load])
        with skel.processes(CORES):
            skel.farm(spin).run([0] * 10)
            ours = once(lambda load=load: skel.farm(spin).run(load))
        print(line(name, f"{alone / CORES / ours:.0%} of the ideal speed-up"))


def stream():
    process = psutil.Process()
    for runtime in (skel.threads, skel.processes):
        with runtime(CORES):
            results = skel.farm(increment).stream(n for n in range(10_000_000))
            memory = [process.memory_info().rss / 1e6 for n in results if n % 500_000 == 0]
        peaks = f"{max(memory):.0f} MB; {max(memory[:2]):.0f} MB in its first tenth"
        print(line(f"A stream of 10,000,000 items, {runtime.__name__}", peaks))


if __name__ == "__main__":
    stream()
    speedup()
