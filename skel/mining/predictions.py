"""Predictions as a CSV file that is safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from skel.mining.output import atomic_write
from skel.mining.terminal import printable
from skel.tables.cells.numbers import PLAIN_NUMBER
from skel.tables.cells.text import any_match, matching
from skel.tables.contents import as_coded, as_numbers, holds_numbers
from skel.tables.frames import Frame, Values, values_of
from skel.tables.problems import DataError, require_columns

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_HARMLESS = re.compile(rf"[+-]|{PLAIN_NUMBER}")
_MAYBE_A_FORMULA = "^[^0-9A-Za-z]"
_MAYBE_UNPRINTABLE = f"{_MAYBE_A_FORMULA}|[^ -~]"
_NEEDS_QUOTES = r'[",\r\n]|^$'


def inert(text: str) -> str:
    """Keep a spreadsheet from running text as a formula. Numbers and lone signs are unchanged.

    >>> inert("=1+1"), inert("-"), inert("-1.5")
    ("'=1+1", '-', '-1.5')
    """
    risky = text.startswith(_FORMULA_STARTS) or text.lstrip().startswith("=")
    return f"'{text}" if risky and not _HARMLESS.fullmatch(text) else text


class Lines(NamedTuple):
    """Some rows as CSV."""

    header: bytes
    body: bytes
    n_rows: int


def write_predictions(columns: Mapping[str, Any], path: Path | None) -> None:
    """Write columns of numbers, text or categories to `path`, or to standard output."""
    write_lines([csv_lines(columns, is_terminal(path))], path)


def write_lines(runs: Iterable[Lines], path: Path | None) -> int:
    """Write runs of rows as they come, below one header. Return the number of rows."""
    n_rows = 0
    sys.stdout.flush()
    with nullcontext(sys.stdout.buffer) if path is None else atomic_write(path) as stream:
        for index, run in enumerate(runs):
            stream.writelines([run.body] if index else [run.header, run.body])
            n_rows += run.n_rows
    return n_rows


def with_id(id: str | None, frame: Frame, columns: dict[str, Any]) -> dict[str, Any]:
    """Put the scored file's column `id`, if one is named, before the predictions."""
    if id is None:
        return columns
    require_columns([id], frame.names)
    if id in columns:
        raise DataError(f"--id cannot be {id!r}, which is a column of the output")
    return {id: frame.only(id).columns[0]} | columns


def is_terminal(path: Path | None) -> bool:
    return path is None and sys.stdout.isatty()


def csv_lines(columns: Mapping[str, Any], on_terminal: bool) -> Lines:
    def safe(text: object) -> str:
        return inert(printable(text) if on_terminal else str(text))

    arrays, quoting = [], "none"
    for name, column in columns.items():
        values = values_of(column)
        if holds_numbers(name, values):
            arrays.append(pa.array(as_numbers(name, values), from_pandas=True))
            continue
        texts, codes = _texts(name, values)
        if (odd := matching(texts, _MAYBE_UNPRINTABLE if on_terminal else _MAYBE_A_FORMULA)).any():
            safer = pa.array(map(safe, texts.filter(odd).to_pylist()), texts.type)
            texts = pc.replace_with_mask(texts, odd, safer)
        quoting = "needed" if any_match(texts, _NEEDS_QUOTES) else quoting
        arrays.append(texts if codes is None else texts.take(pa.array(codes, mask=codes < 0)))
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(map(safe, columns))
    options = arrow_csv.WriteOptions(include_header=False, quoting_style=quoting, batch_size=65536)
    table, body = pa.table(arrays, names=list(columns)), io.BytesIO()
    arrow_csv.write_csv(table, body, options)
    return Lines(header.getvalue().encode(), body.getvalue(), table.num_rows)


def _texts(name: str, values: Values) -> tuple[pa.Array, NDArray[Any] | None]:
    """Give the text of each row, or that of each level and the rows' codes."""
    if isinstance(values, pa.ChunkedArray):
        return values.cast(pa.large_string()).combine_chunks(), None
    codes, levels = as_coded(name, values)
    return pa.array(list(map(str, levels)), pa.large_string()), codes
