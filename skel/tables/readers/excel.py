"""Read a sheet of an Excel or OpenDocument workbook, as the CSV file that it would be."""

from __future__ import annotations

import csv
import dataclasses
import datetime
import functools
import io
from pathlib import Path
from typing import Any

import python_calamine as calamine

from skel.tables.cells.numbers import shows_decimal_commas
from skel.tables.options import ReadOptions
from skel.tables.problems import DataError, quoted, warn
from skel.tables.readers.delimited.table import parse_delimited
from skel.tables.schema import Schema
from skel.tables.storage import read_bytes

_CELLS_REMEMBERED = 1 << 16
_LINE_BREAKS = str.maketrans("\r\n", "  ")


def read_excel(path: Path, options: ReadOptions, schema: Schema | None) -> dict[str, Any]:
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        sheet = _choose(path, book, options.sheet)
        rows = sheet.to_python(preserve_errors=True)
    except calamine.CalamineError as error:
        raise DataError(f"this workbook cannot be read ({error})") from None
    _fill_merged_down(sheet, rows)
    text = io.StringIO()
    text.write("\n" * (sheet.start or (0, 0))[0])  # so that a line's number is its row's
    # Real numbers must be written with the same mark as any that were typed as text.
    typed = {cell for row in rows for cell in row if type(cell) is str}
    mark = options.decimal or ("," if shows_decimal_commas(typed) else None)
    as_text = functools.lru_cache(_CELLS_REMEMBERED, typed=True)(
        functools.partial(_text, mark or ".")
    )
    error_type = calamine.CellError  # #N/A is missing, and #DIV/0! a stray word
    csv.writer(text).writerows(
        [cell.value if type(cell) is error_type else as_text(cell) for cell in row] for row in rows
    )
    as_csv = dataclasses.replace(options, separator=",", decimal=mark)
    return parse_delimited(path, text.getvalue().encode(), as_csv, schema)


def _choose(path: Path, book: calamine.CalamineWorkbook, name: str | None) -> Any:
    if name is not None:
        if name not in book.sheet_names:
            raise DataError(f"no sheet named {name!r}; there are {quoted(book.sheet_names, 8)}")
        return book.get_sheet_by_name(name, load_merged_cells=True)
    shown = [
        book.get_sheet_by_name(each.name, load_merged_cells=True)
        for each in book.sheets_metadata
        if each.typ == calamine.SheetTypeEnum.WorkSheet
        and each.visible == calamine.SheetVisibleEnum.Visible
    ]
    filled = [sheet for sheet in shown if sheet.height]
    tables = [sheet for sheet in filled if sheet.height > 1 and sheet.width > 1] or filled
    if not tables:
        raise DataError("the workbook is empty")
    if len(tables) > 1:
        names = quoted([sheet.name for sheet in tables], 8)
        raise DataError(f"the workbook has tables on the sheets {names}; choose one with --sheet")
    if len(filled) > 1:
        warn(f"{path}: read the sheet {tables[0].name!r}, the only one with a table")
    return tables[0]


def _fill_merged_down(sheet: Any, rows: list[list[Any]]) -> None:
    """A cell that is merged with those below it holds for their rows too."""
    first_row, first_column = sheet.start or (0, 0)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        column = left - first_column
        if left == right and top >= first_row and 0 <= column < sheet.width:
            merged = rows[top - first_row : bottom - first_row + 1]
            for row in merged[1:]:
                row[column] = merged[0][column]


def _text(mark: str, cell: Any) -> str:
    if isinstance(cell, datetime.timedelta):
        cell = cell / datetime.timedelta(days=1)
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", mark)
    return str(cell).translate(_LINE_BREAKS) if isinstance(cell, str) else str(cell)
