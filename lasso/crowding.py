"""The power method, by which every solver here finds how long a step may be."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from lasso.arrays import Floats, Indices


def block_crowding(
    times: Callable[[Floats], Floats], sizes: Indices, steepest: Floats, iterations: int
) -> Floats:
    """Estimate each block's largest eigenvalue, from below, as a multiple of `steepest`.

    `times` multiplies by a block-diagonal matrix, whose blocks have those `sizes`. `steepest` is
    the largest diagonal entry of each, so no estimate is below 1.

    >>> matrix = np.array([[2, 1, 0], [1, 2, 0], [0, 0, 5]])
    >>> block_crowding(matrix.dot, np.array([2, 1]), np.array([2.0, 5.0]), 9).round(3).tolist()
    [1.5, 1.0]
    """
    units = np.where(steepest > 0, steepest, np.inf).repeat(sizes)
    last = v = np.cos(np.arange(units.size) ** 2.0)  # as good as random, and cheaper
    for _ in range(iterations):  # too few to overflow, as no step grows by more than the size
        last, v = v, times(v) / units
    before, after = (np.add.reduceat(u * u, sizes.cumsum() - sizes) for u in (last, v))
    return np.sqrt(np.fmax(after / (before + 1e-300), 1.0))


def crowding(times: Callable[[Floats], Floats], size: int, iterations: int) -> float:
    """The same for one block, whose diagonal entries are at most 1."""
    return float(block_crowding(times, np.array([size]), np.ones(1), iterations)[0])


def sizes_and_steepest(block_of: Indices, diagonal: Floats) -> tuple[Indices, Floats]:
    """Give those two arguments of `block_crowding`, from the block of each coordinate."""
    sizes = np.bincount(block_of)
    return sizes, np.maximum.reduceat(diagonal, sizes.cumsum() - sizes)
