"""Send rows down a finished tree."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from c45.kernels import kernel, subkernel
from c45.kernels.table import Floats, Ints
from c45.tree import LEAF, NO_BRANCH, NO_GROUPS, Tree


@kernel
def classify(
    tree: Tree,
    numeric: NDArray[np.bool_],
    values: Floats,
    nodes: Ints,
    shares: Floats,
    probabilities: Floats,
) -> None:
    """Add each row's class probabilities. `values` is (attributes, rows); the next two, a stack."""
    for row in range(values.shape[1]):
        nodes[0], shares[0], n_waiting = 0, 1.0, 1
        while n_waiting:
            n_waiting -= 1
            node, share = np.uint32(nodes[n_waiting]), shares[n_waiting]
            while tree.attribute[node] != LEAF:
                attribute = np.uint32(tree.attribute[node])
                branch = _branch(tree, node, numeric[attribute], values[attribute, row])
                if branch == NO_BRANCH:
                    break
                node = np.uint32(tree.first_child[node] + branch)
            if tree.attribute[node] != LEAF:
                first = tree.first_child[node]
                for child in range(first, first + tree.n_branches[node]):
                    if tree.cases[child] > 0:
                        nodes[n_waiting] = child
                        shares[n_waiting] = share * tree.cases[child] / tree.cases[node]
                        n_waiting += 1
            elif tree.cases[node] > 0:
                for k in range(tree.counts.shape[1]):
                    probabilities[row, k] += share * tree.counts[node, k] / tree.cases[node]
            else:
                probabilities[row, tree.label[node]] += share


@subkernel
def _branch(tree: Tree, node: np.uint32, numeric: bool, value: float) -> int:
    if numeric:
        return NO_BRANCH if math.isnan(value) else int(value > tree.threshold[node])
    if value < 0:
        return NO_BRANCH
    if tree.group_start[node] == NO_GROUPS:
        return int(value)
    return tree.groups[tree.group_start[node] + int(value)]
