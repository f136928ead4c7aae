"""Weighted products of all pairs of columns, about an origin: the heavy part of a Gram matrix.

Both functions return the origin, the weighted sums of the columns less the origin, and the lower
triangle of their products. The origin is a typical row, lest large means swamp the deviations.
The target is one more column, the last.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lasso.arrays import Floats, Indices, Matrix
from lasso.compiled import TIGHT_LOOP, as_input
from lasso.designs.lines import Lines, lies_by_rows, lines_of
from skel.kernels import kernel, subkernel

_CHUNK_ROWS = 456  # enough to amortise a block's sums; no multiple of the cache's stride
_FEW_ROWS = 500  # up to which any row will do for the origin
_BLOCK = 4, 3  # as many sums as the vector registers hold
_PANEL = 108  # columns of a chunk that fit the second-level cache; whole blocks either way


class _Source(NamedTuple):
    lines: Lines
    by_rows: bool
    target: Floats
    weights: Floats


def dense_products(
    matrix: Matrix, weights: Floats, target: Floats
) -> tuple[Floats, Floats, Floats]:
    p = matrix.shape[1]
    origin, sums, padded = np.empty(p + 1), np.zeros(p + 1), p + 2 * max(_BLOCK)
    origin[:p], origin[p] = _typical_row(matrix, weights, target)
    chunk, gram = (
        _aligned_zeros(padded, min(_CHUNK_ROWS, weights.size // 8 * 8 + 8)),
        np.zeros((padded, padded)),
    )
    source = _Source(lines_of(matrix), lies_by_rows(matrix), as_input(target), as_input(weights))
    _add_dense(source, (weights > 0).nonzero()[0], origin, chunk, sums, gram)
    return origin, sums, gram


def sparse_products(
    matrix: Matrix, weights: Floats, target: Floats
) -> tuple[Floats, Floats, Floats]:
    matrix = matrix.tocsr()
    (n, p), counts = matrix.shape, np.zeros(matrix.shape[1], np.intp)
    np.add.at(counts, matrix.indices, 1)
    origin = np.append(*_typical_row(matrix, weights, target))
    # Only a column without zeros can have a large mean, and only such a one can be shifted.
    origin[:p] *= counts == n
    sums, gram = np.zeros(p + 1), np.zeros((p + 1, p + 1))
    _add_sparse(lines_of(matrix), as_input(target), as_input(weights), origin, sums, gram)
    return origin, sums, gram


def _typical_row(matrix: Matrix, weights: Floats, target: Floats) -> tuple[Floats, float]:
    """The median of three heavy rows. A wild origin would multiply rounding by their number."""

    def row(i: int) -> Floats:
        if isinstance(matrix, np.ndarray):
            return matrix[i]
        own = slice(*matrix.indptr[i : i + 2])
        return np.bincount(matrix.indices[own], matrix.data[own], matrix.shape[1]).astype(float)

    heaviest = int(weights.argmax())
    if weights.size <= _FEW_ROWS:
        return row(heaviest), target[heaviest]
    (heavy,) = (weights >= weights[heaviest] / 2).nonzero()
    three = heavy[[0, heavy.size // 2, -1]]
    return np.sort([row(i) for i in three], axis=0)[1], np.sort(target[three])[1]


def _aligned_zeros(height: int, width: int) -> Floats:
    """Rows that start on a cache line, so that no vector load straddles two."""
    spare = np.zeros(height * width + 8)
    return spare[-spare.ctypes.data % 64 // 8 :][: height * width].reshape(height, width)


@kernel(**TIGHT_LOOP)
def _add_dense(
    source: _Source, rows: Indices, origin: Floats, chunk: Floats, sums: Floats, gram: Floats
) -> None:
    """Shift and weight a few of `rows` at a time, in a buffer that stays in the cache."""
    (lines, by_rows, target, weights), p = source, origin.size - 1
    roots, shifted_target, products = chunk[-1], chunk[-2], gram[-1]  # beyond the blocks' reach
    for top in range(0, rows.size, roots.size):
        some = rows[top : top + roots.size]
        for k in range(some.size):
            roots[k] = np.sqrt(weights[np.uint64(some[k])])
            shifted_target[k] = roots[k] * (target[np.uint64(some[k])] - origin[p])
            sums[p] += roots[k] * shifted_target[k]
            products[p] += shifted_target[k] * shifted_target[k]
        in_place = not by_rows and some[-1] - some[0] == some.size - 1
        if not in_place:
            _stage(source, some, p, chunk[1:])
        for j in range(p):
            if in_place:
                column = lines.values[lines.starts[j] + some[0] :][: some.size]
                total, product = _shift(column, origin[j], chunk, j)
            else:
                total, product = _shift(chunk[j + 1, : some.size], origin[j], chunk, j)
            sums[j] += total
            products[j] += product
        for left in range(0, p, _PANEL):
            for i in range(left, p, _BLOCK[0]):
                for j in range(left, min(i + _BLOCK[0], left + _PANEL, p), _BLOCK[1]):
                    _add_block(chunk, some.size, i, j, gram)
    for j in range(p + 1):
        gram[p, j] = products[j]


@subkernel(**TIGHT_LOOP)
def _stage(source: _Source, rows: Indices, p: int, staged: Floats) -> None:
    """Copy each column of some rows into a row of `staged`, reading in the order of memory."""
    lines = source.lines
    if source.by_rows:
        for k in range(rows.size):
            start = lines.starts[rows[k]]
            for j in range(p):
                staged[j, k] = lines.entry_at(start, j)[1]
    else:
        for j in range(p):
            for k in range(rows.size):
                staged[j, k] = lines.entry_at(lines.starts[j], rows[k])[1]


@subkernel(**TIGHT_LOOP)
def _shift(
    column: NDArray[np.floating], origin: float, chunk: Floats, j: int
) -> tuple[float, float]:
    """Fill row `j` of the chunk; return its products with the weights' roots and the target."""
    row, roots, target, total, product = chunk[j], chunk[-1], chunk[-2], 0.0, 0.0
    for k in range(column.size):
        row[k] = value = roots[k] * (column[k] - origin)
        total += roots[k] * value
        product += target[k] * value
    return total, product


@subkernel(**TIGHT_LOOP, forceinline=True)
def _add_block(chunk: Floats, height: int, i: int, j: int, gram: Floats) -> None:
    """Twelve products at once. BLAS would copy the chunk again, and takes a fifth longer."""
    a, b, c, d = chunk[i], chunk[i + 1], chunk[i + 2], chunk[i + 3]
    x, y, z = chunk[j], chunk[j + 1], chunk[j + 2]
    ax = ay = az = bx = by = bz = cx = cy = cz = dx = dy = dz = 0.0
    for k in range(height):
        ax, ay, az = ax + a[k] * x[k], ay + a[k] * y[k], az + a[k] * z[k]
        bx, by, bz = bx + b[k] * x[k], by + b[k] * y[k], bz + b[k] * z[k]
        cx, cy, cz = cx + c[k] * x[k], cy + c[k] * y[k], cz + c[k] * z[k]
        dx, dy, dz = dx + d[k] * x[k], dy + d[k] * y[k], dz + d[k] * z[k]
    block = (ax, ay, az), (bx, by, bz), (cx, cy, cz), (dx, dy, dz)
    for down in range(4):
        for across in range(3):
            gram[np.uint64(i + down), np.uint64(j + across)] += block[down][across]


@kernel(**TIGHT_LOOP)
def _add_sparse(
    rows: Lines, target: Floats, weights: Floats, origin: Floats, sums: Floats, gram: Floats
) -> None:
    p = rows.length
    for i in range(weights.size):
        (start, count), y = rows.extent(i), target[i] - origin[p]
        sums[p] += weights[i] * y
        gram[p, p] += weights[i] * y * y
        for k in range(count if weights[i] > 0 else 0):
            j, value = rows.entry_at(start, k)
            weighted = weights[i] * (value - origin[j])
            sums[j] += weighted
            gram[p, j] += weighted * y
            for earlier in range(k + 1):
                other, value = rows.entry_at(start, earlier)
                gram[j, other] += weighted * (value - origin[other])
