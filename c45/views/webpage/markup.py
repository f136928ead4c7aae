"""Pieces of HTML. Users' text enters a page only through `text`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from importlib import resources

from c45.views.looks import class_shares, colour, remembered, shown
from skel.mining.terminal import percent
from skel.tables import Level


@remembered
def text(value: object) -> str:
    return escape(shown(value))


def asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def class_name(classes: Sequence[Level], label: int) -> str:
    dot = f'<i style="background:{colour(label)}"></i>'
    return f'<span class="class">{dot}{text(classes[label])}</span>'


def class_bar(classes: Sequence[Level], counts: Sequence[float]) -> str:
    shares = class_shares(counts)
    tip = ", ".join(f"{text(classes[k])} {text(percent(share, 1))}" for k, share in shares)
    parts = "".join(f'<i style="width:{s:.2%};background:{colour(k)}"></i>' for k, s in shares)
    return f'<span class="bar" title="{tip}">{parts}</span>'


def table(header: Sequence[str], rows: Iterable[Sequence[str]], kind: str = "") -> str:
    """Its cells are HTML already."""
    top = "".join(f"<th>{cell}</th>" for cell in header)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>\n" for row in rows)
    return f'<div class="wide"><table class="{kind}"><tr>{top}</tr>\n{body}</table></div>'


def section(id: str, title: str, *parts: str) -> str:
    return "\n".join([f'<section id="{id}"><h2>{title}</h2>', *parts, "</section>"])


def remark(html: str) -> str:
    return f'<p class="remark">{html}</p>'
