"""Read numbers from text, with either decimal mark, and refuse to guess between the marks."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from skel.tables.cells.arrays import are_whole, as_integers, taken_over
from skel.tables.cells.style import MISSING_AMONG_NUMBERS, Style, blanked, without_gaps
from skel.tables.cells.text import Columns, bytes_of, holds_byte, joined, parted, written_out

SPACERS = " \u00a0\u202f'\u2019"  # between groups of digits, whatever the decimal mark
MINUS = "\u2212"
_EXPONENT = "([eE][+-]?[0-9]+)?"
_OTHER_MARK = {".": ",", ",": "."}
_MARK_BIT = ord(".") ^ ord(",")  # the only one in which they differ
_SOME_CELLS = 256  # that are tried before a whole column is

# Both Arrow and `re` take these patterns.
PLAIN_NUMBER = rf"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT}$"
NUMBER_WITH = {
    mark: (
        rf"^[+{MINUS}-]?(([0-9]+|[1-9][0-9]{{0,2}}([{other}{SPACERS}][0-9]{{3}})+)([{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+){_EXPONENT}$"
    )
    for mark, other in _OTHER_MARK.items()
}
ANY_NUMBER = "|".join(NUMBER_WITH.values())

is_number = re.compile(ANY_NUMBER).match
_is_number_with = {mark: re.compile(pattern).match for mark, pattern in NUMBER_WITH.items()}
_is_infinity_or_nan = re.compile("[+-]?(inf|infinity|nan)", re.IGNORECASE).fullmatch
_are_plain = re.compile(r"(?:-?[0-9]*+(?:\.[0-9]++)?(?:e[-+]?[0-9]++)?\n)*+").fullmatch
_IS_DIGIT_OR_X = np.isin(np.arange(256), list(b"0123456789xX"))


class Numbers(NamedTuple):
    values: NDArray[Any] | None  # None if the decimal mark is in doubt
    decimal: str | None = None  # the mark that the column shows to be in use
    are_codes: bool = False  # whole numbers with leading zeros, as postcodes have


class _Form(NamedTuple):
    """How a column seems to write its numbers."""

    mark: str
    seem_whole: bool
    is_tidy: bool  # with no spaces or marks for an unknown value


def read_numbers(
    columns: Columns, firsts: Mapping[str, list[str]], style: Style
) -> dict[str, Numbers]:
    """Read the columns that hold numbers, by the cheapest means that serves.

    `firsts` holds the first few cells of each. They spare work that would fail.
    """
    alike: dict[_Form, Columns] = defaultdict(dict)
    for name, cells in columns.items():
        if form := _form(firsts[name], style):
            alike[form][name] = written_out(cells)
    found = {}
    for form, group in alike.items():
        read = _ungrouped(group, form.mark, form.seem_whole) if form.is_tidy else {}
        if untidy := {name: cells for name, cells in group.items() if name not in read}:
            untidy = parted(without_gaps(joined(untidy), style), untidy)
            read |= _ungrouped(untidy, form.mark, form.seem_whole)
        for name, cells in (group | untidy).items():
            if name in read:
                found[name] = _with_mark(read[name], form.mark, cells, firsts[name], style)
            elif numbers := _grouped(cells, style):
                found[name] = numbers
    return found


def _form(first: list[str], style: Style) -> _Form | None:
    lines = "\n".join([*first, ""])
    is_tidy = bool(_are_plain(lines))
    if not is_tidy:
        if not all(is_number(text) or _is_infinity_or_nan(text) for text in _filled(first, style)):
            return None
        is_tidy = list(_filled(first, style)) == first
    has_commas = "," in lines and shows_decimal_commas(_filled(first, style))
    mark = style.decimal or ("," if has_commas else ".")
    if mark == "," and any("," in text for text in style.missing):
        is_tidy = False  # -99,9 must be blanked while it is text
    return _Form(mark, mark not in lines, is_tidy)


def _filled(texts: list[str], style: Style) -> Iterator[str]:
    return itertools.filterfalse(style.gaps.__contains__, map(str.strip, texts))


def _with_mark(
    numbers: Numbers, mark: str, cells: pa.ChunkedArray, first: list[str], style: Style
) -> Numbers:
    """Say what numbers that could be read with `mark` show of the file's decimal mark."""
    if mark == "," and style.decimal is None:
        return numbers._replace(decimal=",")
    in_doubt = style.decimal is None and style.doubt_points and _is_ambiguous(cells, first, style)
    return Numbers(None) if in_doubt else numbers


def shows_decimal_commas(texts: Iterable[str]) -> bool:
    """Tell whether any text is a number only if the comma is the decimal mark."""
    with_commas = (text.strip() for text in texts if "," in text)
    return any(_is_number_with[","](t) and not _is_number_with["."](t) for t in with_commas)


def _ungrouped(columns: Columns, mark: str, seem_whole: bool) -> dict[str, Numbers]:
    """Read the columns of numbers whose digits are not in groups: in one cast, or else singly."""
    if found := _as_integers(columns) if seem_whole else _as_floats(columns, mark):
        return found
    if len(columns) == 1:
        return _as_floats(columns, mark) if seem_whole else {}
    for name, cells in columns.items():
        found |= _ungrouped({name: cells}, mark, seem_whole)
    return found


def _as_integers(columns: Columns) -> dict[str, Numbers]:
    """Read all or none. This is quicker than floats, which would change a long ID's digits."""
    cells = joined(columns)
    try:
        whole = parted(cells.cast(pa.int64()), columns)
    except pa.ArrowInvalid:
        return {}
    if _have_leading_zeros(cells):
        return {}
    return {name: Numbers(taken_over(numbers)) for name, numbers in whole.items()}


def _as_floats(columns: Columns, mark: str) -> dict[str, Numbers]:
    """Read all or none."""
    cells = joined(columns)
    try:
        floats = (cells if mark == "." else _with_marks_swapped(cells)).cast(pa.float64())
    except pa.ArrowInvalid:
        return {}
    rows = zip(columns, taken_over(floats).reshape(len(columns), -1), strict=True)
    return {name: _from_floats(numbers, columns[name], mark) for name, numbers in rows}


def _from_floats(numbers: NDArray[Any], cells: pa.ChunkedArray, mark: str) -> Numbers:
    if not are_whole(numbers):
        return Numbers(numbers, mark)
    numbers = numbers if cells.null_count else as_integers(numbers)
    return Numbers(numbers, are_codes=_have_leading_zeros(cells))


def _grouped(cells: pa.ChunkedArray, style: Style) -> Numbers | None:
    """Read numbers in any form, such as 1,234.5 or 1 234,5."""
    allowed = [style.decimal] if style.decimal else list(NUMBER_WITH)
    marks = [mark for mark in allowed if _all_match(cells, NUMBER_WITH[mark])]
    if not marks:
        return None
    if len(marks) > 1 and (holds_byte(cells, b".") or holds_byte(cells, b",")):
        return Numbers(None)
    cells = pc.replace_substring_regex(cells, f"[{_OTHER_MARK[marks[0]]}{SPACERS}]", "")
    seem_whole = not holds_byte(cells, marks[0].encode())
    cells = pc.replace_substring(cells, MINUS, "-")
    numbers = _ungrouped({"": cells}, marks[0], seem_whole).get("")
    return numbers and numbers._replace(decimal=marks[0] if len(marks) == 1 else None)


def _have_leading_zeros(cells: pa.ChunkedArray) -> bool:
    """Find a cell such as 007, or 0x7, which Arrow would take for a whole number."""
    for text, bounds in map(bytes_of, cells.chunks):
        starts = bounds[:-1]
        if len(text):
            padded = (text.take(starts, mode="clip") == ord("0")) & (bounds[1:] - starts > 1)
            if np.count_nonzero(padded) and _IS_DIGIT_OR_X[text[starts[padded] + 1]].any():
                # A cell that was blanked may keep its bytes.
                return not cells.null_count or _have_leading_zeros(cells.drop_null())
    return False


def _with_marks_swapped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    def swapped(chunk: pa.Array) -> pa.Array:
        text, bounds = bytes_of(chunk)
        own = slice(bounds[0], bounds[-1])  # the rest may be a whole run of other columns
        is_mark = (text[own] | _MARK_BIT) == ord(".")
        new = np.empty_like(text)
        np.bitwise_xor(text[own], is_mark.view(np.uint8) * _MARK_BIT, out=new[own])
        buffers = [*chunk.buffers()[:2], pa.py_buffer(new)]
        return pa.Array.from_buffers(chunk.type, len(chunk), buffers, offset=chunk.offset)

    return pa.chunked_array(map(swapped, cells.chunks), cells.type)


def _all_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    return all(
        pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py()
        for part in (cells[:_SOME_CELLS], cells)
    )


def _is_ambiguous(cells: pa.ChunkedArray, first: list[str], style: Style) -> bool:
    """Tell whether every point in a column of plain numbers might separate thousands."""
    if not _are_plain("\n".join([*first, ""])):
        first = list(_filled(first, style))
    if not (all(map(_is_number_with[","], first)) and holds_byte(cells, b".")):
        return False
    return _all_match(blanked(cells, MISSING_AMONG_NUMBERS), NUMBER_WITH[","])  # Arrow reads NaN
