"""What people write below a table: notes, such as its source, and a row of totals."""

from __future__ import annotations

import csv
import itertools
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skel.tables.cells.style import MISSING_AMONG_NUMBERS
from skel.tables.cells.text import texts_of
from skel.tables.files import Text
from skel.tables.levels import MISSING
from skel.tables.problems import counted, quoted, warn
from skel.tables.readers.delimited.layout import Layout, data_rows, most_cells_of_a_title

_TAIL_BYTES = 1 << 14
_ROWS_COMPARED = 50
_ROWS_OF_A_PIECE = 1000  # so many may be the end of a large file, whose sums are greater
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)
_LABEL = re.compile(
    r"((data )?sources?|(foot)?notes?|n\.?b\.?|quellen?|fuente|fonte|bron) ?:"
    r"|copyright (©|\(c\)|\d)|[©†]|[*#]+ +[^\W\d]",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d]{2}")
_PROSE = re.compile(  # "Updated: May", "*estimated", three words or more, or "(3 rows)"
    r"[^\W\d].*:( |$)|^[*#]+[^\W\d]{3}|[^\W\d]{2}.* .*[^\W\d]{2}.* |^\(?\d+ rows?\b"
)


class _Line(NamedTuple):
    start: int
    cells: list[str]
    is_set_off: bool  # by an empty row above it


def without_notes(path: Path, data: Text, layout: Layout) -> Text:
    """Cut off the last lines if they are nearly empty, and the first is plainly no row."""
    lines = _sparse_last_lines(data, layout)
    for at, line in enumerate(lines):
        if _opens_notes(line, data, layout):
            warn(
                f"{path}: left out {counted(len(lines) - at, 'line')} of notes below the table, "
                f"from {quoted(line.cells[:1])}; pass --keep-footer if that is data"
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
        cells = [cell.strip() for cell in row]
        if not (n_filled := sum(map(bool, cells))):
            found[-1:] = [line._replace(is_set_off=True) for line in found[-1:]]
            continue
        is_remark = _LABEL.match(cells[0]) and len(cells) != width
        if not (is_remark or n_filled <= most_cells_of_a_title(width)):
            break
        found.append(_Line(start, cells, is_set_off=False))
    return found[::-1]


def _opens_notes(line: _Line, data: Text, layout: Layout) -> bool:
    """A name or a title in a column of text may read as a sentence, so prose alone is no proof."""
    first, *others = line.cells
    is_ragged = len(line.cells) != len(layout.names)
    is_labelled = _LABEL.match(first) and (is_ragged or not any(others[1:]))
    is_prose = _PROSE.search(first)
    is_text = not any(others) and _WORD.search(first) and first not in MISSING_AMONG_NUMBERS
    if not (is_labelled or (is_text and (is_prose or line.is_set_off))):
        return False
    rows = data_rows(memoryview(data)[: line.start], layout)
    above = list(itertools.islice(rows, _ROWS_COMPARED))
    firsts = [row.cells[0] for row in above]
    if is_labelled:
        return bool(above) and not any(map(_LABEL.match, firsts))
    if is_ragged or (any(firsts) and not any(map(_WORD.search, firsts))):
        return bool(above)  # it could not be read as a row
    has_no_gaps = all(b.line == a.last_line + 1 for a, b in itertools.pairwise(above))
    is_unusual = is_prose and not any(map(_PROSE.search, firsts))
    return bool(above and is_unusual and line.is_set_off and has_no_gaps)


def without_totals(path: Path, columns: dict[str, Any]) -> dict[str, Any]:
    """Leave out the last row if it is labelled as a total, and has the sum of a column."""
    labels = [values for values in columns.values() if _ends_in_label(values)]
    # The end of a large file lacks the rows that would show its sums, so its label must be new.
    may_be_piece = any(
        len(values) > _ROWS_OF_A_PIECE and values.codes[-1] not in values.codes[:-1]
        for values in labels
    )
    if not (labels and any(_ends_in_sum(values, may_be_piece) for values in columns.values())):
        return columns
    warn(f"{path}: left out the last row, which holds the totals")
    return {name: _without_last_row(values) for name, values in columns.items()}


def _ends_in_label(values: Any) -> bool:
    if isinstance(values, np.ndarray) or (code := values.codes[-1]) == MISSING:
        return False
    return bool(_TOTAL.fullmatch(texts_of(values)[code].as_py()))


def _ends_in_sum(values: Any, or_more: bool) -> bool:
    if values.dtype.kind not in "if" or len(values) < 3:
        return False
    rest, last = values[:-1], values[-1]
    if or_more and last > np.nansum(abs(rest)) > 0:
        return True
    return bool(last and np.isclose(np.nansum(rest), last, 1e-3, 0))


def _without_last_row(values: Any) -> Any:
    rest = values[:-1]
    return rest.remove_unused_categories() if isinstance(rest, pd.Categorical) else rest
