"""Send a node's cases down its branches, when growing and when pruning alike.

A case with an unknown value goes down every branch that has a known one, with that branch's share
of its weight. In each child, such cases come first, so each has one number in them all. They are
copied only to the *wanted* branches: a child that stays a leaf needs its counts and no cases.

With many branches, those copies would fill any memory. So they can be *set apart* instead, as one
more branch, and joined to a child's own cases when its turn comes.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from c45.kernels import kernel, subkernel
from c45.kernels.counts import add, clear, total
from c45.kernels.prefetch import AHEAD, prefetch
from c45.kernels.table import (
    Entries,
    Floats,
    Ints,
    Packing,
    Table,
    case_of,
    class_of,
    count_known,
    rank_of,
    weight_of,
)
from c45.kernels.workspace import CHUNK, LANES, Routes
from c45.tree import NO_GROUPS

_LEFT, _RIGHT, _SIDE_BITS = 1, 2, 2
_MOST_COPIES = 4
_FEW_ENTRIES = 1 << 24


@kernel
def route(
    table: Table, node: Any, groups: Ints, cases: Entries, weights: Floats, routes: Routes
) -> int:
    """Find each case's branch and each branch's counts. Return how many cases the children have."""
    n_counted, n_branches = table.counted.shape[1], node["n_branches"]
    branch, counts, sizes = routes.branch[: len(cases)], routes.counts, routes.sizes
    if node["column"] < n_counted:
        column = np.uint32(node["column"])
        for i in range(len(cases)):
            branch[i] = table.counted[rank_of(cases[i], table.packing), column]
    else:
        ranks = table.listed[node["column"] - n_counted]
        for i in range(len(cases)):
            branch[i] = ranks[rank_of(cases[i], table.packing)]
    test = read_test(node)
    for i in range(len(cases)):
        branch[i] = branch_of(branch[i], test, groups)
    _count_branches(cases, weights, branch, table.packing, n_branches, counts, sizes)
    share_unknown(counts[:n_branches], sizes, counts[n_branches], sizes[n_branches], routes.shares)

    n_wanted = n_cases = 0
    for b in range(n_branches):
        routes.starts[b], routes.wanted[n_wanted] = n_cases, b
        n_wanted += sizes[b] > 0
        n_cases += sizes[b]
    routes.wanted[n_wanted] = -1
    return n_cases


@subkernel
def read_test(node: Any) -> tuple[bool, int, int, int, int]:
    """What `branch_of` needs of a node, read once so that a loop over ranks can be vectorised."""
    return node["high"] >= 0, node["low"], node["group_start"], node["n_values"], node["n_branches"]


@subkernel
def branch_of(rank: int, test: tuple[bool, int, int, int, int], groups: Ints) -> int:
    """The branch that a rank takes. For an unknown value, it is the number of branches."""
    is_cut, low, group_start, unknown, n_branches = test
    if is_cut:
        return (rank > low) + (rank == unknown)
    if group_start == NO_GROUPS:
        return rank
    return n_branches if rank == unknown else groups[np.uint64(group_start + rank)]


@subkernel
def share_unknown(
    counts: Floats, sizes: Entries, unknown: Floats, n_unknown: int, shares: Floats
) -> None:
    """Find each branch's share of the known weight, and add that share of the unknown cases."""
    known = 0.0
    for b in range(len(counts)):
        shares[b] = total(counts[b])
        known += shares[b]
    for b in range(len(counts)):
        if sizes[b]:
            shares[b] /= known
            sizes[b] += n_unknown
            for k in range(len(unknown)):
                counts[b, k] += shares[b] * unknown[k]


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
    # Many cases are tallied in lanes, so that an addition need not wait for the one before it.
    n_rows = n_branches + 1
    n_lanes = LANES if len(cases) > 16 * n_rows * counts.shape[1] else 1
    for row in range(n_lanes * n_rows):
        sizes[row] = 0
        clear(counts[row])
    for i in range(len(cases)):
        taken = np.uint32((i & (n_lanes - 1)) * n_rows + branch[i])
        sizes[taken] += 1
        counts[taken, class_of(cases[i], packing)] += weight_of(i, weights)
    for row in range(n_lanes * n_rows - 1, n_branches, -1):
        sizes[row - n_rows] += sizes[row]
        add(counts[row], counts[row - n_rows])


@subkernel
def is_wide(table: Table, size: int, n_cases: int) -> bool:
    """Whether a node of this size has children with too many cases to hold all at once."""
    return n_cases > _MOST_COPIES * size and n_cases * (len(table.listed) + 4) > _FEW_ENTRIES


@subkernel
def set_apart(n_branches: int, routes: Routes) -> int:
    """Lay out a split with one more part, of the unknown cases, and count the parts. Sizes stay."""
    start = 0
    for b in range(n_branches):
        routes.starts[b] = start
        start += max(routes.sizes[b] - routes.sizes[n_branches], 0)
    routes.starts[n_branches], routes.sizes[n_branches + 1] = start, 0
    return n_branches + 1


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
    branch, slot, starts, cursors = routes.branch, routes.slot, routes.starts, routes.cursors
    n_unknown = routes.sizes[n_branches]
    if n_branches == 2 and n_unknown == 0:
        _split_cases_in_two(cases, weights, branch, starts[1], slot, new_cases, new_weights)
        return
    for b in range(n_branches):
        cursors[b] = n_unknown
    # The unknown cases go to one wanted branch, and are copied from there to the others.
    wanted = routes.wanted[: count_wanted(routes)]
    cursors[n_branches], starts[n_branches] = 0, starts[wanted[-1]] if len(wanted) else 0
    for i in range(len(cases)):
        taken = np.uint32(branch[i])
        number = cursors[taken]
        cursors[taken] = number + 1
        slot[i] = number << _SIDE_BITS | (taken + 1) & (_LEFT | _RIGHT)
        place = np.uint32(starts[taken] + number)
        new_cases[place] = cases[i]
        if len(new_weights):
            new_weights[place] = weight_of(i, weights)
    for b in wanted[: len(wanted) if n_unknown else 0]:
        source, target, share = (
            np.uint64(starts[n_branches]),
            np.uint64(starts[b]),
            routes.shares[b],
        )
        for i in range(np.uint64(n_unknown)):
            new_cases[target + np.uint64(i)] = new_cases[source + np.uint64(i)]
            new_weights[target + np.uint64(i)] = share * new_weights[source + np.uint64(i)]


@subkernel
def count_wanted(routes: Routes) -> int:
    n_wanted = 0
    while routes.wanted[n_wanted] >= 0:
        n_wanted += 1
    return n_wanted


@subkernel
def _split_cases_in_two(
    cases: Entries,
    weights: Floats,
    branch: Ints,
    boundary: int,
    slot: Ints,
    new_cases: Entries,
    new_weights: Floats,
) -> None:
    """The commonest split, with its cursors in registers and masks in place of branches."""
    right = 0
    for i in range(len(cases)):
        side = int(branch[i])
        number = ((i - right) & (side - 1)) | (right & -side)
        right += side
        place = np.uint32(number + (boundary & -side))
        slot[i] = number << _SIDE_BITS | (_LEFT + side)
        new_cases[place] = cases[i]
        if len(weights):
            new_weights[place] = weights[i]


@kernel
def split_list(
    table: Table,
    column: int,
    entries: Entries,
    n_branches: int,
    routes: Routes,
    new_entries: Entries,
) -> None:
    """After `split_cases`, write the wanted children's lists side by side, each still in order.

    `new_entries` needs room for one more.
    """
    n_values, packing = table.columns[column]["n_values"], table.packing
    wanted = routes.wanted[: count_wanted(routes)]
    known = entries[: count_known(entries, n_values, packing)]
    if n_branches == 2:
        _split_list_in_two(known, packing, routes, new_entries)
    else:
        _split_list_in_many(known, packing, n_branches, wanted, routes, new_entries)
    for b in wanted:
        rest = new_entries[routes.cursors[b] : routes.starts[b] + routes.sizes[b]]
        for i in range(len(rest)):
            rest[i] = np.int64(n_values) << packing.rank_shift


@subkernel
def _split_list_in_many(
    entries: Entries,
    packing: Packing,
    n_branches: int,
    wanted: Entries,
    routes: Routes,
    new_entries: Entries,
) -> None:
    cursors, n_shared = routes.cursors, 0  # a branch's next place is its cursor plus `n_shared`
    for b in range(n_branches):
        cursors[b] = routes.starts[b]
    for i in range(len(entries)):
        case, later = case_of(entries[i], packing), entries[min(i + AHEAD, len(entries) - 1)]
        prefetch(routes.branch, case_of(later, packing))
        prefetch(routes.slot, case_of(later, packing))
        taken = np.uint32(routes.branch[case])
        entry = entries[i] - case + (routes.slot[case] >> _SIDE_BITS)
        if taken < n_branches:
            new_entries[np.uint64(cursors[taken] + n_shared)] = entry
            cursors[taken] += 1
            continue
        for w in range(len(wanted)):
            new_entries[np.uint64(cursors[np.uint64(wanted[w])] + n_shared)] = entry
        n_shared += 1
    for b in wanted:
        cursors[b] += n_shared


@subkernel
def _split_list_in_two(
    entries: Entries, packing: Packing, routes: Routes, new_entries: Entries
) -> None:
    """Write each entry to both sides, and advance only where it belongs: nothing branches."""
    slots, boundary, case_mask = routes.cursors, routes.starts[1], (1 << packing.class_shift) - 1
    left, right, first_right = 0, boundary, 0
    for start in range(0, len(entries), CHUNK):
        chunk, had_none = entries[start : start + CHUNK], right == boundary
        for i in range(len(chunk)):  # a loop of its own lets the cache misses overlap
            slots[i] = routes.slot[case_of(chunk[i], packing)]
        for i in range(len(chunk)):
            slot = slots[i]
            entry = chunk[i] & ~case_mask | slot >> _SIDE_BITS
            new_entries[np.uint64(left)] = new_entries[np.uint64(right)] = entry
            left, right = left + (slot & _LEFT), right + ((slot & _RIGHT) >> 1)
        if had_none:
            for i in range(len(chunk)):
                if slots[i] & _RIGHT:
                    first_right = chunk[i] & ~case_mask | slots[i] >> _SIDE_BITS
                    break
    new_entries[boundary] = first_right  # the left side, once full, has written over it
    routes.cursors[0], routes.cursors[1] = left, right
