"""Send a node's cases down its branches, when growing and when pruning alike.

A case with an unknown value goes down every branch that has a known one, with that branch's share
of its weight. In each child, such cases come after the known ones.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from c45.kernels import kernel, subkernel
from c45.kernels.counts import clear, total
from c45.kernels.table import (
    Entries,
    Floats,
    Ints,
    Packing,
    Table,
    case_of,
    class_of,
    rank_of,
    weight_of,
)
from c45.kernels.workspace import Routes
from c45.tree import NO_GROUPS


@kernel
def route(
    table: Table, node: Any, groups: Ints, cases: Entries, weights: Floats, routes: Routes
) -> int:
    """Find each case's branch and each branch's counts. Return how many cases the children have."""
    n_counted, n_branches = table.counted.shape[1], node["n_branches"]
    branch = routes.branch[: len(cases)]
    if node["column"] < n_counted:
        column = np.uint32(node["column"])
        for i in range(len(cases)):
            branch[i] = table.counted[rank_of(cases[i], table.packing), column]
    else:
        ranks = table.listed[node["column"] - n_counted]
        for i in range(len(cases)):
            branch[i] = ranks[rank_of(cases[i], table.packing)]
    _ranks_to_branches(node, groups, branch)
    _count_branches(cases, weights, branch, table.packing, n_branches, routes.counts, routes.sizes)

    counts, sizes = routes.counts, routes.sizes
    known = 0.0
    for b in range(n_branches):
        routes.shares[b] = total(counts[b])
        known += routes.shares[b]
    n_reached = n_cases = 0
    for b in range(n_branches):
        routes.starts[b] = n_cases
        if sizes[b]:
            routes.reached[n_reached] = b
            n_reached += 1
            routes.shares[b] /= known
            sizes[b] += sizes[n_branches]
            n_cases += sizes[b]
            for k in range(counts.shape[1]):
                counts[b, k] += routes.shares[b] * counts[n_branches, k]
    routes.reached[n_reached] = -1
    return n_cases


@subkernel
def _ranks_to_branches(node: Any, groups: Ints, branch: Ints) -> None:
    low, unknown = node["low"], node["n_values"]
    if low >= 0:
        for i in range(len(branch)):
            branch[i] = (branch[i] > low) + (branch[i] == unknown)
    elif node["group_start"] != NO_GROUPS:
        start, n_branches = node["group_start"], node["n_branches"]
        for i in range(len(branch)):
            branch[i] = n_branches if branch[i] == unknown else groups[start + branch[i]]


@subkernel
def _count_branches(
    cases: Entries,
    weights: Floats,
    branch: Ints,
    packing: Packing,
    n_branches: int,
    counts: Floats,
    sizes: Entries,
) -> None:
    if n_branches == 2 and counts.shape[1] == 2 and len(weights) == 0:  # vectorised sums
        for b in range(3):
            size = seconds = 0
            for i in range(len(cases)):
                size += branch[i] == b
                seconds += cases[i] & (1 << packing.class_shift) if branch[i] == b else 0
            sizes[b] = size
            counts[b, 1] = seconds >> packing.class_shift
            counts[b, 0] = size - counts[b, 1]
        return
    for b in range(n_branches + 1):
        sizes[b] = 0
        clear(counts[b])
    for i in range(len(cases)):
        taken = np.uint32(branch[i])
        sizes[taken] += 1
        counts[taken, class_of(cases[i], packing)] += weight_of(i, weights)


@kernel
def split_cases(
    cases: Entries,
    weights: Floats,
    n_branches: int,
    routes: Routes,
    new_cases: Entries,
    new_weights: Floats,
) -> None:
    """Write the children's cases side by side. `new_weights` is empty if they all weigh 1."""
    branch, slot, cursors = routes.branch, routes.slot, routes.cursors
    n_unknown = routes.sizes[n_branches]
    if n_branches == 2 and n_unknown == 0:  # both cursors stay in registers
        left, right = 0, routes.starts[1]
        for i in range(len(cases)):
            goes_right = branch[i]
            place = np.uint32(left + ((right - left) & -goes_right))
            left, right = left + 1 - goes_right, right + goes_right
            slot[i], new_cases[place] = place, cases[i]
            if len(new_weights):
                new_weights[place] = weights[i]
        return
    for b in range(n_branches):
        cursors[b] = routes.starts[b]
    cursors[n_branches] = 0
    for i in range(len(cases)):
        taken = np.uint32(branch[i])
        slot[i] = place = np.uint32(cursors[taken])
        cursors[taken] += 1
        if taken < n_branches:
            new_cases[place] = cases[i]
            if len(new_weights):
                new_weights[place] = weight_of(i, weights)
            continue
        for b in routes.reached:
            if b < 0:
                break
            copy = routes.starts[b] + routes.sizes[b] - n_unknown + place
            new_cases[copy] = cases[i]
            new_weights[copy] = weight_of(i, weights) * routes.shares[b]


@kernel
def split_list(
    entries: Entries, packing: Packing, n_branches: int, routes: Routes, new_entries: Entries
) -> None:
    """After `split_cases`, write the children's lists side by side, each still in order."""
    slot, starts, cursors = routes.slot, routes.starts, routes.cursors
    n_unknown = routes.sizes[n_branches]
    if n_branches == 2 and n_unknown == 0:
        left, right, boundary = 0, starts[1], starts[1]
        for i in range(len(entries)):
            case = case_of(entries[i], packing)
            goes_right = (boundary - 1 - slot[case]) >> 63  # a mask, so that nothing branches
            place = np.uint32(left + ((right - left) & goes_right))
            new_entries[place] = entries[i] - case + slot[case] - (boundary & goes_right)
            left, right = left + 1 + goes_right, right - goes_right
        return
    for b in range(n_branches):
        cursors[b] = starts[b]
    for i in range(len(entries)):
        case = case_of(entries[i], packing)
        taken, entry = np.uint32(routes.branch[case]), entries[i] - case + slot[case]
        if taken < n_branches:
            new_entries[np.uint64(cursors[taken])] = entry - starts[taken]
            cursors[taken] += 1
            continue
        for b in routes.reached:
            if b < 0:
                break
            new_entries[cursors[b]] = entry + routes.sizes[b] - n_unknown
            cursors[b] += 1
