"""Send one block's rows down a tree whose counts are those of all the blocks."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from c45.kernels import kernel, subkernel
from c45.kernels.counts import copy
from c45.kernels.draft import Draft, weigh
from c45.kernels.pruning import as_leaf
from c45.kernels.routing import branch_of, read_test, share_unknown
from c45.kernels.table import Entries, Floats, Ints, Rules, Table, weight_of
from c45.tree import LEAF

UNWANTED = -1
_ROUNDING = 1e-14


class Tally(NamedTuple):
    """By node: the cases that its parent's test sent to it, and those its own test cannot."""

    known: Floats  # (nodes, classes)
    unknown: Floats
    sizes: Entries  # (2, nodes): how many of each

    @classmethod
    def empty(cls, n_nodes: int, n_classes: int) -> Tally:
        shape = n_nodes, n_classes
        return cls(np.zeros(shape), np.zeros(shape), np.zeros((2, n_nodes), np.int64))

    def writable(self) -> Tally:
        """A copy for `take_tally` to use up. One from another process is read-only."""
        return Tally._make(map(np.array, self))


class Arrivals(NamedTuple):
    """The cases that end at wanted leaves. A row with unknown values may end at several."""

    slots: Ints
    rows: Ints
    weights: Floats


@kernel
def send_down(
    table: Table,
    tree: Draft,
    shares: Floats,
    labels: Ints,
    weights: Floats,
    slots: Ints,
    stack: Arrivals,
    tally: Tally,
    arrivals: Arrivals,
) -> int:
    """Add to `tally`, unless it is empty, and count the arrivals. Those that fit are written.

    `shares` and `slots` are by node: its share of an unknown value, and its number or UNWANTED.
    """
    n_arrivals, tallying = 0, len(tally.known) > 0
    for row in range(len(labels)):
        label, n_waiting = np.uint32(labels[row]), 1
        stack.slots[0], stack.weights[0] = 0, weight_of(row, weights)
        while n_waiting:
            n_waiting -= 1
            index, weight = np.uint32(stack.slots[n_waiting]), stack.weights[n_waiting]
            while tree.nodes[index]["column"] != LEAF:
                node = tree.nodes[index]
                rank = _rank(table, np.uint32(node["column"]), row)
                if rank == node["n_values"]:
                    break
                index = np.uint32(
                    node["first_child"] + branch_of(rank, read_test(node), tree.groups)
                )
                if tallying:
                    tally.known[index, label] += weight
                    tally.sizes[0, index] += 1

            node = tree.nodes[index]
            if node["column"] == LEAF:
                if slots[index] != UNWANTED and n_arrivals < len(arrivals.rows):
                    arrivals.slots[n_arrivals], arrivals.rows[n_arrivals] = slots[index], row
                    arrivals.weights[n_arrivals] = weight
                n_arrivals += slots[index] != UNWANTED
                continue
            if tallying:
                tally.unknown[index, label] += weight
                tally.sizes[1, index] += 1
            for child in range(node["first_child"], node["first_child"] + node["n_branches"]):
                if shares[child] > 0:
                    stack.slots[n_waiting], stack.weights[n_waiting] = child, weight * shares[child]
                    n_waiting += 1
    return n_arrivals


@subkernel
def _rank(table: Table, column: np.uint32, row: int) -> int:
    n_counted = table.counted.shape[1]
    if column < n_counted:
        return int(table.counted[row, column])
    return int(table.listed[np.uint32(column - n_counted), row])


@kernel
def find_shares(tree: Draft, shares: Floats) -> None:
    """Each node's part of its parent's weight."""
    for index in range(len(tree.nodes)):
        node = tree.nodes[index]
        for child in range(node["first_child"], node["first_child"] + node["n_branches"]):
            shares[child] = tree.nodes[child]["cases"] / node["cases"]


@kernel
def drop_detours(tree: Draft, slots: Ints, shares: Floats) -> None:
    """Give no share of unknown values to the nodes that lead to no wanted leaf."""
    for index in range(len(tree.nodes) - 1, -1, -1):
        node, wanted = tree.nodes[index], slots[index] != UNWANTED
        for child in range(node["first_child"], node["first_child"] + node["n_branches"]):
            wanted |= shares[child] > 0
        shares[index] *= wanted


@kernel
def take_tally(tree: Draft, tally: Tally, shares: Floats, old_shares: Floats) -> bool:
    """Set counts, sizes and shares, and use up the tally. Say whether the old shares were right."""
    settled = True
    for index in range(len(tree.nodes)):
        first, n_unknown = tree.nodes[index]["first_child"], tally.sizes[1, index]
        last, unknown = first + tree.nodes[index]["n_branches"], tally.unknown[index]
        counts, sizes = tally.known[first:last], tally.sizes[0, first:last]
        share_unknown(counts, sizes, unknown, n_unknown, shares[first:last])
        for child in range(first, last):
            if tally.sizes[0, child] == 0:
                shares[child] = old_shares[child]
                continue
            if n_unknown and tree.nodes[child]["column"] != LEAF:
                settled &= abs(shares[child] - old_shares[child]) <= _ROUNDING * shares[child]
            tree.nodes[child]["size"] = tally.sizes[0, child]
            copy(tally.known[child], tree.counts[child])
    return settled


@kernel
def reweigh(tree: Draft, rules: Rules) -> float:
    """Bring each node's weight and class up to its counts, and add up the leaves' estimates."""
    errors = 0.0
    for index in range(len(tree.nodes)):
        node = tree.nodes[index]
        weigh(node, tree.counts[index], node["label"])
        if node["column"] == LEAF:
            errors += as_leaf(tree, index, rules)
    return errors
