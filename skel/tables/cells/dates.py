"""Read dates from text, and refuse to guess between the day and the month."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from skel.tables.cells.text import matching
from skel.tables.dates import MOMENT

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}"
_YEAR = r"(?:\d{4}|\d\d)"
_DAY = "|".join(
    (
        r"\d{4}[-/.]\d\d?[-/.]\d\d?",
        rf"\d\d?[-/]\d\d?[-/]{_YEAR}",
        r"\d\d?\. ?\d\d?\. ?\d{4}",
        r"\d\d\.\d\d\.\d\d",  # but 1.2.10 is a version
        rf"\d\d?(?:st|nd|rd|th)?[-/. ]*{_MONTH}[-/., ]*{_YEAR}",
        rf"{_MONTH}[-/. ]+\d\d?(?:st|nd|rd|th)?[-/, ]+{_YEAR}",
    )
)
_TIME = (
    r"(?:T|,? +)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,](?P<part>\d+))?)?"
    r"[ \x{202f}]?(?P<half>[AaPp][Mm])? ?"
    r"(?:Z|UTC|GMT|(?P<sign>[-+])(?P<zone_hour>[01]\d):?(?P<zone_minute>[0-5]\d)?)?"
)
_WEEKDAY = "(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_DATE = rf"^(?:{_WEEKDAY})?(?P<day>{_DAY})(?:{_TIME})?$"
_PLAIN_FORMS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y")
_FORMS = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y"), "ymd": ("%y %m %d",)}


class Dates(NamedTuple):
    moments: NDArray[Any]  # NaT for a text that is null or no date
    order: str | None = None  # of day, month and year, if only one fits
    in_doubt: int | None = None  # a text that two orders read differently
    short_year: int | None = None  # a text that does not say its century


def look_like_dates(texts: pa.Array) -> NDArray[np.bool_]:
    return matching(texts, _DATE)


def iso_moments(texts: Any) -> NDArray[Any] | None:
    """Read ISO dates with no zone at Arrow's speed, or return None if any text is not one."""
    try:
        texts[:16].cast(pa.timestamp("us"))  # Arrow is slow to fail on a long column
        return texts.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def parse_dates(texts: pa.Array, order: str | None) -> Dates:
    """Read texts as dates, in UTC if they name a zone."""
    if (moments := iso_moments(texts)) is not None:
        return Dates(moments)
    parts = pc.extract_regex(texts, _DATE)
    coded = pc.struct_field(parts, "day").fill_null("").dictionary_encode()
    codes, days = coded.indices.to_numpy(), pd.Series(coded.dictionary, dtype="str")
    words = days.str.replace(r"(?i)(\d)(?:st|nd|rd|th)", r"\1", regex=True)
    words = words.str.replace(r"([A-Za-z]{3})[A-Za-z]*", r" \1 ", regex=True)
    words = words.str.replace(r"[-/., ]+", " ", regex=True).str.strip()
    readings = {each: _read_days(words, each) for each in ([order] if order else _orders(days))}
    n_read = {each: np.count_nonzero(~np.isnat(read)) for each, read in readings.items()}
    best, *rivals = [each for each in readings if n_read[each] == max(n_read.values())]
    differs = np.zeros(len(days), bool)
    for rival in rivals:
        differs |= readings[rival].view(np.int64) != readings[best].view(np.int64)
    is_short = ~(days.str.contains(r"\d{4}").to_numpy(bool) | np.isnat(readings[best]))
    return Dates(
        readings[best][codes] + _times(parts),
        best if len(readings) > 1 and not rivals else None,
        _first(differs[codes]),
        _first(is_short[codes]),
    )


def _orders(days: pd.Series) -> list[str]:
    """List the orders in which people write such dates."""
    if days.str.match(r"\d\d?\.").any():
        return ["dmy", "mdy"] if days.str.match(r"\d\d?\. ?(1[3-9]|[23]\d)\.").any() else ["dmy"]
    return ["dmy", "mdy", "ymd"] if days.str.fullmatch(r"\d\d-\d\d-\d\d").any() else ["dmy", "mdy"]


def _read_days(words: pd.Series, order: str) -> NDArray[Any]:
    days = np.full(len(words), "NaT", MOMENT)
    for form in (*_PLAIN_FORMS, *_FORMS[order]):
        if (unread := np.isnat(days)).any():
            days[unread] = pd.to_datetime(words[unread], format=form, errors="coerce").to_numpy()
    return days


def _times(parts: pa.StructArray) -> NDArray[Any]:
    """Give the time since midnight in UTC, or NaT for an hour that there is not."""

    def text(name: str) -> pa.Array:
        return pc.struct_field(parts, name).fill_null("")

    def number(digits: pa.Array) -> NDArray[np.int64]:
        return pc.ascii_lpad(digits, 1, "0").cast(pa.int64()).to_numpy()

    def holds(name: str, start: str) -> NDArray[np.bool_]:
        return pc.starts_with(pc.ascii_lower(text(name)), start).to_numpy(False)

    hour, late = number(text("hour")), holds("half", "p")
    of_twelve = late | holds("half", "a")
    exists = hour <= np.where(of_twelve, 12, 23)
    hour = np.where(of_twelve, hour % 12 + 12 * late, hour)
    zone = 60 * number(text("zone_hour")) + number(text("zone_minute"))
    minutes = 60 * hour + number(text("minute")) - np.where(holds("sign", "-"), -zone, zone)
    part = number(pc.utf8_slice_codeunits(pc.ascii_rpad(text("part"), 6, "0"), 0, 6))
    times = (10**6 * (60 * minutes + number(text("second"))) + part).astype("timedelta64[us]")
    return np.where(exists, times, np.timedelta64("NaT", "us"))


def _first(mask: NDArray[Any]) -> int | None:
    return int(mask.argmax()) if mask.any() else None
