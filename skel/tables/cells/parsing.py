"""Give each column of text its kind. What one column leaves in doubt, another may settle."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from skel.tables.cells.dates import iso_moments, look_like_dates, parse_dates
from skel.tables.cells.numbers import finished, read_numbers
from skel.tables.cells.strays import Words, are_strays, refuse_stray_words
from skel.tables.cells.style import Parsed, Style, blanked, without_gaps
from skel.tables.cells.text import first_row, holds_digits, written_out
from skel.tables.dates import date_text, days_of
from skel.tables.levels import ALWAYS_MISSING, distinct_texts, in_sorted_order
from skel.tables.parallel import each_column
from skel.tables.problems import CellError, quoted, warn
from skel.tables.schema import CATEGORICAL, DATE, NUMERIC, Content

_FIRST_CELLS = 16
_SOME_LEVELS = 256
_TEXT = pd.StringDtype("pyarrow", np.nan)
_ISO_START = re.compile(r"\s*\d{4}-\d\d-\d\d")
_MAYBE_A_DATE = re.compile(r"\d[-/., ].*\d\d|\d[A-Za-z]{3}\d\d")


def parse_columns(
    path: Path, cells: dict[str, pa.ChunkedArray], kinds: Mapping[str, Content | None], style: Style
) -> dict[str, Any]:
    """Read each column in `kinds` as its kind, or as what it holds if that is None."""

    def parse(names: list[str], style: Style) -> dict[str, Parsed]:
        def one(name: str) -> Parsed:
            return _parse_column(name, cells[name], kinds[name], style)

        return dict(zip(names, each_column(one, names, n_rows), strict=True))

    n_rows = max(map(len, cells.values()), default=0)
    parsed = parse(list(kinds), style)
    if not (style.doubt_points or style.decimal) and any(c.decimal == "," for c in parsed.values()):
        style = style._replace(doubt_points=True)  # beside decimal commas, 1.234 may be 1234
        parsed |= parse([name for name in kinds if parsed[name].decimal != ","], style)
    settled = style._replace(
        decimal=style.decimal or _only({c.decimal for c in parsed.values()}),
        date_order=style.date_order or _only({c.date_order for c in parsed.values()}),
    )
    parsed |= parse([name for name in kinds if parsed[name].doubt is not None], settled)
    for column in parsed.values():
        if column.doubt is not None:
            raise column.doubt
        if column.note:
            warn(f"{path}: {column.note}")
    return {name: column.values for name, column in parsed.items()}


def categorical(codes: NDArray[Any], levels: Any) -> pd.Categorical:
    """Make a column from codes and distinct texts, in Arrow or in Python."""
    in_arrow = isinstance(levels, pa.Array)
    texts = levels.cast(pa.large_string()) if in_arrow else pa.array(levels, pa.large_string())
    index = pd.Index(pd.arrays.ArrowStringArray(texts, dtype=_TEXT), copy=False)
    dtype = pd.CategoricalDtype._from_fastpath(index, False)  # or it hashes them all again
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def _only(found: set[str | None]) -> str | None:
    found = found - {None}
    return found.pop() if len(found) == 1 else None


def _parse_column(name: str, cells: pa.ChunkedArray, kind: Content | None, style: Style) -> Parsed:
    first = list(filter(None, cells[:_FIRST_CELLS].to_pylist()))
    if kind in (None, NUMERIC) and (numbers := read_numbers(cells, first, style)):
        if numbers.values is None:
            return Parsed(None, doubt=_doubtful_mark(name, written_out(cells)))
        if kind == NUMERIC or not (numbers.are_codes or _is_empty(numbers.values)):
            return Parsed(finished(name, numbers.values, style.missing), numbers.decimal)
        kind = CATEGORICAL
    may_be_dates = kind in (None, DATE)
    # The commonest form of date is read without first finding the distinct cells.
    is_iso = may_be_dates and any(map(_ISO_START.match, first))
    if is_iso and (moments := _iso_dates(written_out(cells), style)) is not None:
        return Parsed(moments)
    column = _as_words(name, cells, style)
    if kind is None and not holds_digits(column.levels):
        kind, may_be_dates = CATEGORICAL, False
    if may_be_dates and (parsed := _dates(column, style, certain=kind == DATE)):
        return parsed
    if kind != CATEGORICAL:
        refuse_stray_words(column, style, certain=kind == NUMERIC)
    return Parsed(categorical(column.codes, column.levels))


def _doubtful_mark(name: str, cells: pa.ChunkedArray) -> CellError:
    row = first_row(pc.match_substring_regex(cells, "[.,]")) or 0
    return CellError(
        row,
        f"{quoted([cells[row].as_py()])} in column {name!r} may have a decimal mark or a "
        "thousands separator; pass --decimal . or --decimal ,",
    )


def _is_empty(numbers: NDArray[Any]) -> bool:
    """An empty column is a category with no levels, so a scoring file may hold anything there."""
    return bool(numbers[0] != numbers[0] and np.isnan(numbers).all())


def _as_words(name: str, cells: pa.ChunkedArray, style: Style) -> Words:
    codes, found = distinct_texts(cells)
    found = pc.replace_substring(pc.utf8_trim_whitespace(found), "\u00a0", " ")
    return Words(name, *in_sorted_order(codes, blanked(found, style.missing)))


def _iso_dates(cells: pa.ChunkedArray, style: Style) -> NDArray[Any] | None:
    has_own_marks = len(style.missing) > len(ALWAYS_MISSING)  # which may be dates, as 9999-12-31 is
    moments = None if has_own_marks else iso_moments(cells)
    return iso_moments(without_gaps(cells, style)) if moments is None else moments


def _dates(column: Words, style: Style, *, certain: bool) -> Parsed | None:
    """Read a column as dates, unless it is plainly something else."""
    name, codes, levels = column
    if not (certain or _any_date(levels)):
        return None
    texts = without_gaps(levels, style)
    if certain:
        texts = pc.replace_substring_regex(texts, r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3")
    dates = parse_dates(texts, style.date_order)
    good = ~np.isnat(dates.moments)
    if (words := texts.is_valid().to_numpy(False) & ~good).any():
        if not (
            certain or good.sum() > words.sum() or are_strays(column.rows_by_level(), good, words)
        ):
            return None
        remedy = "write them all in one form, or declare a mark for unknown values with --missing"
        raise column.stray_error("dates", words, remedy, certain)
    if dates.in_doubt is not None:
        cause = (
            f"{quoted([levels[dates.in_doubt].as_py()])} in column {name!r} can be read as more "
            "than one date; pass --date-order dmy, mdy or ymd"
        )
        return Parsed(None, doubt=CellError(column.first_row(dates.in_doubt), cause))
    note = None
    if dates.short_year is not None:
        read = date_text(days_of(dates.moments)[dates.short_year])
        note = (
            f"column {name!r} has two-digit years, taken as 1969 to 2068: "
            f"{quoted([levels[dates.short_year].as_py()])} is {read}"
        )
    moments = np.append(dates.moments, np.datetime64("NaT", "us"))[codes]
    return Parsed(moments, date_order=dates.order, note=note)


def _any_date(levels: pa.Array) -> bool:
    some = levels[:: len(levels) // _SOME_LEVELS + 1]
    return any(map(_MAYBE_A_DATE.search, some.to_pylist())) and bool(look_like_dates(some).any())
