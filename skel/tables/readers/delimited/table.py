"""Read CSV and TSV files."""

from __future__ import annotations

import bisect
import itertools
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skel.tables.cells.dates import look_like_dates
from skel.tables.cells.numbers import is_number
from skel.tables.cells.parsing import parse_columns
from skel.tables.cells.spellings import with_one_spelling
from skel.tables.cells.style import Style
from skel.tables.cells.text import first_row, texts_of
from skel.tables.files import Text, read_utf8
from skel.tables.options import ReadOptions
from skel.tables.problems import CellError, DataError, counted, quoted, repeated, warn
from skel.tables.readers.delimited.footer import without_notes, without_totals
from skel.tables.readers.delimited.layout import Layout, data_rows, find_layout
from skel.tables.readers.delimited.splitting import split
from skel.tables.readers.kinds import wanted_kinds
from skel.tables.schema import Schema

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
    if not options.keep_footer:
        data = without_notes(path, data, layout)
    style = Style.of(options, doubt_points=layout.separator == ";")
    try:
        fields, n_blank = split(data, layout)
        cells = _named(path, layout, fields)
        columns = parse_columns(path, cells, wanted_kinds(list(cells), options, schema), style)
    except CellError as error:
        row = next(itertools.islice(data_rows(data, layout), error.row, None))
        raise DataError(f"line {row.line}: {error.cause}") from None
    if schema is None and options.header_line is None and _header_looks_like_data(columns):
        raise DataError(f"line {layout.header_line} looks like data, not names; {_NO_HEADER}")
    if n_blank:
        warn(f"{path}: left out {counted(n_blank, 'row')} with every field empty")
    if schema is None and not options.keep_footer:
        columns = without_totals(path, columns)
    return with_one_spelling(path, columns, options, schema)


def _named(path: Path, layout: Layout, cells: list[pa.ChunkedArray]) -> dict[str, pa.ChunkedArray]:
    """Name the columns. An unnamed one must be empty, or first: pandas and R put row labels so."""
    names = layout.names
    if twice := repeated(filter(None, names)):
        raise DataError(f"line {layout.header_line} has {quoted(twice)} twice; {_NO_HEADER}")
    for position, (name, column) in enumerate(zip(names, cells, strict=True)):
        if name or (row := first_row(pc.invert(pc.utf8_is_space(column)))) is None:
            continue
        if position > 0:
            raise CellError(
                row,
                f"field {position + 1} has a value, but no name on line {layout.header_line}; "
                f"name it, or {_NO_HEADER}",
            )
        warn(f"{path}: left out the first column, which has no name, as row labels")
    return {name: column for name, column in zip(names, cells, strict=True) if name}


def _header_looks_like_data(columns: dict[str, Any]) -> bool:
    """Let each column vote on whether its name could be one of its values."""
    whole = [int(name) for name in columns if name.isdecimal()]
    if (
        2 < len(whole) == sum(1 for name in columns if is_number(name))
        and (np.diff(whole) == 1).all()
    ):
        return False  # positions or years
    return sum(itertools.starmap(_vote, columns.items())) > 0


def _vote(name: str, values: Any) -> int:
    if isinstance(values, pd.Categorical):
        levels = texts_of(values)
        at = bisect.bisect_left(levels, name, key=str)
        if at < len(levels) and str(levels[at]) == name:
            return 1
        return -1 if 2 * len(levels) <= len(values) else 0
    if values.dtype.kind == "M":
        return 1 if look_like_dates(pa.array([name]))[0] else -1
    return 1 if is_number(name) else -1
