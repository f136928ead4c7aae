"""Find all of a tree's thresholds together, once it has grown."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from c45.kernels.draft import Draft
from c45.kernels.table import Floats
from c45.program.sort import Legend
from c45.tree import LEAF, Tree

_MIDPOINT = 0.5 + 1e-9  # so that rounding cannot put 0.2 above the middle of 0.1 and 0.3


def find_thresholds(tree: Draft, legend: Legend) -> None:
    """Move each cut up to the training set's last value that is not past the middle of its gap."""
    low, high = tree.nodes["low"], tree.nodes["high"]
    for tests, values in _numeric_tests(tree, legend):
        below, above = values[low[tests]], values[high[tests]]
        middle = below + 2 * _MIDPOINT * (above / 2 - below / 2)
        low[tests] = np.minimum(values.searchsorted(middle, side="right"), high[tests]) - 1


def in_own_terms(tree: Draft, legend: Legend) -> Tree:
    """Name attributes and numbers in place of the table's columns and ranks."""
    nodes, thresholds = tree.nodes, np.zeros(len(tree.nodes))
    for tests, values in _numeric_tests(tree, legend):
        thresholds[tests] = values[nodes["low"][tests]] + 0.0  # never -0.0
    copied = "first_child", "n_branches", "group_start", "label", "cases", "errors"
    return Tree(
        attribute=np.append(legend.attributes, LEAF).astype(np.int32)[nodes["column"]],
        threshold=thresholds,
        counts=tree.counts.copy(),
        groups=tree.groups.copy(),
        **{field: nodes[field].copy() for field in copied},
    )


def _numeric_tests(tree: Draft, legend: Legend) -> Iterator[tuple[NDArray[np.intp], Floats]]:
    """For each numeric column in use, the nodes that test it and its distinct values."""
    tests = np.flatnonzero(tree.nodes["low"] >= 0)
    columns = tree.nodes["column"][tests]
    for column in np.unique(columns):
        values = legend.values[column]
        assert values is not None
        yield tests[columns == column], values
