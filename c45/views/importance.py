"""How much each column matters to some trees."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from c45.outline import parents
from c45.tree import LEAF, Tree


def attribute_usage(trees: Sequence[Tree], n_columns: int) -> NDArray[np.float64]:
    """Give the share of training cases whose path tests each column, averaged over the trees."""
    usage = np.zeros(n_columns)
    for tree in trees:
        tests = np.flatnonzero(tree.attribute != LEAF)
        tested = {-1: 0}  # down to each test, a bit for each column
        for node, parent, attribute in zip(
            tests.tolist(),
            parents(tree)[tests].tolist(),
            tree.attribute[tests].tolist(),
            strict=True,
        ):
            tested[node] = tested[parent] | 1 << attribute
            if tested[node] != tested[parent]:
                usage[attribute] += tree.cases[node] / tree.cases[0]
    return np.minimum(usage / len(trees), 1)


def importances(trees: Sequence[Tree], n_columns: int) -> NDArray[np.float64]:
    """Give each column's share of the information that the tests gain on the training cases."""
    gains = np.zeros(n_columns)
    for tree in trees:
        bits = _n_log_n(tree.cases) - _n_log_n(tree.counts).sum(axis=1)
        bits_in_children = np.bincount(parents(tree)[1:], bits[1:], len(bits))
        gain = bits - bits_in_children
        tests = tree.attribute != LEAF
        gains += np.bincount(tree.attribute[tests], gain[tests].clip(0), n_columns) / tree.cases[0]
    return gains / (gains.sum() or 1)


def _n_log_n(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    return counts * np.log2(np.where(counts > 0, counts, 1))
