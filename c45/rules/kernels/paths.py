"""A tree's paths. A node's condition is the one on the branch that leads to it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from c45.kernels import kernel, subkernel
from c45.kernels.table import Entries, Ints, Records
from c45.rules.kernels.matching import UNKNOWN, Conditions
from c45.tree import NO_BRANCH, NO_GROUPS

NODE = np.dtype(
    [
        ("parent", np.int32),
        ("first_child", np.int32),  # 0 at a leaf
        ("heaviest_child", np.int32),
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


@kernel
def place_rows(cells: NDArray[Any], nodes: Records, conditions: Conditions, out: Entries) -> None:
    """Give each row the place of its leaf. Where it has no branch, it takes the heaviest."""
    for row in range(len(out)):
        node = nodes[0]
        while node.n_branches:
            first = conditions.records[np.uint32(nodes[np.uint32(node.first_child)].condition)]
            cell = cells[np.uint32(first.column), row]
            branch: Any = np.intp(cell)
            if cell == UNKNOWN:
                branch = NO_BRANCH
            elif first.group_start != NO_GROUPS:
                branch = conditions.groups[first.group_start + cell]
            elif node.n_branches == 2:
                branch = int(cell > first.high)
            child = node.heaviest_child if branch == NO_BRANCH else node.first_child + branch
            node = nodes[np.uint32(child)]
        out[row] = node.place


@subkernel
def read_path(nodes: Records, conditions: Records, end: int, rule: Ints) -> int:
    """List a path's conditions from the bottom up, but for bounds that a later one tightens."""
    length, node = 0, nodes[end]
    while node.depth:
        upper, implied = conditions[node.condition], False
        for which in rule[:length]:
            lower = conditions[which]
            implied |= (
                lower.column == upper.column
                and upper.group_start == NO_GROUPS
                and upper.low <= lower.low
                and lower.high <= upper.high
            )
        if not implied:
            rule[length] = node.condition
            length += 1
        node = nodes[node.parent]
    return length
