"""Prune the tree: its large subtrees side by side, and then the nodes above them."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

import skel
from c45.kernels import pruning
from c45.kernels.draft import Draft, Grafter, weigh
from c45.kernels.routing import is_wide, route
from c45.kernels.table import Floats, Table
from c45.kernels.workspace import Routes
from c45.program.cases import Cases
from c45.program.grain import in_this_process
from c45.tree import LEAF

# Where the tree is divided depends on the data alone. The order in which fractional weights are
# added follows from it, and the result must be the same to the last bit for any number of workers.
_MOST_PARTS = 16
_MOST_LEVELS = 8
_LEAST_CASES = 1 << 15


class _Subtree(NamedTuple):
    tree: Draft  # the whole, which all tasks share and none changes
    root: int
    branch: int  # of its parent's test
    cases: Cases
    depth: int


def prune(tree: Draft, cases: Cases, table: skel.Shared[Table]) -> Draft:
    """Return the pruned tree, but for `trim_groups`. `tree` has its thresholds, and is used up."""
    pruning.prune_by_counts(tree, table.value.rules)
    if tree.nodes[0]["pruned"]:
        return tree.subtree()
    whole = max(cases.size // _MOST_PARTS, _LEAST_CASES)
    root = _Subtree(tree, 0, 0, cases, 0)
    if cases.size <= whole:
        return _prune(root, [], table)[1]
    program = skel.divide_and_conquer(
        partial(_divide, shared=table),
        partial(_prune, shared=table),
        is_small=lambda subtree: subtree.cases.size <= whole or subtree.depth >= _MOST_LEVELS,
        solve=partial(_prune, branches=[], shared=table),
        priority=lambda subtree: subtree.cases.size,
    )
    with in_this_process():
        return program(root)[1]


def prune_afresh(tree: Draft, cases: Cases, counts: Floats, table: skel.Shared[Table]) -> Draft:
    """As `prune`, for a tree that was grown on only some of these cases."""
    tree = tree.subtree()
    root = tree.nodes[0]
    tree.counts[0], root["size"] = counts, cases.size
    weigh(root, counts, root["label"])
    if root["column"] == LEAF:
        pruning.prune_by_counts(tree, table.value.rules)
        return tree
    return _prune(_Subtree(tree, 0, 0, cases, 0), [], table)[1]


def _divide(parent: _Subtree, shared: skel.Shared[Table]) -> list[_Subtree]:
    """The branches that are worth a task of their own."""
    tree, cases, table = parent.tree, parent.cases, shared.value
    root, routes = tree.nodes[parent.root], Routes.for_cases(table, cases.size)
    n_cases = route(table, root, tree.groups, cases.lists[0], cases.weights, routes)
    if is_wide(table, cases.size, n_cases):
        return []
    children = cases.split(int(root["n_branches"]), routes, n_cases)
    first = int(root["first_child"])
    nodes = tree.nodes[first : first + root["n_branches"]]
    large = ~nodes["pruned"] & (nodes["size"] >= _LEAST_CASES // 8)
    return [
        _Subtree(
            tree, first + b, b, children.part(routes.starts[b], routes.sizes[b]), parent.depth + 1
        )
        for b in np.flatnonzero(large).tolist()
    ]


def _prune(
    subtree: _Subtree, branches: list[tuple[int, Draft]], shared: skel.Shared[Table]
) -> tuple[int, Draft]:
    """Prune a subtree, but for the `branches` that are pruned already."""
    cases, table = subtree.cases, shared.value
    routes, room = Routes.for_cases(table, cases.size), (3 if table.complete else 12) * cases.size
    while True:
        tree = _with_branches(subtree, branches)
        entries, weights = np.empty(room, np.int64), np.empty(room * cases.need_weights(table))
        entries[: cases.size], weights[: len(cases.weights)] = cases.lists[0], cases.weights
        stack = np.empty(len(tree.nodes) + 1, pruning.VISIT)
        stack[0] = (0, 0, cases.size, cases.size, -1, 0, 0, 1.0, len(cases.weights) > 0, False)
        if pruning.prune(table, tree, entries, weights, stack, routes):
            return subtree.branch, tree.subtree()
        room *= 4


def _with_branches(subtree: _Subtree, branches: list[tuple[int, Draft]]) -> Draft:
    """A copy of a subtree, with these branches in place of its own."""
    tree = subtree.tree.subtree(subtree.root)
    if not branches:
        return tree
    tree.nodes["column"][[1 + branch for branch, _ in branches]] = LEAF
    tree = tree.subtree()  # without them
    grafter = Grafter(tree, (piece for _, piece in branches))
    for branch, piece in branches:
        grafter.graft(piece, 1 + branch)
    return grafter.tree


def trim_groups(tree: Draft) -> Draft:
    """Drop from value groups the levels that cannot reach them. `tree` has no spare nodes."""
    if len(tree.groups) == 0:
        return tree
    pruning.trim_groups(tree, tree.parents())
    return tree.subtree()
