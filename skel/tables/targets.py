"""Targets and case weights."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skel.tables.contents import as_coded, as_numbers, holds_dates, holds_numbers
from skel.tables.frames import Values, length, single_column, take
from skel.tables.levels import match_levels
from skel.tables.problems import CellError, DataError, counted
from skel.tables.schema import CATEGORICAL, Column, Level

MAX_CLASSES = 10_000


def encode_classes(
    y: Any, n_rows: int, *, rows: NDArray[np.intp] | None = None
) -> tuple[Column, NDArray[Any]]:
    """Return a class target's column, whose levels are the classes, and its codes.

    `n_rows` is the length that `y` must have; only `rows` of it are used, if they are given.
    """
    name, values = _target(y, n_rows)
    values = take(values, rows)
    if holds_dates(values):
        raise DataError(f"the target {name!r} holds dates; a classifier needs classes")
    if holds_numbers(name, values):
        _require_whole(name, as_numbers(name, values))
    codes, classes = as_coded(name, values)
    _require_present(name, codes < 0, rows)
    require_few_classes(name, len(classes))
    return Column(name, CATEGORICAL, classes), codes


def require_few_classes(name: str, n_classes: int) -> None:
    if n_classes > MAX_CLASSES:
        raise DataError(
            f"the target {name!r} has {n_classes:,} classes, and the limit is {MAX_CLASSES:,}: "
            "is it continuous, or an ID?"
        )


def encode_classes_as(y: Any, n_rows: int, target: Column) -> tuple[NDArray[Any], dict[Level, int]]:
    """Code classes as `target` does. Unseen ones become -1, and their rows are counted."""
    name, values = _target(y, n_rows)
    coded = as_coded(name, values)
    _require_present(name, coded.codes < 0)
    return match_levels(coded, target.levels)


def class_array(target: Column) -> NDArray[Any]:
    """Return the classes as an array that codes can index."""
    has_text = any(isinstance(level, str) for level in target.levels)
    return np.array(target.levels, dtype=object if has_text else None)


def numeric_target(y: Any, n_rows: int) -> tuple[Column, NDArray[np.float64]]:
    """Return a numeric target's column and its values, which are all present and finite."""
    name, values = _target(y, n_rows)
    numbers = as_numbers(name, values).astype(np.float64, copy=False)
    if np.count_nonzero(np.isfinite(numbers)) < n_rows:
        _require_present(name, np.isnan(numbers))
        _require_finite(name, numbers)
    return Column(name), numbers


def check_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64]:
    """Return one weight per row: finite, not negative and not all zero."""
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    name, values = single_column(sample_weight, "sample_weight")
    weights = as_numbers(name, values).astype(np.float64, copy=False)
    if len(weights) != n_rows:
        raise DataError(f"sample_weight has {len(weights):,} values for {counted(n_rows, 'row')}")
    if (wrong := ~np.isfinite(weights) | (weights < 0)).any():
        row = int(wrong.argmax())
        raise CellError(row, f"a weight must be finite and not negative, but is {weights[row]}")
    if not weights.any():
        raise DataError("every weight is zero")
    return weights


def weightless_note(n_rows: int) -> str:
    return f"left out {counted(n_rows, 'row')} of weight zero"


def _target(y: Any, n_rows: int) -> tuple[str, Values]:
    if y is None:
        raise DataError("fitting requires y to be passed, but the target y is None")
    name, values = single_column(y, "y")
    if length(values) != n_rows:
        raise DataError(
            f"X and y have inconsistent numbers of samples: {n_rows:,} and {length(values):,}"
        )
    return name, values


def _require_present(name: str, missing: NDArray[Any], rows: NDArray[Any] | None = None) -> None:
    if np.count_nonzero(missing):
        first = missing.argmax() if rows is None else rows[missing.argmax()]
        raise DataError(
            f"the target {name!r} is missing (empty or NaN) in "
            f"{counted(int(missing.sum()), 'row')}, first in row {first + 1}"
        )


def _require_finite(name: str, numbers: NDArray[Any]) -> None:
    if (infinite := np.isinf(numbers)).any():
        raise DataError(f"the target {name!r} is infinite in row {infinite.argmax() + 1}")


def _require_whole(name: str, numbers: NDArray[Any]) -> None:
    if numbers.dtype.kind != "f":
        return
    _require_finite(name, numbers)
    if (fractional := numbers > np.floor(numbers)).any():
        raise DataError(
            f"the target {name!r} is continuous, with values such as "
            f"{numbers[fractional.argmax()]}; a classifier needs classes"
        )
