"""What every picture says of a node, and the colours of classes."""

from __future__ import annotations

import colorsys
import functools
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from c45.options import require_count
from c45.outline import children, opened, subtree_sizes
from c45.views.conditions import branch_conditions
from skel.mining.terminal import percent, printable
from skel.tables.problems import counted

if TYPE_CHECKING:
    from c45.models.tree import TreeModel

INK, FAINT, RULE, PAPER = "#1f2933", "#5f6b7a", "#c9d1da", "#ffffff"
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
_GOLDEN_TURN = 0.381966
_LONGEST = 48
_NOT_XML = re.compile("[\ufffe\uffff]")

# A large tree has the same few names, colours and figures over and over.
remembered = functools.lru_cache(maxsize=4096, typed=True)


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
            conditions = branch_conditions(model, node)
            title = shown(conditions[0].column.name)
            below = zip(children(tree, node), conditions, strict=True)
            waiting += reversed([(child, place, shown(asked.answer)) for child, asked in below])
        elif cases:
            figures = f"{percent(tree.counts.item(node, label), cases)} of {figures}"
            figures += f" · +{counted(sizes[node] - 1, 'node')}" if sizes[node] > 1 else ""
        own = None if is_open[node] else label
        weight = cases / (tree.cases.item(0) or 1)
        shares = class_shares(tree.counts[node].tolist())
        yield Card(node, parent, answer, title, figures, own, shares, weight)
        place += 1


def class_shares(counts: Sequence[float]) -> list[tuple[int, float]]:
    total = sum(counts)
    return [(k, count / total) for k, count in enumerate(counts) if count]


def weight_text(weight: float) -> str:
    """Write a number of cases, with its fraction while that matters.

    >>> weight_text(4.0), weight_text(2.26), weight_text(1234.5678), weight_text(0.01)
    ('4', '2.3', '1,235', '<0.1')
    """
    if 0 < weight < 0.05:
        return "<0.1"
    return f"{weight:,.0f}" if weight >= 100 else f"{weight:.1f}".removesuffix(".0")


def cases_text(weight: float) -> str:
    return "1 case" if (text := weight_text(weight)) == "1" else f"{text} cases"


@remembered
def shown(value: object) -> str:
    """Make text that XML can hold, and that is drawn on one line."""
    return _NOT_XML.sub("\ufffd", printable(value))


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


@remembered
def colour(label: int) -> str:
    if label < len(_COLOURS):
        return _COLOURS[label]
    channels = colorsys.hls_to_rgb(label * _GOLDEN_TURN % 1, 0.35 + label % 3 * 0.14, 0.55)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


@remembered
def tint(label: int) -> str:
    """The class's colour, pale enough to write on."""
    return "#" + "".join(
        f"{round(255 - 0.14 * (255 - c)):02x}" for c in bytes.fromhex(colour(label)[1:])
    )
