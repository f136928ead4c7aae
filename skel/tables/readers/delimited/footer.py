"""What people write below a table: notes, such as its source, and a row of totals."""

from __future__ import annotations

import csv
import itertools
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skel.tables.files import Text
from skel.tables.problems import counted, quoted, warn
from skel.tables.readers.delimited.layout import Layout, data_rows, most_cells_of_a_title

_TAIL_BYTES = 1 << 14
_ROWS_COMPARED = 50
_ROWS_OF_A_PIECE = 1000  # so many may be the end of a large file, whose sums are greater
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)
_NOTE = re.compile(
    r"((data )?sources?|(foot)?notes?|n\.?b\.?|quellen?|fuente|fonte|bron) ?:|copyright |[*#©†]",
    re.IGNORECASE,
)
_PROSE = re.compile(r"[^\W\d].*:( |$)|[^\W\d]{2}.* .*[^\W\d]{2}.* |^\(?\d+ rows?\b")
_LETTER = re.compile(r"[^\W\d]{2}")


class _Line(NamedTuple):
    start: int
    first: str  # cell
    n_filled: int
    is_set_off: bool  # by an empty row above it


def without_notes(path: Path, data: Text, layout: Layout) -> Text:
    """Cut off the last rows if they are nearly empty, and begin as no row of the table does."""
    lines = _sparse_last_lines(data, layout)
    for at, line in enumerate(lines):
        if _opens_notes(line, data, layout):
            warn(
                f"{path}: left out {counted(len(lines) - at, 'line')} of notes below the table, "
                f"from {quoted([line.first])}; pass --keep-footer if that is data"
            )
            return data[: line.start]
    return data


def _sparse_last_lines(data: Text, layout: Layout) -> list[_Line]:
    """List the lines at the end that have as few cells as a title, or are a note with commas."""
    width = len(layout.names)
    found: list[_Line] = []
    start = len(data)
    texts = data[-_TAIL_BYTES:].splitlines(keepends=True)
    for text in reversed(texts[1:] if width > 1 else []):
        start -= len(text)
        if text.count(b'"') % 2:  # the end of a cell that spans lines
            break
        row = next(csv.reader([text.decode()], delimiter=layout.separator, skipinitialspace=True))
        if not (filled := [cell.strip() for cell in row if cell.strip()]):
            found[-1:] = [line._replace(is_set_off=True) for line in found[-1:]]
            continue
        is_remark = _NOTE.match(row[0]) and len(row) != width
        if not (is_remark or len(filled) <= most_cells_of_a_title(width)):
            break
        found.append(_Line(start, row[0].strip(), len(filled), is_set_off=False))
    return found[::-1]


def _opens_notes(line: _Line, data: Text, layout: Layout) -> bool:
    is_alone = line.n_filled == 1 and _LETTER.search(line.first)
    forms = [form for form in (_NOTE.match, *[_PROSE.search] * bool(is_alone)) if form(line.first)]
    if not (forms or (is_alone and line.is_set_off)):
        return False
    rows = data_rows(memoryview(data)[: line.start], layout)
    above = list(itertools.islice(rows, _ROWS_COMPARED))
    if not above:
        return False
    is_unusual = any(not any(form(row.cells[0]) for row in above) for form in forms)
    has_no_gaps = all(b.line == a.last_line + 1 for a, b in itertools.pairwise(above))
    return is_unusual or bool(is_alone and line.is_set_off and has_no_gaps)


def without_totals(path: Path, columns: dict[str, Any]) -> dict[str, Any]:
    """Leave out the last row if it is labelled as a total, and has the sum of a column."""
    labels = (values[-1] for values in columns.values() if isinstance(values, pd.Categorical))
    if not (
        any(_TOTAL.fullmatch(str(v)) for v in labels) and any(map(_ends_in_sum, columns.values()))
    ):
        return columns
    warn(f"{path}: left out the last row, which holds the totals")
    return {name: _without_last_row(values) for name, values in columns.items()}


def _ends_in_sum(values: Any) -> bool:
    if values.dtype.kind not in "if" or len(values) < 3:
        return False
    total = np.nansum(values[:-1])
    of_more_rows = len(values) > _ROWS_OF_A_PIECE and values[-1] > total > 0
    return bool(of_more_rows or (values[-1] and np.isclose(total, values[-1], 1e-3, 0)))


def _without_last_row(values: Any) -> Any:
    rest = values[:-1]
    return rest.remove_unused_categories() if isinstance(rest, pd.Categorical) else rest
