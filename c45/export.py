"""A tree in terms of its columns' names and levels."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from c45.tree import LEAF, NO_BRANCH, NO_GROUPS
from skel.tables import NUMERIC, Level

if TYPE_CHECKING:
    from c45.model import TreeModel


def branch_levels(model: TreeModel, node: int) -> list[list[Level]]:
    """List the levels that take each branch of a test on a category."""
    tree = model.tree
    levels, start = model.schema[tree.attribute[node]].levels, tree.group_start[node]
    if start == NO_GROUPS:
        return [[level] for level in levels]
    groups: list[list[Level]] = [[] for _ in range(tree.n_branches[node])]
    for level, branch in zip(levels, tree.groups[start : start + len(levels)], strict=True):
        if branch != NO_BRANCH:
            groups[branch].append(level)
    return groups


def to_dict(model: TreeModel) -> dict[str, Any]:
    """Nest the nodes.

    A leaf has `class`, `cases` and `errors`. A test has `attribute`, `class`, `cases`, `branches`
    and either `threshold` or, for each branch, its `values`.
    """
    tree, classes = model.tree, model.target.levels
    nodes: list[dict[str, Any]] = [{} for _ in range(model.n_nodes)]
    fields = zip(tree.attribute.tolist(), tree.label.tolist(), tree.cases.tolist(), strict=True)
    for node, (attribute, label, cases) in enumerate(fields):
        summary = {"class": classes[label], "cases": cases}
        if attribute == LEAF:
            nodes[node].update(summary, errors=float(tree.errors[node]))
            continue
        column, first = model.schema[attribute], tree.first_child[node]
        nodes[node].update(attribute=column.name, **summary)
        if column.kind == NUMERIC:
            nodes[node]["threshold"] = float(tree.threshold[node])
        else:
            nodes[node]["values"] = branch_levels(model, node)
        nodes[node]["branches"] = nodes[first : first + tree.n_branches[node]]
    return nodes[0]
