"""How a file writes its cells, and what a column of them is found to hold."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from skel.tables.levels import ALWAYS_MISSING
from skel.tables.options import ReadOptions
from skel.tables.problems import CellError

MISSING_AMONG_NUMBERS = (
    *("NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN"),
    *("NULL", "Null", "null", "None", "none", "NONE", "\\N"),
)


class Style(NamedTuple):
    missing: Sequence[str]  # the marks for an unknown value in any column
    decimal: str | None  # None if each column must show it
    doubt_points: bool  # whether 1.234 might be a thousand and more
    date_order: str | None  # None if each column must show it

    @classmethod
    def of(cls, options: ReadOptions, doubt_points: bool = False) -> Style:
        missing = (*ALWAYS_MISSING, *options.missing)
        return cls(missing, options.decimal, doubt_points, options.date_order)

    @property
    def gaps(self) -> tuple[str, ...]:
        """The marks for an unknown value among numbers or dates."""
        return *self.missing, *MISSING_AMONG_NUMBERS


class Parsed(NamedTuple):
    values: Any  # numbers, datetimes or a categorical; None if they are in doubt
    decimal: str | None = None  # the mark that the column shows to be in use
    date_order: str | None = None  # likewise
    doubt: CellError | None = None  # to raise, unless another column settles it
    note: str | None = None


def without_gaps(cells: Any, style: Style) -> Any:
    """Trim the cells, and blank those that stand for a missing number or date."""
    cells = pc.utf8_trim_whitespace(cells)
    return blanked(cells, style.gaps)


def blanked(cells: Any, marks: Sequence[str]) -> Any:
    found = pc.is_in(cells, options=_lookup(tuple(marks)))
    return pc.if_else(found, None, cells) if pc.any(found).as_py() else cells


@functools.lru_cache(maxsize=16)
def _lookup(marks: tuple[str, ...]) -> pc.SetLookupOptions:
    return pc.SetLookupOptions(pa.array(marks, pa.string()))
