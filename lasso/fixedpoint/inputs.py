"""Checks on what users pass in."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from lasso.arrays import Floats, Indices, Matrix
from lasso.designs.storage import as_matrix
from lasso.penalties import Penalty
from skel import require_count


def by_columns(name: str, given: Any) -> Matrix:
    """Give a finite matrix of doubles with contiguous columns. It copies only if it must."""
    matrix = given if sparse.issparse(given) else np.asarray(given)
    if matrix.ndim != 2 or 0 in matrix.shape or matrix.dtype.kind == "c":
        raise ValueError(f"{name} must be a real matrix, not {matrix.dtype} {matrix.shape}")
    if sparse.issparse(matrix):
        matrix = as_matrix(sparse.csc_array(matrix, dtype=np.float64))
    else:
        matrix = np.require(matrix, np.float64, ("F", "A"))
    _require_finite(name, matrix.data if sparse.issparse(matrix) else matrix)
    return matrix


def vector(name: str, given: Any, size: int | None = None) -> Floats:
    values = np.array(given, dtype=np.float64)
    if values.ndim != 1 or size not in (None, values.size):
        wanted = "a vector" if size is None else f"of shape ({size},)"
        raise ValueError(f"{name} must be {wanted}, but its shape is {values.shape}")
    _require_finite(name, values)
    return values


def positive(name: str, value: Any) -> float:
    if not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise ValueError(f"{name} must be a positive number, not {value!r}")
    return float(value)


def sized(penalty: Any, size: int) -> Penalty:
    if not isinstance(penalty, Penalty):
        raise TypeError(
            f"a separable penalty, such as L1 or Box, is needed here, not {type(penalty).__name__}"
        )
    n_groups = penalty.norm.n_groups(size)
    if penalty.weights.shape not in ((1,), (n_groups,)):
        raise ValueError(f"the penalty has {penalty.weights.size} weights for {n_groups} groups")
    if not all((np.isfinite(part) & (part >= 0)).all() for part in penalty[1:]):
        raise ValueError("a penalty needs a finite alpha >= 0, and an l1_ratio between 0 and 1")
    return penalty.sized(size)


def cut(size: int, block_size: int) -> Indices:
    """Give where each block starts and, last, where the last one stops."""
    require_count("the number of coordinates", size)
    require_count("block_size", block_size)
    return np.append(np.arange(0, size, block_size), size)


def _require_finite(name: str, values: Any) -> None:
    if not np.isfinite(values).all():
        raise ValueError(f"{name} holds NaN or infinity")
