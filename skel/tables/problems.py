"""Errors and warnings about users' data, and their wording."""

from __future__ import annotations

import difflib
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

_LONGEST_QUOTE = 60
_collected: ContextVar[list[str] | None] = ContextVar("skel.warnings", default=None)


class DataError(ValueError):
    """A table or file cannot be used. The message names the place and the cause."""


class DataWarning(UserWarning):
    """Something about the data that the user should know, though the work goes on."""


class CellError(DataError):
    """A fault in one row, which the reader of a file turns into a line number."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(row, cause)
        self.row, self.cause = row, cause

    def __str__(self) -> str:
        return f"row {self.row + 1}: {self.cause}"


def warn(message: str) -> None:
    if (collected := _collected.get()) is None:
        warnings.warn(message, DataWarning, stacklevel=3)
    else:
        collected.append(message)


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """Keep this thread's warnings in a list, instead of showing them."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Write a count with its noun.

    >>> counted(1, "row"), counted(1200, "class", "classes")
    ('1 row', '1,200 classes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def quoted(values: Sequence[object], most: int = 5) -> str:
    """Quote the first few of `values`.

    >>> quoted(["a", "b", "c"], most=2)
    "'a', 'b' and 1 more"
    """
    texts = [repr(value) for value in values[:most]]
    shown = ", ".join(t if len(t) <= _LONGEST_QUOTE else t[:_LONGEST_QUOTE] + "..." for t in texts)
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def require_columns(wanted: Iterable[str], present: Collection[str]) -> None:
    """Raise unless every wanted name is present, and suggest what may have been meant."""
    known = set(present)
    absent = [name for name in wanted if name not in known]
    if not absent:
        return
    folded = {name.casefold(): name for name in present}
    close = difflib.get_close_matches(absent[0].casefold(), folded, n=1, cutoff=0.75)
    hint = f"is {folded[close[0]]!r} meant?" if close else f"there are {quoted(list(present), 8)}"
    raise DataError(f"no column named {quoted(absent)}; {hint}")


def require_n_features(found: int, wanted: int, owner: str) -> None:
    """Raise, in scikit-learn's words, unless an array has as many columns as a model wants."""
    if found != wanted:
        raise DataError(
            f"X has {found} features, but {owner} is expecting {wanted} features as input"
        )


def require_attributes(n_beside_target: int) -> None:
    if n_beside_target < 1:
        raise DataError(
            "the table needs a target and at least one more column; if its fields were not told "
            "apart, pass --separator"
        )
