"""A decision tree as flat arrays."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

LEAF = -1
NO_GROUPS = -1
NO_BRANCH = -1


class Tree(NamedTuple):
    """One entry per node, breadth first: the root is node 0 and siblings are neighbours.

    A test on a number has two branches, `<= threshold` and `>`. A test on a category has a branch
    for each level or, with value groups, sends level `v` to `groups[group_start[node] + v]`.
    """

    attribute: NDArray[np.int32]  # LEAF at a leaf
    first_child: NDArray[np.int32]  # 0 at a leaf
    n_branches: NDArray[np.int32]  # 0 at a leaf
    threshold: NDArray[np.float64]  # 0 unless a number is tested
    group_start: NDArray[np.int64]  # NO_GROUPS unless value groups are tested
    label: NDArray[np.int32]
    cases: NDArray[np.float64]
    errors: NDArray[np.float64]  # of the subtree: counted if unpruned, estimated if pruned
    counts: NDArray[np.float64]  # (nodes, classes)
    groups: NDArray[np.int32]  # not per node; NO_BRANCH for a level that is in no group


def distributions(tree: Tree) -> NDArray[np.float64]:
    """Each node's class probabilities. An empty leaf is sure of its own class."""
    empty = tree.cases <= 0
    shares: NDArray[np.float64] = tree.counts / np.where(empty, 1, tree.cases)[:, None]
    shares[empty, tree.label[empty]] = 1
    return shares
