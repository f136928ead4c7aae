"""Take pandas, polars, Dask and Arrow tables, and arrays, apart into columns without copying."""

from __future__ import annotations

import weakref
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from skel.tables.levels import Coded, from_dictionary, listed, plain_levels
from skel.tables.problems import DataError, quoted, repeated
from skel.tables.schema import Level, default_names

# A numpy array, Arrow text (plain or coded), or a category whose levels are declared.
Values: TypeAlias = NDArray[Any] | pa.ChunkedArray | Coded

_LEVELS_BY_ID: dict[int, tuple[Level, ...]] = {}


class Frame(NamedTuple):
    names: list[str]
    columns: list[Any]  # each is for `values_of`
    n_rows: int
    named: bool  # False if the names are ours

    def only(self, name: str) -> Frame:
        return self._replace(names=[name], columns=[self.columns[self.names.index(name)]])


def split_columns(table: Any) -> Frame:
    if isinstance(table, Frame):
        return table
    table = _in_memory(table)
    if isinstance(table, pd.DataFrame):
        # The public `items` makes a Series of each column, which takes twenty times as long.
        names, columns = listed(table.columns), list(table._iter_column_arrays())
    elif isinstance(table, pa.Table):
        names, columns = table.column_names, table.columns
    elif _library(table) == "polars" and hasattr(table, "get_columns"):
        names, columns = table.columns, table.get_columns()
    else:
        matrix = _as_matrix(table)
        return Frame(default_names(matrix.shape[1]), list(matrix.T), len(matrix), named=False)
    names = [str(name) for name in names]
    if len(set(names)) < len(names):
        raise DataError(f"more than one column is named {quoted(repeated(names))}")
    return Frame(names, columns, len(table), named=True)


def single_column(values: Any, default_name: str) -> tuple[str, Values]:
    """Return the name and values of a series, a sequence or a table of one column."""
    if isinstance(values, Frame):
        return values.names[0], values_of(values.columns[0])
    if type(values) is np.ndarray and values.ndim == 1:
        return default_name, values
    values = _in_memory(values)
    if not isinstance(values, pd.Categorical | pa.Array | pa.ChunkedArray):
        values = values if hasattr(values, "shape") else _as_array(values)
        if len(values.shape) == 2 and values.shape[1] == 1:
            frame = split_columns(values)
            return frame.names[0] if frame.named else default_name, values_of(frame.columns[0])
        if len(values.shape) != 1:
            raise DataError(f"{default_name} should be a 1d array, not of shape {values.shape}")
    name = getattr(values, "name", None)
    return name if isinstance(name, str) and name else default_name, values_of(values)


def values_of(column: Any) -> Values:
    if type(column) is np.ndarray or isinstance(column, Coded):
        return column
    if _library(column) == "polars":
        return _from_polars(column)
    if isinstance(column, pd.Series | pd.Index):
        return column.to_numpy() if isinstance(column.dtype, np.dtype) else values_of(column.array)
    if isinstance(column, pd.Categorical):
        return Coded(column.codes, _levels_of(column.categories))
    if isinstance(column, pd.arrays.DatetimeArray):
        return column.to_numpy(f"datetime64[{column.unit}]")  # in UTC, if it has a zone
    if isinstance(column, pd.arrays.PeriodArray):
        return column.to_timestamp().to_numpy()
    if isinstance(column, pd.api.extensions.ExtensionArray):
        in_arrow = hasattr(column, "__arrow_array__") and not _holds_python_text(column)
        return _from_arrow(column.__arrow_array__()) if in_arrow else np.asarray(column)
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return _from_arrow(column)
    return np.asarray(column)


def _levels_of(categories: pd.Index) -> tuple[Level, ...]:
    """Listing them takes longer than scoring a row, and the rows of a frame share them."""
    key = id(categories)
    if (levels := _LEVELS_BY_ID.get(key)) is None:
        levels = _LEVELS_BY_ID[key] = plain_levels(listed(categories))
        weakref.finalize(categories, _LEVELS_BY_ID.pop, key, None)
    return levels


def length(values: Values) -> int:
    return len(values.codes if isinstance(values, Coded) else values)


def take(values: Values, rows: NDArray[np.intp] | None) -> Values:
    if rows is None:
        return values
    if isinstance(values, Coded):
        return Coded(values.codes[rows], values.levels)
    return values.take(rows)


def _library(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def _holds_python_text(column: Any) -> bool:
    return isinstance(column.dtype, pd.StringDtype) and column.dtype.storage == "python"


def _in_memory(table: Any) -> Any:
    library = _library(table)
    if library == "polars" and hasattr(table, "collect"):
        return table.collect()
    if library != "dask":
        return table
    whole = table.compute()
    if isinstance(whole, pd.DataFrame):
        for name in whole.select_dtypes("category"):
            whole[name] = _with_settled_levels(whole[name], table[name])
    return _with_settled_levels(whole, table) if isinstance(whole, pd.Series) else whole


def _with_settled_levels(series: pd.Series, lazy: Any) -> pd.Series:
    """Sort levels that Dask did not know, which would come in the order of the partitions."""
    if series.dtype != "category" or lazy.cat.known:
        return series
    return series.cat.reorder_categories(series.cat.categories.sort_values())


def _as_array(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.array(None), values.data)
    array = np.asarray(values)
    # numpy turns the numbers of a mixed list into text.
    mixed = array.dtype.kind in "US" and not isinstance(values, np.ndarray)
    return np.array(values, dtype=object) if mixed else array


def _as_matrix(table: Any) -> NDArray[Any]:
    if hasattr(table, "tocsr"):
        raise TypeError("sparse input is not supported here: pass X.toarray()")
    matrix = _as_array(table)
    if matrix.ndim != 2:
        raise DataError(
            f"X must be a table of rows and columns, not of shape {matrix.shape}. Reshape your "
            "data with X.reshape(-1, 1) if it is one column, or X.reshape(1, -1) if it is one row"
        )
    return matrix


def _from_polars(column: Any) -> Values:
    kind = type(column.dtype).__name__
    if kind.startswith(("Float", "Int", "UInt")):
        return column.to_numpy()
    # Only an Enum declares its levels; a Categorical's order is an accident of the session.
    in_arrow = column.to_arrow()
    return pa.chunked_array([in_arrow]) if kind == "Categorical" else _from_arrow(in_arrow)


def _from_arrow(column: Any) -> Values:
    kind = column.type
    if pa.types.is_primitive(kind):
        return column.to_numpy(zero_copy_only=False)
    if isinstance(column, pa.Array):
        column = pa.chunked_array([column])
    if pa.types.is_dictionary(kind):
        codes, dictionary = from_dictionary(column)
        return Coded(codes, plain_levels(dictionary.to_pylist()))
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return column
    if pa.types.is_string_view(kind):
        return column.cast(pa.large_string())
    return column.to_numpy()
