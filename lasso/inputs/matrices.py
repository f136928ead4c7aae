"""Telling the forms of X apart, and checking those that are matrices of numbers."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from lasso.arrays import Matrix
from skel.tables import DataError
from skel.tables.partitioned import is_partitioned


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns") or hasattr(X, "collect_schema")


def is_in_parts(X: Any) -> bool:
    """Whether X is a table that workers must read: a Dask frame, or files."""
    return is_partitioned(X) and not is_dask_array(X)


def is_on_workers(X: Any) -> bool:
    """Whether X is such a table, read and left on a cluster."""
    return type(X).__name__ == "PartitionedTable"  # importing the class would load pandas


def is_dask_array(X: Any) -> bool:
    return hasattr(X, "dask") and hasattr(X, "chunks")


def as_numbers(X: Any) -> Matrix:
    """Return an array, a sparse matrix or a Dask array of real numbers in two dimensions."""
    if not (sparse.issparse(X) or is_dask_array(X)):
        X = np.ma.filled(X.astype(float), np.nan) if np.ma.is_masked(X) else np.asarray(X)
    if X.dtype.kind == "c":
        raise DataError("Complex data not supported")
    if X.ndim != 2:
        raise DataError(
            f"X must be a table of rows and columns, not of shape {X.shape}. Reshape your data "
            "with X.reshape(-1, 1) if it is one column, or X.reshape(1, -1) if it is one row"
        )
    for size, unit in zip(X.shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise DataError(
                f"X has 0 {unit}(s) (shape={X.shape}) while a minimum of 1 is required."
            )
    try:
        return X if X.dtype.kind in "biuf" else X.astype(np.float64)
    except ValueError as error:
        raise DataError(f"{error}: only a frame, and a model of one, may hold text") from None


def require_finite(matrix: Matrix, first_row: int = 0, first_column: int = 0) -> None:
    """Raise an error that names the first NaN or infinity, if there is one."""
    entries = sparse.coo_array(matrix) if sparse.issparse(matrix) else None
    values = matrix if entries is None else entries.data
    if (finite := np.isfinite(values)).all():
        return
    at = np.unravel_index(finite.argmin(), finite.shape)
    row, column = at if entries is None else (entries.row[at], entries.col[at])
    what = "NaN (only in a frame is that a missing value)" if np.isnan(values[at]) else "infinity"
    raise DataError(f"X[{first_row + row}, {first_column + column}] is {what}")


def frame_numbers(frame: Any) -> Matrix | None:
    """A pandas frame of plain numbers as one array, which is often a view; else None."""
    if type(frame).__module__.partition(".")[0] != "pandas" or frame.ndim != 2 or frame.empty:
        return None
    plain = all(
        isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in set(frame.dtypes.tolist())
    )
    distinct = len(set(map(str, frame.columns.tolist()))) == frame.shape[1]
    return frame.to_numpy() if plain and distinct else None
