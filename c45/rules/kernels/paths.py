"""A tree's paths. A node's condition is the one on the branch that leads to it."""

from __future__ import annotations

import numpy as np

from c45.kernels import kernel, subkernel
from c45.kernels.table import Ints, Records
from c45.tree import NO_GROUPS

NODE = np.dtype(
    [
        ("parent", np.int32),
        ("first_child", np.int32),  # 0 at a leaf
        ("n_branches", np.int32),
        ("condition", np.int32),
        ("label", np.int32),
        ("place", np.int32),  # depth first
        ("depth", np.int32),
    ],
    align=True,
)


@kernel
def place_nodes(nodes: Records) -> None:
    """Fill in each node's `place` and `depth`, which start as 0."""
    for number in range(len(nodes) - 1, 0, -1):  # for now, `place` counts descendants
        nodes[nodes[number].parent].place += nodes[number].place + 1
    nodes[0].place = 0
    for node in nodes:
        place = node.place + 1
        for child in nodes[node.first_child : node.first_child + node.n_branches]:
            child.place, place = place, place + child.place + 1
            child.depth = node.depth + 1


@subkernel
def read_path(nodes: Records, conditions: Records, end: int, rule: Ints) -> int:
    """List a path's conditions from the bottom up, but for bounds that a later one tightens."""
    length, node = 0, nodes[end]
    while node.depth:
        earlier, implied = conditions[node.condition], False
        for which in rule[:length]:
            later = conditions[which]
            implied |= (
                later.column == earlier.column
                and earlier.group_start == NO_GROUPS
                and earlier.low <= later.low
                and later.high <= earlier.high
            )
        if not implied:
            rule[length] = node.condition
            length += 1
        node = nodes[node.parent]
    return length
