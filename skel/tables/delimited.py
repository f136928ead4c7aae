"""Read CSV and TSV files."""

from __future__ import annotations

import itertools
import re
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from skel.tables.cells import ALWAYS_MISSING, ANY_NUMBER, Style, first_row, parse_column
from skel.tables.files import read_utf8
from skel.tables.layout import Layout, data_rows, find_layout, ragged_row
from skel.tables.options import ReadOptions
from skel.tables.parallel import each_column, local_workers
from skel.tables.problems import (
    CellError,
    DataError,
    counted,
    quoted,
    repeated,
    require_columns,
    warn,
)
from skel.tables.schema import CATEGORICAL, NUMERIC, Kind, Schema, default_names

_MIN_BLOCK_BYTES = 1 << 22
_BLOCK_BYTES_PER_COLUMN = 1 << 12  # so that a wide table's blocks still hold many rows
_MOST_LEVELS_COMPARED = 10_000
_NO_HEADER = "pass --no-header if the file has none, or --header-line to say where it is"


def read_delimited(path: Path, options: ReadOptions, schema: Schema | None) -> dict[str, Any]:
    data = read_utf8(path, options.encoding)
    layout = find_layout(data, options)
    if layout.n_title_rows:
        warn(
            f"{path}: took line {layout.header_line} for the header, and skipped "
            f"{counted(layout.n_title_rows, 'line')} of text above it"
        )
    try:
        cells = _named(path, layout, _split(data, layout))
        columns = _parse(cells, _kinds(list(cells), options, schema), layout, options)
    except CellError as error:
        row = next(itertools.islice(data_rows(data, layout), error.row, None))
        raise DataError(f"line {row.line}: {error.cause}") from None
    if schema is None:
        if options.header_line is None and _header_looks_like_data(columns):
            raise DataError(f"line {layout.header_line} looks like data, not names; {_NO_HEADER}")
        _check_levels(path, columns)
    return columns


def _split(data: bytes, layout: Layout) -> list[pa.ChunkedArray]:
    """Cut the file into columns of text, leaving out blank rows."""

    def skip_if_blank(row: Any) -> str:
        return "error" if row.text.replace(layout.separator, "").strip() else "skip"

    if next(data_rows(data, layout), None) is None:
        raise DataError("the table has a header but no rows")
    keys = default_names(len(layout.names))
    block_size = min(max(_MIN_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * len(keys)), 1 << 30)
    quotes = b'"' in data
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                column_names=keys,
                skip_rows=layout.lines_before_data,
                block_size=block_size,
                use_threads=local_workers() > 1,
            ),
            csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=quotes,
                invalid_row_handler=skip_if_blank,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        raise DataError(ragged_row(data, layout) or str(error)) from None
    columns = _without_blank_rows(table).columns
    # Arrow takes all that follows an unclosed quotation mark for the last cell.
    if quotes and "\n" in columns[-1][-1].as_py() and not data.rstrip().endswith(b'"'):
        raise CellError(len(columns[-1]) - 1, "a quotation mark is left open")
    return columns


def _is_blank(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells))


def _without_blank_rows(table: pa.Table) -> pa.Table:
    blank = _is_blank(table.column(0))
    for column in table.columns[1:]:
        if not pc.any(blank).as_py():
            return table
        blank = pc.and_(blank, _is_blank(column))
    return table.filter(pc.invert(blank))


def _named(path: Path, layout: Layout, cells: list[pa.ChunkedArray]) -> dict[str, pa.ChunkedArray]:
    """Name the columns. An unnamed one must be empty, or first: pandas and R put row labels so."""
    names = [_unquoted(name) for name in layout.names]
    if twice := repeated(filter(None, names)):
        raise DataError(f"line {layout.header_line} has {quoted(twice)} twice; {_NO_HEADER}")
    for position, (name, column) in enumerate(zip(names, cells, strict=True)):
        if name or (row := first_row(pc.invert(_is_blank(column)))) is None:
            continue
        if position > 0:
            raise CellError(
                row,
                f"field {position + 1} has a value, but no name on line {layout.header_line}; "
                f"name it, or {_NO_HEADER}",
            )
        warn(f"{path}: left out the first column, which has no name, as row labels")
    return {name: column for name, column in zip(names, cells, strict=True) if name}


def _unquoted(name: str) -> str:
    """Drop the quotation marks that a space after the separator keeps from being syntax."""
    return name[1:-1] if re.fullmatch('"[^"]*"', name) else name


def _kinds(names: list[str], options: ReadOptions, schema: Schema | None) -> dict[str, Kind | None]:
    """Return the kind of each column that is wanted; None where its cells must tell."""
    if schema is None:
        require_columns([*options.numeric, *options.categorical, *options.ignore], names)
        given: dict[str, Kind] = dict.fromkeys(options.numeric, NUMERIC)
        given |= dict.fromkeys(options.categorical, CATEGORICAL)
        return {name: given.get(name) for name in names if name not in options.ignore}
    given = {column.name: column.kind for column in schema}
    return {name: given.get(name, CATEGORICAL) for name in names if name not in options.ignore}


def _parse(
    cells: dict[str, pa.ChunkedArray],
    kinds: dict[str, Kind | None],
    layout: Layout,
    options: ReadOptions,
) -> dict[str, Any]:
    style = Style((*ALWAYS_MISSING, *options.missing), options.decimal, layout.separator == ";")
    n_rows = max(map(len, cells.values()), default=0)
    parsed = each_column(
        lambda name: parse_column(name, cells[name], kinds[name], style), list(kinds), n_rows
    )
    columns = {name: column.values for name, column in zip(kinds, parsed, strict=True)}
    marks = {column.decimal for column in parsed} - {None}
    for name in [name for name, values in columns.items() if values is None]:
        if len(marks) != 1:
            row = first_row(pc.match_substring_regex(cells[name], "[.,]")) or 0
            raise CellError(
                row,
                f"{quoted([cells[name][row].as_py()])} in column {name!r} may have a decimal mark "
                "or a thousands separator; pass --decimal . or --decimal ,",
            )
        settled = style._replace(decimal=next(iter(marks)))
        columns[name] = parse_column(name, cells[name], kinds[name], settled).values
    return columns


def _header_looks_like_data(columns: dict[str, Any]) -> bool:
    """Let each column vote on whether its name could be one of its values."""
    is_number = pc.match_substring_regex(pa.array(columns, pa.string()), ANY_NUMBER).to_pylist()
    whole = [int(name) for name in columns if name.isdecimal()]
    if len(whole) == sum(is_number) > 2 and (np.diff(whole) == 1).all():
        return False  # positions or years
    votes = 0
    for (name, values), number in zip(columns.items(), is_number, strict=True):
        if not isinstance(values, pd.Categorical):
            votes += 1 if number else -1
        elif name in values.categories:
            votes += 1
        elif 2 * len(values.categories) <= len(values):
            votes -= 1
    return votes > 0


def _check_levels(path: Path, columns: dict[str, Any]) -> None:
    """Warn of levels that may be one level typed in two ways."""
    for name, values in columns.items():
        if isinstance(values, pd.Categorical) and len(values.categories) <= _MOST_LEVELS_COMPARED:
            spellings: dict[str, list[str]] = {}
            for level in values.categories.tolist():
                folded = " ".join(unicodedata.normalize("NFKC", level).casefold().split())
                spellings.setdefault(folded.removesuffix("."), []).append(level)
            if alike := next((group for group in spellings.values() if len(group) > 1), None):
                warn(f"{path}: column {name!r} has {quoted(alike)}, which count as separate levels")
