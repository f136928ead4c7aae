"""Read CSV and TSV files."""

from __future__ import annotations

import itertools
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skel.tables.cells import ALWAYS_MISSING, ANY_NUMBER, Style, first_row, parse_column
from skel.tables.files import Text, read_utf8
from skel.tables.layout import Layout, data_rows, find_layout
from skel.tables.options import ReadOptions
from skel.tables.parallel import each_column
from skel.tables.problems import (
    CellError,
    DataError,
    counted,
    quoted,
    repeated,
    require_columns,
    warn,
)
from skel.tables.schema import CATEGORICAL, NUMERIC, Kind, Schema
from skel.tables.splitting import is_blank, sample, split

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
    numeric, decimal = _learn_from_sample(data, layout, options, schema)
    try:
        fields, n_blank = split(data, layout, numeric, decimal)
        cells = _named(path, layout, fields)
        columns = _parse(
            cells, _kinds(list(cells), options, schema), _style(layout, options), decimal
        )
    except CellError as error:
        row = next(itertools.islice(data_rows(data, layout), error.row, None))
        raise DataError(f"line {row.line}: {error.cause}") from None
    if schema is None:
        if options.header_line is None and _header_looks_like_data(columns):
            raise DataError(f"line {layout.header_line} looks like data, not names; {_NO_HEADER}")
        _check_levels(path, columns)
    elif n_blank:  # predictions will not line up with the file
        warn(f"{path}: left out {counted(n_blank, 'row')} with every field empty")
    return columns


def _learn_from_sample(
    data: Text, layout: Layout, options: ReadOptions, schema: Schema | None
) -> tuple[set[int], str | None]:
    """Find the columns of a large file that Arrow may parse as numbers, and their decimal mark."""
    style = _style(layout, options)
    if (lines := sample(data, layout)) is None:
        return set(), None
    try:
        kinds = _kinds(layout.names, options, schema)
        parsed = {
            position: parse_column(name, cells, kinds[name], style)
            for position, (name, cells) in enumerate(
                zip(layout.names, split(lines, layout)[0], strict=True)
            )
            if name in kinds and kinds[name] != CATEGORICAL
        }
    except DataError:  # the whole file will show whether the fault is real, and where it is
        return set(), None
    numeric = {
        position
        for position, (values, _) in parsed.items()
        if isinstance(values, np.ndarray) and not np.isnan(values).all()
    }
    marks = {column.decimal for column in parsed.values()} - {None}
    sure = options.decimal or (None if style.doubt_points else ".")
    return numeric, marks.pop() if len(marks) == 1 else sure


def _style(layout: Layout, options: ReadOptions) -> Style:
    return Style((*ALWAYS_MISSING, *options.missing), options.decimal, layout.separator == ";")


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
    style: Style,
    arrows_mark: str | None,
) -> dict[str, Any]:
    n_rows = max(map(len, cells.values()), default=0)
    parsed = each_column(
        lambda name: parse_column(name, cells[name], kinds[name], style), list(kinds), n_rows
    )
    columns = {name: column.values for name, column in zip(kinds, parsed, strict=True)}
    marks = {column.decimal for column in parsed} - {None}
    if any(pa.types.is_floating(column.type) for column in cells.values()):
        marks |= {arrows_mark} - {None}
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
