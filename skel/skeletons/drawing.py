"""A program as text, as a Graphviz graph and as HTML for a notebook."""

from __future__ import annotations

import html
import itertools
from typing import Any

from skel.skeletons.program import Farm, Loop, Map, Pipe, Program, Reduce, Stage, Template, name_of

_DEFAULTS = {"ordered": True, "batch": "auto", "retries": 0, "keep": False, "using": {}, "over": ()}
_COLOURS = {"farm": "#2a7ab9", "loop": "#c8611a", "map": "#2f8f4e", "reduce": "#8456b8"}
_OTHER_COLOUR = "#777777"


def _outline(program: Stage) -> tuple[str, list[Stage], list[str]]:
    """Give the skeleton's name, the stages in it, and the options that are not defaults."""
    inner: list[Any]
    match program:
        case Template():
            kind, inner, options = program.outline()
        case Pipe(stages):
            kind, inner, options = "pipe", list(stages), {}
        case Farm() | Loop() | Map() | Reduce():
            (_, first), *rest = vars(program).items()
            kind, inner, options = type(program).__name__.lower(), [first], dict(rest)
    shown = [
        f"{name}={_option(value)}"
        for name, value in options.items()
        if value is not None and value != _DEFAULTS.get(name)
    ]
    return kind, inner, shown


def _option(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(value) + "}"
    if isinstance(value, tuple) and len(value) == 1:
        return repr(value[0])
    return to_text(value) if callable(value) else repr(value)


def to_text(stage: Stage) -> str:
    if not isinstance(stage, Program):
        return name_of(stage)
    kind, inner, options = _outline(stage)
    return f"{kind}({', '.join([*map(to_text, inner), *options])})"


def to_html(stage: Stage) -> str:
    """Draw nested boxes, which need no Graphviz."""
    if not isinstance(stage, Program):
        return f'<code style="padding:4px">{html.escape(name_of(stage))}</code>'
    kind, inner, options = _outline(stage)
    between = "<span>&rarr;</span>" if kind == "pipe" else ""
    row = between.join(map(to_html, inner))
    row = f'<div style="display:flex;align-items:center;gap:6px">{row}</div>'
    if kind == "pipe":
        return row
    colour = _COLOURS.get(kind, _OTHER_COLOUR)
    title = html.escape(" ".join([kind, *options])) + (" &#8634;" if kind == "loop" else "")
    return (
        f'<div style="display:inline-block;border:2px solid {colour};border-radius:8px;'
        f'padding:4px 8px"><div style="color:{colour};font-size:85%">{title}</div>{row}</div>'
    )


def to_dot(program: Stage) -> str:
    graph = _Graph()
    first, last = graph.add(program)
    lines = [
        "rankdir=LR;",
        "node [shape=box, style=rounded];",
        "items [shape=plaintext];",
        "results [shape=plaintext];",
        *graph.lines,
        f"items -> {first};",
        f"{last} -> results;",
    ]
    return "digraph program {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


class _Graph:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._numbers = itertools.count()

    def add(self, stage: Stage) -> tuple[str, str]:
        """Draw a stage, and give the nodes at which items enter and leave it."""
        name = f"n{next(self._numbers)}"
        if not isinstance(stage, Program):
            self.lines.append(f"{name} [label={_quoted(name_of(stage))}];")
            return name, name
        kind, inner, options = _outline(stage)
        if kind == "pipe":
            return self._chain(inner)
        label, colour = _quoted(" ".join([kind, *options])), _COLOURS.get(kind, _OTHER_COLOUR)
        self.lines.append(f'subgraph cluster_{name} {{ label={label}; color="{colour}";')
        first, last = self._chain(inner)
        if kind == "loop":
            self.lines.append(f"{last} -> {first} [label=Again, style=dashed, constraint=false];")
        self.lines.append("}")
        return first, last

    def _chain(self, stages: list[Stage]) -> tuple[str, str]:
        ends = [self.add(stage) for stage in stages]
        self.lines += [f"{a} -> {b};" for (_, a), (b, _) in itertools.pairwise(ends)]
        return ends[0][0], ends[-1][1]


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return f'"{escaped}"'
