"""Error-based pruning, with subtree raising.

Only the question of raising needs the cases. Wherever the largest branch is a leaf, the counts
from growth settle the matter, and most of a noisy tree goes that way before a case is read.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from c45.kernels import kernel, subkernel
from c45.kernels.counts import TIE, add, copy, first_maximum, total
from c45.kernels.draft import Draft, make_leaf, n_branches_of, subtree_errors, weigh
from c45.kernels.estimates import estimate
from c45.kernels.routing import route, set_apart, split_cases
from c45.kernels.table import Entries, Floats, Ints, Records, Rules, Table
from c45.kernels.workspace import Routes
from c45.tree import LEAF, NO_BRANCH, NO_GROUPS

_SLACK = 0.1  # the simpler tree wins unless it is worse by more than this
_SAMPLE, _LEAST_SAMPLED = 4, 1000

VISIT = np.dtype(
    [
        ("node", np.int64),
        ("start", np.int64),  # of its cases
        ("size", np.int64),
        ("free", np.int64),  # nothing from here on is in use
        ("largest_start", np.int64),  # of its largest branch's cases; -1 until they are divided
        ("n_shared", np.int64),  # of its cases, those that are still set apart
        ("shared_start", np.int64),
        ("share", np.float64),  # of their weight
        ("weighted", np.bool_),
        ("raised", np.bool_),  # it or an ancestor was, so other cases may reach it now
    ],
    align=True,
)


@kernel
def prune_by_counts(tree: Draft, rules: Rules) -> None:
    """Prune every subtree in which raising does not arise, and mark it as pruned."""
    nodes = tree.nodes
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        ready = node["column"] == LEAF or nodes[largest_child(nodes, node)]["column"] == LEAF
        for child in range(node["first_child"], node["first_child"] + node["n_branches"]):
            ready &= nodes[child]["pruned"]
        if ready:
            keep_or_cut(tree, index, rules)


@kernel
def cut_back(tree: Draft, rules: Rules) -> None:
    """Prune without subtree raising."""
    for index in range(len(tree.nodes) - 1, -1, -1):
        keep_or_cut(tree, index, rules)


@kernel
def trim_groups(tree: Draft, parents: Ints) -> None:
    """Take from each last value group the levels that the nearest test above sends elsewhere."""
    nodes = tree.nodes
    for index in range(len(nodes)):
        node = nodes[index]
        if node["group_start"] == NO_GROUPS:
            continue
        child = index
        while child and nodes[parents[child]]["column"] != node["column"]:
            child = parents[child]
        if child == 0:
            continue
        above, last, n_left = nodes[parents[child]], node["n_branches"] - 1, 0
        groups, groups_above = (
            tree.groups[node["group_start"] :],
            tree.groups[above["group_start"] :],
        )
        branch = child - above["first_child"]
        for level in range(node["n_values"]):
            excluded = (groups[level] == last) & (groups_above[level] != branch)
            groups[level] = NO_BRANCH if excluded else groups[level]
            n_left += groups[level] == last
        node["n_branches"] -= n_left == 0


@kernel
def prune(
    table: Table, tree: Draft, cases: Entries, weights: Floats, stack: Records, routes: Routes
) -> bool:
    """Prune what is not yet, from the visit in `stack[0]`. False if `cases` has too little room."""
    nodes, n_visits = tree.nodes, 1
    while n_visits:
        visit = stack[n_visits - 1]
        index = visit["node"]
        node = nodes[index]
        if visit["largest_start"] < 0:
            n_pushed = _pass_down(table, tree, cases, weights, stack[n_visits - 1 :], routes)
            if n_pushed < 0:
                return False
            n_visits += n_pushed
            continue

        largest = largest_child(nodes, node)
        if nodes[largest]["column"] != LEAF:
            as_is, above = subtree_errors(nodes, node), stack[n_visits - 1 :]
            # A sample of the cases is mostly enough to rule raising out.
            step = _SAMPLE if _only_grows(table, visit) and visit["size"] > _LEAST_SAMPLED else 1
            raised = 0.0
            while step and raised <= as_is + _SLACK:
                raised = _estimate_if_raised(
                    table, tree, largest, as_is + _SLACK, step, cases, weights, above, routes
                )
                step //= _SAMPLE
            if math.isnan(raised):
                return False
            if should_raise(tree, index, raised, table.rules):
                nodes[index] = nodes[largest]
                weigh(node, tree.counts[index], node["label"])
                node["size"], visit["largest_start"], visit["raised"] = visit["size"], -1, True
                continue
        keep_or_cut(tree, index, table.rules)
        n_visits -= 1
    return True


@subkernel
def _only_grows(table: Table, visit: Any) -> bool:
    """Whether more cases can never lower a leaf's estimate, as is so if they are all whole."""
    return table.complete and not visit["weighted"]


@subkernel
def as_leaf(tree: Draft, index: int, rules: Rules) -> float:
    node = tree.nodes[index]
    if node["size"] == 0:
        return 0.0
    return estimate(node["cases"], node["cases"] - tree.counts[index, node["label"]], rules)


@subkernel
def should_raise(tree: Draft, index: int, raised: float, rules: Rules) -> bool:
    """Whether a node gives way to its largest branch, which would make `raised` errors."""
    as_is = subtree_errors(tree.nodes, tree.nodes[index])
    return raised <= as_is + _SLACK and as_leaf(tree, index, rules) > min(raised, as_is) + _SLACK


@subkernel
def keep_or_cut(tree: Draft, index: int, rules: Rules) -> None:
    """Finish a node whose branches are pruned: it becomes a leaf unless they do better."""
    node = tree.nodes[index]
    leaf, as_is = as_leaf(tree, index, rules), subtree_errors(tree.nodes, node)
    if node["column"] == LEAF or leaf <= as_is + _SLACK:
        make_leaf(node)
        node["errors"] = leaf
    else:
        node["errors"] = as_is
    node["pruned"] = True


@subkernel
def largest_child(nodes: Records, node: Any) -> int:
    """The child with the greatest share of the weight, the last of equals."""
    largest, greatest = 0, 0.0
    for child in range(node["first_child"], node["first_child"] + node["n_branches"]):
        share = nodes[child]["cases"] / node["cases"]
        if nodes[child]["size"] and share >= greatest - TIE:
            largest, greatest = child, share
    return largest


@subkernel
def _join_shared(visit: Any, cases: Entries, weights: Floats) -> None:
    """Copy to free room the cases that a visit shares with its siblings, and then its own."""
    n_shared, free = visit["n_shared"], visit["free"]
    for i in range(visit["size"]):
        source = visit["shared_start"] + i if i < n_shared else visit["start"] + i - n_shared
        weight = weights[source] if visit["weighted"] else 1.0
        cases[free + i] = cases[source]
        weights[free + i] = weight * visit["share"] if i < n_shared else weight
    visit["start"], visit["free"] = free, free + visit["size"]
    visit["n_shared"], visit["weighted"] = 0, True


@subkernel
def _divide(
    table: Table, tree: Draft, visit: Any, cases: Entries, weights: Floats, routes: Routes
) -> int:
    """Put a visit's cases in order of branch, and return their start, or -1 for lack of room."""
    node, size = tree.nodes[visit["node"]], visit["size"]
    if visit["free"] + (2 * size if visit["n_shared"] else size) > len(cases):
        return -1
    if visit["n_shared"]:
        _join_shared(visit, cases, weights)
    start, free, n_weights = visit["start"], visit["free"], size if visit["weighted"] else 0
    own_cases, own_weights = cases[start : start + size], weights[start : start + n_weights]
    new_cases, new_weights = cases[free:], weights[free : free + n_weights]
    route(table, node, tree.groups, own_cases, own_weights, routes)
    n_parts = n_branches_of(node)
    if routes.sizes[n_parts]:
        n_parts = set_apart(n_parts, routes)
    if _all_leaves(tree.nodes, node):  # their counts are all that is needed
        return start
    split_cases(own_cases, own_weights, n_parts, routes, new_cases, new_weights)
    for i in range(len(own_cases)):
        own_cases[i] = new_cases[i]
    copy(new_weights, own_weights)
    return start


@subkernel
def _all_leaves(nodes: Records, node: Any) -> bool:
    for child in range(node["first_child"], node["first_child"] + node["n_branches"]):
        if nodes[child]["column"] != LEAF:
            return False
    return True


@subkernel
def _visit_child(
    stack: Records, place: int, parent: Any, node: Any, branch: int, start: int, routes: Routes
) -> None:
    """Put at `stack[place]`, which may be `parent` itself, a visit to one of its branches."""
    unknown = node["n_branches"]
    stack[place] = parent
    visit = stack[place]
    visit["node"], visit["largest_start"] = node["first_child"] + branch, -1
    visit["start"], visit["size"] = start + routes.starts[branch], routes.sizes[branch]
    visit["n_shared"], visit["share"] = routes.sizes[unknown], routes.shares[branch]
    visit["shared_start"] = start + routes.starts[unknown]


@subkernel
def _pass_down(
    table: Table, tree: Draft, cases: Entries, weights: Floats, stack: Records, routes: Routes
) -> int:
    """Recount the branches of `stack[0]`, and push those left to prune. Return how many, or -1."""
    visit, n_pushed = stack[0], 0
    node = tree.nodes[visit["node"]]
    start = _divide(table, tree, visit, cases, weights, routes)
    if start < 0:
        return -1
    for branch in range(node["n_branches"]):
        index, size = node["first_child"] + branch, routes.sizes[branch]
        child = tree.nodes[index]
        # With no unknown values, raising can only add cases: as many as before are the same ones.
        same_cases = not visit["raised"] or (table.complete and size == child["size"])
        if size == 0 or (child["pruned"] and same_cases):
            continue
        copy(routes.counts[branch], tree.counts[index])
        weigh(child, tree.counts[index], child["label"])
        child["size"] = size
        if child["column"] == LEAF:
            keep_or_cut(tree, index, table.rules)
        else:
            n_pushed += 1
            _visit_child(stack, n_pushed, visit, node, branch, start, routes)
    largest = largest_child(tree.nodes, node) - node["first_child"]
    visit["largest_start"] = start + routes.starts[largest]
    return n_pushed


@subkernel
def _estimate_if_raised(
    table: Table,
    tree: Draft,
    largest: int,
    limit: float,
    step: int,
    cases: Entries,
    weights: Floats,
    stack: Records,
    routes: Routes,
) -> float:
    """The errors if all the cases of `stack[0]` went through `largest`; NaN for lack of room.

    With no unknown values, its own cases land where they did, so only the others are sent: every
    `step`-th of them. Where the estimate can only grow, the count stops once it is over `limit`.
    """
    visit = stack[0]
    n_own = tree.nodes[largest]["size"] if table.complete else 0
    n_sent, free = (visit["size"] - n_own) // step, visit["free"]
    if free + n_sent > len(cases):
        return np.nan
    for i in range(n_sent):
        source = visit["start"] + i * step
        source += n_own if source >= visit["largest_start"] else 0
        cases[free + i] = cases[source]
        if visit["weighted"]:
            weights[free + i] = weights[source]
    stack[1] = visit
    walk, errors = stack[1], tree.nodes[largest]["errors"] if table.complete else 0.0
    walk["node"], walk["start"], walk["size"], walk["free"] = largest, free, n_sent, free + n_sent

    top, may_stop = 1, _only_grows(table, visit)
    while top and not (may_stop and errors > limit):
        walk, parent = stack[top], top
        node = tree.nodes[walk["node"]]
        start = _divide(table, tree, walk, cases, weights, routes)
        if start < 0:
            return np.nan
        top -= 1
        for branch in range(node["n_branches"]):
            index, counts = node["first_child"] + branch, routes.counts[branch]
            if routes.sizes[branch] == 0:
                continue
            if tree.nodes[index]["column"] != LEAF:
                top += 1
                _visit_child(stack, top, stack[parent], node, branch, start, routes)
                continue
            if table.complete:
                add(tree.counts[index], counts)
                errors -= tree.nodes[index]["errors"]
            weight = total(counts)
            errors += estimate(weight, weight - counts[first_maximum(counts, 0)], table.rules)
    return errors
