"""Grow a subtree, depth first, from a stack that its caller can look at and resume."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from c45.kernels import kernel, subkernel
from c45.kernels.counts import EPSILON, TIE, copy
from c45.kernels.draft import Draft, make_leaf, n_branches_of, subtree_errors, weigh
from c45.kernels.routing import count_wanted, is_wide, route, split_cases, split_list
from c45.kernels.scoring.columns import NO_TEST, choose_column, score_columns
from c45.kernels.table import GROUPS, LEVELS, NUMBER, Entries, Floats, Records, Rules, Table
from c45.kernels.workspace import Blocks, Histogram, Routes, Scores
from c45.tree import LEAF

UNFINISHED = -math.inf  # as a node's errors; sums carry it to every ancestor

DONE, OUT_OF_BOUNDS, OUT_OF_NODES, OUT_OF_CASES, WIDE = range(5)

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

USED = np.dtype([(name, np.int64) for name in ("frames", "nodes", "groups")])


class Bounds(NamedTuple):
    """When a task leaves a node to another. One that is small or light is never left."""

    depth: int
    nodes: int
    small: int  # in cases
    light: float  # in weight: copies of unknown cases make many nodes large, with little below them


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
    scores: Scores,
) -> int:
    """Work through the stack until it is empty, or until its top node needs the caller."""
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
        large = node["size"] > bounds.small and node["cases"] > bounds.light
        if beyond and large and frame["depth"] > 0:
            return OUT_OF_BOUNDS
        if len(tree.nodes) - used["nodes"] < table.most_branches:
            return OUT_OF_NODES
        if len(tree.groups) - used["groups"] < table.most_branches:
            return OUT_OF_NODES

        depth, start, stop = frame["depth"], frame["start"], frame["start"] + node["size"]
        weights = arena.weights[depth % 2, start : stop if frame["weighted"] else start]
        weight, n_counted = node["cases"], table.counted.shape[1]
        for index in range(0 if n_counted else 1, len(arena.lists) - 1):
            first, last = n_counted + index - 1 if index else 0, n_counted + index
            own = arena.lists[row_of(index, depth, len(arena.lists)), start:stop]
            score_columns(
                table, first, last, own, weights, weight, depth, histogram, blocks, scores
            )
        column = choose_column(table, scores.columns)
        if column == NO_TEST:
            used["frames"] -= 1
            continue

        frame["n_groups"] = used["groups"]
        cases = arena.lists[row_of(0, depth, len(arena.lists)), start:stop]
        n_cases = branch_out(table, column, scores, cases, weights, tree, node, used, routes)
        if is_wide(table, node["size"], n_cases):
            return WIDE
        if start + n_cases >= arena.lists.shape[1]:
            used["nodes"], used["groups"] = node["first_child"], frame["n_groups"]
            make_leaf(node)
            return OUT_OF_CASES
        if _push_children(node, stack, used, routes):
            weighted = stack[used["frames"] - 1]["weighted"]
            new_cases = arena.lists[row_of(0, depth + 1, len(arena.lists)), start:]
            new_weights = arena.weights[1 - depth % 2, start : start + n_cases * weighted]
            split_cases(cases, weights, n_branches_of(node), routes, new_cases, new_weights)
            if table.columns[column]["test"] == LEVELS:
                scores.columns[column]["useful_to"] = depth
            _split_lists(table, arena.lists, frame, node, routes)
    return DONE


@subkernel
def _push_children(node: Any, stack: Records, used: Any, routes: Routes) -> bool:
    """Push the top node's wanted children, and say whether there are any."""
    frame = stack[used["frames"] - 1]
    for branch in routes.wanted[: count_wanted(routes)]:
        child = stack[used["frames"]]
        child["node"], child["depth"] = node["first_child"] + branch, frame["depth"] + 1
        child["start"] = frame["start"] + routes.starts[branch]
        child["weighted"] = frame["weighted"] or routes.sizes[node["n_branches"]] > 0
        used["frames"] += 1
    return bool(routes.wanted[0] >= 0)


@subkernel
def _split_lists(table: Table, lists: Entries, frame: Any, node: Any, routes: Routes) -> None:
    depth, start, n_counted = frame["depth"], frame["start"], table.counted.shape[1]
    for index in range(1, len(lists) - 1):
        entries = lists[row_of(index, depth, len(lists)), start : start + node["size"]]
        new_entries = lists[row_of(index, depth + 1, len(lists)), start:]
        split_list(table, n_counted + index - 1, entries, n_branches_of(node), routes, new_entries)


@subkernel
def row_of(index: int, depth: int, n_rows: int) -> int:
    """The row of the arena that holds a node's list."""
    return (index - depth) % n_rows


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
    scores: Scores,
    cases: Entries,
    weights: Floats,
    tree: Draft,
    node: Any,
    used: Any,
    routes: Routes,
) -> int:
    """Give a node its test and its children, as leaves. Return how many cases they have.

    Only children that may split stay wanted.
    """
    described, score = table.columns[column], scores.columns[column]
    node["column"], node["n_values"] = column, described["n_values"]
    node["first_child"], node["n_branches"] = used["nodes"], score["n_branches"]
    used["nodes"] += node["n_branches"]
    if described["test"] == NUMBER:
        node["low"], node["high"] = score["low"], score["high"]
    elif described["test"] == GROUPS:
        node["group_start"], first = used["groups"], described["first_level"]
        copy(scores.groups[first : first + node["n_values"]], tree.groups[used["groups"] :])
        used["groups"] += node["n_values"]

    n_cases, n_wanted = route(table, node, tree.groups, cases, weights, routes), 0
    for branch in range(node["n_branches"]):
        child = node["first_child"] + branch
        copy(routes.counts[branch], tree.counts[child])
        start_node(tree.nodes[child], tree.counts[child], routes.sizes[branch], node["label"])
        routes.wanted[n_wanted] = branch
        n_wanted += may_split(tree.nodes[child], table.rules)
    routes.wanted[n_wanted] = -1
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
