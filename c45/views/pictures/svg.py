"""A tree as SVG."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

from c45.views.looks import PAPER, RULE, remembered, shortened, shown
from c45.views.pictures.scene import Box, Branch, Text, lay_out

if TYPE_CHECKING:
    from c45.models.tree import TreeModel


def tree_svg(model: TreeModel, max_nodes: int | None) -> str:
    scene = lay_out(model, max_nodes)
    width, height = round(scene.width), round(scene.height)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" '
        'font-family="Verdana, DejaVu Sans, sans-serif">',
        f"<title>A decision tree for {escape(shown(model.target.name))}</title>",
        f'<rect width="{width}" height="{height}" rx="8" fill="{PAPER}"/>',
        f'<g fill="none" stroke="{RULE}">',
        *map(_branch, scene.branches),
        "</g>",
        *map(_box, scene.boxes),
        *map(_text, scene.texts),
        "</svg>\n",
    ]
    return "\n".join(lines)


def _branch(branch: Branch) -> str:
    (x, y), (end_x, _) = branch.start, branch.end
    bend = " ".join([f"{x:.1f} {y:.1f}" for x, y in branch.bend])
    return f'<path d="M{x:.1f} {y:.1f}C{bend}H{end_x:.1f}" stroke-width="{branch.width:.1f}"/>'


def _box(box: Box) -> str:
    return (
        f'<rect x="{box.x:.1f}" y="{box.y:.1f}" width="{box.width:.1f}" height="{box.height}" '
        f'rx="{box.radius}" fill="{box.fill}" stroke="{box.stroke}"/>'
    )


def _text(text: Text) -> str:
    weight = ' font-weight="bold"' if text.bold else ""
    return (
        f'<text x="{text.x:.1f}" y="{text.y:.1f}" font-size="{text.size}" fill="{text.colour}"'
        f"{weight}>{_content(text.text)}</text>"
    )


@remembered
def _content(text: str) -> str:
    short = shortened(text)
    return escape(short) + ("" if short == text else f"<title>{escape(text)}</title>")
