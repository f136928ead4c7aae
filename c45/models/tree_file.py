"""Take a tree from a model file, and prove that kernels can walk it without bounds checks."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from c45.tree import LEAF, NO_BRANCH, NO_GROUPS, Tree
from skel.mining.model_file import ModelFile, require
from skel.tables import NUMERIC, Schema


def tree_from_file(file: ModelFile) -> Tree:
    n_classes = len(file.target.levels)
    attribute = file.array("attribute", np.int32, (None,))
    per_node = attribute.shape
    tree = Tree(
        attribute=attribute,
        first_child=file.array("first_child", np.int32, per_node),
        n_branches=file.array("n_branches", np.int32, per_node),
        threshold=file.array("threshold", np.float64, per_node),
        group_start=file.array("group_start", np.int64, per_node),
        label=file.array("label", np.int32, per_node),
        cases=file.array("cases", np.float64, per_node),
        errors=file.array("errors", np.float64, per_node),
        counts=file.array("counts", np.float64, (*per_node, n_classes)),
        groups=file.array("groups", np.int32, (None,)),
    )
    require(within(tree.attribute, LEAF, len(file.schema)), "a test has no such column")
    require(within(tree.label, 0, n_classes), "a node has no such class")
    _check_links(tree)
    _check_tests(tree, file.schema)
    _check_weights(tree)
    return tree


def within(values: NDArray[Any], low: int, high: Any) -> bool:
    return bool(np.all((low <= values) & (values < high)))


def _check_links(tree: Tree) -> None:
    """Every node but the root must be the child of one earlier node, in breadth-first order."""
    tests = tree.attribute != LEAF
    branches = tree.n_branches.astype(np.int64)
    require(np.array_equal(np.sign(branches), tests), "a leaf has branches, or a test has none")
    first_child = 1 + branches.cumsum() - branches
    require(
        branches.sum() + 1 == len(tests)
        and np.array_equal(tree.first_child, np.where(tests, first_child, 0))
        and np.all(first_child[tests] > np.flatnonzero(tests)),
        "its nodes do not form a tree",
    )


def _check_tests(tree: Tree, schema: Schema) -> None:
    tests = tree.attribute != LEAF
    require(np.all(tree.group_start[~tests] == NO_GROUPS), "a leaf has value groups")
    attribute, branches, start = (
        tree.attribute[tests],
        tree.n_branches[tests],
        tree.group_start[tests],
    )
    numeric = np.array([column.kind == NUMERIC for column in schema], bool)[attribute]
    n_levels = np.array([len(column.levels) for column in schema], np.int64)[attribute]
    grouped = start != NO_GROUPS
    require(
        np.all(np.where(grouped, ~numeric, branches == np.where(numeric, 2, n_levels))),
        "a test does not suit its column",
    )
    start, n_levels, branches = start[grouped], n_levels[grouped], branches[grouped]
    require(within(start, 0, len(tree.groups) - n_levels + 1), "a value group is out of range")
    require(n_levels.sum() <= len(tree.groups), "its tests share value groups")
    places = np.arange(n_levels.sum()) + (start - n_levels.cumsum() + n_levels).repeat(n_levels)
    in_range = within(tree.groups[places], NO_BRANCH, branches.repeat(n_levels))
    require(in_range, "a level has no such branch")


def _check_weights(tree: Tree) -> None:
    divisors = tree.cases[tree.attribute != LEAF]
    require(
        np.all(tree.cases >= 0) and np.all(tree.counts >= 0) and np.all(divisors > 0),
        "a node's weight is impossible",
    )
    require(np.allclose(tree.counts.sum(axis=1), tree.cases), "a node's counts do not add up")
