"""The forms in which users hand a table over."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
from distributed import wait

import skel
from benchmarks.race import CORES
from benchmarks.tables import as_text

_IN_MEMORY = {
    "pandas": pd.DataFrame,
    "pandas, text": as_text,
    "polars": lambda X: pl.from_pandas(as_text(X)),
    "NumPy": lambda X: np.ascontiguousarray(X, np.float64),
    "NumPy, by columns": lambda X: np.asfortranarray(X, np.float64),
    "NumPy, float32": lambda X: np.ascontiguousarray(X, np.float32),
}


@contextmanager
def through(interface: str, X: Any) -> Iterator[Any]:
    """Give `X` in that form. For Dask, the block runs on local processes, which hold its parts."""
    if interface in _IN_MEMORY:
        yield _IN_MEMORY[interface](X)
        return
    with skel.processes(CORES) as cluster, cluster.client.as_current():
        if interface == "Dask, from memory":
            yield X
            return
        if interface == "Dask frame":
            parts = dd.from_pandas(X, npartitions=CORES)
        else:
            parts = da.from_array(np.asarray(X), (-(-len(X) // CORES), -1))
        parts = cluster.client.persist(parts)
        wait(parts)
        yield parts
