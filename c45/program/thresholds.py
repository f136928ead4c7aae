"""Find all of a tree's thresholds together, once it has grown.

A draft's tests name one table's columns and ranks. `detached`, they name attributes and numbers.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from c45.kernels.draft import Draft
from c45.kernels.table import Floats, Ints, Records, Table
from c45.program.sort import Legend
from c45.tree import LEAF, Tree

_MIDPOINT = 0.5 + 1e-9  # so that rounding cannot put 0.2 above the middle of 0.1 and 0.3

# A node's own values on either side of its cut.
GAP = np.dtype([("attribute", np.int64), ("below", np.float64), ("above", np.float64)])


def gaps_of(tree: Draft, legend: Legend) -> Records:
    """The gap of each test on a number, in the order of the nodes."""
    tests = numeric_tests(tree)
    gaps = np.empty(len(tests), GAP)
    gaps["attribute"] = attributes = legend.attributes[tree.nodes["column"][tests]]
    low, high = tree.nodes["low"][tests], tree.nodes["high"][tests]
    below, above = gaps["below"], gaps["above"]
    for chosen, values in _by_attribute(attributes, legend):
        below[chosen], above[chosen] = values[low[chosen]], values[high[chosen]]
    return gaps


def find_thresholds(gaps: Records, legend: Legend) -> Floats:
    """For each gap, the table's last value that is not past its middle."""
    below, above = gaps["below"], gaps["above"]
    middle = 2 * (below / 2 + _MIDPOINT * (above / 2 - below / 2))  # halves cannot overflow
    limits, found = np.minimum(middle, np.nextafter(above, below)), below.copy()
    for chosen, values in _by_attribute(gaps["attribute"], legend):
        if len(values):  # a block of a partitioned table may have none, or none so low
            found[chosen] = values[values.searchsorted(limits[chosen], "right") - 1]
    return np.where((below < found) & (found <= limits), found, below) + 0.0  # never -0.0


def set_thresholds(tree: Draft, thresholds: Floats, legend: Legend) -> None:
    """Give the tests on numbers their thresholds, and the ranks that go with them."""
    tests = numeric_tests(tree)
    ends = np.empty(len(tests), np.intp)
    for chosen, values in _by_attribute(legend.attributes[tree.nodes["column"][tests]], legend):
        ends[chosen] = values.searchsorted(thresholds[chosen], "right")
    tree.nodes["threshold"][tests], tree.nodes["low"][tests] = thresholds, ends - 1


def detached(tree: Draft, legend: Legend) -> Draft:
    """A copy of a draft, in the terms of no table."""
    tree = tree.copy()
    tree.nodes["column"] = attributes_of(tree, legend)
    return tree


def attributes_of(tree: Draft, legend: Legend) -> Ints:
    """The attribute that each node tests, or LEAF."""
    return np.array([*legend.attributes.tolist(), LEAF], np.int32).take(tree.nodes["column"])


def attached(tree: Draft, table: Table, legend: Legend) -> Draft:
    """A detached draft in the terms of `table`."""
    tree = tree.copy()
    tree.nodes["column"] = np.append(table.declared_order, LEAF)[tree.nodes["column"]]
    tree.nodes["n_values"] = table.columns["n_values"][tree.nodes["column"]]
    set_thresholds(tree, tree.nodes["threshold"][numeric_tests(tree)], legend)
    return tree


def as_tree(tree: Draft) -> Tree:
    """The fitted form of a detached draft that has no spare nodes."""
    copied = "first_child", "n_branches", "threshold", "group_start", "label", "cases", "errors"
    return Tree(
        attribute=tree.nodes["column"].copy(),
        counts=tree.counts.copy(),
        groups=tree.groups.copy(),
        **{field: tree.nodes[field].copy() for field in copied},
    )


def numeric_tests(tree: Draft) -> NDArray[np.intp]:
    return (tree.nodes["high"] >= 0).nonzero()[0]


def _by_attribute(attributes: Records, legend: Legend) -> Iterator[tuple[NDArray[np.intp], Floats]]:
    """For each of these numeric attributes, where it occurs and its distinct values."""
    order, start = attributes.argsort(), 0
    for attribute, count in enumerate(np.bincount(attributes).tolist()):
        if count and (values := legend.values[attribute]) is not None:
            yield order[start : start + count], values
        start += count
