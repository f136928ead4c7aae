"""The working memory that kernels are lent."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from c45.kernels.table import Entries, Floats, Ints, Records, Table

UNUSABLE = -1.0
CHUNK = 256  # entries that are looked up together
LANES = 4
_MOST_LEVELS_TO_SCAN = 12  # up to here, value groups are found by trying every pair

SCORE = np.dtype(
    [
        ("gain", np.float64),  # UNUSABLE if the column cannot be tested
        ("split_info", np.float64),
        ("n_branches", np.int32),
        ("n_cuts", np.int32),  # that were open to a number, whether or not one was worth it
        ("low", np.int32),  # the ranks on either side of a cut
        ("high", np.int32),
        ("useful_to", np.int32),  # on the present path, no deeper node can test the column
    ],
    align=True,
)

CEILING = np.dtype([(name, np.float64) for name in ("worth", "surplus", "slope")])


class Scores(NamedTuple):
    """What each column offers at a node."""

    columns: Records
    groups: Ints  # each level's branch, from a column's `first_level` on

    @classmethod
    def for_table(cls, table: Table) -> Scores:
        n_levels = table.columns["first_level"][-1]
        return cls(np.zeros(len(table.declared_order), SCORE), np.empty(n_levels, np.int32))


class Histogram(NamedTuple):
    """The weight of each rank and class in the counted columns. It is left empty after use."""

    cells: Floats
    touched: Entries  # a bit for each cell
    starts: Ints  # by column: its first cell, or -1 if it is not being counted
    entries: Entries  # one column's cells, as a list
    weights: Floats

    @classmethod
    def for_table(cls, table: Table) -> Histogram:
        cells = int(table.columns["first_cell"][-1])
        return cls(
            np.zeros(cells),
            np.zeros(cells // 64, np.int64),
            np.empty(len(table.columns), np.int32),
            np.empty(cells + 1, np.int64),
            np.empty(cells + 1),
        )


class Pairing(NamedTuple):
    """What `c45.kernels.scoring.pairs` keeps for each block."""

    ceilings: Records
    first_shares: Floats  # the first class's share of its weight
    floors: Floats
    most_scanned: int

    @classmethod
    def empty(cls, size: int) -> Pairing:
        return cls(np.empty(size, CEILING), np.empty(size), np.empty(size), _MOST_LEVELS_TO_SCAN)


class Blocks(NamedTuple):
    """Class counts for parts of a list: stretches of a number's, or levels of a category's."""

    counts: Floats  # (blocks, classes)
    weights: Floats
    bits: Floats  # the information in each block's counts
    weight_bits: Floats  # w log w, for each block's weight
    levels: Ints  # (2, blocks)
    spare: Floats  # (2, classes)
    pairing: Any  # a Pairing, or None to spare numba from compiling the search for value groups

    @classmethod
    def for_cases(cls, table: Table, n_cases: int) -> Blocks:
        size = max(min(table.most_branches, n_cases), 2 * math.isqrt(n_cases)) + 3
        return cls(
            np.empty((size, table.n_classes)),
            np.empty(size),
            np.empty(size),
            np.empty(size),
            np.empty((2, size), np.int32),
            np.empty((2, table.n_classes)),
            Pairing.empty(size) if table.columns["first_level"][-1] else None,
        )


class Routes(NamedTuple):
    """Where a node's cases go. Cases with an unknown value count as one more, last, branch."""

    branch: Ints  # by case
    slot: Ints  # by case: its number in its child, and two bits for the sides that it goes to
    counts: Floats  # (branches, classes)
    shares: Floats  # by branch: its part of the known weight
    sizes: Entries  # by branch: its number of cases
    starts: Entries
    cursors: Entries
    wanted: Entries  # the branches that must get the unknown cases too, ended by -1

    @classmethod
    def for_cases(cls, table: Table, n_cases: int) -> Routes:
        size = LANES * (table.most_branches + 1)
        branch, slot = np.empty((2, n_cases), np.int32)
        by_branch = np.empty((4, max(size, CHUNK)), np.int64)
        return cls(branch, slot, np.empty((size, table.n_classes)), np.empty(size), *by_branch)
