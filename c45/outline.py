"""A tree's shape, for whatever shows it: who is whose child, and which nodes are worth opening."""

from __future__ import annotations

import heapq

import numpy as np
from numpy.typing import NDArray

from c45.tree import Tree


def children(tree: Tree, node: int) -> range:
    first = tree.first_child.item(node)
    return range(first, first + tree.n_branches.item(node))


def depth_of(tree: Tree) -> int:
    # Breadth first, the nodes down to one depth are the root and the children of those above.
    depth, n_reached, n_children = 0, 1, tree.n_branches.cumsum()
    while n_reached < len(n_children):
        depth, n_reached = depth + 1, 1 + n_children[n_reached - 1]
    return depth


def parents(tree: Tree) -> NDArray[np.intp]:
    """Each node's parent; -1 for the root."""
    return np.append(-1, np.arange(len(tree.cases)).repeat(tree.n_branches))


def heaviest_children(tree: Tree) -> NDArray[np.intp]:
    """Each test's first branch with the most training cases."""
    return np.lexsort((-tree.cases, parents(tree)))[tree.first_child]


def subtree_sizes(tree: Tree) -> list[int]:
    sizes, above = [1] * len(tree.cases), parents(tree).tolist()
    for node in range(len(sizes) - 1, 0, -1):
        sizes[above[node]] += sizes[node]
    return sizes


def opened(tree: Tree, most_branches: int | None) -> list[bool]:
    """Open the root, and then the heaviest tests whose branches still fit. None opens them all."""
    n_branches = tree.n_branches.tolist()
    if most_branches is None or most_branches >= len(n_branches) - 1:
        return [count > 0 for count in n_branches]
    is_open, waiting = [False] * len(n_branches), [(0.0, 0)]
    while waiting:
        _, node = heapq.heappop(waiting)
        if n_branches[node] and (node == 0 or n_branches[node] <= most_branches):
            is_open[node] = True
            most_branches -= n_branches[node]
            for child in children(tree, node):
                heapq.heappush(waiting, (-tree.cases[child], child))
    return is_open
