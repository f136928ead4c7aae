"""The tables that the tree benchmarks fit. The class is the last column."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from agrawal import agrawal

import skel

ADULT = Path(__file__).parents[1] / "data" / "adult"


def gaussian(rows: int, columns: int, classes: int, seed: int = 0) -> pd.DataFrame:
    """Normal columns. The class is the largest of some noisy linear scores of the first eight."""
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((rows, columns))
    scores = values[:, :8] @ rng.standard_normal((8, classes))
    scores += 0.7 * rng.standard_normal(scores.shape)
    frame = pd.DataFrame(values).add_prefix("x")
    return frame.assign(label=pd.Categorical(scores.argmax(axis=1)).rename_categories("k{}".format))


TABLES: dict[str, Callable[[], pd.DataFrame]] = {
    "adult": lambda: skel.read_table(ADULT / "adult.data"),
    "100k": partial(agrawal, 100_000, noise=0.05),
    "1m": partial(agrawal, 1_000_000, noise=0.05),
    "unknowns": partial(agrawal, 100_000, noise=0.05, missing=0.05, seed=1),
    "20-classes": partial(gaussian, 100_000, 10, 20),
    "200-columns": partial(gaussian, 20_000, 200, 2),
}
