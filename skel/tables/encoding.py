"""Frames and arrays as a schema and one array per column."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from skel.tables.contents import as_coded, as_moments, as_numbers, holds_dates, holds_numbers
from skel.tables.dates import days_of
from skel.tables.frames import Frame, Values, split_columns, take, values_of
from skel.tables.levels import (
    MISSING,
    Coded,
    match_levels,
    without_marks,
)
from skel.tables.parallel import ROWS_WORTH_A_TASK, each_column
from skel.tables.problems import (
    DataError,
    counted,
    quoted,
    require_columns,
    require_n_features,
    warn,
)
from skel.tables.schema import CATEGORICAL, NUMERIC, Column, Level, Schema, default_names

Unseen = dict[str, dict[Level, int]]  # by column: the rows of each level not in the schema

_FEW_ROWS = 32  # whose text is quicker to look up cell by cell
_FEW_CELLS = 1 << 14  # which are quicker to copy and check at once than column by column
_is_plain = operator.attrgetter("is_plain")
_held: ContextVar[Unseen | None] = ContextVar("skel.unseen", default=None)


class Table(NamedTuple):
    """A schema, and an array for each of its columns.

    Numbers keep their type and stride, with NaN for missing; codes have -1 for missing.
    The arrays may be the caller's own memory: never write to them.
    """

    schema: Schema
    columns: list[NDArray[Any]]
    n_rows: int
    unseen: Unseen

    @property
    def n_levels(self) -> list[int | None]:
        """The number of levels of each column, or None for a numeric one."""
        return [column.n_levels for column in self.schema]

    def report_unseen(self) -> None:
        """Warn of each column's unseen levels."""
        if (held := _held.get()) is not None:
            held.update(self.unseen)
            return
        for name, rows in self.unseen.items():
            warn(
                f"column {name!r} has levels that training did not, taken as unknown in "
                f"{counted(sum(rows.values()), 'row')}: {quoted(list(rows))}"
            )

    def n_missing(self) -> list[int]:
        """Count the missing values in each column."""
        return [
            int(np.count_nonzero(np.isnan(values) if column.kind == NUMERIC else values < 0))
            for column, values in zip(self.schema, self.columns, strict=True)
        ]


@contextmanager
def holding_unseen() -> Iterator[Unseen]:
    """Keep the counts that `report_unseen` would show, since they are of one piece of a table."""
    held: Unseen = {}
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


_Encoded = tuple[Column, NDArray[Any], dict[Level, int]]  # the last counts unseen levels


def encode(X: Any, *, rows: NDArray[np.intp] | None = None) -> Table:
    """Find the schema of a frame or an array, or of some of its `rows`, and encode it.

    Text, truth values and categoricals are categories. A categorical keeps its declared levels,
    used or not; other levels are sorted. An array's columns are named x0, x1 and so on.

    >>> import pandas as pd
    >>> table = encode(pd.DataFrame({"age": [30, 41], "town": ["York", None]}))
    >>> table.schema[1].levels, table.columns[1].tolist()
    (('York',), [0, -1])
    """
    frame = split_columns(X)
    n_rows = frame.n_rows if rows is None else len(rows)
    if n_rows == 0:
        raise DataError("the table has no rows")
    if not frame.columns:
        raise DataError(
            f"the table has 0 feature(s) (shape=({n_rows}, 0)) while a minimum of 1 is required."
        )
    columns = [take(values_of(column), rows) for column in frame.columns]
    return _encode_all(_infer, frame.names, columns, n_rows)


def encode_as(
    X: Any, schema: Schema, *, owner: str = "the model", unread: Container[int] = ()
) -> Table:
    """Encode a table as `schema` says. Unseen levels count as missing, and are reported.

    Columns match by name, and others are left out. They match by position if `X` is an array, or
    if the schema came from one. The categories at the positions `unread` are taken as missing.
    """
    if _is_ready(X, schema):
        return Table(schema, X.T, len(X), {})
    frame = split_columns(X)
    missing = np.full(frame.n_rows, MISSING, np.int8) if unread else None
    columns = [
        values_of(column)
        if missing is None or at not in unread
        else Coded(missing, schema[at].levels)
        for at, column in enumerate(_select(frame, schema, owner))
    ]
    return _encode_all(_conform, schema, columns, frame.n_rows)


def _is_ready(X: Any, schema: Schema) -> bool:
    """Tell whether this is a matrix whose transpose can stand for the list of its columns."""
    return (
        type(X) is np.ndarray
        and X.shape[1:] == (len(schema),)
        and X.dtype in (np.float64, np.float32)
        and all(map(_is_plain, schema))
        and not np.isinf(X).any()
    )


def _select(frame: Frame, schema: Schema, owner: str) -> list[Any]:
    names = [column.name for column in schema]
    if names == frame.names:
        return frame.columns
    by_name = dict(zip(frame.names, frame.columns, strict=True))
    from_array = names == default_names(len(names)) and by_name.keys().isdisjoint(names)
    if frame.named and not from_array:
        require_columns(names, frame.names)
        return [by_name[name] for name in names]
    require_n_features(len(frame.columns), len(names), owner)
    return frame.columns


def _encode_all(
    encode_one: Callable[[Any, Values], _Encoded],
    keys: Sequence[Any],
    columns: list[Values],
    n_rows: int,
) -> Table:
    def work(position: int) -> _Encoded:
        return encode_one(keys[position], columns[position])

    parts: list[_Encoded]
    if n_rows < ROWS_WORTH_A_TASK:
        parts = list(map(encode_one, keys, columns))
    else:
        text = [position for position, values in enumerate(columns) if _is_text(values)]
        farmed = dict(zip(text, each_column(work, text, n_rows), strict=True))
        parts = [farmed.get(position) or work(position) for position in range(len(columns))]
    schema, arrays, unseen = zip(*parts, strict=True) if parts else ((), (), ())
    _refuse_infinities(schema, arrays)
    by_name = {column.name: rows for column, rows in zip(schema, unseen, strict=True) if rows}
    return Table(schema, list(arrays), n_rows, by_name)


def _is_text(values: Values) -> bool:
    return isinstance(values, pa.ChunkedArray) or (
        isinstance(values, np.ndarray) and values.dtype.kind == "U"
    )


def _refuse_infinities(schema: Schema, arrays: Sequence[NDArray[Any]]) -> None:
    floats = [values for values in arrays if values.dtype.kind == "f"]
    if floats and any(np.count_nonzero(np.isinf(block)) for block in _in_few_blocks(floats)):
        for column, values in zip(schema, arrays, strict=True):
            if (infinite := np.isinf(values)).any():
                row = infinite.argmax() + 1
                raise DataError(f"column {column.name!r} is infinite in row {row}")


def _in_few_blocks(columns: list[NDArray[Any]]) -> list[NDArray[Any]]:
    """Give arrays that hold all the columns' values, and maybe others, and are quick to read."""
    n_cells, base = len(columns) * len(columns[0]), columns[0].base
    if n_cells <= _FEW_CELLS:
        return [np.concatenate(columns)]
    of_one_matrix = (
        isinstance(base, np.ndarray)
        and base.dtype == columns[0].dtype
        and base.size <= 2 * n_cells
        and all(values.base is base for values in columns)
    )
    return [base] if of_one_matrix and base is not None else columns


def _infer(name: str, values: Values) -> _Encoded:
    if holds_numbers(name, values):
        return _numeric_column(name), as_numbers(name, values), {}
    if holds_dates(values):
        return Column(name, is_date=True), days_of(as_moments(name, values)), {}
    codes, levels = as_coded(name, values)
    return Column(name, CATEGORICAL, levels), codes, {}


_numeric_column = functools.lru_cache(maxsize=4096)(Column)


def _conform(column: Column, values: Values) -> _Encoded:
    if column.is_date:
        return column, days_of(as_moments(column.name, values)), {}
    if column.kind == NUMERIC:
        numbers = as_numbers(column.name, values)
        return column, without_marks(numbers, column.missing) if column.missing else numbers, {}
    if not isinstance(values, Coded) and len(values) <= _FEW_ROWS:
        cells = values.tolist() if isinstance(values, np.ndarray) else values.to_pylist()
        codes = [column.text_codes.get(cell) if type(cell) is str else None for cell in cells]
        if None not in codes:
            return column, np.array(codes, np.int32), {}
    return column, *match_levels(as_coded(column.name, values), column.levels)
