"""Lay the training rows out so that the cases of any rule are quick to find."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import skel
from c45.kernels.table import Floats, Ints
from c45.models.classifier import Classifier
from c45.program.sample import Problem
from c45.rules.branches import Branches
from c45.rules.kernels.matching import UNKNOWN, Index
from c45.rules.kernels.words import WIDTH
from c45.rules.ruleset import starts_of
from c45.tree import Tree

_ROW_BITS = 32


def build_index(tree: Tree, branches: Branches, problem: Problem) -> Index:
    columns, n_levels, labels, n_classes, weights = problem
    leaves = Classifier.of([tree], n_levels, sharing=False).ends(columns, len(labels))[:, 0]
    order = branches.nodes["place"].astype(np.int64)[leaves] << _ROW_BITS | np.arange(len(labels))
    order.sort()  # several times faster than an indirect sort
    order &= (1 << _ROW_BITS) - 1

    top = max(n_classes, int(branches.n_values.max()))
    cell_type = np.int16 if top <= np.iinfo(np.int16).max else np.int32
    tested = [columns[attribute] for attribute in branches.attributes] + [labels]
    code_all = skel.farm(partial(_code, cell_type=cell_type), using={"order": skel.share(order)})
    cells = np.stack(code_all.run(zip(tested, [*branches.thresholds, None], strict=True)))
    in_order = np.empty(0) if weights is None else weights[order]
    return Index(cells, *_zones(cells), top, in_order, branches.conditions)


def whole_words(n_rows: int) -> int:
    return -(-n_rows // WIDTH) * WIDTH


def new_queue(index: Index) -> Ints:
    """Room for `find_words`: every zone, and the one that holds them all."""
    return np.empty(index.least.shape[1] + 1, np.int32)


def _code(
    column: tuple[NDArray[Any], Floats | None], order: NDArray[np.int64], cell_type: type
) -> NDArray[Any]:
    """A column's cells, in this order of the rows. A number has the thresholds on it."""
    values, thresholds = column[0][order], column[1]
    cells: NDArray[Any] = np.full(whole_words(len(order)), UNKNOWN, cell_type)
    if thresholds is not None:
        values = np.where(np.isnan(values), UNKNOWN, thresholds.searchsorted(values))
    cells[: len(order)] = values
    return cells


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
