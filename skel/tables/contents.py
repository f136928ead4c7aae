"""What one column of a frame holds, and its values as numbers, dates or categories."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from skel.tables.cells.dates import parse_dates
from skel.tables.dates import MOMENT, date_text, days_of
from skel.tables.frames import Values
from skel.tables.levels import MISSING, Coded, code_array, code_text, number_or_nan
from skel.tables.problems import DataError, quoted

_USABLE_NUMBERS = frozenset(map(np.dtype, "bhilqBHILQfd"))  # not half or long floats, nor swapped
_NUMBER_TYPES = {"integer", "floating", "mixed-integer-float", "decimal"}
_DATE_TYPES = {"datetime", "datetime64", "date"}
_DURATION_TYPES = {"timedelta", "timedelta64"}
_CONTENT_OF_KIND = {
    **dict.fromkeys("iu", "integer"),
    **{"f": "floating", "c": "complex", "M": "datetime64", "m": "timedelta64"},
}


def _content(values: Values) -> str:
    """Name what a column holds, in the words of pandas' `infer_dtype`."""
    if not isinstance(values, np.ndarray):
        return "categorical"
    if (kind := values.dtype.kind) != "O":
        return _CONTENT_OF_KIND.get(kind, "categorical")
    if len(values) and isinstance(values[0], str):
        return "string"
    content: str = pd.api.types.infer_dtype(values, skipna=True)
    # Floats beside pandas' NA, for one, count as mixed.
    return pd.api.types.infer_dtype(values[pd.notna(values)]) if content == "mixed" else content


def holds_dates(values: Values) -> bool:
    return _content(values) in _DATE_TYPES


def holds_numbers(name: str, values: Values) -> bool:
    """Durations are numbers too: of days."""
    if (content := _content(values)) == "complex":
        raise DataError(f"Complex data not supported: column {name!r}")
    return content in _NUMBER_TYPES or content in _DURATION_TYPES


def as_moments(name: str, values: Values) -> NDArray[Any]:
    """Return dates, or text that can be read in only one way, as datetimes in UTC."""
    if isinstance(values, np.ndarray) and holds_dates(values):
        if values.dtype == object:
            values = pd.to_datetime(values, utc=True).tz_localize(None).to_numpy()
        return values.astype(MOMENT, copy=False)
    codes, levels = as_coded(name, values)
    dates = parse_dates(pa.array([str(level).strip() for level in levels], pa.string()), None)
    moments: NDArray[Any] = np.append(dates.moments, np.datetime64("NaT", "us"))[codes]
    wrong = np.isnat(moments) & (codes != MISSING)
    for unclear in {dates.in_doubt, dates.short_year} - {None}:
        wrong |= codes == unclear
    if wrong.any():
        row = wrong.argmax()
        raise DataError(
            f"column {name!r} should hold dates such as 2024-01-31, but row {row + 1} has "
            f"{quoted([levels[codes[row]]])}"
        )
    return moments


def as_coded(name: str, values: Values) -> Coded:
    if isinstance(values, Coded):
        return values
    if holds_dates(values):
        codes, days = pd.factorize(days_of(as_moments(name, values)), sort=True)
        return Coded(codes, tuple(map(date_text, days)))
    try:
        return code_array(values) if isinstance(values, np.ndarray) else code_text(values)
    except TypeError as error:
        raise TypeError(
            f"column {name!r}: each argument must be a string or a number ({error})"
        ) from None


def as_numbers(name: str, values: Values) -> NDArray[Any]:
    if isinstance(values, np.ndarray) and values.dtype in _USABLE_NUMBERS:
        return values
    if isinstance(values, np.ndarray) and holds_numbers(name, values):
        if _content(values) in _DURATION_TYPES:
            return pd.to_timedelta(values).to_numpy() / np.timedelta64(1, "D")
        if values.dtype == object:
            return np.where(pd.isna(values), np.nan, values).astype(np.float64)
        return values.astype(np.float64)
    codes, levels = as_coded(name, values)
    result: NDArray[np.float64] = np.array([*map(number_or_nan, levels), np.nan])[codes]
    if (stray := np.isnan(result) & (codes != MISSING)).any():
        row = stray.argmax()
        raise DataError(
            f"column {name!r} should hold numbers, but row {row + 1} has "
            f"{quoted([levels[codes[row]]])}"
        )
    return result
