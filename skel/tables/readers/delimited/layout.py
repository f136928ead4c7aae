"""Where the table is in a delimited file: its separator, its header and the line of each row."""

from __future__ import annotations

import csv
import io
import itertools
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa

from skel.tables.files import Text
from skel.tables.options import ReadOptions
from skel.tables.problems import DataError, counted
from skel.tables.readers.kinds import require_width
from skel.tables.schema import default_names

MAX_ROW_BYTES = 100_000_000
_SEPARATORS = "\t;,|"  # on a tie the first wins, since a comma may be a decimal mark
_SEARCHED_BYTES = 1 << 22
_HEAD_ROWS = 50
_HEAD_CHARACTERS = 50_000


class Row(NamedTuple):
    line: int
    last_line: int  # a quoted cell may span lines
    cells: list[str]

    @property
    def n_filled(self) -> int:
        return len(self.cells) - self.cells.count("")


class Layout(NamedTuple):
    separator: str
    names: list[str]  # one for each field of a row; some may be empty
    header_line: int  # 0 if there is no header
    lines_before_data: int
    n_title_rows: int


def find_layout(data: Text, options: ReadOptions) -> Layout:
    _refuse_endless_line(data)
    separator, head = _best_separator(data, options)
    if not head:
        next(_rows(data, separator, 0), None)  # raises if the first cell is too long
        raise DataError("the file is empty" if not options.header_line else "the header is absent")
    if any("\0" in cell for cell in head[0].cells):
        raise DataError("this is not UTF-8 text; if it is UTF-16, pass --encoding utf-16-le")
    require_width(len(head[0].cells))
    if options.header_line == 0:
        return Layout(separator, default_names(len(head[0].cells)), 0, 0, 0)
    titles = 0 if options.header_line else _count_titles(head)
    header, *body = head[titles:]
    return Layout(separator, _names(header, body), header.line, header.last_line, titles)


def _best_separator(data: Text, options: ReadOptions) -> tuple[str, list[Row]]:
    """Give the separator that splits the first rows most alike, and those rows."""
    separators = options.separator or _SEPARATORS
    seen = [each for each in separators if data.find(each.encode(), 0, _SEARCHED_BYTES) >= 0]
    for tried in (seen, separators):  # a table of one column needs one that splits nothing
        heads = [(each, _head(data, each, options.header_line)) for each in tried]
        best = max(heads, key=lambda found: _regularity(found[1]), default=("", []))
        if _regularity(best[1]) > (0, 0):
            break
    return best


def _refuse_endless_line(data: Text) -> None:
    """The search for the header reads whole lines, and a file that is no table may have but one."""
    if len(data) > MAX_ROW_BYTES and all(
        data.find(end, 0, MAX_ROW_BYTES) < 0 for end in (b"\n", b"\r")
    ):
        raise DataError(f"line 1 is longer than the limit of {MAX_ROW_BYTES:,} bytes")


def data_rows(data: Text | memoryview, layout: Layout) -> Iterator[Row]:
    """Yield the rows that have data, slowly: this is for the first few, or for finding a fault."""
    return _rows(data, layout.separator, layout.lines_before_data)


def ragged_row(data: Text, layout: Layout) -> str | None:
    """Describe the first row that does not fit the header."""
    width = len(layout.names)
    for index, row in enumerate(data_rows(data, layout)):
        if len(row.cells) != width:
            fault = f"line {row.line} has {counted(len(row.cells), 'field')}"
            if row.last_line > row.line:
                return f"{fault}, not {width}: is a quotation mark left open?"
            if not layout.header_line:
                return f"{fault}, but the first row has {width}"
            hint = "; if that is not the header, pass --header-line" if index == 0 else ""
            return f"{fault}, but the header on line {layout.header_line} has {width}{hint}"
    return None


def _rows(data: Text | memoryview, separator: str, skip: int) -> Iterator[Row]:
    lines = io.TextIOWrapper(pa.BufferReader(data), encoding="utf-8", newline="")
    reader = csv.reader(
        itertools.islice(lines, skip, None), delimiter=separator, skipinitialspace=separator != " "
    )
    line = skip + 1
    try:
        for cells in reader:
            row = Row(line, skip + reader.line_num, list(map(str.strip, cells)))
            if any(row.cells):
                yield row
            line = row.last_line + 1
    except csv.Error as error:
        raise DataError(f"line {line}: {error}; is a quotation mark left open?") from None


def _head(data: Text, separator: str, header_line: int | None) -> list[Row]:
    head: list[Row] = []
    size = 0
    try:
        for row in _rows(data, separator, max((header_line or 0) - 1, 0)):
            head.append(row)
            size += sum(map(len, row.cells))
            if len(head) == _HEAD_ROWS or (size > _HEAD_CHARACTERS and len(head) > 4):
                break
    except DataError:  # the wrong separator makes a wide row one overlong cell
        pass
    return head


def _usual_width(head: list[Row]) -> tuple[int, int]:
    """Return the commonest number of fields, and the number of rows that have it."""
    widths = Counter(len(row.cells) for row in head)
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(0, 0))


def _regularity(head: list[Row]) -> tuple[int, int]:
    """Score a separator by the rows that it splits alike. The header must be among them."""
    width, n_rows = _usual_width(head)
    return (n_rows if width > 1 else 0), sum(len(row.cells) > 1 for row in head) - (not head)


def most_cells_of_a_title(width: int) -> int:
    """A title, or a label and its value, must have fewer cells than the table's rows."""
    return 2 if width > 3 else 1 if width > 1 else 0


def _count_titles(head: list[Row]) -> int:
    """Count the rows above the header: a title, or a label and its value, on each."""
    fullest = max(row.n_filled for row in head[len(head) // 2 :])
    most_cells = most_cells_of_a_title(fullest)
    width, _ = _usual_width(head)

    def is_title(row: Row) -> bool:
        unnamed_index = len(row.cells) == width and all(row.cells[1:])
        remark = row.cells[0].startswith("#") and len(row.cells) != width
        return remark or (row.n_filled <= most_cells and not unnamed_index)

    return next((index for index, row in enumerate(head) if not is_title(row)), 0)


def _names(header: Row, body: list[Row]) -> list[str]:
    """Fit the header to the rows, where only one of them ends in a separator."""
    width = _usual_width(body)[0] or len(header.cells)
    shared = min(width, len(header.cells))
    if any(any(row.cells[shared:]) for row in [header, *body]):
        return header.cells
    return header.cells[:width] + [""] * (width - shared)
