"""Weighted products of all pairs of columns, about an origin: the heavy part of a Gram matrix.

Both functions return the origin, the weighted sums of the columns less the origin, and their
products. The origin is one of the rows, lest large means swamp the deviations. `extra` holds any
further columns, such as the target, as rows.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lasso.arrays import Floats, Indices, Matrix
from lasso.compiled import TIGHT_LOOP, as_input
from lasso.designs.lines import Lines, lies_by_rows, lines_of
from skel.kernels import kernel, subkernel

_CHUNK_ROWS = 392  # enough to amortise a block's sums; no multiple of the cache's stride
_BLOCK = 4, 3  # as many sums as the vector registers hold


class _Source(NamedTuple):
    lines: Lines
    by_rows: bool
    extra: Floats
    weights: Floats


def dense_products(matrix: Matrix, weights: Floats, extra: Floats) -> tuple[Floats, Floats, Floats]:
    first = weights.argmax()
    origin = np.append(matrix[first], extra[:, first])
    width, padded = origin.size, origin.size + 2 * max(_BLOCK)
    chunk, roots = np.split(_aligned_zeros(padded + 1, _CHUNK_ROWS), [padded])
    sums, gram = np.zeros(width), np.zeros((padded, padded))
    source = _Source(lines_of(matrix), lies_by_rows(matrix), as_input(extra), as_input(weights))
    _add_dense(source, np.flatnonzero(weights > 0), origin, roots[0], chunk, sums, gram)
    return origin, sums, _mirrored(gram[:width, :width])


def sparse_products(
    matrix: Matrix, weights: Floats, extra: Floats
) -> tuple[Floats, Floats, Floats]:
    matrix, first = matrix.tocsr(), weights.argmax()
    (n, p), counts = matrix.shape, np.zeros(matrix.shape[1], np.intp)
    np.add.at(counts, matrix.indices, 1)
    # Only a column without zeros can have a large mean, and only such a one can be shifted.
    origin = np.append(np.where(counts == n, matrix[[first]].toarray()[0], 0), extra[:, first])
    extra = extra - origin[p:, None]
    sums, gram = np.zeros(origin.size), np.zeros((origin.size, origin.size))
    _add_sparse(lines_of(matrix), as_input(extra), as_input(weights), origin, sums, gram)
    sums[p:], gram[p:, p:] = extra @ weights, (extra * weights) @ extra.T
    return origin, sums, _mirrored(gram)


def _aligned_zeros(height: int, width: int) -> Floats:
    """Rows that start on a cache line, so that no vector load straddles two."""
    spare = np.zeros(height * width + 8)
    return spare[-spare.ctypes.data % 64 // 8 :][: height * width].reshape(height, width)


def _mirrored(lower: Floats) -> Floats:
    return np.where(np.tri(len(lower), dtype=bool), lower, lower.T)


@kernel(**TIGHT_LOOP)
def _add_dense(
    source: _Source,
    rows: Indices,
    origin: Floats,
    roots: Floats,
    chunk: Floats,
    sums: Floats,
    gram: Floats,
) -> None:
    """Shift and weight a few of `rows` at a time, in a buffer that stays in the cache."""
    for top in range(0, rows.size, roots.size):
        some = rows[top : top + roots.size]
        _fill(source, some, origin.size, chunk)
        for k in range(some.size):
            roots[k] = np.sqrt(source.weights[some[k]])
        for j in range(origin.size):
            row, shift, total = chunk[j], origin[j], 0.0
            for k in range(some.size):
                row[k] = roots[k] * (row[k] - shift)
                total += roots[k] * row[k]
            sums[j] += total
        for i in range(0, origin.size, _BLOCK[0]):
            for j in range(0, min(i + _BLOCK[0], origin.size), _BLOCK[1]):
                _add_block(chunk, some.size, i, j, gram)


@subkernel(**TIGHT_LOOP)
def _fill(source: _Source, rows: Indices, width: int, chunk: Floats) -> None:
    """Copy each column of some rising `rows` into a row of `chunk`."""
    lines, by_rows, extra, _ = source
    p, is_run = width - extra.shape[0], rows[-1] - rows[0] == rows.size - 1
    for j in range(p, width):
        for k in range(rows.size):
            chunk[j, k] = extra[j - p, rows[k]]
    if by_rows:
        for first in range(0, rows.size, 16):  # fills whole cache lines
            some = rows[first : first + 16]
            for j in range(p):
                row = chunk[j, first:]
                for k in range(some.size):
                    row[k] = lines.entry_at(lines.starts[np.uint64(some[k])], j)[1]
        return
    for j in range(p):
        row, start, top = chunk[j], lines.starts[j], rows[0]
        for k in range(rows.size):
            row[k] = lines.entry_at(start, top + k if is_run else rows[k])[1]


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
    rows: Lines, extra: Floats, weights: Floats, origin: Floats, sums: Floats, gram: Floats
) -> None:
    for i in range(weights.size):
        start, count = rows.extent(i)
        for k in range(count if weights[i] > 0 else 0):
            j, value = rows.entry_at(start, k)
            weighted = weights[i] * (value - origin[j])
            sums[j] += weighted
            for earlier in range(k + 1):
                other, value = rows.entry_at(start, earlier)
                gram[j, other] += weighted * (value - origin[other])
            for e in range(extra.shape[0]):
                gram[rows.length + e, j] += weighted * extra[e, i]
