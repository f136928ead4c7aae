"""Using a fitted model: predicting, saving, loading and exporting."""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from sklearn import linear_model
from sklearn.tree import export_graphviz, export_text

import c45
import lasso
from benchmarks.interfaces import through
from benchmarks.race import Outcome, Row, race, row
from benchmarks.suites.trees import sklearn_tree
from benchmarks.tables import adult, as_text, gaussian, loans, ordinal_codes, split


class Pair(NamedTuple):
    """Our model and scikit-learn's, with rows as each takes them."""

    ours: Any
    theirs: Any
    X: pd.DataFrame
    codes: np.ndarray


def trees(table: pd.DataFrame, **options: Any) -> Pair:
    """Trees of the same size."""
    ours, (codes, labels) = c45.C45Classifier(**options).fit(*split(table)), ordinal_codes(table)
    theirs = sklearn_tree().set_params(max_leaf_nodes=(ours.model_.n_nodes + 1) // 2)
    return Pair(ours, theirs.fit(codes, labels), split(table)[0], codes)


def linear(ours: Any, theirs: Any, classes: int, seed: int) -> Pair:
    X, y = split(gaussian(5_000, seed, columns=30, classes=classes))
    y, codes = y.cat.codes.to_numpy(), np.ascontiguousarray(X)
    return Pair(ours.fit(X, y), theirs.fit(codes, y), X, codes)


MODELS: dict[str, Callable[[int], Pair]] = {
    "Adult's tree": lambda seed: trees(adult()),
    "a tree on numbers": lambda seed: trees(gaussian(30_000, seed)),
    "a tree with half unknown": lambda seed: trees(loans(30_000, seed, missing=0.5)),
    "a tree of 100 classes": lambda seed: trees(gaussian(5_000, seed, classes=100)),
    "a large tree": lambda seed: trees(gaussian(150_000, seed, classes=6), prune=False),
    "the lasso": partial(linear, lasso.Lasso(0.01), linear_model.Lasso(0.01), 2),
    "logistic": partial(linear, lasso.LogisticRegression(), linear_model.LogisticRegression(), 5),
}


@cache
def fitted(model: str, seed: int) -> Pair:
    return MODELS[model](seed)


def from_text(predict: Callable[[Any], Any], X: pd.DataFrame) -> Callable[[], Any]:
    """scikit-learn needs codes. polars makes them faster than its `OrdinalEncoder` or pandas."""
    text, kinds = pl.from_pandas(as_text(X)), X.select_dtypes("category").dtypes
    codes = [
        pl.col(name).cast(pl.Enum(kind.categories)).to_physical() for name, kind in kinds.items()
    ]
    return lambda: predict(text.with_columns(codes).cast(pl.Float32).to_numpy())


def predict(model: str, method: str, rows: int, interface: str, seed: int) -> Outcome:
    """scikit-learn gets numbers in the same form, and for Dask the same parts."""
    pair = fitted(model, seed)
    picks = np.random.default_rng(seed).integers(len(pair.X), size=rows)
    ours, theirs = getattr(pair.ours, method), getattr(pair.theirs, method)
    X, codes = pair.X.iloc[picks].reset_index(drop=True), pair.codes[picks]
    with through(interface, X) as given:
        if interface == "Dask frame":
            scored = given.map_partitions(
                lambda part: pd.Series(theirs(part.to_numpy())), meta=(None, float)
            )
            return race(lambda: ours(given).compute(), {"scikit-learn": scored.compute})
        if interface in ("pandas, text", "polars"):
            return race(partial(ours, given), {"scikit-learn": from_text(theirs, X)})
        numbers = given if "NumPy" in interface else pd.DataFrame(codes)
        return race(partial(ours, given), {"scikit-learn": partial(theirs, numbers)})


def predicting(model: str, rows: int, interface: str, method: str = "predict") -> Row:
    work = f"`{method}`, {model}, " + ("one row" if rows == 1 else f"{rows:,} rows")
    return row(work, interface, predict, model, method, rows, interface)


def sized(pair: Pair, outcome: Outcome) -> Outcome:
    nodes = getattr(pair.ours.model_, "n_nodes", None)
    return outcome.noting(f"{nodes:,} nodes") if nodes else outcome


def store(model: str, load: Callable[[Path], Any], seed: int) -> Outcome:
    """Pickle is the only way that scikit-learn has. It checks nothing, and can run any code."""
    pair = fitted(model, seed)
    with tempfile.TemporaryDirectory() as folder:
        file, dump = Path(folder, "model.json"), Path(folder, "model.pickle")

        def ours() -> None:
            pair.ours.save(file)
            load(file)

        def theirs() -> None:
            dump.write_bytes(pickle.dumps(pair.theirs))
            pickle.loads(dump.read_bytes())

        return sized(pair, race(ours, {"pickle": theirs}))


def export(model: str, method: str, seed: int) -> Outcome:
    pair = fitted(model, seed)
    peers = {"to_text": partial(export_text, max_depth=10**6), "to_dot": export_graphviz}
    theirs = {"scikit-learn": partial(peers[method], pair.theirs)} if method in peers else {}
    return sized(pair, race(getattr(pair.ours, method), theirs))


def with_a_tree(method: str, peer: str | None, seed: int) -> Outcome:
    pair = fitted("Adult's tree", seed)
    theirs = {"scikit-learn": partial(getattr(pair.theirs, peer), pair.codes)} if peer else {}
    return race(partial(getattr(pair.ours, method), pair.X), theirs)


def by_ensemble(model: Any, seed: int) -> Outcome:
    X, y = split(loans(300_000, seed))
    return race(partial(model.fit(X[:30_000], y[:30_000]).predict, X))


MANY = 1_000_000
ROWS = [
    predicting("Adult's tree", 1, "pandas"),
    predicting("Adult's tree", MANY, "pandas"),
    predicting("Adult's tree", MANY, "pandas, text"),
    predicting("Adult's tree", MANY, "polars"),
    predicting("a tree on numbers", 1, "NumPy"),
    predicting("a tree on numbers", 1, "NumPy", "predict_proba"),
    predicting("a tree on numbers", MANY, "NumPy, float32"),
    predicting("a tree on numbers", MANY, "NumPy, by columns"),
    predicting("a tree on numbers", MANY, "Dask frame"),
    predicting("a tree with half unknown", 200_000, "pandas"),
    predicting("a tree of 100 classes", 200_000, "NumPy", "predict_proba"),
    predicting("the lasso", 1, "NumPy"),
    predicting("the lasso", 1, "pandas"),
    predicting("the lasso", MANY, "NumPy"),
    predicting("the lasso", MANY, "pandas"),
    predicting("the lasso", MANY, "Dask frame"),
    predicting("logistic", 1, "NumPy", "predict_proba"),
    predicting("logistic", MANY, "NumPy", "predict_proba"),
    predicting("logistic", MANY, "NumPy, float32"),
    row("`predict`, rules, 300,000 rows", "pandas", by_ensemble, c45.C45RulesClassifier()),
    row("`predict`, boosting, 300,000 rows", "pandas", by_ensemble, c45.C45BoostClassifier()),
    row("`apply`, Adult's tree and rows", "pandas", with_a_tree, "apply", "apply"),
    row("`explain`, Adult's tree and rows", "pandas", with_a_tree, "explain", None),
    row("Save and load Adult's tree", "file", store, "Adult's tree", c45.load),
    row("Save and load a large tree", "file", store, "a large tree", c45.load),
    row("Save and load the lasso", "file", store, "the lasso", lasso.load),
    row("`to_text`, Adult's tree", "Python", export, "Adult's tree", "to_text"),
    *(
        row(f"`{method}`, a large tree", "Python", export, "a large tree", method)
        for method in ("to_text", "to_dot", "to_dict", "to_sql", "to_svg", "to_html")
    ),
]
