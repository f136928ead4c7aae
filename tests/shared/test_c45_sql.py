"""The SQL of every reference set's trees, run in SQLite and DuckDB."""

import sqlite3
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import c45
import skel

SETS = Path(__file__).resolve().parents[3] / "shared" / "c45" / "sets"
NAMES = sorted(folder.name for folder in SETS.iterdir())


def spoilt(frame):
    """Some of the rows, with a fifth of their cells unknown and a level that training never had."""
    rng = np.random.default_rng(0)
    frame = frame.sample(min(len(frame), 300), random_state=0)
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].astype("str").mask(rng.random(len(frame)) < 0.1, "unseen")
    return frame.mask(rng.random(frame.shape) < 0.2)


@pytest.mark.filterwarnings("ignore::skel.tables.DataWarning")
@pytest.mark.parametrize("subsets", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_sql_equals_predict(name, subsets):
    files = [SETS / name / f"{name}.{part}" for part in ("data", "test")]
    frames = [skel.read_table(file) for file in files if file.exists()]
    model = c45.C45Classifier(subsets=subsets)
    model.fit(frames[0].drop(columns="class"), frames[0]["class"])
    rows = pd.concat([*frames, spoilt(frames[0])], ignore_index=True)
    expected, sql = [(label,) for label in model.predict(rows)], model.to_sql()

    sqlite = sqlite3.connect(":memory:")
    rows.to_sql("data", sqlite, index=False)
    assert sqlite.execute(sql).fetchall() == expected
    with duckdb.connect() as duck:
        duck.register("data", rows)
        assert duck.execute(sql).fetchall() == expected
