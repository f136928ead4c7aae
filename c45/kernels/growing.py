"""Grow a subtree, depth first, from a stack that its caller can look at and resume."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from c45.kernels import kernel, subkernel
from c45.kernels.counts import EPSILON, TIE, copy
from c45.kernels.draft import Draft, make_leaf, subtree_errors, weigh
from c45.kernels.routing import route, split_cases, split_list
from c45.kernels.scoring import NO_TEST, choose_column, score_columns
from c45.kernels.table import GROUPS, NUMBER, Entries, Floats, Records, Rules, Table
from c45.kernels.workspace import Blocks, Histogram, Routes
from c45.tree import LEAF

UNFINISHED = -math.inf  # as a node's errors; sums carry it to every ancestor

DONE, OUT_OF_BOUNDS, OUT_OF_ROOM = range(3)

FRAME = np.dtype(
    [
        ("node", np.int64),
        ("start", np.int64),  # of its cases in the arena
        ("depth", np.int64),
        ("n_groups", np.int64),  # in use before its test was set
        ("weighted", np.bool_),
    ],
    align=True,
)

USED = np.dtype([(name, np.int64) for name in ("frames", "nodes", "groups", "cases")])


class Bounds(NamedTuple):
    """When a task leaves a node to another. One with `small` cases or fewer is never left."""

    depth: int
    nodes: int
    small: int


class Arena(NamedTuple):
    """The cases of the waiting nodes, side by side in the order of the stack.

    `lists` has a row for the cases, one for each listed column, and a spare. A split writes each
    list into the row that the one before it has just left. The two rows of `weights` alternate.
    """

    lists: Entries
    weights: Floats


@kernel
def grow(
    table: Table,
    bounds: Bounds,
    arena: Arena,
    stack: Records,
    tree: Draft,
    used: Any,
    histogram: Histogram,
    blocks: Blocks,
    routes: Routes,
    scores: Records,
) -> int:
    """Work through the stack until it is empty, or until its top node needs the caller."""
    n_counted, n_lists = table.counted.shape[1], len(arena.lists) - 1
    while used["frames"]:
        frame = stack[used["frames"] - 1]
        node = tree.nodes[frame["node"]]
        if node["column"] != LEAF:  # its children are done
            first_child = node["first_child"]
            if _collapse_if_no_better(tree, frame["node"]):
                used["nodes"], used["groups"] = first_child, frame["n_groups"]
            used["frames"] -= 1
            continue
        beyond = frame["depth"] >= bounds.depth or used["nodes"] >= bounds.nodes
        if beyond and frame["depth"] > 0 and node["size"] > bounds.small:
            return OUT_OF_BOUNDS

        depth, start, stop = frame["depth"], frame["start"], frame["start"] + node["size"]
        cases = arena.lists[row_of(0, depth, n_lists), start:stop]
        weights = arena.weights[depth % 2, start : stop if frame["weighted"] else start]
        for index in range(0 if n_counted else 1, n_lists):
            first, last = columns_of_list(index, n_counted)
            entries = arena.lists[row_of(index, depth, n_lists), start:stop]
            score_columns(
                table, first, last, entries, weights, histogram, blocks, scores, tree.groups[:0]
            )
        column = choose_column(table, scores)
        if column == NO_TEST:
            used["frames"] -= 1
            continue

        frame["n_groups"] = used["groups"]
        entries = arena.lists[row_of(list_of_column(column, n_counted), depth, n_lists), start:stop]
        n_cases = branch_out(
            table, column, scores, cases, entries, weights, tree, frame["node"], used,
            histogram, blocks, routes,
        )  # fmt: skip
        if n_cases < 0 or start + n_cases >= arena.lists.shape[1]:
            used["cases"] = start + max(n_cases, 0)
            if n_cases >= 0:
                used["nodes"], used["groups"] = node["first_child"], frame["n_groups"]
            make_leaf(node)
            return OUT_OF_ROOM

        n_branches, n_frames = node["n_branches"], used["frames"]
        weighted = frame["weighted"] or routes.sizes[n_branches] > 0
        for branch in range(n_branches):
            if may_split(tree.nodes[node["first_child"] + branch], table.rules):
                child = stack[used["frames"]]
                child["node"] = node["first_child"] + branch
                child["start"] = start + routes.starts[branch]
                child["depth"], child["weighted"] = depth + 1, weighted
                used["frames"] += 1
        if used["frames"] == n_frames:
            continue
        new_cases = arena.lists[row_of(0, depth + 1, n_lists), start:]
        new_weights = arena.weights[1 - depth % 2, start : start + n_cases if weighted else start]
        split_cases(cases, weights, n_branches, routes, new_cases, new_weights)
        for index in range(1, n_lists):
            entries = arena.lists[row_of(index, depth, n_lists), start:stop]
            new_entries = arena.lists[row_of(index, depth + 1, n_lists), start:]
            split_list(entries, table.packing, n_branches, routes, new_entries)
    return DONE


@subkernel
def row_of(index: int, depth: int, n_lists: int) -> int:
    """The row of the arena that holds a node's list."""
    return (index - depth) % (n_lists + 1)


@subkernel
def columns_of_list(index: int, n_counted: int) -> tuple[int, int]:
    """The range of columns scored from a node's list. Its cases are list 0."""
    return (n_counted + index - 1 if index else 0), n_counted + index


@subkernel
def list_of_column(column: int, n_counted: int) -> int:
    return max(0, column - n_counted + 1)


@subkernel
def may_split(node: Any, rules: Rules) -> bool:
    return node["errors"] > TIE and node["cases"] >= 2 * rules.min_cases - TIE


@subkernel
def start_node(node: Any, counts: Floats, size: int, parent_label: int) -> None:
    """Make `node` a leaf with these counts. An empty one takes its parent's class."""
    make_leaf(node)
    node["errors"] = weigh(node, counts, 0 if size else parent_label)
    node["size"], node["pruned"] = size, False


@kernel
def branch_out(
    table: Table,
    column: int,
    scores: Records,
    cases: Entries,
    entries: Entries,
    weights: Floats,
    tree: Draft,
    index: int,
    used: Any,
    histogram: Histogram,
    blocks: Blocks,
    routes: Routes,
) -> int:
    """Give a node its test on `column` and its children, as leaves, and route its cases.

    Return how many cases the children have, or -1 if the tree has no room for them.
    """
    node, score = tree.nodes[index], scores[column]
    test, n_values = table.columns[column]["test"], table.columns[column]["n_values"]
    n_groups = n_values if test == GROUPS else 0
    if used["nodes"] + score["n_branches"] > len(tree.nodes):
        return -1
    if used["groups"] + n_groups > len(tree.groups):
        return -1
    node["column"], node["n_values"] = column, n_values
    node["first_child"], node["n_branches"] = used["nodes"], score["n_branches"]
    if test == NUMBER:
        node["low"], node["high"] = score["low"], score["high"]
    elif test == GROUPS:
        node["group_start"] = used["groups"]
        groups = tree.groups[used["groups"] :]
        score_columns(
            table, column, column + 1, entries, weights, histogram, blocks, scores, groups
        )
    used["nodes"] += node["n_branches"]
    used["groups"] += n_groups

    n_cases = route(table, node, tree.groups, cases, weights, routes)
    for branch in range(node["n_branches"]):
        child = node["first_child"] + branch
        copy(routes.counts[branch], tree.counts[child])
        start_node(tree.nodes[child], tree.counts[child], routes.sizes[branch], node["label"])
    return n_cases


@subkernel
def _collapse_if_no_better(tree: Draft, index: int) -> bool:
    """Make a leaf of a subtree that errs no less than one. It keeps the subtree's errors."""
    node = tree.nodes[index]
    node["errors"] = subtree_errors(tree.nodes, node)
    if node["errors"] < node["cases"] - tree.counts[index, node["label"]] - EPSILON:
        return False
    make_leaf(node)
    return True


@kernel
def finish_growth(tree: Draft) -> None:
    """Collapse, where they should be, the nodes that had to wait for another task's subtree."""
    for index in range(len(tree.nodes) - 1, -1, -1):
        if tree.nodes[index]["errors"] == UNFINISHED:
            _collapse_if_no_better(tree, index)
