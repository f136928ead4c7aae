"""A tree's shape, for whatever shows it: who is whose child, and which nodes are worth opening."""

from __future__ import annotations

import heapq

from c45.tree import Tree


def children(tree: Tree, node: int) -> range:
    first = int(tree.first_child[node])
    return range(first, first + int(tree.n_branches[node]))


def subtree_sizes(tree: Tree) -> list[int]:
    sizes, firsts = [1] * len(tree.cases), tree.first_child.tolist()
    for node, count in reversed(list(enumerate(tree.n_branches.tolist()))):
        sizes[node] += sum(sizes[firsts[node] : firsts[node] + count])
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
