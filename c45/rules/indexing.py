"""Lay the training rows out so that the cases of any rule are quick to find."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

import skel
from c45.kernels.table import Entries, Ints
from c45.program.sample import Problem
from c45.rules.branches import Branches
from c45.rules.kernels.matching import UNKNOWN, Index
from c45.rules.kernels.paths import place_rows
from c45.rules.kernels.words import WIDTH
from c45.rules.ruleset import starts_of
from skel import read_only

_ROWS_IN_BLOCK = 1 << 16
_ROW_BITS = 32


def build_index(branches: Branches, problem: Problem) -> Index:
    columns, _, labels, n_classes, weights = problem
    top = max(n_classes, int(branches.n_values.max()))
    cell_type = np.int16 if top <= np.iinfo(np.int16).max else np.int32
    tested = [columns[attribute] for attribute in branches.attributes] + [labels]
    starts = range(0, len(labels), _ROWS_IN_BLOCK)
    blocks = ([column[start : start + _ROWS_IN_BLOCK] for column in tested] for start in starts)
    code_all = skel.farm(_code, using={"plan": skel.share((branches, cell_type))})
    coded, places = zip(*code_all.run(blocks), strict=True)

    order = np.concatenate(places) << _ROW_BITS | np.arange(len(labels))
    order.sort()
    order &= (1 << _ROW_BITS) - 1
    cells = np.full((len(tested), whole_words(len(labels))), UNKNOWN, cell_type)
    for column, row in enumerate(cells):
        row[: len(order)] = np.concatenate([block[column] for block in coded])[order]
    least, greatest, tiers = _zones(cells)
    in_order = np.empty(0) if weights is None else weights[order]
    return Index(cells, least, greatest, tiers, top, in_order, branches.conditions)


def whole_words(n_rows: int) -> int:
    return -(-n_rows // WIDTH) * WIDTH


def new_queue(index: Index) -> Ints:
    """Room for `find_words`: every zone, and the one that holds them all."""
    return np.empty(index.least.shape[1] + 1, np.int32)


def frozen(value: Any) -> Any:
    """Make the arrays of a named tuple read-only, as they may be after a trip to a worker."""
    if isinstance(value, tuple):
        return type(value)(*map(frozen, value))
    return read_only(value) if isinstance(value, np.ndarray) else value


def _code(block: list[NDArray[Any]], plan: tuple[Branches, type]) -> tuple[NDArray[Any], Entries]:
    """A block's cells, and the place of each row's leaf."""
    branches, cell_type = frozen(plan[0]), plan[1]
    cells: NDArray[Any] = np.empty((len(block), len(block[0])), cell_type)
    for row, values, thresholds in zip(cells, block, [*branches.thresholds, None], strict=True):
        if thresholds is None:
            row[:] = values
        else:
            row[:] = thresholds.searchsorted(values)
            row[np.isnan(values)] = UNKNOWN
    places = np.empty(cells.shape[1], np.int64)
    place_rows(cells, branches.nodes, branches.conditions, places)
    return cells, places


def _zones(cells: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.int64]]:
    unsigned = f"u{cells.itemsize}"  # seen so, UNKNOWN is never the least
    least, greatest = [cells.view(unsigned)], [cells]
    while len(least) == 1 or least[0].shape[1] > WIDTH:
        least.insert(0, _tier_above(least[0], np.minimum))
        greatest.insert(0, _tier_above(greatest[0], np.maximum))
    tiers = starts_of([tier.shape[1] // WIDTH for tier in least[:-2]])
    return np.hstack(least[:-1]).view(cells.dtype), np.hstack(greatest[:-1]), tiers


def _tier_above(tier: NDArray[Any], extreme: np.ufunc) -> NDArray[Any]:
    n_zones = tier.shape[1] // WIDTH
    above = np.full((len(tier), whole_words(n_zones)), UNKNOWN).astype(tier.dtype)
    extreme.reduce(tier.reshape(len(tier), n_zones, WIDTH), axis=2, out=above[:, :n_zones])
    return above
