"""What every picture says of a node."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from c45.options import require_count
from c45.outline import opened, subtree_sizes
from c45.views.conditions import branches_of
from c45.views.looks import cases_text, class_shares, shown
from c45.views.text import hidden_nodes
from skel.mining.terminal import percent

if TYPE_CHECKING:
    from c45.models.tree import TreeModel


class Card(NamedTuple):
    node: int
    parent: int  # a place in the list of cards; -1 at the root
    answer: str  # to the parent's test
    title: str  # the column that is tested here, or else the class
    figures: str
    label: int | None  # the class, unless the node's branches are shown
    shares: list[tuple[int, float]]  # of each class that is present
    weight: float  # the share of all cases


def cards(model: TreeModel, max_nodes: int | None) -> Iterator[Card]:
    """Yield the nodes that fit, each before its descendants. Lighter subtrees are folded."""
    require_count("max_nodes", max_nodes)
    tree, sizes = model.tree, subtree_sizes(model.tree)
    is_open = opened(tree, None if max_nodes is None else max_nodes - 1)
    waiting, place = [(0, -1, "")], 0
    while waiting:
        node, parent, answer = waiting.pop()
        cases, label = tree.cases.item(node), tree.label.item(node)
        title, figures = shown(model.target.levels[label]), cases_text(cases)
        if is_open[node]:
            title = shown(model.schema[tree.attribute.item(node)].name)
            below = reversed(branches_of(model, node))
            waiting += [(child, place, shown(condition.answer)) for child, condition in below]
        elif cases:
            figures = f"{percent(tree.counts.item(node, label), cases)} of {figures}"
            figures += f" · {hidden_nodes(sizes[node])}" if sizes[node] > 1 else ""
        own = None if is_open[node] else label
        weight = cases / (tree.cases.item(0) or 1)
        shares = class_shares(tree.counts[node].tolist())
        yield Card(node, parent, answer, title, figures, own, shares, weight)
        place += 1
