"""Cholesky factors of matrices that may be singular: damped, and kept up as rows come and go."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from lasso.arrays import Floats, Indices
from lasso.compiled import TIGHT_LOOP
from skel.kernels import subkernel

_REPEATS = 1e-6  # a row with less than this share of its length on the diagonal adds nothing new


class Factor(NamedTuple):
    """The lower triangle of the first rows of `rows`. Callers keep count of how many there are."""

    rows: Floats
    members: Indices  # the coefficient that each row stands for
    lengths: Floats  # of the rows
    cosines: Floats  # room to work, as is the next
    sines: Floats


@subkernel(**TIGHT_LOOP)
def add_row(factor: Factor, size: int, damping: float) -> bool:
    """Turn row `size` from the matrix's entries into the factor's; say whether that was sound.

    The diagonal entry is raised by the share `damping`.
    """
    row = factor.rows[size]
    diagonal = row[size]
    left = diagonal * (1 + damping) - _substitute(factor.rows, size, row)
    row[size], factor.lengths[size] = np.sqrt(left), np.sqrt(diagonal)
    return bool(left > 0.5 * damping * diagonal)


@subkernel(**TIGHT_LOOP)
def remove_row(factor: Factor, size: int, gone: int) -> None:
    """Move the later rows up, and rotate each back into the triangle."""
    rows, members, lengths, cosines, sines = factor
    for i in range(gone, size - 1):
        old, new, members[i], lengths[i] = rows[i + 1], rows[i], members[i + 1], lengths[i + 1]
        for k in range(gone):
            new[k] = old[k]
        carried = old[gone]
        for k in range(gone, i):
            new[k] = cosines[k] * carried + sines[k] * old[k + 1]
            carried = cosines[k] * old[k + 1] - sines[k] * carried
        new[i] = np.sqrt(carried * carried + old[i + 1] * old[i + 1])
        cosines[i], sines[i] = carried / new[i], old[i + 1] / new[i]


@subkernel(**TIGHT_LOOP)
def solve(factor: Factor, size: int, v: Floats, noise: float) -> None:
    """Multiply the start of `v` by the matrix's inverse, in place.

    A row that repeats earlier ones would magnify the `noise` in `v`, which is per unit of a row's
    length. Unless its entry stands out from that, it gets zero.
    """
    rows, _, lengths, is_idle, _ = factor
    _substitute(rows, size, v)
    for i in range(size):
        repeats = rows[i, i] < _REPEATS * lengths[i]
        is_idle[i] = repeats and abs(v[i]) * rows[i, i] <= noise * lengths[i]
    for i in range(size - 1, -1, -1):
        row = rows[i]
        v[i] = entry = 0.0 if is_idle[i] else v[i] / row[i]
        for k in range(i):
            v[k] -= entry * row[k]


@subkernel(**TIGHT_LOOP)
def _substitute(rows: Floats, size: int, v: Floats) -> float:
    """Multiply the start of `v` by the triangle's inverse, and return its squared length."""
    squares = 0.0
    for i in range(size):
        row, total = rows[i], 0.0
        for k in range(i):
            total += row[k] * v[k]
        v[i] = (v[i] - total) / row[i]
        squares += v[i] * v[i]
    return squares


def damped_inverse(hessian: Floats) -> Floats:
    """Invert a positive semidefinite matrix, adding to its diagonal the least that allows it."""
    diagonal = hessian.diagonal()
    scales = np.where(diagonal > 0, 1 / np.sqrt(np.maximum(diagonal, 1e-300)), 0.0)
    for damping in 10.0 ** np.arange(-14, 1, 2):
        scaled = (hessian * scales * scales[:, None]).T
        np.fill_diagonal(scaled, 1 + damping)
        factor, failed = lapack.dpotrf(scaled, overwrite_a=True)
        if not failed:
            break
    inverse = lapack.dpotri(factor, overwrite_c=True)[0]
    inverse += np.triu(inverse, 1).T
    inverse *= scales
    inverse *= scales[:, None]
    return inverse
