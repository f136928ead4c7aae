"""How to read a file, where the file cannot say."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from skel.tables.problems import DataError, quoted

FORMATS = ("csv", "c45")


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read_table`. None leaves a choice to the reader."""

    format: str | None = None
    encoding: str = "utf-8"
    separator: str | None = None
    decimal: str | None = None
    header_line: int | None = None  # counted from 1; 0 if there is no header
    missing: Sequence[str] = ()
    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()
    ignore: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in ("missing", "numeric", "categorical", "ignore"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, (value,))
        if self.format not in (None, *FORMATS):
            raise DataError(f"the format must be one of {quoted(FORMATS)}, not {self.format!r}")
        separator = self.separator
        if separator is not None and not (len(separator) == 1 and separator.isascii()):
            raise DataError(f"the separator must be one ASCII character, not {separator!r}")
        if self.decimal not in (None, ".", ","):
            raise DataError(f"the decimal mark must be '.' or ',', not {self.decimal!r}")
        if self.header_line is not None and self.header_line < 0:
            raise DataError(f"the header's line must be 0 or more, not {self.header_line}")
        if both := sorted(set(self.numeric) & set(self.categorical)):
            raise DataError(f"{quoted(both)} cannot be both numeric and categorical")
