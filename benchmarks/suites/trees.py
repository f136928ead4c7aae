"""Growing trees, rules and ensembles, beside C5.0 and scikit-learn."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.tree import DecisionTreeClassifier

import c45
from benchmarks import c50
from benchmarks.interfaces import through
from benchmarks.race import CORES, Outcome, Row, race, row
from benchmarks.tables import (
    ADULT_ROWS,
    ADULT_TEST_ROWS,
    adult,
    categories,
    gaussian,
    in_order,
    loans,
    noise,
    ordinal_codes,
    split,
    stripes,
)

Maker = Callable[[int, int], pd.DataFrame]


def sklearn_tree() -> DecisionTreeClassifier:
    return DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)


def fit(
    make: Maker, rows: int, interface: str, seed: int, weighted: bool = False, **options: Any
) -> Outcome:
    table = make(rows, seed)
    X, y = split(table)
    weights = np.random.default_rng(seed).uniform(0.2, 3, rows) if weighted else None
    with through(interface, X) as given:
        target = y.cat.codes.to_numpy() if "NumPy" in interface or "frame" in interface else y
        outcome = race(
            partial(c45.C45Classifier(**options).fit, given, target, weights),
            {"scikit-learn": partial(sklearn_tree().fit, *ordinal_codes(table), weights)},
        )
    theirs = c50.fit(table, weights=weights, subsets=options.get("subsets", False))
    return outcome.beside({"C5.0": theirs.seconds} if theirs else {})


def fitting(work: str, make: Maker, rows: int, interface: str = "pandas", **options: Any) -> Row:
    return row(f"{work}, {rows:,} rows", interface, fit, make, rows, interface, **options)


shops = partial(categories, levels=(3000, 40, 5))
FITS = [
    fitting("Adult", adult, ADULT_ROWS),
    fitting("Adult", adult, ADULT_ROWS, "pandas, text"),
    fitting("Adult", adult, ADULT_ROWS, "polars"),
    fitting("Adult", adult, ADULT_ROWS, "Dask, from memory"),
    fitting("Adult with `-s`", adult, ADULT_ROWS, subsets=True),
    fitting("Loans", loans, 20),
    fitting("Loans", loans, 1_000),
    fitting("Loans", loans, 100_000),
    fitting("Loans", loans, 1_000_000),
    fitting("Loans", loans, 300_000, "Dask, from memory"),
    fitting("Loans", loans, 300_000, "Dask frame"),
    fitting("Loans with `-g`", loans, 70_000, criterion="gain"),
    fitting("Loans, 5% unknown", partial(loans, missing=0.05), 100_000),
    fitting("Loans, half unknown", partial(loans, missing=0.5), 60_000),
    fitting("Loans, fractional weights", loans, 70_000, weighted=True),
    fitting("Loans, sorted", in_order, 70_000),
    fitting("4 columns, 3 classes", partial(gaussian, columns=4, classes=3), 150, "NumPy"),
    fitting("12 columns", partial(gaussian, columns=12), 50_000, "NumPy, float32"),
    fitting("12 columns", partial(gaussian, columns=12), 50_000, "NumPy, by columns"),
    fitting("200 columns", partial(gaussian, columns=200), 20_000),
    fitting("2,000 columns", partial(gaussian, columns=2_000), 1_500, "NumPy"),
    fitting("20 classes", partial(gaussian, classes=20), 100_000),
    fitting("100 classes", partial(gaussian, classes=100), 20_000),
    fitting("25 categories", partial(categories, levels=(7,) * 25), 80_000),
    fitting("3,000 levels", shops, 60_000),
    fitting("3,000 levels with `-s`", shops, 60_000, subsets=True),
    fitting("3,000 levels with `-s -g`", shops, 60_000, subsets=True, criterion="gain"),
    fitting("Pure noise", noise, 30_000),
    fitting("A tree 1,200 deep", stripes, 60_000),
]


def against_c50(model: Any, make: Maker, rows: int, seed: int, **settings: Any) -> Outcome:
    """The note has each side's errors on rows that neither saw."""
    table = make(rows + ADULT_TEST_ROWS, seed)
    train, test = table[:rows], table[rows:]
    outcome = race(partial(model.fit, *split(train)))
    errors = f"{1 - model.score(*split(test)):.1%} errors"
    if theirs := c50.fit(train, test, **settings):
        return outcome.beside({"C5.0": theirs.seconds}).noting(f"{errors} to {theirs.errors:.1%}")
    return outcome.noting(errors)


def rules(make: Maker, rows: int, seed: int, subsets: bool = False) -> Outcome:
    model = c45.C45RulesClassifier(subsets=subsets)
    return against_c50(model, make, rows, seed, rules=True, subsets=subsets)


def boost(make: Maker, rows: int, seed: int) -> Outcome:
    return against_c50(c45.C45BoostClassifier(), make, rows, seed, trials=10)


def in_fits(table: pd.DataFrame, outcome: Outcome) -> Outcome:
    one = race(partial(c45.C45Classifier().fit, *split(table)))
    return outcome.noting(f"{outcome.seconds / one.seconds:.1f} fits")


def folds(make: Maker, rows: int, seed: int) -> Outcome:
    table = make(rows, seed)
    theirs = partial(cross_val_score, sklearn_tree(), *ordinal_codes(table), cv=10, n_jobs=CORES)
    theirs()  # starts its workers
    return in_fits(
        table, race(partial(c45.cross_validate, *split(table)), {"scikit-learn": theirs})
    )


def grid(make: Maker, rows: int, seed: int) -> Outcome:
    table, sizes = make(rows, seed), [2, 5, 20, 50]
    search = GridSearchCV(sklearn_tree(), {"min_samples_leaf": sizes}, refit=False, n_jobs=CORES)
    theirs = partial(search.fit, *ordinal_codes(table))
    theirs()
    ours = partial(c45.cross_validate, *split(table), folds=5, min_cases=sizes)
    return race(ours, {"scikit-learn": theirs})


def windows(make: Maker, rows: int, seed: int) -> Outcome:
    table = make(rows, seed)
    return in_fits(table, race(partial(c45.C45Classifier(trials=10).fit, *split(table))))


gappy, twenty = partial(loans, missing=0.2), partial(gaussian, classes=20)
METHODS = [
    row("Rules, Adult", "pandas", rules, adult, ADULT_ROWS),
    row("Rules with `-s`, Adult", "pandas", rules, adult, ADULT_ROWS, subsets=True),
    row("Rules, 500 loans", "pandas", rules, loans, 500),
    row("Rules, 40,000 loans, a fifth unknown", "pandas", rules, gappy, 40_000),
    row("Rules, 20,000 rows, 20 classes", "pandas", rules, twenty, 20_000),
    row("Ten rounds of boosting, Adult", "pandas", boost, adult, ADULT_ROWS),
    row("Ten rounds of boosting, 500 loans", "pandas", boost, loans, 500),
    row("Ten rounds of boosting, 10,000 rows, 20 classes", "pandas", boost, twenty, 10_000),
    row("Ten folds, Adult", "pandas", folds, adult, ADULT_ROWS),
    row("Ten folds, 300 loans", "pandas", folds, loans, 300),
    row("Ten folds, 50,000 loans", "pandas", folds, loans, 50_000),
    row("Four settings in five folds, 20,000 loans", "pandas", grid, loans, 20_000),
    row("Ten trials of windowing, Adult", "pandas", windows, adult, ADULT_ROWS),
]
