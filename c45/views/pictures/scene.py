"""Lay a tree out as boxes, lines and text, for SVG and matplotlib to draw alike.

It grows from left to right, so that each leaf has a row to itself and text never has to turn.
Lengths are in pixels, and y runs downwards.
"""

from __future__ import annotations

import unicodedata
from typing import TYPE_CHECKING, NamedTuple

from c45.views.looks import FAINT, INK, PAPER, RULE, colour, remembered, shortened, shown, tint
from c45.views.pictures.cards import Card, cards

if TYPE_CHECKING:
    from c45.models.tree import TreeModel

_MARGIN, _PADDING, _HEIGHT, _ROW, _BEND, _BAR = 16, 10, 50, 58, 30, 5
_TITLE, _ANSWER, _SMALL = 13, 12, 10.5
_MOST_KEYS, _KEY_ROW, _LEAST_WIDTH = 30, 20, 320
# In ems, near those of DejaVu Sans, which is the widest of the usual faces.
_WIDTHS = {
    **dict.fromkeys(" iljI.,:;'|·", 0.32),
    **dict.fromkeys("frt-()/", 0.41),
    **dict.fromkeys("w<>=≤+#&~", 0.84),
    **dict.fromkeys("mMW%@…", 1.0),
}

Point = tuple[float, float]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    stroke: str = "none"
    radius: float = 0


class Branch(NamedTuple):
    """Bends to the height of its end, and then runs level."""

    start: Point
    end: Point
    width: float

    @property
    def bend(self) -> tuple[Point, Point, Point]:
        """A Bézier curve's two control points, and its last point."""
        (x, y), (_, end_y) = self.start, self.end
        return (x + _BEND / 2, y), (x + _BEND / 2, end_y), (x + _BEND, end_y)


class Text(NamedTuple):
    x: float
    y: float  # the baseline
    text: str  # in full; it is drawn `shortened`
    size: float
    colour: str = INK
    bold: bool = False

    @property
    def width(self) -> float:
        return _width(self.text, self.size, self.bold)


class Scene(NamedTuple):
    width: float
    height: float
    branches: list[Branch]
    boxes: list[Box]
    texts: list[Text]


def lay_out(model: TreeModel, max_nodes: int | None) -> Scene:
    nodes = list(cards(model, max_nodes))
    widths = [
        2 * _PADDING + max(_width(c.title, _TITLE, True), _width(c.figures, _SMALL)) for c in nodes
    ]
    lefts, middles = _lefts(nodes, widths), _middles(nodes)
    width = max(_LEAST_WIDTH, *map(sum, zip(lefts, widths, strict=True))) + _MARGIN
    scene = Scene(width, 0, [], [], [])
    bottom = max(middles) + _HEIGHT / 2
    for card, x, y, own_width in zip(nodes, lefts, middles, widths, strict=True):
        _add_card(scene, card, x, y - _HEIGHT / 2, own_width)
        if card.parent >= 0:
            start, thickness = lefts[card.parent] + widths[card.parent], 1.2 + 7 * card.weight
            scene.branches.append(Branch((start, middles[card.parent]), (x, y), thickness))
            scene.texts.append(Text(start + _BEND + 4, y - thickness / 2 - 5, card.answer, _ANSWER))
    return _add_key(scene, model, bottom + _KEY_ROW + 6)


def _lefts(nodes: list[Card], widths: list[float]) -> list[float]:
    """Siblings line up, past the longest of their answers."""
    room = [0.0] * len(nodes)
    for card in nodes[1:]:
        room[card.parent] = max(room[card.parent], _width(card.answer, _ANSWER))
    lefts = [float(_MARGIN)]
    for card in nodes[1:]:
        lefts.append(lefts[card.parent] + widths[card.parent] + _BEND + room[card.parent] + 14)
    return lefts


def _middles(nodes: list[Card]) -> list[float]:
    """Ends take a row each, and a test sits midway between its first and last branch."""
    middles, rows = [0.0] * len(nodes), sum(card.label is not None for card in nodes)
    below: list[list[float]] = [[] for _ in nodes]
    for place, card in reversed(list(enumerate(nodes))):
        if card.label is None:
            middles[place] = (below[place][0] + below[place][-1]) / 2
        else:
            rows -= 1
            middles[place] = _MARGIN + _HEIGHT / 2 + rows * _ROW
        below[card.parent].append(middles[place])
    return middles


def _add_card(scene: Scene, card: Card, x: float, y: float, width: float) -> None:
    fill, stroke = (PAPER, RULE) if card.label is None else (tint(card.label), colour(card.label))
    scene.boxes.append(Box(x, y, width, _HEIGHT, fill, stroke, 7))
    x, width = x + _PADDING, width - 2 * _PADDING
    scene.texts.append(Text(x, y + 18, card.title, _TITLE, bold=True))
    scene.texts.append(Text(x, y + 32, card.figures, _SMALL, FAINT))
    for label, share in card.shares:
        scene.boxes.append(Box(x, y + 38, width * share, _BAR, colour(label)))
        x += width * share


def _add_key(scene: Scene, model: TreeModel, y: float) -> Scene:
    """Name the colours below the tree, and give the scene its final size."""
    heading = Text(_MARGIN, y, shown(model.target.name), _ANSWER, FAINT)
    scene.texts.append(heading)
    x, width = _MARGIN + heading.width + 14, max(scene.width, heading.width + 2 * _MARGIN)
    for label, level in enumerate(model.target.levels[:_MOST_KEYS]):
        name = Text(0, 0, shown(level), _ANSWER)
        if x + 15 + name.width > scene.width - _MARGIN:
            x, y = _MARGIN, y + _KEY_ROW
        scene.boxes.append(Box(x, y - 9.5, 10, 10, colour(label), radius=2))
        scene.texts.append(name._replace(x=x + 15, y=y))
        x += name.width + 15 + _MARGIN
        width = max(width, x)
    return scene._replace(width=width, height=y + _MARGIN)


@remembered
def _width(text: str, size: float, bold: bool = False) -> float:
    return size * (1.12 if bold else 1) * sum(map(_ems, shortened(text)))


@remembered
def _ems(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return _WIDTHS.get(character, 0.72 if character.isupper() else 0.63)
