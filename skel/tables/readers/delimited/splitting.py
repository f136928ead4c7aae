"""Cut a delimited file into columns of text, with Arrow."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from skel.tables.cells.text import holds_byte, written_out
from skel.tables.files import Text, holds
from skel.tables.parallel import local_workers
from skel.tables.problems import CellError, DataError
from skel.tables.readers.delimited.layout import MAX_ROW_BYTES, Layout, data_rows, ragged_row
from skel.tables.schema import default_names

_CODED = pa.dictionary(pa.int32(), pa.string())
_WORD = re.compile(r"[^\W\deE]")  # a letter that no number has
_FIRST_ROWS = 50
_WIDE = 500  # columns, whose blocks hold too few rows to be worth coding
_BLOCK_BYTES = 1 << 20
_BLOCK_BYTES_PER_COLUMN = 1 << 11  # so that a wide table's blocks still hold many rows


def split(data: Text, layout: Layout) -> tuple[list[pa.ChunkedArray], int]:
    """Return columns of text, and the number of rows of empty fields that are left out."""
    if next(data_rows(data, layout), None) is None:
        raise DataError("the table has a header but no rows")
    if quotes := _has_quoted_cells(data, layout):
        data = _with_quotes_first(data, layout.separator)
    try:
        table = _read(data, layout, quotes)
    except pa.ArrowInvalid as error:
        too_long = "straddl" in str(error)  # Arrow's word for a row that overruns its block
        cause = f"a row is longer than {_block_bytes(layout):,} bytes" if too_long else str(error)
        raise DataError(ragged_row(data, layout) or cause) from None
    n_rows, columns = table.num_rows, table.columns
    if (blank := _blank_rows(columns)) is not None:
        columns = table.filter(pc.invert(blank)).columns
    n_blank = n_rows - len(columns[0])
    if quotes and any(holds_byte(cells, b"\n") for cells in columns):
        # Arrow takes all that follows an unclosed quotation mark for the last cell.
        if "\n" in str(columns[-1][-1].as_py()) and not data[-1024:].rstrip().endswith(b'"'):
            raise CellError(len(columns[0]) - 1, "a quotation mark is left open")
        _refuse_stray_quote(data, layout)
    return columns, n_blank + (_count_empty_lines(data, layout) if len(columns) == 1 else 0)


def _blank_rows(columns: Iterable[pa.ChunkedArray]) -> pa.ChunkedArray | None:
    """Mark the rows in which each cell is empty or spaces, or give None if there are none."""
    blank: Any = True
    for cells in sorted(columns, key=lambda cells: (cells.null_count, cells.type == _CODED)):
        is_space = pc.utf8_is_space(written_out(cells))
        blank = pc.and_kleene(blank, is_space)  # null so long as all are empty
        if not (blank.null_count or pc.any(blank).as_py()):
            return None
    return pc.fill_null(blank, True)


def _with_quotes_first(data: Text, separator: str) -> Text:
    """Drop the spaces before a quoted cell, since Arrow would take its quotes for text."""
    if separator == " " or not holds(data, b' "'):
        return data
    boundary = rb"[^" + re.escape(separator.encode()) + rb"\r\n]"
    if not re.search(rb" (?<!" + boundary + rb' ) *+"', data):
        return data
    # Every quoted cell is matched, so that the text inside one is left alone.
    cell = rb"(?<!" + boundary + rb') *+("[^"]*+(?:""[^"]*+)*+")'
    return b"".join(re.split(cell, data))


def _refuse_stray_quote(data: Text, layout: Layout) -> None:
    """Two stray quotation marks would make one cell of all the rows between them."""
    ends = re.escape(layout.separator.encode()) + rb"\r\n"
    unquoted, on_one_line = rb'[^"]++|(?<=[^%b])"' % ends, rb'"[^"\n]*+(?:""[^"\n]*+)*+"'
    whole_cell = rb'"[^"]*+(?:""[^"]*+)*+"[ \t]*?(?![^%b])' % ends
    sound = re.match(rb"(?:%b|%b|%b)*+" % (unquoted, on_one_line, whole_cell), data)
    if sound and sound.end() < len(data):
        line = data[: sound.end()].count(b"\n") + 1
        raise DataError(f"line {line}: a quotation mark is left open")


def _count_empty_lines(data: Text, layout: Layout) -> int:
    """In a table of one column an empty line may be a missing value, so it counts as a row."""
    return data[:].rstrip().splitlines()[layout.lines_before_data :].count(b"")


def _has_quoted_cells(data: Text, layout: Layout) -> bool:
    """Arrow is faster if no cell is quoted. Many programs quote only the header."""
    start = 0
    for _ in range(layout.lines_before_data):
        start = data.find(b"\n", start) + 1
    return data.find(b'"', start) >= 0


def block_bytes_for(data: Text, width: int) -> int:
    """Each block costs some work for each column, but the threads need several blocks."""
    for_width = min(4 * _BLOCK_BYTES_PER_COLUMN * width, len(data) * 9 // 16, MAX_ROW_BYTES)
    return max(_BLOCK_BYTES, min(len(data) // 16, 4 * _BLOCK_BYTES), for_width)


def _block_bytes(layout: Layout) -> int:
    return min(max(_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * len(layout.names)), MAX_ROW_BYTES)


def _types(data: Text, layout: Layout) -> list[pa.DataType]:
    """Have Arrow code the columns of a large file that repeat a few words: that saves memory."""
    width = len(layout.names)
    first = itertools.islice(
        data_rows(data, layout), _FIRST_ROWS if len(data) > _BLOCK_BYTES else 0
    )
    rows = [row.cells for row in first if len(row.cells) == width] if width < _WIDE else []
    if not rows:
        return [pa.string()] * width
    return [
        _CODED
        if name and _WORD.search(cells[0]) and 2 * len(set(cells)) <= len(cells)
        else pa.string()
        for name, cells in zip(layout.names, zip(*rows, strict=True), strict=True)
    ]


def _read(data: Text, layout: Layout, quotes: bool) -> pa.Table:
    def skip_if_blank(row: Any) -> str:
        return "error" if row.text.replace(layout.separator, "").strip() else "skip"

    keys = default_names(len(layout.names))
    return csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(
            column_names=keys,
            skip_rows=layout.lines_before_data,
            block_size=max(_block_bytes(layout), block_bytes_for(data, len(keys))),
            use_threads=len(data) > _BLOCK_BYTES and local_workers() > 1,
        ),
        csv.ParseOptions(
            delimiter=layout.separator,
            quote_char='"' if quotes else False,
            newlines_in_values=quotes,
            invalid_row_handler=skip_if_blank,
        ),
        csv.ConvertOptions(
            column_types=dict(zip(keys, _types(data, layout), strict=True)),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
