"""Class targets and their weights."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lasso.arrays import Floats
from skel import tables
from skel.tables import CATEGORICAL, Column, DataError
from skel.tables.levels import sort_key
from skel.tables.problems import quoted


def read_classes(y: Any, n_rows: int) -> tuple[Column, NDArray[np.int32]]:
    """The classes that occur, sorted as scikit-learn's scorers expect, and each row's code."""
    target, codes = tables.encode_classes(y, n_rows)
    present = np.flatnonzero(np.bincount(codes)).tolist()
    present.sort(key=lambda code: sort_key(target.levels[code]))
    places = np.zeros(len(target.levels), np.int32)
    places[present] = range(len(present))
    levels = tuple(target.levels[code] for code in present)
    return Column(target.name, CATEGORICAL, levels), places.take(codes)


def class_factors(class_weight: Any, target: Column, totals: Floats) -> Floats:
    """What each class's rows are multiplied by, given the weight that they have so far."""
    if class_weight is None:
        return np.ones(totals.size)
    if isinstance(class_weight, str) and class_weight == "balanced":
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    if not isinstance(class_weight, Mapping):
        raise ValueError(f"class_weight must be 'balanced', a dict or None, not {class_weight!r}")
    # A fold may lack a class, so a stray name is a mistake only if some class goes unnamed.
    unknown = [name for name in class_weight if name not in target.levels]
    if unknown and not all(level in class_weight for level in target.levels):
        raise DataError(
            f"class_weight names {quoted(unknown)}, but the classes are {quoted(target.levels)}"
        )
    factors = np.array([class_weight.get(level, 1.0) for level in target.levels], np.float64)
    if not (np.isfinite(factors) & (factors >= 0)).all():
        raise DataError("class_weight must be finite and not negative")
    return factors


def require_two_classes(target: Column, totals: Floats) -> None:
    weighted = [level for level, total in zip(target.levels, totals, strict=True) if total > 0]
    if len(weighted) < 2:
        found = f"only one class, {quoted(weighted)}" if weighted else "no class"
        among = "" if totals.all() else ", among the rows that have weight"
        raise DataError(
            f"the target {target.name!r} has {found}{among}; logistic regression needs two or more"
        )
