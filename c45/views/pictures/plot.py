"""A tree on matplotlib's axes. It needs the `plot` extra."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from c45.views.looks import RULE, shortened
from c45.views.pictures.scene import Scene, lay_out

if TYPE_CHECKING:
    from c45.models.tree import TreeModel

_PIXELS_PER_INCH, _POINTS_PER_INCH = 96, 72
_SLACK = 0.93  # hinting widens small text
_MOST_INCHES = 200  # far below what the renderers refuse


def plot_tree(model: TreeModel, ax: Any, max_nodes: int | None) -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plots need matplotlib: pip install 'skelmine[plot]'") from error
    scene = lay_out(model, max_nodes)
    if ax is None:
        inches = min(1 / _PIXELS_PER_INCH, _MOST_INCHES / max(scene.width, scene.height))
        figure = pyplot.figure(figsize=(scene.width * inches, scene.height * inches))
        ax = figure.add_axes((0, 0, 1, 1))
    ax.set(xlim=(0, scene.width), ylim=(scene.height, 0), aspect="equal")
    ax.set_axis_off()
    scale = min(ax.bbox.width / scene.width, ax.bbox.height / scene.height)
    _draw(scene, ax, scale * _POINTS_PER_INCH / ax.figure.dpi)
    return ax


def _draw(scene: Scene, ax: Any, points: float) -> None:
    """Lines and text are sized in points, of which one of the scene's pixels takes `points`."""
    from matplotlib.patches import BoxStyle, FancyBboxPatch, PathPatch
    from matplotlib.path import Path

    strokes = [Path.MOVETO, *[Path.CURVE4] * 3, Path.LINETO]
    for branch in scene.branches:
        path = Path([branch.start, *branch.bend, branch.end], strokes)
        ax.add_artist(PathPatch(path, fill=False, color=RULE, linewidth=branch.width * points))
    for x, y, width, height, fill, stroke, radius in scene.boxes:
        style = BoxStyle("round", pad=0, rounding_size=radius)
        ax.add_artist(FancyBboxPatch((x, y), width, height, style, fc=fill, ec=stroke, lw=points))
    for x, y, text, size, colour, bold in scene.texts:
        font = {
            "size": size * points * _SLACK,
            "weight": "bold" if bold else "normal",
            "color": colour,
        }
        ax.text(x, y, shortened(text), parse_math=False, usetex=False, **font)
