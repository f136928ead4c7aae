"""Time and judge rule sets, from a pandas frame to the ordered rules.

    python benchmarks/rules.py settings            cross-validate settings on Adult's training file
    python benchmarks/rules.py peers [TABLE...]    beside C5.0's rules, on rows that neither saw
    python benchmarks/rules.py size [TABLE...]     time and memory at ten times the rows
    python benchmarks/rules.py workers [TABLE...]  one thread, all threads, and Dask processes

C5.0 is conda-forge's `r-c50`; its `Rscript` must be on the path.
"""

from __future__ import annotations

import itertools
import sys
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from agrawal import agrawal
from sklearn.model_selection import StratifiedKFold
from tree_peers import c50_rules
from tree_tables import ADULT, gaussian
from trees import row, seconds

import c45
import skel

GENERATORS: dict[str, Callable[[int], pd.DataFrame]] = {
    "loans": partial(agrawal, noise=0.05),
    "unknowns": partial(agrawal, noise=0.05, missing=0.05, seed=1),
    "oblique": partial(gaussian, columns=10, classes=2),
    "20-classes": partial(gaussian, columns=10, classes=20),
}


def tables(name: str, rows: int = 100_000) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For training, and for testing."""
    if name == "adult":
        return skel.read_table(ADULT / "adult.data"), skel.read_table(ADULT / "adult.test")
    table = GENERATORS[name](rows + 20_000)
    return table[:rows], table[rows:]


def fitting(table: pd.DataFrame, **options: object) -> Callable[[], c45.C45RulesClassifier]:
    return partial(c45.C45RulesClassifier(**options).fit, table.iloc[:, :-1], table.iloc[:, -1])


def error(model: c45.C45Classifier | c45.C45RulesClassifier, table: pd.DataFrame) -> float:
    return float(np.mean(model.predict(table.iloc[:, :-1]) != table.iloc[:, -1].to_numpy()))


def settings(_: list[str]) -> None:
    table = skel.read_table(ADULT / "adult.data")
    folds = list(StratifiedKFold(10, shuffle=True, random_state=0).split(table, table["class"]))
    row("subsets", "prune", "rule_cost", "errors", "rules")
    for subsets, prune, cost in itertools.product([False, True], [True, False], [None, 0.25, 0.5]):
        results = []
        for train, test in folds:
            model = fitting(table.iloc[train], subsets=subsets, prune=prune, rule_cost=cost)()
            results.append((error(model, table.iloc[test]), len(model.rules_)))
        errors, size = np.mean(results, axis=0)
        row(subsets, prune, cost, f"{errors:.2%}", f"{size:.0f}")


def peers(names: list[str]) -> None:
    row("Table", "Value groups", "s", "rules", "errors", "C5.0, s", "rules", "errors", "ratio")
    for name, subsets in itertools.product(names or ["adult", *GENERATORS], (False, True)):
        train, test = tables(name, 30_000)
        fit = fitting(train, subsets=subsets)
        model = fit()
        (taken,) = seconds(fit, budget=0.5)
        ours = f"{taken:.3f}", len(model.rules_), f"{error(model, test):.2%}"
        theirs, size, errors = c50_rules(train, test, subsets)
        row(name, subsets, *ours, theirs, size, f"{errors:.2%}", f"{theirs / taken:.1f}")


def size(names: list[str]) -> None:
    row("Table", "Rows", "s", "of which the tree", "peak MB", "rules", "errors", "the tree's")
    fitting(tables("loans", 1000)[0])()
    for name, rows in itertools.product(names or GENERATORS, (100_000, 1_000_000)):
        train, test = tables(name, rows)
        fit, tree = fitting(train), c45.C45Classifier()
        grow = partial(tree.fit, train.iloc[:, :-1], train.iloc[:, -1])
        times = [f"{taken:.2f}" for taken in seconds(fit, grow, budget=0.5)]
        tracemalloc.start()  # it sees every array, since no kernel allocates
        model = fit()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        errors = [f"{error(each, test):.2%}" for each in (model, tree)]
        row(name, f"{rows:,}", *times, f"{peak / 1e6:.0f}", len(model.rules_), *errors)


def workers(names: list[str]) -> None:
    cores = skel.current().workers
    row("Table", "1 thread, s", f"{cores} threads, s", "ratio", f"{cores} processes, s")
    for name in names or ["adult", "loans", "20-classes"]:
        train = tables(name)[0]
        fit = fitting(train)
        fit()
        one, many = seconds(fitting(train, n_jobs=1), fit, budget=1)
        with skel.processes(cores):
            fit()
            (remote,) = seconds(fit, budget=1)
        row(name, f"{one:.3f}", f"{many:.3f}", f"{one / many:.2f}", f"{remote:.3f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (settings, peers, size, workers)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[1]](sys.argv[2:])
