"""Names, values and conditions in SQL. Users' text enters a query only through this file."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from c45.views.conditions import Condition
from skel.tables import CATEGORICAL, Column, DataError, Level
from skel.tables.dates import date_text
from skel.tables.levels import meaning, numeric_marks
from skel.tables.problems import quoted, repeated

TableName = str | Sequence[str]  # a name, or the parts of a qualified one

_MOST_COLUMNS = 1600  # PostgreSQL's limit for a table; SQLite's is 2,000
_UNWRITABLE = re.compile("[\x00\ud800-\udfff]")
_NOT_NUMBERS = ("", "?", "NA", "nan", "-nan", "NaN")
_MIDNIGHT = "0000-00-00 00:00:00.000000"


class Source:
    """The columns that a query reads, each converted once to what its conditions compare.

    `select` is a query with those columns under their own names, after the `keys`: `row` (the row's
    position) and any ID. A query starts its own names with `prefix`, so none clashes with a user's.
    """

    def __init__(self, table: TableName, columns: Iterable[Column], id: str | None = None) -> None:
        self.columns = list(dict.fromkeys(columns))
        self._table = [table] if isinstance(table, str) else list(table)
        self._id = id
        names = [column.name for column in self.columns]
        _check_names(names)
        self.prefix = "c45_"
        while any(name.lower().startswith(self.prefix) for name in [*names, *self._table]):
            self.prefix += "_"
        self.row = f"{self.prefix}row"
        self.keys = self.row if id is None else f"{self.row}, {self.prefix}id"
        self._numeric = {column.name: _compares_numbers(column) for column in self.columns}
        self._spellings = {column.name: _spellings(column.levels) for column in self.columns}

    @property
    def select(self) -> str:
        # SQLite takes a quoted name that it cannot find for text, unless a table qualifies it.
        items = [f"ROW_NUMBER() OVER () AS {self.row}"]
        items += [] if self._id is None else [f"t.{identifier(self._id)} AS {self.prefix}id"]
        items += [f"{self._converted(c)} AS {identifier(c.name)}" for c in self.columns]
        table = ".".join(map(identifier, self._table))
        return "SELECT\n    " + ",\n    ".join(items) + f"\n  FROM {table} AS t"

    def outputs(self, values: Sequence[tuple[str, str]]) -> list[str]:
        """Write a result's columns: any ID, and then these values. Their names must differ."""
        if self._id is not None:
            values = [(self._id, f"{self.prefix}id"), *values]
        _check_names([name for name, _ in values])
        return [
            f"{value} AS {name if name == 'prediction' else identifier(name)}"
            for name, value in values
        ]

    def condition(self, condition: Condition) -> str:
        """Write a condition on `select`'s columns. For a missing value it is never true."""
        name = identifier(condition.column.name)
        if condition.column.is_date:
            return f"{name} {condition.operator} {moment(condition.threshold)}"
        if condition.operator != "in":
            return f"{name} {condition.operator} {number(condition.threshold)}"
        if self._numeric[condition.column.name]:
            values = [number(float(level)) for level in condition.levels]
        else:
            spellings = self._spellings[condition.column.name]
            values = [text(s) for level in condition.levels for s in spellings[level]]
        if len(values) == 1:
            return f"{name} = {values[0]}"
        return f"{name} IN ({', '.join(values)})" if values else "1 = 0"

    def _converted(self, column: Column) -> str:
        cell = f"t.{identifier(column.name)}"
        as_text = f"CAST({cell} AS TEXT)"
        if column.is_date:
            # SQLite has no type for dates, but ISO text of one length sorts as time does.
            iso = f"REPLACE(REPLACE(TRIM({as_text}), 'T', ' '), 'Z', '')"
            padded = f"{iso} || SUBSTR('{_MIDNIGHT}', LENGTH({iso}) + 1)"
            shortened = f"SUBSTR({padded}, 1, {len(_MIDNIGHT)})"
            return f"CASE WHEN {iso} LIKE '____-__-__%' THEN {shortened} END"
        if self._numeric[column.name]:
            # A database orders NaN above every number, and SQLite casts an empty cell to 0.
            as_number = f"CAST({cell} AS DOUBLE PRECISION)"
            for mark in filter(math.isfinite, numeric_marks(column.missing)):
                as_number = f"NULLIF({as_number}, {number(mark)})"
            words = ", ".join(map(text, (*_NOT_NUMBERS, *column.missing)))
            return f"CASE WHEN {as_text} NOT IN ({words}) THEN {as_number} END"
        spaced = any(str(level) != str(level).strip() for level in column.levels)
        return as_text if spaced else f"TRIM({as_text})"


@functools.lru_cache(maxsize=4096)
def identifier(name: str) -> str:
    """Quote a name.

    >>> print(identifier('size: "cm"'))
    "size: ""cm""\"
    """
    if not name:
        raise DataError("SQL cannot refer to a table or column with an empty name")
    return _enclosed(name, '"')


def text(value: str) -> str:
    return _enclosed(value, "'")


@functools.lru_cache(maxsize=4096)
def number(value: float) -> str:
    """Write a literal that is read as this very double, and not as a decimal.

    >>> number(75.0), number(0.1), number(1e-8)
    ('75', '0.1e0', '1e-08')
    """
    value = float(value)
    if value.is_integer() and abs(value) < 2**31:
        return str(int(value))
    digits = repr(value)
    # SQLite rounds twice, so it may misread digits that lie nearly halfway between two doubles.
    if abs(float(Decimal(digits) - Decimal.from_float(value))) > 0.4 * math.ulp(value):
        digits = f"{value:.17e}"
    return digits if "e" in digits else f"{digits}e0"


def moment(days: float) -> str:
    written = date_text(days)
    return text(written + _MIDNIGHT[len(written) :])


def class_literals(classes: Sequence[Level]) -> list[str]:
    """Write classes in one type, as a column needs: text, unless none is."""
    if all(type(level) is bool for level in classes):
        return [str(level).upper() for level in classes]
    if all(type(level) in (int, float) for level in classes):
        return [str(level) if type(level) is int else number(float(level)) for level in classes]
    return [text(str(level)) for level in classes]


def _enclosed(value: str, quote: str) -> str:
    if _UNWRITABLE.search(value):
        raise DataError(f"SQL cannot hold {quoted([value])}: it has a NUL or a lone surrogate")
    return quote + value.replace(quote, 2 * quote) + quote


def _check_names(names: Sequence[str]) -> None:
    if len(names) > _MOST_COLUMNS:
        raise DataError(
            f"the SQL would need {len(names):,} columns, and databases allow {_MOST_COLUMNS:,}"
        )
    folded = [name.encode(errors="replace").lower().decode() for name in names]  # only A to Z fold
    if twins := repeated(folded):
        alike = [name for name, key in zip(names, folded, strict=True) if key == twins[0]]
        raise DataError(f"SQL cannot tell the columns {quoted(alike)} apart; rename one")


def _compares_numbers(column: Column) -> bool:
    """Whole numbers past 2**53 compare as text, since doubles would merge them."""
    return column.kind != CATEGORICAL or all(
        type(level) is float or (type(level) is int and abs(level) < 2**53)
        for level in column.levels
    )


def _spellings(levels: Sequence[Level]) -> dict[Level, list[str]]:
    """List the texts that stand for each level. Where two could share one, its owner keeps it."""
    owners = {cast: level for level in levels for cast in _casts(level)}
    owners |= {str(level): level for level in levels}
    spellings: dict[Level, list[str]] = {level: [] for level in levels}
    for cast, level in owners.items():
        spellings[level].append(cast)
    return spellings


def _casts(level: Level) -> list[str]:
    """List the ways in which databases cast a level to text.

    A file's `True` and `007` are text to a model, but a database loads them as a boolean and a 7.
    """
    if isinstance(level, str) and (value := meaning(level)) == value:  # not NaN
        level = value
    if isinstance(level, bool):
        return [str(level), str(level).lower(), str(int(level)), str(float(level))]
    return [str(level), f"{level}.0"] if isinstance(level, int) else [str(level)]
