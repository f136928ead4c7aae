"""Dates as the learners see them: days since 1970-01-01, with the time of day as a fraction."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

MOMENT = np.dtype("datetime64[us]")
_MICROSECONDS_A_DAY = 86_400_000_000
_MOST_DAYS = 100_000_000  # as many as microseconds can count


def days_of(moments: NDArray[Any]) -> NDArray[np.float64]:
    """Give the same number for the same moment, whatever its unit. NaT becomes NaN."""
    days = moments.astype(MOMENT, copy=False).view(np.int64) / _MICROSECONDS_A_DAY
    days[np.isnat(moments)] = np.nan
    return days


def moments_of(days: NDArray[Any]) -> NDArray[Any]:
    whole = np.floor(days)
    time = np.round((days - whole) * _MICROSECONDS_A_DAY)
    return whole.astype("datetime64[D]") + time.astype("timedelta64[us]")


def date_text(days: float) -> str:
    """Write the shortest ISO text that reads back as the same number.

    >>> date_text(19_723), date_text(19_723.5)
    ('2024-01-01', '2024-01-01 12:00:00')
    """
    exact = moments_of(np.array([min(max(float(days), -_MOST_DAYS), _MOST_DAYS)]))
    for unit in ("D", "s", "ms"):
        # Far from 1970 a double is coarser than a microsecond, so `exact` may be a little short.
        rounded = (exact + np.timedelta64(499, "us")).astype(f"datetime64[{unit}]")
        if days_of(rounded)[0] == days:
            return str(rounded[0]).replace("T", " ")
    return str(exact[0]).replace("T", " ")
