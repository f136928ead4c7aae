"""Check the formulas of docs/sizing.md against traces and Dask's own count of bytes."""

from __future__ import annotations

import dask.dataframe as dd
import numpy as np

import c45
import lasso
import skel
from benchmarks.tables import gaussian

ROWS, COLUMNS, LARGE = 400_000, 8, 60_000
SAMPLES, FEATURES = 2_000, 20_000


def sent(cluster: skel.Runtime) -> int:
    """The bytes that workers have sent, to each other and to the caller."""
    totals = cluster.client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
    return sum(totals.values())


def large_nodes(tree: dict) -> tuple[int, float]:
    """The number of levels that have large nodes, and those nodes' cases in all."""
    levels, cases, level = 0, 0.0, [tree]
    while level := [node for node in level if node["cases"] >= LARGE]:
        levels, cases = levels + 1, cases + sum(node["cases"] for node in level)
        level = [branch for node in level for branch in node.get("branches", [])]
    return levels, cases


def tree(cluster: skel.Runtime) -> str:
    table = dd.from_pandas(gaussian(ROWS, 0, COLUMNS), npartitions=4)
    model = c45.C45Classifier(prune=False, parallel_cases=LARGE)
    before = sent(cluster)
    with skel.trace() as trace:
        model.fit(table.drop(columns="label"), table["label"])
    levels, cases = large_nodes(model.to_dict())
    away = 1 - 1 / cluster.workers
    predicted = away * (11 * COLUMNS * cases + 2 * (8 * COLUMNS + 1) * ROWS)
    rounds = trace.summary().loc["deepen", "tasks"]
    return f"{levels} | {rounds} | {predicted / 1e6:.0f} | {(sent(cluster) - before) / 1e6:.0f}"


def linear(cluster: skel.Runtime) -> str:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((FEATURES, SAMPLES)).T
    y = X[:, :200] @ rng.standard_normal(200) + rng.standard_normal(SAMPLES)
    with skel.trace() as trace:
        lasso.Lasso(0.1).fit(X, y)
    passes = trace.summary().filter(like="correlate", axis=0).sum()
    rounds = passes["tasks"] / cluster.workers
    predicted = rounds * 8 * (SAMPLES * cluster.workers + FEATURES)
    return f"{rounds:.0f} | {predicted / 1e6:.2f} | {passes['bytes'] / 1e6:.2f}"


if __name__ == "__main__":
    print("| Workers | tree: levels | shuffles | MB by formula | MB moved | lasso: rounds | MB by formula | MB moved |")  # noqa: E501  # fmt: skip
    for workers in (1, 2, 4):
        with skel.processes(workers) as cluster:
            print(f"| {workers} | {tree(cluster)} | {linear(cluster)} |", flush=True)
