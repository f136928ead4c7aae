"""A tree in terms of its columns' names and levels."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from c45.tree import LEAF
from c45.views.conditions import branch_levels, plain_value
from skel.tables import CATEGORICAL

if TYPE_CHECKING:
    from c45.models.tree import TreeModel


def to_dict(model: TreeModel) -> dict[str, Any]:
    """Nest the nodes.

    A leaf has `class`, `cases` and `errors`. A test has `attribute`, `class`, `cases`, `branches`
    and either `threshold` or, for each branch, its `values`. A date's threshold is ISO text.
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
        if column.kind != CATEGORICAL:
            nodes[node]["threshold"] = plain_value(column, tree.threshold[node])
        else:
            nodes[node]["values"] = branch_levels(model, node)
        nodes[node]["branches"] = nodes[first : first + tree.n_branches[node]]
    return nodes[0]
