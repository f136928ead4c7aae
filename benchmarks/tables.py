"""Tables to classify, each made from a count of rows and a seed. The class is the last column."""

from __future__ import annotations

from functools import cache

import numpy as np
import pandas as pd

import skel
from benchmarks import ROOT
from benchmarks.agrawal import agrawal

ADULT = ROOT / "data" / "adult"
ADULT_ROWS, ADULT_TEST_ROWS = 32_561, 16_281


def split(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    return table.iloc[:, :-1], table.iloc[:, -1]


def ordinal_codes(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """What scikit-learn's trees need. Making it is not charged to their time."""
    coded = table.apply(lambda c: c.cat.codes.where(c.notna()) if c.dtype == "category" else c)
    X, y = split(coded)
    return np.ascontiguousarray(X, np.float32), y.to_numpy(np.int64)


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Categories as a plain `pandas.read_csv` would leave them."""
    return table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))


def adult(rows: int = ADULT_ROWS, seed: int = 0) -> pd.DataFrame:
    """The training file, then the test file, and round again."""
    table = _all_of_adult()
    return table.iloc[np.arange(rows) % len(table)].reset_index(drop=True)


@cache
def _all_of_adult() -> pd.DataFrame:
    return pd.concat([skel.read_table(ADULT / name) for name in ("adult.data", "adult.test")])


def loans(rows: int, seed: int, missing: float = 0.0) -> pd.DataFrame:
    return agrawal(rows, noise=0.05, missing=missing, seed=seed)


def gaussian(rows: int, seed: int, columns: int = 10, classes: int = 2) -> pd.DataFrame:
    """Normal columns. The class is the largest of some noisy linear scores of the first eight."""
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((rows, columns))
    scores = values[:, :8] @ rng.standard_normal((min(8, columns), classes))
    scores += 0.7 * rng.standard_normal(scores.shape)
    return _labelled(pd.DataFrame(values).add_prefix("x"), scores.argmax(axis=1))


def noise(rows: int, seed: int) -> pd.DataFrame:
    X, y = split(gaussian(rows, seed))
    return _labelled(X, np.random.default_rng(seed).permutation(y.cat.codes))


def categories(rows: int, seed: int, levels: tuple[int, ...]) -> pd.DataFrame:
    """A category for each count of levels, and a number. The first four columns matter."""
    rng = np.random.default_rng(seed)
    codes = [rng.integers(count, size=rows) for count in levels]
    effects = [rng.standard_normal(count)[code] for count, code in zip(levels, codes, strict=True)]
    X = pd.DataFrame({f"c{place}": _named(code) for place, code in enumerate(codes)})
    X.insert(0, "x", rng.standard_normal(rows))
    return _labelled(X, X["x"] + sum(effects[:3]) + rng.standard_normal(rows) > 0)


def stripes(rows: int, seed: int) -> pd.DataFrame:
    """The class changes every 50 values of one column, so each test can cut off only one run."""
    x = np.random.default_rng(seed).permutation(rows)
    return _labelled(pd.DataFrame({"x": x}), x // 50 % 2)


def in_order(rows: int, seed: int) -> pd.DataFrame:
    return loans(rows, seed).sort_values(["group", "salary"], ignore_index=True)


def _named(codes: object) -> pd.Categorical:
    return pd.Categorical(codes).rename_categories("k{}".format)


def _labelled(X: pd.DataFrame, classes: object) -> pd.DataFrame:
    return X.assign(label=_named(classes))
