"""The training table as kernels see it.

Every value is replaced by its rank: its place among the column's distinct values, or its level.
An unknown value ranks after them all. A column with few values is *counted* at each node. Any
other is *listed*: sorted once, and kept in order from node to node.

An entry of a list packs `rank | class | case` into one integer, where `case` is a position among
the node's cases. The cases themselves are entries too, with their row in place of the rank.

A list is in order of rank, class and row. Below the root, its entries for unknown values only fill
it up, and name no case.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c45.kernels import subkernel

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Entries = NDArray[np.int64]
Records = NDArray[Any]

NUMBER, LEVELS, GROUPS = range(3)

COLUMN = np.dtype(
    [
        ("test", np.int32),  # NUMBER, LEVELS or GROUPS
        ("n_values", np.int32),
        ("first_cell", np.uint32),  # in the histogram; a multiple of 64
        ("first_level", np.int64),  # among the levels of all the columns that have value groups
        ("in_mean", np.bool_),  # whether its gain enters the mean gain
    ],
    align=True,
)


class Packing(NamedTuple):
    """Where the parts of an entry lie."""

    class_shift: int
    rank_shift: int

    @property
    def class_bits(self) -> int:
        return self.rank_shift - self.class_shift


class Rules(NamedTuple):
    """The options that choose the tree."""

    min_cases: float
    gain_ratio: bool
    confidence: float
    deviate: float  # the normal deviate that goes with `confidence`


class Table(NamedTuple):
    """Columns are numbered with the counted ones first."""

    columns: Records
    declared_order: Ints
    counted: NDArray[np.uint8]  # ranks, (rows, counted columns)
    listed: Ints  # ranks, (listed columns, rows)
    n_classes: int
    most_branches: int  # that a test can have
    complete: bool  # no value is unknown
    packing: Packing
    rules: Rules


@subkernel
def rank_of(entry: int, packing: Packing) -> np.uint32:
    return np.uint32(entry >> packing.rank_shift)


@subkernel
def class_of(entry: int, packing: Packing) -> np.uint32:
    return np.uint32(np.uint64(entry & ((1 << packing.rank_shift) - 1)) >> packing.class_shift)


@subkernel
def case_of(entry: int, packing: Packing) -> np.uint32:
    return np.uint32(entry & ((1 << packing.class_shift) - 1))


@subkernel
def weight_of(case: Any, weights: Floats) -> float:
    """An empty `weights` means that every case weighs 1."""
    return weights[case] if len(weights) else 1.0


@subkernel
def count_known(entries: Entries, n_values: int, packing: Packing) -> int:
    """How many entries of a list come before its unknown values."""
    low, high = 0, len(entries)
    if high and rank_of(entries[high - 1], packing) == n_values:
        while low < high:
            middle = (low + high) // 2
            known = rank_of(entries[middle], packing) < n_values
            low, high = (middle + 1, high) if known else (low, middle)
    return high
