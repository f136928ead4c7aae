"""Read a sheet of an Excel or OpenDocument workbook, as the CSV file that it would be."""

from __future__ import annotations

import csv
import dataclasses
import datetime
import functools
import io
from pathlib import Path
from typing import Any

import numpy as np
import python_calamine as calamine
from numpy.typing import NDArray

from skel.tables.cells.numbers import shows_decimal_commas
from skel.tables.floats import float_texts
from skel.tables.options import ReadOptions
from skel.tables.problems import DataError, quoted, warn
from skel.tables.readers.delimited.table import parse_delimited
from skel.tables.schema import Schema
from skel.tables.storage import read_bytes

_CELLS_REMEMBERED = 1 << 16
_type_of = np.frompyfunc(type, 1, 1)
_LINE_BREAKS = str.maketrans("\r\n", "  ")


def read_excel(path: Path, options: ReadOptions, schema: Schema | None) -> dict[str, Any]:
    text, mark = _as_csv(path, options)
    as_csv = dataclasses.replace(options, separator=",", decimal=mark)
    return parse_delimited(path, text, as_csv, schema)


def _as_csv(path: Path, options: ReadOptions) -> tuple[bytes, str | None]:
    """Give the text and its decimal mark. The cells, which are far larger, are then freed."""
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        sheet = _choose(path, book, options.sheet)
        rows = sheet.to_python(preserve_errors=True)
    except calamine.CalamineError as error:
        raise DataError(f"this workbook cannot be read ({error})") from None
    _fill_merged_down(sheet, rows)
    texts, mark = _as_texts(np.array(rows, object), options.decimal)
    text = io.StringIO()
    text.write("\n" * (sheet.start or (0, 0))[0])  # so that a line's number is its row's
    csv.writer(text).writerows(map(np.ndarray.tolist, texts))
    return text.getvalue().encode(), mark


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


def _as_texts(cells: NDArray[Any], decimal: str | None) -> tuple[NDArray[Any], str | None]:
    """Write each cell as text. Numbers get the same decimal mark as any that were typed as text."""
    types = _type_of(cells)
    is_number = types == np.array(float)
    if datetime.timedelta in set(types[~is_number]):
        is_duration = types == np.array(datetime.timedelta)
        cells[is_duration] /= datetime.timedelta(days=1)
        is_number |= is_duration
    others = cells[~is_number].tolist()
    mark = decimal or ("," if shows_decimal_commas({c for c in others if type(c) is str}) else None)
    as_text = functools.lru_cache(_CELLS_REMEMBERED, typed=True)(_text)
    error_type = calamine.CellError  # #N/A is missing, and #DIV/0! a stray word
    texts = np.empty_like(cells)
    texts[~is_number] = [c.value if type(c) is error_type else as_text(c) for c in others]
    numbers = cells[is_number].astype(float) + 0  # a sheet shows -0 as 0
    spaced = float_texts(numbers).decode().replace(",", " ") + " "
    texts[is_number] = spaced.replace(".0 ", " ").replace(".", mark or ".").split()
    return texts, mark


def _text(cell: Any) -> str:
    return cell.translate(_LINE_BREAKS) if isinstance(cell, str) else str(cell)
