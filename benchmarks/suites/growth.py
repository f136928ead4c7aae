"""Time and memory at ten times the size."""

from __future__ import annotations

import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

import c45
import lasso
import skel
from benchmarks.linear import workloads
from benchmarks.race import Growth, Row, race, row
from benchmarks.tables import adult, categories, gaussian, loans, split
from benchmarks.timing import Job

_pools = []  # Arrow crashes if a pool goes before its last buffer
_folder = tempfile.TemporaryDirectory()


def peak_bytes(job: Job) -> int:
    """What Python, NumPy and Arrow hold at most, beyond what they held before."""
    usual = pa.default_memory_pool()
    _pools.append(pa.proxy_memory_pool(usual))
    pa.set_memory_pool(_pools[-1])
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1] + _pools[-1].max_memory()
    finally:
        tracemalloc.stop()
        pa.set_memory_pool(usual)


def grow(prepare: Callable[[int, int], Job], size: int, seed: int) -> Growth:
    seconds, peaks = [], []
    for count in (size, 10 * size):
        job = prepare(count, seed)
        seconds.append(race(job).seconds)
        peaks.append(peak_bytes(job))
    return Growth(seconds, peaks)


def on_table(action: Callable[..., Any], make: Callable[..., Any], size: int, seed: int) -> Job:
    return partial(action, *split(make(size, seed)))


def on_matrix(action: Callable[..., Any], make: Callable[..., Any], size: int, seed: int) -> Job:
    data = make(seed, size)
    return partial(action, data.X, data.y)


def predicting(size: int, seed: int) -> Job:
    return partial(c45.C45Classifier().fit(*split(adult())).predict, adult(size))


def with_a_tree(action: Callable[[c45.C45Classifier], Any], size: int, seed: int) -> Job:
    return partial(action, c45.C45Classifier(prune=False).fit(*split(gaussian(size, seed))))


def save_and_load(model: c45.C45Classifier) -> None:
    model.save(path := Path(_folder.name, "model.json"))
    c45.load(path)


def reading(size: int, seed: int) -> Job:
    adult(size).to_csv(path := Path(_folder.name, "table.csv"), index=False)
    return partial(skel.read_table, path)


def farming(size: int, seed: int) -> Job:
    return partial(skel.farm(abs).run, range(size))


def sorting(size: int, seed: int) -> Job:
    values = np.random.default_rng(seed).random(size)
    return lambda: skel.sort(skel.partition(values)).gather()


def growing(work: str, size: int, prepare: Callable[..., Job], *args: Any) -> Row:
    return row(work.format(f"{size:,}"), "Python", grow, partial(prepare, *args), size)


def _wide(columns: int, seed: int) -> Any:
    return gaussian(3_000, seed, columns=columns)


def _levels(count: int, seed: int) -> Any:
    return categories(50_000, seed, levels=(count, 40, 5))


def _wide_matrix(seed: int, columns: int) -> workloads.Workload:
    return workloads.correlated_regression(seed, 500, columns, 0.6, 40)


def _path(X: Any, y: Any) -> Any:
    return lasso.path(lasso.Lasso(), X, y, alphas=20, eps=0.03)


_tree, _grouping = c45.C45Classifier().fit, c45.C45Classifier(subsets=True).fit
_by_gain = c45.C45Classifier(subsets=True, criterion="gain").fit
_rules, _boost = c45.C45RulesClassifier().fit, c45.C45BoostClassifier().fit
_tall = partial(workloads.correlated_regression, p=50, rho=0.6, n_active=20)
_logistic, _l1 = lasso.LogisticRegression().fit, lasso.LogisticRegression(l1_ratio=1).fit
_classes = partial(workloads.dense_classes, p=30, n_classes=8)
ROWS = [
    growing("A tree, {} loans", 1_000_000, on_table, _tree, loans),
    growing("A tree, {} loans, half unknown", 30_000, on_table, _tree, partial(loans, missing=0.5)),
    growing("A tree, {} rows, 20 classes", 30_000, on_table, _tree, partial(gaussian, classes=20)),
    growing("A tree, {} columns", 200, on_table, _tree, _wide),
    growing("A tree with `-s`, {} levels", 300, on_table, _grouping, _levels),
    growing("A tree with `-s -g`, {} levels", 300, on_table, _by_gain, _levels),
    growing("Rules, {} loans", 50_000, on_table, _rules, loans),
    growing("Rules, {} rows, 20 classes", 10_000, on_table, _rules, partial(gaussian, classes=20)),
    growing("Boosting, {} loans", 50_000, on_table, _boost, loans),
    growing("Ten folds, {} loans", 30_000, on_table, c45.cross_validate, loans),
    growing("Windowing, {} loans", 3_000, on_table, c45.C45Classifier(trials=10).fit, loans),
    growing("Predicting, {} rows", 300_000, predicting),
    growing("`to_text`, a tree of {} rows", 50_000, with_a_tree, c45.C45Classifier.to_text),
    growing("`to_sql`, a tree of {} rows", 50_000, with_a_tree, c45.C45Classifier.to_sql),
    growing("Saving and loading a tree of {} rows", 50_000, with_a_tree, save_and_load),
    growing("`Lasso`, {} x 50", 200_000, on_matrix, lasso.Lasso(0.01).fit, _tall),
    growing("`LassoCV`, {} x 50", 100_000, on_matrix, lasso.LassoCV().fit, _tall),
    growing("A path, 500 x {}", 10_000, on_matrix, _path, _wide_matrix),
    growing("Logistic, {} documents", 20_000, on_matrix, _logistic, workloads.text),
    growing("Logistic with L1, {} documents", 20_000, on_matrix, _l1, workloads.text),
    growing("Logistic, {} x 30, 8 classes", 50_000, on_matrix, _logistic, _classes),
    growing("Reading a CSV, {} rows", 100_000, reading),
    growing("`farm`, {} items", 100_000, farming),
    growing("`sort`, {} numbers", 1_000_000, sorting),
]
