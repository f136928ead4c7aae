"""Arrow's numbers as the arrays of a frame."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from skel.tables.levels import one_chunk, without_marks
from skel.tables.problems import CellError

_NAN_OR_ONE = np.array([np.nan, 1])
_FEW_NUMBERS = 8


def as_array(column: Any) -> NDArray[Any]:
    """Return Arrow numbers as int64 if all are whole and present, and otherwise as float64."""
    if column.type == pa.null():
        return np.full(len(column), np.nan)
    numbers = taken_over(column)
    return as_integers(numbers) if not column.null_count and are_whole(numbers) else numbers


def taken_over(column: Any) -> NDArray[Any]:
    """Give int64 or float64 that nothing else uses in their own memory, with NaN for null.

    Arrow's `to_numpy` is read-only, and a copy takes half as long as reading the digits.
    """
    whole = one_chunk(column)
    dtype = np.int64 if whole.type == pa.int64() else np.float64
    numbers = np.frombuffer(whole.buffers()[1] or b"", dtype, len(whole), 8 * whole.offset)
    if not whole.null_count:
        return numbers
    factors = _NAN_OR_ONE.take(whole.is_valid().to_numpy(False))  # no branch to mispredict
    with np.errstate(invalid="ignore"):  # a null's place may hold any bits
        return np.multiply(numbers, factors, out=factors)


def are_whole(numbers: NDArray[Any]) -> bool:
    if numbers.dtype.kind == "i":
        return True
    first = numbers[:_FEW_NUMBERS].tolist()  # which mostly settle it
    return not (any(n % 1 > 0 for n in first) or np.count_nonzero(numbers > np.floor(numbers)))


def as_integers(numbers: NDArray[Any]) -> NDArray[Any]:
    """Convert whole numbers, unless some are missing or too large."""
    with np.errstate(invalid="ignore"):
        whole = numbers.astype(np.int64, copy=False)
    return whole if whole is numbers or np.array_equal(whole, numbers) else numbers


def finished(name: str, numbers: NDArray[Any], missing: Sequence[str]) -> NDArray[Any]:
    """Blank the marks for an unknown value, and refuse an infinity."""
    numbers = without_marks(numbers, missing)
    if numbers.dtype.kind == "f" and np.count_nonzero(infinite := np.isinf(numbers)):
        row = int(infinite.argmax())
        remedy = f"to treat that as unknown, pass --missing={numbers[row]}"
        raise CellError(row, f"column {name!r} is infinite; {remedy}")
    return numbers
