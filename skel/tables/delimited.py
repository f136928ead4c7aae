"""Read CSV and TSV files."""

from __future__ import annotations

import itertools
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skel.tables.cells import (
    ANY_NUMBER,
    MISSING_AMONG_NUMBERS,
    Style,
    first_row,
    parse_column,
    style_of,
)
from skel.tables.columns import parse_columns, wanted_kinds
from skel.tables.date_cells import look_like_dates
from skel.tables.files import Text, holds, read_utf8
from skel.tables.layout import Layout, data_rows, find_layout
from skel.tables.options import ReadOptions
from skel.tables.problems import CellError, DataError, counted, quoted, repeated, warn
from skel.tables.schema import Schema
from skel.tables.spellings import with_one_spelling
from skel.tables.splitting import Hints, is_blank, sample, split

_LETTER = re.compile(r"[^\W\deE]")  # that no number has
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)
_NO_HEADER = "pass --no-header if the file has none, or --header-line to say where it is"


def read_delimited(path: Path, options: ReadOptions, schema: Schema | None) -> dict[str, Any]:
    return parse_delimited(path, read_utf8(path, options.encoding), options, schema)


def parse_delimited(
    path: Path, data: Text, options: ReadOptions, schema: Schema | None
) -> dict[str, Any]:
    layout = find_layout(data, options)
    if layout.n_title_rows:
        warn(
            f"{path}: took line {layout.header_line} for the header, and skipped "
            f"{counted(layout.n_title_rows, 'line')} of text above it"
        )
    data = _with_quotes_first(data, layout.separator)
    style = style_of(options, doubt_points=layout.separator == ";")
    hints = _learn_from_sample(data, layout, options, schema, style)
    try:
        fields, n_blank = split(data, layout, hints)
        cells = _named(path, layout, fields)
        has_fractions = any(pa.types.is_floating(column.type) for column in fields)
        kinds = wanted_kinds(list(cells), options, schema)
        columns = parse_columns(path, cells, kinds, style, hints.decimal if has_fractions else None)
    except CellError as error:
        row = next(itertools.islice(data_rows(data, layout), error.row, None))
        raise DataError(f"line {row.line}: {error.cause}") from None
    if schema is None and options.header_line is None and _header_looks_like_data(columns):
        raise DataError(f"line {layout.header_line} looks like data, not names; {_NO_HEADER}")
    if n_blank:
        warn(f"{path}: left out {counted(n_blank, 'row')} with every field empty")
    if schema is None and _ends_with_totals(columns):
        warn(f"{path}: left out the last row, which holds the totals")
        columns = {name: _without_last_row(values) for name, values in columns.items()}
    return with_one_spelling(path, columns, options, schema)


def _with_quotes_first(data: Text, separator: str) -> Text:
    """Drop the spaces before a quoted cell, since Arrow would take its quotes for text."""
    if separator == " " or not (holds(data, b'"') and holds(data, b' "')):
        return data
    boundary = rb"[^" + re.escape(separator.encode()) + rb"\r\n]"
    if not re.search(rb" (?<!" + boundary + rb' ) *+"', data):
        return data
    # Every quoted cell is matched, so that the text inside one is left alone.
    cell = rb"(?<!" + boundary + rb') *+("[^"]*+(?:""[^"]*+)*+")'
    return b"".join(re.split(cell, data))


def _learn_from_sample(
    data: Text, layout: Layout, options: ReadOptions, schema: Schema | None, style: Style
) -> Hints:
    """Find the columns of a large file that Arrow may parse as numbers or as categories."""
    if (lines := sample(data, layout)) is None:
        return Hints()
    try:
        kinds = wanted_kinds(layout.names, options, schema)
        parsed = {
            position: parse_column(name, cells, kinds[name], style)
            for position, (name, cells) in enumerate(
                zip(layout.names, split(lines, layout)[0], strict=True)
            )
            if name in kinds
        }
    except DataError:  # the whole file will show whether the fault is real, and where it is
        return Hints()
    marks = {column.decimal for column in parsed.values()} - {None}
    sure = options.decimal or (None if style.doubt_points else ".")
    return Hints(
        {position for position, column in parsed.items() if _has_numbers(column.values)},
        {position for position, column in parsed.items() if _has_a_few_words(column.values)},
        marks.pop() if len(marks) == 1 else sure,
    )


def _has_numbers(values: Any) -> bool:
    return (
        isinstance(values, np.ndarray) and values.dtype.kind != "M" and not np.isnan(values).all()
    )


def _has_a_few_words(values: Any) -> bool:
    if not isinstance(values, pd.Categorical) or 4 * len(values.categories) > len(values):
        return False
    words = values.categories.difference(MISSING_AMONG_NUMBERS)
    return any(map(_LETTER.search, words))


def _named(path: Path, layout: Layout, cells: list[pa.ChunkedArray]) -> dict[str, pa.ChunkedArray]:
    """Name the columns. An unnamed one must be empty, or first: pandas and R put row labels so."""
    names = layout.names
    if twice := repeated(filter(None, names)):
        raise DataError(f"line {layout.header_line} has {quoted(twice)} twice; {_NO_HEADER}")
    for position, (name, column) in enumerate(zip(names, cells, strict=True)):
        if name or (row := first_row(pc.invert(is_blank(column)))) is None:
            continue
        if position > 0:
            raise CellError(
                row,
                f"field {position + 1} has a value, but no name on line {layout.header_line}; "
                f"name it, or {_NO_HEADER}",
            )
        warn(f"{path}: left out the first column, which has no name, as row labels")
    return {name: column for name, column in zip(names, cells, strict=True) if name}


def _ends_with_totals(columns: dict[str, Any]) -> bool:
    """Tell whether the last row is labelled as a total, and has the sum of a column."""
    labels = (values[-1] for values in columns.values() if isinstance(values, pd.Categorical))
    return any(_TOTAL.fullmatch(str(label)) for label in labels) and any(
        len(values) > 2 and values[-1] and np.isclose(np.nansum(values[:-1]), values[-1], 1e-3, 0)
        for values in columns.values()
        if _has_numbers(values)
    )


def _without_last_row(values: Any) -> Any:
    rest = values[:-1]
    return rest.remove_unused_categories() if isinstance(rest, pd.Categorical) else rest


def _header_looks_like_data(columns: dict[str, Any]) -> bool:
    """Let each column vote on whether its name could be one of its values."""
    is_number = pc.match_substring_regex(pa.array(columns, pa.string()), ANY_NUMBER).to_pylist()
    whole = [int(name) for name in columns if name.isdecimal()]
    if len(whole) == sum(is_number) > 2 and (np.diff(whole) == 1).all():
        return False  # positions or years
    votes = 0
    for (name, values), number in zip(columns.items(), is_number, strict=True):
        if values.dtype.kind == "M":
            votes += 1 if look_like_dates(pa.array([name]))[0] else -1
        elif not isinstance(values, pd.Categorical):
            votes += 1 if number else -1
        elif name in values.categories:
            votes += 1
        elif 2 * len(values.categories) <= len(values):
            votes -= 1
    return votes > 0
