"""A tree in Graphviz's DOT language."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

from c45.views.looks import INK, PAPER, RULE, colour, remembered, tint
from c45.views.pictures.cards import cards

if TYPE_CHECKING:
    from c45.models.tree import TreeModel

_LINE = 40
_MOST_LINES = 25  # Graphviz refuses a string of 16,384 bytes


def tree_dot(model: TreeModel, max_nodes: int | None) -> str:
    font = f'fontname="Helvetica", fontcolor="{INK}", color="{RULE}"'
    lines = [
        "graph [rankdir=LR, ordering=out, nodesep=0.12, ranksep=0.3]",
        f'node [shape=box, style="rounded,filled", fillcolor="{PAPER}", fontsize=11, {font}]',
        f"edge [arrowhead=none, fontsize=10, {font}]",
    ]
    nodes = list(cards(model, max_nodes))
    for card in nodes:
        k = card.label
        paint = "" if k is None else f', color="{colour(k)}", fillcolor="{tint(k)}"'
        lines.append(f"{card.node} [label={_label(card.title, card.figures)}{paint}]")
        if card.parent >= 0:
            looks = f"label={_label(card.answer)}, penwidth={1 + 5 * card.weight:.1f}"
            lines.append(f"{nodes[card.parent].node} -> {card.node} [{looks}]")
    return "digraph tree {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _label(*texts: str) -> str:
    """Quote lines of text. Graphviz would expand backslashes and entities in them."""
    return '"' + "\\n".join(map(_escaped, filter(None, texts))) + '"'


@remembered
def _escaped(text: str) -> str:
    if len(text) > _LINE:
        text = "\n".join(textwrap.wrap(text, _LINE, max_lines=_MOST_LINES, break_on_hyphens=False))
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;").replace("\n", "\\n")
