"""A tree as nested dicts, in terms of its columns' names and levels."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from c45.tree import LEAF
from c45.views.conditions import branch_levels, plain_value
from skel.tables import CATEGORICAL

if TYPE_CHECKING:
    from c45.models.tree import TreeModel


def nested_nodes(model: TreeModel) -> list[dict[str, Any]]:
    """List the nodes, each of which holds its branches. The root is first.

    A leaf has `class`, `cases` and `errors`. A test has `attribute`, `class`, `cases`, `branches`
    and either `threshold` or, for each branch, its `values`. A date's threshold is ISO text.
    """
    tree, classes = model.tree, model.target.levels
    fields = tree.attribute, tree.label, tree.cases, tree.errors
    nodes: list[dict[str, Any]] = [
        {"class": classes[label], "cases": cases, "errors": errors}
        if attribute == LEAF
        else {"attribute": model.schema[attribute].name, "class": classes[label], "cases": cases}
        for attribute, label, cases, errors in zip(*(f.tolist() for f in fields), strict=True)
    ]
    for node in tree.n_branches.nonzero()[0].tolist():
        column, first = model.schema[tree.attribute.item(node)], tree.first_child.item(node)
        if column.kind == CATEGORICAL:
            nodes[node]["values"] = branch_levels(model, node)
        else:
            nodes[node]["threshold"] = plain_value(column, tree.threshold.item(node))
        nodes[node]["branches"] = nodes[first : first + tree.n_branches.item(node)]
    return nodes
