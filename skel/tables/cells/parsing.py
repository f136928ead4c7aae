"""Give each column of text its kind. What one column leaves in doubt, another may settle."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from skel.tables.cells.arrays import finished
from skel.tables.cells.dates import iso_moments, look_like_dates, parse_dates
from skel.tables.cells.numbers import Numbers, read_numbers
from skel.tables.cells.strays import Words, are_strays, refuse_stray_words
from skel.tables.cells.style import Parsed, Style, blanked, without_gaps
from skel.tables.cells.text import Columns, first_row, holds_byte, holds_digits, written_out
from skel.tables.dates import date_text, days_of
from skel.tables.levels import ALWAYS_MISSING, distinct_texts, in_sorted_order
from skel.tables.parallel import each_column
from skel.tables.problems import CellError, quoted, warn
from skel.tables.schema import CATEGORICAL, DATE, NUMERIC, Content

_FIRST_CELLS = 16
_CELLS_OF_A_TASK = 1 << 16
_SOME_LEVELS = 256
_NO_BREAK_SPACE = "\u00a0"
_TEXT = pd.StringDtype("pyarrow", np.nan)
_ISO_START = re.compile(r"\s*\d{4}-\d\d-\d\d")
_MAYBE_A_DATE = re.compile(r"\d[-/., ].*\d\d|\d[A-Za-z]{3}\d\d")


def parse_columns(
    path: Path, cells: Columns, kinds: Mapping[str, Content | None], style: Style
) -> dict[str, Any]:
    """Read each column in `kinds` as its kind, or as what it holds if that is None."""

    def parse(names: Iterable[str], style: Style) -> dict[str, Parsed]:
        return _parse_in_runs({name: cells[name] for name in names}, kinds, style)

    parsed = parse(kinds, style)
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
    """Make a column from codes and distinct texts, in Arrow's large strings or in Python."""
    texts = levels if isinstance(levels, pa.Array) else pa.array(levels, pa.large_string())
    index = pd.Index(pd.arrays.ArrowStringArray(texts, dtype=_TEXT), copy=False)
    dtype = pd.CategoricalDtype._from_fastpath(index, False)  # or it hashes them all again
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def _only(found: set[str | None]) -> str | None:
    found = found - {None}
    return found.pop() if len(found) == 1 else None


def _parse_in_runs(
    columns: Columns, kinds: Mapping[str, Content | None], style: Style
) -> dict[str, Parsed]:
    """Share the columns among the workers. A run of short ones shares each call to Arrow."""
    names, n_rows = list(columns), max(map(len, columns.values()), default=1)
    width = max(_CELLS_OF_A_TASK // n_rows, 1)
    runs = [{n: columns[n] for n in names[at : at + width]} for at in range(0, len(names), width)]
    work = functools.partial(_parse_together, kinds=kinds, style=style)
    parsed = each_column(work, runs, n_rows * width, cost=_n_bytes)
    return {name: column for run in parsed for name, column in run.items()}


def _n_bytes(run: Columns) -> int:
    return sum(cells.get_total_buffer_size() for cells in run.values())


def _parse_together(
    columns: Columns, kinds: Mapping[str, Content | None], style: Style
) -> dict[str, Parsed]:
    """Try the columns as numbers, the rest as ISO dates, and find the levels of those left."""
    kinds = {name: kinds[name] for name in columns}
    firsts = {
        name: list(filter(None, cells.slice(0, _FIRST_CELLS).to_pylist()))
        for name, cells in columns.items()
        if kinds[name] != CATEGORICAL
    }
    numbers = read_numbers({n: columns[n] for n in firsts if kinds[n] != DATE}, firsts, style)
    for name in [name for name in numbers if not kinds[name] and _are_labels(numbers[name])]:
        del numbers[name]
        kinds[name] = CATEGORICAL
    moments = {
        name: _iso_dates(cells, firsts[name], style) if kinds[name] in (None, DATE) else None
        for name, cells in columns.items()
        if name not in numbers
    }
    words = _as_words({name: columns[name] for name in moments if moments[name] is None}, style)

    def parsed(name: str) -> Parsed:
        if name in numbers:
            return _from_numbers(name, columns[name], numbers[name], style)
        if name in words:
            return _from_words(words[name], kinds[name], style)
        return Parsed(moments[name])

    return {name: parsed(name) for name in columns}


def _from_numbers(name: str, cells: pa.ChunkedArray, numbers: Numbers, style: Style) -> Parsed:
    if numbers.values is None:
        return Parsed(None, doubt=_doubtful_mark(name, written_out(cells)))
    return Parsed(finished(name, numbers.values, style.missing), numbers.decimal)


def _from_words(column: Words, kind: Content | None, style: Style) -> Parsed:
    if kind is None and not holds_digits(column.levels):
        kind = CATEGORICAL
    if kind in (None, DATE) and (parsed := _dates(column, style, certain=kind == DATE)):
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


def _are_labels(numbers: Numbers) -> bool:
    """An empty column is a category with no levels, so a scoring file may hold anything there."""
    if (values := numbers.values) is None:
        return False
    return numbers.are_codes or (math.isnan(values[0]) and bool(np.isnan(values).all()))


def _as_words(columns: Columns, style: Style) -> dict[str, Words]:
    if not columns:
        return {}
    codes, found = zip(*map(distinct_texts, columns.values()), strict=True)
    texts = pc.utf8_trim_whitespace(pa.concat_arrays(found))
    if holds_byte(pa.chunked_array([texts]), _NO_BREAK_SPACE.encode()[:1]):
        texts = pc.replace_substring(texts, _NO_BREAK_SPACE, " ")
    texts = blanked(texts, style.missing)
    coded = in_sorted_order(codes, texts.cast(pa.large_string()), list(map(len, found)))
    return {name: Words(name, *column) for name, column in zip(columns, coded, strict=True)}


def _iso_dates(cells: pa.ChunkedArray, first: list[str], style: Style) -> NDArray[Any] | None:
    """Read the commonest form of date without first finding the distinct cells."""
    if not any(map(_ISO_START.match, first)):
        return None
    cells = written_out(cells)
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
