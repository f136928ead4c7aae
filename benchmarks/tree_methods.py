"""Time what is built around the tree.

    python benchmarks/tree_methods.py boost [TABLE...]     ten rounds beside C5.0's ten
    python benchmarks/tree_methods.py tuned                the same on Adult, with settings chosen
                                                           by cross-validation on its training file
    python benchmarks/tree_methods.py cv [TABLE...]        ten folds, and ten trials, beside one fit
    python benchmarks/tree_methods.py predict [TABLE...]   beside scikit-learn, trees of one size
    python benchmarks/tree_methods.py levels               an ID column, and thousands of levels

C5.0 is conda-forge's `r-c50`; its `Rscript` must be on the path.
"""

from __future__ import annotations

import copy
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from tree_peers import c50_boosted, ordinal_codes, sklearn_tree
from tree_tables import ADULT, TABLES
from trees import fitting, row, seconds

import c45
import skel

BOOST_HEADER = "Table", "errors", "C5.0's", "skelmine, s", "C5.0, s", "ratio"


def split(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    return table.iloc[:, :-1], table.iloc[:, -1]


def train_and_test(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    table = TABLES[name]()
    if name == "adult":
        return table, skel.read_table(ADULT / "adult.test")
    return table[: 3 * len(table) // 4], table[3 * len(table) // 4 :]


def beside_c50(name: str, label: str, model: c45.C45BoostClassifier) -> None:
    """C5.0 runs with and without value groups, and is given the better of each figure."""
    train, test = train_and_test(name)
    errors = 1 - model.fit(*split(train)).score(*split(test))
    (ours,) = seconds(partial(model.fit, *split(train)), budget=1.5)
    runs = [c50_boosted(train, test, subsets) for subsets in (False, True)]
    theirs, their_errors = map(min, zip(*runs, strict=True))
    row(
        label, f"{errors:.2%}", f"{their_errors:.2%}", f"{ours:.3f}", theirs, f"{theirs / ours:.1f}"
    )


def boost(names: list[str]) -> None:
    row(*BOOST_HEADER)
    for name in names or ["adult", "100k"]:
        beside_c50(name, name, c45.C45BoostClassifier())


def tuned(_: list[str]) -> None:
    training = split(TABLES["adult"]())
    grid = {"min_cases": [15, 30, 60], "confidence": [0.001, 0.01, 0.05]}
    results = [
        c45.cross_validate(*training, folds=5, boost=10, subsets=subsets, **grid)
        for subsets in (False, True)
    ]
    best = min((result.best for result in results), key=lambda score: score.error)
    label = "adult, min_cases={min_cases:g}, confidence={confidence:g}, subsets={subsets}"
    label = label.format(**best.parameters)
    row(*BOOST_HEADER)
    beside_c50("adult", label, c45.C45BoostClassifier(**best.parameters))


def cv(names: list[str]) -> None:
    row("Table", "one fit, s", "ten folds, s", "ratio", "ten trials, s", "ratio")
    for name in names or ["adult", "100k"]:
        table = TABLES[name]()
        one, folds = seconds(fitting(table), partial(c45.cross_validate, *split(table)), budget=1)
        (trials,) = seconds(partial(c45.C45Classifier(trials=10).fit, *split(table)), budget=1)
        cells = (f"{taken:.3f} | {taken / one:.1f}" for taken in (folds, trials))
        row(name, f"{one:.3f}", *cells)


def predict(names: list[str]) -> None:
    """We take a frame and give names. scikit-learn takes codes, made for it, and gives codes."""
    peers = "scikit-learn on a frame", "ratio", "on an array", "ratio"
    row("Table", "nodes", "rows", "one thread, ms", "all threads, ms", *peers)
    for name in names or ["adult", "100k", "unknowns"]:
        table = TABLES[name]()
        ours = c45.C45Classifier().fit(*split(table))
        alone = c45.C45Classifier(n_jobs=1).fit(*split(table))
        codes, labels = ordinal_codes(table)
        on_array = sklearn_tree().set_params(max_leaf_nodes=(ours.model_.n_nodes + 1) // 2)
        on_frame = copy.deepcopy(on_array.fit(codes, labels))
        on_frame.feature_names_in_ = np.array(table.columns[:-1], object)
        for n_rows in (1_000_000, 1):
            picks = np.random.default_rng(0).integers(len(table), size=n_rows)
            X, array = split(table)[0].iloc[picks], np.ascontiguousarray(codes[picks])
            one, many, *theirs = seconds(
                partial(alone.predict, X),
                partial(ours.predict, X),
                partial(on_frame.predict, pd.DataFrame(array, columns=X.columns)),
                partial(on_array.predict, array),
                budget=0.4,
            )
            cells = [f"{1000 * taken:.3g}" for taken in (one, many)]
            cells += [f"{1000 * taken:.3g} | {taken / many:.1f}" for taken in theirs]
            row(name, ours.model_.n_nodes, f"{n_rows:,}", *cells)


def levels(_: list[str]) -> None:
    table, random = TABLES["100k"](), np.random.default_rng(0)
    extras = {"none": {}, "an ID": {"id": [f"r{n}" for n in range(len(table))]}}
    for n_levels in (500, 5000):
        codes = random.integers(n_levels, size=len(table))
        extras[f"{n_levels:,} levels"] = {"shop": pd.Categorical(codes)}
    warnings.filterwarnings("ignore", ".*looks like an ID")
    row("Column added to 100k", "s", "with -s, s")
    for label, extra in extras.items():
        wider = table.assign(**extra)[[*extra, *table.columns]]
        times = seconds(fitting(wider), fitting(wider, subsets=True), budget=0.3)
        row(label, *(f"{taken:.3f}" for taken in times))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (boost, tuned, cv, predict, levels)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[1]](sys.argv[2:])
