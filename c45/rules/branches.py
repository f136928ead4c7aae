"""A tree's branches as numbered conditions on small integers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c45.kernels.table import Floats, Records
from c45.rules.kernels.matching import CONDITION, UNKNOWN, Conditions, with_edges
from c45.rules.kernels.paths import NODE, place_nodes
from c45.tree import LEAF, NO_GROUPS, Tree
from skel import read_only


class Branches(NamedTuple):
    """Columns are the attributes that the tree tests.

    A category's cell is its level. A number's cell counts the tree's thresholds that lie below it.
    """

    nodes: Records
    conditions: Conditions
    attributes: NDArray[np.int32]  # by column
    thresholds: list[Floats | None]  # by column; None for a category
    n_values: NDArray[np.int64]  # by column


def read_branches(tree: Tree, n_levels: Sequence[int | None]) -> Branches:
    tests = np.flatnonzero(tree.attribute != LEAF)
    attributes, columns = np.unique(tree.attribute[tests], return_inverse=True)
    numeric = np.array([n_levels[a] is None for a in attributes], np.bool_)
    n_values = np.array([n_levels[a] or 0 for a in attributes], np.int64)
    thresholds: list[Floats | None] = [None] * len(attributes)
    cuts = np.zeros(len(tests), np.int64)
    for at in np.flatnonzero(numeric):
        its = np.flatnonzero(columns == at)
        distinct, cuts[its] = np.unique(tree.threshold[tests[its]], return_inverse=True)
        thresholds[at], n_values[at] = distinct, len(distinct) + 1

    test = np.repeat(np.arange(len(tests)), tree.n_branches[tests])  # by node, but for the root
    parent, column, cut = tests[test], columns[test], cuts[test]
    branch = np.arange(1, len(tree.cases)) - tree.first_child[parent]
    grouped, last = tree.group_start[parent] != NO_GROUPS, n_values[column] - 1
    at_most, above = numeric[column] & (branch == 0), numeric[column] & (branch == 1)
    records = np.zeros(len(test), CONDITION)
    records["column"], records["group_start"] = column, tree.group_start[parent]
    records["group"] = branch * grouped
    records["low"] = np.where(at_most | grouped, UNKNOWN, np.where(above, cut, branch - 1))
    records["high"] = np.where(at_most, cut, np.where(above | grouped, last, branch))
    keys = records.view(f"V{CONDITION.itemsize}")  # bytes sort far faster than records
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    conditions = with_edges(records[firsts], tree.groups)
    return Branches(_nodes(tree, parent, numbers), conditions, attributes, thresholds, n_values)


def _nodes(tree: Tree, parent: NDArray[np.intp], conditions: NDArray[np.intp]) -> Records:
    nodes = np.zeros(len(tree.cases), NODE)
    for name in ("first_child", "n_branches", "label"):
        nodes[name] = getattr(tree, name)
    nodes["parent"][1:], nodes["condition"][1:] = parent, conditions
    place_nodes(nodes)
    return read_only(nodes)


def levels_of(branches: Branches, which: int) -> NDArray[np.intp]:
    """The levels that meet a condition on a category."""
    records, groups = branches.conditions
    _, high, start, _, group, _ = records[which].item()
    if start == NO_GROUPS:
        return np.array([int(high)])
    return np.flatnonzero(groups[start : start + int(high) + 1] == group)


def condition_bits(branches: Branches, n_attributes: int) -> Floats:
    """The bits that name each condition: its attribute, and its threshold and side or levels."""
    records = branches.conditions.records
    numeric = np.array([thresholds is not None for thresholds in branches.thresholds])
    choices = np.where(numeric, 2 * (branches.n_values - 1), branches.n_values)[records["column"]]
    bits: Floats = np.log2(n_attributes * choices)
    for which in np.flatnonzero(records["group_start"] != NO_GROUPS).tolist():
        n, k = int(choices[which]), len(levels_of(branches, which))
        subsets = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
        bits[which] = math.log2(n_attributes) + subsets / math.log(2)
    return bits
