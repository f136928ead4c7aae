"""The partitions of a Dask frame or array, each with its share of the target and the weights."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import dask
import numpy as np
import pandas as pd

import skel
from skel.store.collections import blocks_of_chunks
from skel.tables.frames import Frame, length, single_column, take
from skel.tables.problems import DataError


class Misaligned(DataError):
    """A series has as many partitions as its frame, but they are cut elsewhere."""


def count_partitions(X: Any) -> int:
    return int(X.numblocks[0] if hasattr(X, "chunks") else X.npartitions)


def unordered_levels(X: Any, y: Any) -> list[str]:
    """Name the categoricals whose levels Dask does not know, and so are in no declared order."""
    series = [X[name] for name, dtype in getattr(X, "dtypes", {}).items() if dtype == "category"]
    if hasattr(y, "npartitions") and isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        series.append(y)
    return [str(each.name or "y") for each in series if not each.cat.known]


def read_partitions(
    read: Callable[..., Any], X: Any, y: Any, weights: Any, *, in_step: bool = True
) -> skel.Blocks:
    """Make `read(index, X, y, weights)` of each partition, as the last step of Dask's own graph.

    So Dask frees each raw partition at once, and reads a source that X and y share only once.
    """
    companions = [each for each in (y, weights) if each is not None and not np.isscalar(each)]
    if in_step and hasattr(X, "divisions") and all(_is_cut_like(X, each) for each in companions):
        import dask.dataframe as dd

        rows = dd.map_partitions(
            _zipped,
            X,
            y,
            weights,
            meta=(None, object),
            align_dataframes=False,
            enforce_metadata=False,
        )
        steps = [dask.delayed(_read)(read, at, own) for at, own in enumerate(rows.to_delayed())]
        return blocks_of_chunks(rows, steps)
    if hasattr(X, "chunks"):
        X = X.rechunk({1: -1}) if X.ndim == 2 else X
        sizes = (X.copy().compute_chunk_sizes() if np.isnan(X.shape[0]) else X).chunks[0]
    else:
        sizes = X.map_partitions(len).compute()
    cuts = [0, *itertools.accumulate(sizes)]
    ys, ws = _cut(y, "y", cuts), _cut(weights, "sample_weight", cuts)
    shares = zip(
        X.to_delayed().flat if hasattr(X, "chunks") else X.to_delayed(), ys, ws, strict=True
    )
    return blocks_of_chunks(
        X, [dask.delayed(_read)(read, at, own) for at, own in enumerate(shares)]
    )


def _is_cut_like(X: Any, series: Any) -> bool:
    is_series = hasattr(series, "divisions")
    return bool(is_series and series.npartitions == X.npartitions)


def _zipped(X: Any, *companions: Any) -> tuple[Any, ...]:
    if any(np.ndim(each) and len(each) != len(X) for each in companions):
        raise Misaligned("X, y and sample_weight are cut at different rows")
    return X, *companions


def _read(read: Callable[..., Any], index: int, rows: tuple[Any, ...]) -> Any:
    with skel.serial():  # Dask already runs the partitions side by side
        return read(index, *rows)


def _cut(column: Any, default_name: str, cuts: list[int]) -> list[Any]:
    """Cut a column in the caller, which holds it meanwhile."""
    if column is None or np.isscalar(column):
        return [column] * (len(cuts) - 1)
    name, values = single_column(column, default_name)
    if length(values) != cuts[-1]:
        raise DataError(
            f"X and {default_name} have inconsistent numbers of samples: {cuts[-1]:,} and "
            f"{length(values):,}"
        )
    runs = (take(values, np.arange(start, stop)) for start, stop in itertools.pairwise(cuts))
    frames = (Frame([name], [run], length(run), named=True) for run in runs)
    return [dask.delayed(frame, traverse=False) for frame in frames]
