"""How to read a file, where the file cannot say."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from skel.tables.problems import DataError, quoted
from skel.tables.schema import Schema

FORMATS = ("csv", "c45", "parquet", "excel", "arff", "libsvm")
DATE_ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read_table`. None leaves a choice to the reader."""

    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    header_line: int | None = None  # counted from 1; 0 if there is no header
    missing: Sequence[str] = ()
    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()
    date: Sequence[str] = ()
    ignore: Sequence[str] = ()
    keep_case: bool = False
    keep_footer: bool = False

    def __post_init__(self) -> None:
        for name in ("missing", "numeric", "categorical", "date", "ignore"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, (value,))
        if self.format not in (None, *FORMATS):
            raise DataError(f"the format must be one of {quoted(FORMATS)}, not {self.format!r}")
        separator = self.separator
        if separator is not None and not (len(separator) == 1 and separator.isascii()):
            raise DataError(f"the separator must be one ASCII character, not {separator!r}")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise DataError(f"there is no encoding called {self.encoding!r}") from None
        if self.decimal not in (None, ".", ","):
            raise DataError(f"the decimal mark must be '.' or ',', not {self.decimal!r}")
        if self.header_line is not None and self.header_line < 0:
            raise DataError(f"the header's line must be 0 or more, not {self.header_line}")
        if self.date_order not in (None, *DATE_ORDERS):
            orders = quoted(DATE_ORDERS)
            raise DataError(f"the order of a date must be one of {orders}, not {self.date_order!r}")
        for one, other in combinations(("numeric", "categorical", "date"), 2):
            if both := sorted(set(getattr(self, one)) & set(getattr(self, other))):
                raise DataError(f"{quoted(both)} cannot be both {one} and {other}")

    def for_schema(self, schema: Schema | None) -> ReadOptions:
        """Add the marks for an unknown value that a model's training file had."""
        marks = [mark for column in schema or () for mark in column.missing]
        return (
            replace(self, missing=tuple(dict.fromkeys([*self.missing, *marks]))) if marks else self
        )
