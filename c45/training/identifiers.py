"""Columns that only name the rows.

A test on one fits the training set perfectly and says nothing of any other row. C4.5 passes over it
only while no row weighs `min_cases` and there are no value groups, so here it is never tested.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c45.tree import LEAF, Tree

ID_ROWS = 100  # in fewer, a real category may happen not to repeat


def testable(
    n_levels: Sequence[int | None], rows_by_level: Callable[[int], NDArray[Any]]
) -> list[int]:
    """The attributes that are not IDs: categories in which no two rows share a level."""

    def is_id(attribute: int) -> bool:
        rows = rows_by_level(attribute)
        return bool(rows.max() == 1 and rows.sum() >= ID_ROWS)

    return [a for a, n in enumerate(n_levels) if n is None or n < ID_ROWS or not is_id(a)]


def count_levels(codes: NDArray[Any], n_levels: int) -> NDArray[np.intp]:
    return np.bincount(codes.astype(np.intp) + 1, minlength=n_levels + 1)[1:]


def renumbered(tree: Tree, attributes: Sequence[int]) -> Tree:
    """A tree that was grown on these attributes alone, in terms of them all."""
    return tree._replace(attribute=np.array([*attributes, LEAF], np.int32).take(tree.attribute))
