"""Turn a column of text cells into numbers, dates or categories, and refuse to guess."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from skel.tables.date_cells import iso_moments, look_like_dates, parse_dates
from skel.tables.dates import date_text, days_of
from skel.tables.levels import MISSING, from_dictionary, recode, without_marks
from skel.tables.options import ReadOptions
from skel.tables.problems import CellError, quoted
from skel.tables.schema import CATEGORICAL, DATE, NUMERIC, Content

ALWAYS_MISSING = ("", "?")
MISSING_AMONG_NUMBERS = (
    *("NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN"),
    *("NULL", "Null", "null", "None", "none", "NONE", "\\N"),
)

_EXPONENT = "([eE][+-]?[0-9]+)?"
_GAPS = " \u00a0\u202f'\u2019"  # between groups of digits, whatever the decimal mark
_OTHER_MARK = {".": ",", ",": "."}
_MINUS = "\u2212"
_PROBE = 256  # cells that are tried before a whole column is

PLAIN_NUMBER = rf"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT}$"
_NUMBER_WITH = {
    mark: (
        rf"^[+{_MINUS}-]?(([0-9]+|[1-9][0-9]{{0,2}}([{other}{_GAPS}][0-9]{{3}})+)([{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+){_EXPONENT}$"
    )
    for mark, other in _OTHER_MARK.items()
}
_ISO_START = r"^\s*\d{4}-\d\d-\d\d"
_MAYBE_A_DATE = r"\d[-/., ].*\d\d|\d[A-Za-z]{3}\d\d"
_DIGIT_FIRST = "^[^A-Za-z]*[0-9]"
ANY_NUMBER = "|".join(_NUMBER_WITH.values())
_AMOUNT = (
    rf"^[(+{_MINUS}-]?\p{{Sc}}? ?-?\p{{Nd}}[\p{{Nd}}.,{_GAPS}]*( ?[%\p{{Sc}}]| \pL{{1,3}}|-)?\)?$"
)


class Style(NamedTuple):
    missing: Sequence[str]
    decimal: str | None  # None if each column must show it
    doubt_points: bool  # whether 1.234 might be a thousand and more
    date_order: str | None  # None if each column must show it


class Parsed(NamedTuple):
    values: Any  # numbers, datetimes or a categorical; None if they are in doubt
    decimal: str | None = None  # the mark that the column shows to be in use
    date_order: str | None = None  # likewise
    doubt: CellError | None = None  # to raise, unless another column settles it
    note: str | None = None


def style_of(options: ReadOptions, doubt_points: bool = False) -> Style:
    missing = (*ALWAYS_MISSING, *options.missing)
    return Style(missing, options.decimal, doubt_points, options.date_order)


def parse_column(name: str, cells: pa.ChunkedArray, kind: Content | None, style: Style) -> Parsed:
    """Read a column as `kind`, or as what it holds if that is None.

    The cells are text, or numbers that Arrow has parsed, or a dictionary if some are words.
    """
    if not (_is_text(cells) or pa.types.is_dictionary(cells.type)):
        return Parsed(finished(name, as_array(cells), style.missing))
    may_be_numbers = kind in (None, NUMERIC) and _is_text(cells)
    if may_be_numbers and (parsed := _probe_then_read(cells, style)) is not None:
        if parsed.values is None:
            return Parsed(None, doubt=_doubtful_mark(name, cells))
        if kind == NUMERIC or not (_is_empty(parsed.values) or _holds_codes(cells, parsed.values)):
            return Parsed(finished(name, parsed.values, style.missing), parsed.decimal)
        kind = CATEGORICAL
    may_be_dates = kind in (None, DATE)
    if may_be_dates and (moments := _iso_dates(cells, style)) is not None:
        return Parsed(moments)
    codes, levels = _categories(cells, style)
    if may_be_dates and (parsed := _dates(name, codes, levels, style, certain=kind == DATE)):
        return parsed
    if kind != CATEGORICAL:
        _refuse_stray_words(name, codes, levels, style, certain=kind == NUMERIC)
    return Parsed(categorical(codes, levels))


def _doubtful_mark(name: str, cells: pa.ChunkedArray) -> CellError:
    row = first_row(pc.match_substring_regex(cells, "[.,]")) or 0
    return CellError(
        row,
        f"{quoted([cells[row].as_py()])} in column {name!r} may have a decimal mark or a "
        "thousands separator; pass --decimal . or --decimal ,",
    )


def categorical(codes: NDArray[Any], levels: Any) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str"), validate=False)


def as_array(column: Any) -> NDArray[Any]:
    """Return Arrow numbers as int64 if all are whole and present, and otherwise as float64."""
    if pa.types.is_int64(column.type) and not column.null_count:
        return column.to_numpy()
    numbers = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if column.null_count or not _are_whole(numbers[:_PROBE]):
        return numbers
    with np.errstate(invalid="ignore"):
        whole = numbers.astype(np.int64)
    return whole if np.array_equal(whole, numbers) else numbers


def shows_decimal_commas(texts: Iterable[str]) -> bool:
    """Tell whether any text is a number only if the comma is the decimal mark."""
    cells = pc.utf8_trim_whitespace(pa.array(list(texts), pa.string()))
    with_point, with_comma = (pc.match_substring_regex(cells, _NUMBER_WITH[m]) for m in ".,")
    return bool(pc.any(pc.and_not(with_comma, with_point)).as_py())


def first_row(mask: Any) -> int | None:
    row: int = pc.index(mask, True).as_py()
    return None if row < 0 else row


def _are_whole(numbers: NDArray[Any]) -> bool:
    return not (numbers > np.floor(numbers)).any()


def _probe_then_read(cells: pa.ChunkedArray, style: Style) -> Parsed | None:
    hopeless = len(cells) > 4 * _PROBE and _numbers(cells[:_PROBE], style) is None
    return None if hopeless else _numbers(cells, style)


def _numbers(cells: pa.ChunkedArray, style: Style) -> Parsed | None:
    """Read numbers by the cheapest means that serves, or return None if they are not numbers."""
    points = style.decimal != ","
    plain = _cast(cells) if points else None
    if plain is None:
        cells = _without_gaps(cells, style)
        plain = _cast(cells) if points else None
    if plain is None:
        return _local_numbers(cells, style)
    if style.decimal is None and style.doubt_points and _is_ambiguous(cells):
        return Parsed(None)
    return Parsed(plain, None if _are_whole(plain[:_PROBE]) else ".")


def _cast(cells: pa.ChunkedArray) -> NDArray[Any] | None:
    try:
        cells[:_PROBE].cast(pa.float64())  # Arrow is slow to fail on a long column
        numbers = as_array(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    if numbers.dtype.kind == "i" and abs(numbers).max(initial=0) >= 2**53:
        with contextlib.suppress(pa.ArrowInvalid):  # a double would change a long ID's digits
            return as_array(cells.cast(pa.int64()))
    return numbers


def _without_gaps(cells: Any, style: Style) -> Any:
    """Trim the cells, and blank those that stand for a missing number."""
    cells = pc.utf8_trim_whitespace(cells)
    gaps = pc.is_in(cells, pa.array([*style.missing, *MISSING_AMONG_NUMBERS]))
    return pc.if_else(gaps, None, cells) if pc.any(gaps).as_py() else cells


def _all_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    return all(
        pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py()
        for part in (cells[:_PROBE], cells)
    )


def _any_match(cells: Any, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _is_text(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(cells.type))


def _has_marks(cells: pa.ChunkedArray) -> bool:
    return any(pc.any(pc.match_substring(cells, mark)).as_py() for mark in _OTHER_MARK)


def _is_ambiguous(cells: pa.ChunkedArray) -> bool:
    return _has_marks(cells) and all(_all_match(cells, form) for form in _NUMBER_WITH.values())


def _local_numbers(cells: pa.ChunkedArray, style: Style) -> Parsed | None:
    """Read numbers with decimal commas, or with their digits in groups."""
    allowed = [style.decimal] if style.decimal else list(_NUMBER_WITH)
    marks = [mark for mark in allowed if _all_match(cells, _NUMBER_WITH[mark])]
    if not marks:
        return None
    if len(marks) > 1 and _has_marks(cells):
        return Parsed(None)
    mark = marks[0]
    numbers = _cast(pc.replace_substring(cells, ",", ".")) if mark == "," else None
    if numbers is None or pc.any(pc.match_substring(cells, ".")).as_py():
        cells = pc.replace_substring_regex(cells, f"[{_OTHER_MARK[mark]}{_GAPS}]", "")
        numbers = _cast(pc.replace_substring(pc.replace_substring(cells, mark, "."), _MINUS, "-"))
    return Parsed(numbers, mark if len(marks) == 1 else None)


def _is_empty(numbers: NDArray[Any]) -> bool:
    """An empty column is a category with no levels, so a scoring file may hold anything there."""
    return bool(np.isnan(numbers[0]) and np.isnan(numbers).all())


def _holds_codes(cells: pa.ChunkedArray, numbers: NDArray[Any]) -> bool:
    """Tell whether whole numbers have leading zeros, as postcodes do."""
    if numbers.dtype.kind == "f" and not _are_whole(numbers):
        return False
    if pc.any(pc.starts_with(cells, " ")).as_py():
        cells = pc.ascii_ltrim_whitespace(cells)
    from_zero = cells.filter(pc.starts_with(cells, "0"))
    return bool(pc.any(pc.and_(pc.greater(from_zero, "0/"), pc.less(from_zero, "0:"))).as_py())


def finished(name: str, numbers: NDArray[Any], missing: Sequence[str]) -> NDArray[Any]:
    """Blank the marks for an unknown value, and refuse an infinity."""
    numbers = without_marks(numbers, missing)
    if numbers.dtype.kind == "f" and (infinite := np.isinf(numbers)).any():
        row = int(infinite.argmax())
        remedy = f"to treat that as unknown, pass --missing={numbers[row]}"
        raise CellError(row, f"column {name!r} is infinite; {remedy}")
    return numbers


def _categories(cells: pa.ChunkedArray, style: Style) -> tuple[NDArray[Any], pa.Array]:
    codes, found = from_dictionary(cells.dictionary_encode())
    found = pc.replace_substring(pc.utf8_trim_whitespace(found), "\u00a0", " ")
    levels = found.filter(pc.invert(pc.is_in(found, pa.array(style.missing)))).unique().sort()
    positions = pc.index_in(found, levels).fill_null(MISSING).to_numpy()
    return recode(codes, positions, len(levels)), levels


def _iso_dates(cells: pa.ChunkedArray, style: Style) -> NDArray[Any] | None:
    """Read the commonest form of date without first finding the distinct cells."""
    likely = _is_text(cells) and _any_match(cells[:_PROBE], _ISO_START)
    return iso_moments(_without_gaps(cells, style)) if likely else None


def _dates(
    name: str, codes: NDArray[Any], levels: pa.Array, style: Style, *, certain: bool
) -> Parsed | None:
    """Read a column as dates, unless it is plainly something else."""
    some = levels[:: len(levels) // _PROBE + 1]
    if not (certain or (_any_match(some, _MAYBE_A_DATE) and look_like_dates(some).any())):
        return None
    texts = _without_gaps(levels, style)
    if certain:
        texts = pc.replace_substring_regex(texts, r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3")
    dates = parse_dates(texts, style.date_order)
    good = ~np.isnat(dates.moments)
    if (words := texts.is_valid().to_numpy(False) & ~good).any():
        rows = np.bincount(codes[codes != MISSING], minlength=len(levels))
        if not (certain or good.sum() > words.sum() or _are_strays(rows, good, words)):
            return None
        remedy = "write them all in one form, or declare a mark for unknown values with --missing"
        raise _strays(name, "dates", codes, levels, words, remedy, certain)
    if dates.in_doubt is not None:
        cause = (
            f"{quoted([levels[dates.in_doubt].as_py()])} in column {name!r} can be read as more "
            "than one date; pass --date-order dmy, mdy or ymd"
        )
        return Parsed(None, doubt=CellError(int(np.argmax(codes == dates.in_doubt)), cause))
    note = None
    if dates.short_year is not None:
        read = date_text(days_of(dates.moments)[dates.short_year])
        note = (
            f"column {name!r} has two-digit years, taken as 1969 to 2068: "
            f"{quoted([levels[dates.short_year].as_py()])} is {read}"
        )
    moments = np.append(dates.moments, np.datetime64("NaT"))[codes]
    return Parsed(moments, date_order=dates.order, note=note)


def _refuse_stray_words(
    name: str, codes: NDArray[Any], levels: pa.Array, style: Style, *, certain: bool
) -> None:
    """Raise if a column that did not read as numbers was meant to."""

    def matching(pattern: str) -> NDArray[np.bool_]:
        return pc.match_substring_regex(present, pattern).fill_null(False).to_numpy(False)

    if not (certain or _any_match(levels, _DIGIT_FIRST)):
        return  # the other patterns are slow to compile
    present = _without_gaps(levels, style)
    amounts = matching(_AMOUNT) | matching(ANY_NUMBER)
    if not (certain or amounts.any()):
        return
    rows = np.bincount(codes[codes != MISSING], minlength=len(levels))
    marks = style.decimal or ".,"
    numbers = max((matching(_NUMBER_WITH[mark]) for mark in marks), key=lambda at: rows[at].sum())
    valid = present.is_valid().to_numpy(False)
    words = valid & ~numbers
    measured = _are_measured(numbers & matching("[.,]"), words)
    meant = measured or _are_strays(rows, numbers, words) or _are_amounts(rows, amounts, valid)
    if not (certain or meant):
        return
    remedy = "correct that, or declare a mark for unknown values with --missing"
    if (words & matching(ANY_NUMBER)).any():
        remedy = "write them all with one decimal mark, which --decimal can name"
    elif not (words & ~amounts).any():
        remedy = "write plain numbers, without units, brackets or currency signs"
    raise _strays(name, "numbers", codes, levels, words, remedy, certain)


def _strays(
    name: str,
    content: str,
    codes: NDArray[Any],
    levels: pa.Array,
    words: NDArray[Any],
    remedy: str,
    certain: bool,
) -> CellError:
    row = int(np.append(words, False)[codes].argmax())
    first = levels[codes[row]].as_py()
    shown = quoted([first, *(word for word in levels.filter(words).to_pylist() if word != first)])
    if certain:
        return CellError(row, f"column {name!r} should hold {content}, but has {shown}; {remedy}")
    remedy += f"; if these are categories, pass --categorical {name!r}"
    return CellError(row, f"column {name!r} holds {content}, but also {shown}; {remedy}")


def _are_strays(rows: NDArray[Any], numbers: NDArray[Any], words: NDArray[Any]) -> bool:
    """Tell a few words among numbers from a scale such as 2, 3, 4, 5more."""
    n_numbers, n_words = rows[numbers].sum(), rows[words].sum()
    rare = n_words <= max(1, n_numbers // 20) and n_numbers > n_words
    return bool(rare or numbers.sum() >= 5 * words.sum())


def _are_measured(fractions: NDArray[Any], words: NDArray[Any]) -> bool:
    """Tell whether most levels are fractions, as in readings with many such as <0.5 among them."""
    return bool(fractions.sum() > max(words.sum(), 5))


def _are_amounts(rows: NDArray[Any], amounts: NDArray[Any], valid: NDArray[Any]) -> bool:
    """Tell prices or percentages from a few categories such as 10%, 20% and 50%."""
    enough = 4 if rows[amounts].max(initial=0) == 1 else 10  # categories repeat
    return bool(amounts.sum() >= max(enough, 0.9 * valid.sum()))
