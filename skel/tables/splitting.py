"""Cut a delimited file into columns, with Arrow."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from skel.tables.cells import ALWAYS_MISSING, MISSING_AMONG_NUMBERS
from skel.tables.files import Text
from skel.tables.layout import MAX_ROW_BYTES, Layout, data_rows, ragged_row
from skel.tables.parallel import local_workers
from skel.tables.problems import CellError, DataError
from skel.tables.schema import default_names

_BLOCK_BYTES = 1 << 20
_BLOCK_BYTES_PER_COLUMN = 1 << 11  # so that a wide table's blocks still hold many rows
_NO_MARK = "\x01"
_CODED = pa.dictionary(pa.int32(), pa.string())
_EXPECTED_TYPES = {pa.string(), _CODED, pa.int64(), pa.float64()}
_SAMPLE_PARTS = 16
_SAMPLE_PART_BYTES = 1 << 13


class Hints(NamedTuple):
    """The positions of the columns that Arrow may do more with than cut out."""

    numeric: Collection[int] = ()  # these come as numbers, if all their cells are plain numbers
    coded: Collection[int] = ()  # these come as dictionaries
    decimal: str | None = None  # without it, no number may have a fraction


_NO_HINTS = Hints()


def split(
    data: Text, layout: Layout, hints: Hints = _NO_HINTS
) -> tuple[list[pa.ChunkedArray], int]:
    """Return columns of text, and the number of rows of empty fields that are left out."""
    if next(data_rows(data, layout), None) is None:
        raise DataError("the table has a header but no rows")
    quotes = _has_quoted_cells(data, layout)
    try:
        table = _read(data, layout, hints, quotes)
    except pa.ArrowInvalid as error:
        too_long = "straddl" in str(error)  # Arrow's word for a row that overruns its block
        cause = f"a row is longer than {_block_bytes(layout):,} bytes" if too_long else str(error)
        raise DataError(ragged_row(data, layout) or cause) from None
    n_rows, blank = table.num_rows, _blank_rows(table)
    # Only the text can tell a blank row from a row of missing numbers.
    if hints.numeric and (blank is not None or not _EXPECTED_TYPES.issuperset(table.schema.types)):
        return split(data, layout)
    if blank is not None:
        table = table.filter(pc.invert(blank))
    # Arrow takes all that follows an unclosed quotation mark for the last cell.
    last = str(table.columns[-1][-1].as_py())
    if quotes and "\n" in last and not data[-1024:].rstrip().endswith(b'"'):
        raise CellError(table.num_rows - 1, "a quotation mark is left open")
    if quotes and any(map(_spans_lines, table.columns)):
        _refuse_stray_quote(data, layout)
    n_empty = _count_empty_lines(data, layout) if len(layout.names) == 1 else 0
    return table.columns, n_rows - table.num_rows + n_empty


def _spans_lines(cells: pa.ChunkedArray) -> bool:
    texts = [chunk.dictionary for chunk in cells.chunks] if cells.type == _CODED else [cells]
    return any(
        pa.types.is_string(part.type) and pc.any(pc.match_substring(part, "\n")).as_py()
        for part in texts
    )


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


def sample(data: Text, layout: Layout) -> Text | None:
    """Return the start of a large file, followed by whole lines from all through it."""
    n_columns = len(layout.names)
    part_bytes = max(_SAMPLE_PART_BYTES, 100 * n_columns)
    if len(data) < 16 * _SAMPLE_PARTS * part_bytes:
        return None

    def line_start(near: int) -> int:
        return near and (data.find(b"\n", near) + 1 or len(data))

    starts = [
        part * (len(data) - part_bytes) // (_SAMPLE_PARTS - 1) for part in range(_SAMPLE_PARTS)
    ]
    return b"".join(data[line_start(start) : line_start(start + part_bytes)] for start in starts)


def is_blank(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if cells.type == _CODED:
        blanks = [is_blank(chunk.dictionary).take(chunk.indices) for chunk in cells.chunks]
        return pa.chunked_array(blanks, pa.bool_())
    if not pa.types.is_string(cells.type):
        return cells.is_null()
    return pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells))


def _has_quoted_cells(data: Text, layout: Layout) -> bool:
    """Arrow is faster if no cell is quoted. Many programs quote only the header."""
    start = 0
    for _ in range(layout.lines_before_data):
        start = data.find(b"\n", start) + 1
    return data.find(b'"', start) >= 0


def block_bytes_for(data: Text) -> int:
    """Larger blocks have fewer dictionaries to build and merge, but the threads need several."""
    return min(max(len(data) // 16, _BLOCK_BYTES), 4 * _BLOCK_BYTES)


def _block_bytes(layout: Layout) -> int:
    return min(max(_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * len(layout.names)), MAX_ROW_BYTES)


def _read(data: Text, layout: Layout, hints: Hints, quotes: bool) -> pa.Table:
    def skip_if_blank(row: Any) -> str:
        return "error" if row.text.replace(layout.separator, "").strip() else "skip"

    keys = default_names(len(layout.names))
    return csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(
            column_names=keys,
            skip_rows=layout.lines_before_data,
            block_size=max(_block_bytes(layout), block_bytes_for(data)),
            use_threads=local_workers() > 1,
        ),
        csv.ParseOptions(
            delimiter=layout.separator,
            quote_char='"' if quotes else False,
            newlines_in_values=quotes,
            invalid_row_handler=skip_if_blank,
        ),
        csv.ConvertOptions(
            column_types={
                key: _CODED if at in hints.coded else pa.string()
                for at, key in enumerate(keys)
                if at not in hints.numeric
            },
            null_values=[*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS],
            decimal_point=hints.decimal or _NO_MARK,
            check_utf8=False,
        ),
    )


def _blank_rows(table: pa.Table) -> pa.ChunkedArray | None:
    blank = None
    for column in sorted(table.columns, key=lambda column: not pa.types.is_primitive(column.type)):
        blank = is_blank(column) if blank is None else pc.and_(blank, is_blank(column))
        if not pc.any(blank).as_py():
            return None
    return blank
