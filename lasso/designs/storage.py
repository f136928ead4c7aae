"""The one form that each kind of matrix in memory is brought to."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lasso.arrays import Indices, Matrix
from lasso.compiled import TIGHT_LOOP
from skel import read_only
from skel.kernels import kernel

MAX_SPARSE_INDEX = np.iinfo(np.int32).max


def as_matrix(X: Any) -> Matrix:
    """Return `X` in floats, as an array with contiguous rows or columns, or as tidy CSR or CSC.

    It copies only what is not in that form already, and never changes `X`.
    """
    return _as_sparse(X) if sparse.issparse(X) else _as_dense(X)


def _float_type(dtype: np.dtype) -> type:
    return np.float32 if np.can_cast(dtype, np.float32) else np.float64


def _as_dense(X: NDArray) -> Matrix:
    X = np.asarray(X, dtype=_float_type(X.dtype))
    inner, outer = sorted(X.strides)
    in_lines = inner == X.itemsize < outer and outer % inner == 0
    return X if X.flags.aligned and (X.flags.forc or in_lines) else np.array(X)


def _as_sparse(X: Any) -> Matrix:
    if max(X.shape) > MAX_SPARSE_INDEX:
        raise ValueError(f"a sparse matrix may have at most {MAX_SPARSE_INDEX:,} rows or columns")
    if X.format not in ("csr", "csc"):
        X = X.astype(_float_type(X.dtype), copy=False).tocsc()
    stored = slice(0, X.indptr[-1])
    index_type = np.int32 if stored.stop <= MAX_SPARSE_INDEX else np.int64
    matrix = copy.copy(X)  # shares the arrays, but no claim to be sorted, which may be stale
    vars(matrix).pop("_has_canonical_format", None)
    vars(matrix).pop("_has_sorted_indices", None)
    matrix.data = np.require(X.data[stored], _float_type(X.dtype), ("C", "A"))
    matrix.indices = np.require(X.indices[stored], index_type, ("C", "A"))
    matrix.indptr = np.require(X.indptr, index_type, ("C", "A"))
    positions = positions_of(matrix)
    n_unordered, largest = _inspect(positions, matrix.indptr.astype(np.intp))
    if positions.size and largest >= X.shape[X.format == "csr"]:
        raise ValueError(f"the sparse matrix holds an index outside its shape, {X.shape}")
    if n_unordered:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def positions_of(matrix: Matrix) -> NDArray[np.uint32]:
    return read_only(matrix.indices.astype(np.int32, copy=False).view(np.uint32))


@kernel(**TIGHT_LOOP)
def _inspect(positions: NDArray[np.uint32], bounds: Indices) -> tuple[int, int]:
    """Count the entries that do not follow their neighbour in a line; find the largest position."""
    if positions.size == 0:
        return 0, 0
    falls, largest = 0, positions[0]
    for at in range(positions.size - 1):  # one flat loop vectorises, however short the lines
        falls += positions[at + 1] <= positions[at]
        largest = max(largest, positions[at + 1])
    for j in range(1, bounds.size - 1):
        start = bounds[j]
        if 0 < start < min(bounds[j + 1], positions.size):
            falls -= positions[start] <= positions[start - 1]
    return falls, largest
