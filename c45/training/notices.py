"""Columns that deserve a second look: empty, constant, or like an ID."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skel.mining.model_file import ModelFile, require
from skel.tables import CATEGORICAL, NUMERIC, Column, Level, Schema, Table
from skel.tables.problems import counted, quoted

if TYPE_CHECKING:
    from skel.tables.partitioned.parts import Block
    from skel.tables.partitioned.table import PartitionedTable

_WORDS = {
    "id": "{} looks like an ID, which says nothing of new rows; consider leaving it out",
    "constant": "{} is constant, and cannot be tested",
    "empty": "{} is empty, and cannot be tested",
}
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key))$|[a-z]I[dD]$")
_GLANCE = 512  # rows that are enough to show that most columns are ordinary
_LEAST_ROWS, _LEAST_RISING = 10, 50
_DISTINCT = 0.9


class Notice(NamedTuple):
    """`kind` is "id", "constant" or "empty"."""

    column: str
    kind: str

    def __str__(self) -> str:
        return sentences([self])[0]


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


def sentences(notices: Iterable[Notice]) -> list[str]:
    """Word notices, a sentence for each kind."""
    names: dict[str, list[str]] = {}
    for column, kind in notices:
        names.setdefault(kind, []).append(column)
    return [
        _WORDS[kind].format(f"{'each of the columns' if own[1:] else 'column'} {quoted(own, 10)}")
        for kind, own in names.items()
    ]


def unseen_sentences(sample: str, unseen: dict[str, dict[Level, int]]) -> list[str]:
    return [
        f"column {name!r} has levels in {sample} that training did not, taken as unknown in "
        f"{counted(sum(rows.values()), 'row')}: {quoted(list(rows))}"
        for name, rows in unseen.items()
    ]


def notices_to_file(notices: Iterable[Notice]) -> dict[str, Any]:
    return {"notices": [notice._asdict() for notice in notices]}


def notices_from_file(file: ModelFile) -> tuple[Notice, ...]:
    """A kind that a later release adds is passed over."""
    notices = [Notice(entry["column"], entry["kind"]) for entry in file.details.get("notices", ())]
    names = {column.name for column in file.schema}
    require(all(notice.column in names for notice in notices), "a notice has no such column")
    return tuple(notice for notice in notices if notice.kind in _WORDS)


def _profiles(rows: Table | Block, schema: Schema, n_rows: int) -> list[_Profile | None]:
    return [
        None if _is_ordinary(column, values[:_GLANCE], n_rows) else _profile(column, values)
        for column, values in zip(schema, rows.columns, strict=True)
    ]


def _known(column: Column, values: NDArray[Any]) -> NDArray[Any]:
    return values[values >= 0 if column.kind == CATEGORICAL else values == values]


def _is_ordinary(column: Column, first: NDArray[Any], n_rows: int) -> bool:
    known = _known(column, first)
    if not len(known) or known.min() == known.max():
        return False
    if column.kind == CATEGORICAL:
        return 2 * len(column.levels) < _DISTINCT * n_rows
    if column.content != NUMERIC or (known != known.round()).any():
        return True
    return len(np.unique(known)) < len(known) and not _ID_NAME.search(column.name)


def _profile(column: Column, values: NDArray[Any]) -> _Profile:
    known = _known(column, values)
    if not len(known):
        return _Profile(0, np.inf, -np.inf, 0, True, True, None)
    least, greatest = known.min().item(), known.max().item()
    if column.kind == CATEGORICAL:
        codes = np.flatnonzero(np.bincount(known))
        return _Profile(len(known), least, greatest, 0, True, False, codes)
    whole, rising = bool((known == known.round()).all()), bool((known[1:] > known[:-1]).all())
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
