"""Find the columns that deserve a second look: empty, constant, or like an ID."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c45.models.notices import Notice
from skel.tables import CATEGORICAL, NUMERIC, Column, Schema, Table

if TYPE_CHECKING:
    from skel.tables.partitioned.parts import Block
    from skel.tables.partitioned.table import PartitionedTable

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key))$|[a-z]I[dD]$")
_GLANCES = 16, 512  # rows that are enough to show that most columns are ordinary
_LEAST_ROWS, _LEAST_RISING = 10, 50
_DISTINCT = 0.9


class _Profile(NamedTuple):
    """Of a column's known values, in one run of rows."""

    n_known: int
    least: float
    greatest: float
    total: float
    whole: bool
    rising: bool
    levels: NDArray[np.intp] | None  # the codes that occur


def find_notices(table: Table | PartitionedTable) -> tuple[Notice, ...]:
    if isinstance(table, Table):
        runs = [_profiles(table, table.schema, table.n_rows)]
    else:
        runs = table.map(_profiles, table.schema, table.n_rows)
    return tuple(
        Notice(column.name, kind)
        for column, profiles in zip(table.schema, zip(*runs, strict=True), strict=True)
        if None not in profiles and (kind := _kind(column, profiles, table.n_rows))
    )


def _profiles(rows: Table | Block, schema: Schema, n_rows: int) -> list[_Profile | None]:
    return [
        None
        if any(_is_ordinary(column, values[:size], n_rows) for size in _GLANCES)
        else _profile(column, values)
        for column, values in zip(schema, rows.columns, strict=True)
    ]


def _known(column: Column, values: NDArray[Any]) -> NDArray[Any]:
    known: NDArray[Any] = values[values >= 0 if column.kind == CATEGORICAL else values == values]
    return known


def _is_ordinary(column: Column, first: NDArray[Any], n_rows: int) -> bool:
    """Whether the first values show that a column is neither constant nor an ID."""
    known = _known(column, first).tolist()
    n_distinct = len(set(known))
    if n_distinct < 2:
        return False
    if column.kind == CATEGORICAL:
        return 2 * len(column.levels) < _DISTINCT * n_rows
    if column.content != NUMERIC or any(value % 1 for value in known):
        return True
    is_scattered = max(known) - min(known) >= n_rows and known != sorted(known)
    return (n_distinct < len(known) or is_scattered) and not _ID_NAME.search(column.name)


def _profile(column: Column, values: NDArray[Any]) -> _Profile:
    known = _known(column, values)
    if not len(known):
        return _Profile(0, np.inf, -np.inf, 0, True, True, None)
    least, greatest = known.min().item(), known.max().item()
    if column.kind == CATEGORICAL:
        codes = np.flatnonzero(np.bincount(known))
        return _Profile(len(known), least, greatest, 0, True, False, codes)
    whole = known.dtype.kind != "f" or bool((known == known.round()).all())
    rising = bool((known[1:] > known[:-1]).all())
    total = known.sum(dtype=np.float64) if whole and max(-least, greatest) < 2**64 else np.nan
    return _Profile(len(known), least, greatest, total, whole, rising, None)


def _kind(column: Column, profiles: Sequence[_Profile], n_rows: int) -> str | None:
    runs = [run for run in profiles if run.n_known]
    if not runs:
        return "empty"
    n_known = sum(run.n_known for run in runs)
    least, greatest = min(run.least for run in runs), max(run.greatest for run in runs)
    if least == greatest:
        return "constant"
    if n_known < max(_LEAST_ROWS, n_rows / 2):
        return None
    if column.kind == CATEGORICAL:
        codes = np.concatenate([run.levels for run in runs if run.levels is not None])
        return "id" if np.count_nonzero(np.bincount(codes)) >= _DISTINCT * n_known else None
    if column.content != NUMERIC or not all(run.whole for run in runs):
        return None
    span, mean = greatest - least + 1, sum(run.total for run in runs) / n_known
    numbered = span == n_known and abs(mean - (least + greatest) / 2) < 1e-6
    rising = n_known >= _LEAST_RISING and all(run.rising for run in runs)
    rising = rising and all(a.greatest < b.least for a, b in pairwise(runs))
    named = _ID_NAME.search(column.name) and span >= _DISTINCT * n_known
    return "id" if numbered or rising or named else None
