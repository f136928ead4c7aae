"""Read Parquet files, whose columns say what they hold."""

from __future__ import annotations

import json
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from skel.tables.cells.arrays import finished, taken_over
from skel.tables.cells.parsing import parse_columns
from skel.tables.cells.spellings import with_one_spelling
from skel.tables.cells.style import Style
from skel.tables.contents import as_coded, as_moments, as_numbers, holds_dates, holds_numbers
from skel.tables.frames import values_of
from skel.tables.levels import Coded, match_levels
from skel.tables.options import ReadOptions
from skel.tables.parallel import each_column, local_workers
from skel.tables.problems import DataError, quoted, repeated, warn
from skel.tables.readers.kinds import Kinds, require_width, wanted_kinds
from skel.tables.schema import CATEGORICAL, DATE, NUMERIC, Content, Schema
from skel.tables.storage import is_plain_file, read_bytes

_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view())
_WIDE_NUMBERS = (pa.int64(), pa.float64())


def read_parquet(path: Path, options: ReadOptions, schema: Schema | None) -> dict[str, Any]:
    with opened(path) as file:
        kinds = stored_kinds(path, file, options, schema)
        wanted = (None, CATEGORICAL) if schema is None else (CATEGORICAL,)
        text = [
            field.name
            for field in file.schema_arrow
            if field.type in _TEXT_TYPES and field.name in kinds and kinds[field.name] in wanted
        ]
    # Parquet stores most text as codes, which need not be written out and found again.
    with opened(path, read_dictionary=text) as file:
        table = file.read(list(kinds), use_threads=local_workers() > 1)
    if not table.num_rows:
        raise DataError("the table has no rows")
    return typed_columns(path, table, kinds, options, schema, text)


@contextmanager
def opened(path: Path, **settings: Any) -> Iterator[parquet.ParquetFile]:
    source = path if is_plain_file(path) else pa.BufferReader(read_bytes(path))
    try:
        with parquet.ParquetFile(
            source,
            buffer_size=1 << 18,
            pre_buffer=False,
            page_checksum_verification=True,
            **settings,
        ) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeError, json.JSONDecodeError) as error:
        if isinstance(error, MemoryError):
            raise
        raise DataError(f"this is not a whole Parquet file ({str(error).strip()})") from None


def stored_kinds(
    path: Path, file: parquet.ParquetFile, options: ReadOptions, schema: Schema | None
) -> Kinds:
    """Choose the columns to read. pandas' index labels the rows, and is no attribute."""
    stored = file.schema_arrow
    require_width(len(stored))
    if twice := repeated(stored.names):
        raise DataError(f"more than one column is named {quoted(twice)}")
    kinds = wanted_kinds(stored.names, options, schema, unmodelled=None)
    index = (stored.pandas_metadata or {}).get("index_columns", []) if schema is None else []
    for name in [name for name in index if isinstance(name, str) and name in kinds]:
        del kinds[name]
        if not name.startswith("__index_level_"):
            warn(f"{path}: left out {name!r}, which was the frame's index, as row labels")
    nested = [field.name for field in stored if pa.types.is_nested(field.type)]
    for name in [name for name in nested if name in kinds]:
        if schema is None or kinds.pop(name):
            raise DataError(f"column {name!r} holds lists or records; pass --ignore {name!r}")
    return kinds


def typed_columns(
    path: Path,
    table: pa.Table,
    kinds: Kinds,
    options: ReadOptions,
    schema: Schema | None,
    coded_text: Container[str] = (),
) -> dict[str, Any]:
    """Keep each column's type unless `kinds` names another. Text is tidied as a CSV file's is.

    `coded_text` names the dictionaries that stand for plain text, and so declare no levels.
    """
    _require_valid(table)
    extra = {name: table[name] for name, kind in kinds.items() if schema is not None and not kind}
    kinds = {name: kind for name, kind in kinds.items() if name not in extra}
    cells = {
        name: table[name] if name in coded_text else table[name].cast(pa.string())
        for name in kinds
        if name in coded_text or table[name].type in _TEXT_TYPES
    }
    text_kinds: Kinds = {name: kinds[name] or CATEGORICAL for name in cells}
    text = parse_columns(path, cells, text_kinds, Style.of(options))
    text = with_one_spelling(path, text, options, schema)
    columns = text | {name: pd.arrays.ArrowExtensionArray(column) for name, column in extra.items()}
    return {
        name: columns[name] if name in columns else _typed(name, table[name], kinds[name], options)
        for name in table.column_names
    }


def _require_valid(table: pa.Table) -> None:
    """Parquet's reader does not check that text is UTF-8."""

    def check(name: str) -> None:
        try:
            table[name].validate(full=True)
        except pa.ArrowInvalid as error:
            raise DataError(f"this Parquet file is damaged (column {name!r}: {error})") from None

    each_column(check, table.column_names, table.num_rows)


def _typed(name: str, column: pa.ChunkedArray, kind: Content | None, options: ReadOptions) -> Any:
    values = taken_over(column) if column.type in _WIDE_NUMBERS else values_of(column)
    if kind == DATE or (kind is None and holds_dates(values)):
        return as_moments(name, values)
    if kind == NUMERIC or (kind is None and holds_numbers(name, values)):
        return finished(name, as_numbers(name, values), options.missing)
    if pa.types.is_integer(column.type):  # numpy would make floats of whole numbers with gaps
        return _categories(_sorted(as_coded(name, values_of(column.dictionary_encode()))), options)
    return _categories(as_coded(name, values), options)


def _sorted(coded: Coded) -> Coded:
    levels = tuple(sorted(coded.levels))
    return Coded(match_levels(coded, levels)[0], levels)


def _categories(coded: Coded, options: ReadOptions) -> pd.Categorical:
    is_text = all(isinstance(level, str) for level in coded.levels)
    levels = pd.Index(coded.levels, dtype="str" if is_text else object)
    values = pd.Categorical.from_codes(coded.codes, levels, validate=False)
    marked = levels[np.isin(levels.map(str), options.missing)] if options.missing else []
    return values.remove_categories(marked) if len(marked) else values
