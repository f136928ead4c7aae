"""What the report on any model has: one HTML file, with figures, notices and evaluations."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from c45.models.evaluation import Evaluation
from c45.views.conditions import number_text
from c45.views.webpage.evaluation import error_rate, evaluation_html
from c45.views.webpage.markup import asset, remark, section, text

if TYPE_CHECKING:
    from c45.models.base import Model


def page(
    model: Model,
    kind: str,
    sections: Sequence[str],
    evaluations: Sequence[Evaluation],
    figures: dict[str, str] | None = None,
) -> str:
    """Frame a model's `sections`. Its `figures` join the sizes and errors at the top."""
    title, script = f"{kind} for {text(model.target.name)}", asset("report.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    errors = {f"{each.sample} errors{each.basis}": error_rate(each) for each in evaluations}
    figures = errors | {name: f"{size:,}" for name, size in model.sizes.items()} | (figures or {})
    tiles = (f"<div><b>{text(value)}</b>{name}</div>" for name, value in figures.items())
    parts = []
    if items := "".join(f"<li>{text(line)}</li>" for line in model.remarks(evaluations)):
        parts.append(f'<ul id="notices">{items}</ul>')
    if samples := "".join(evaluation_html(each, model.target.levels) for each in evaluations):
        parts.append(section("evaluation", "Evaluation", f'<div class="samples">{samples}</div>'))
    body = "\n".join([*parts, *sections])
    return f"""\
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'">
<title>{title}</title>
<style>
{asset("report.css")}{asset("tree.css")}</style>
</head>
<body class="c45">
<h1>{title}</h1>
{remark(text(_settings(model.parameters)))}
<div class="tiles">{"".join(tiles)}</div>
{body}
<script>{script}</script>
</body>
</html>
"""


def with_training(evaluations: Sequence[Evaluation], own: Evaluation) -> list[Evaluation]:
    """Add the evaluation that a model's own counts give, unless the training rows gave one."""
    has_one = any(given.sample == own.sample for given in evaluations)
    return [*evaluations] if has_one else [*evaluations, own]


def _settings(parameters: dict[str, Any]) -> str:
    return " · ".join(
        f"{name}={number_text(value) if isinstance(value, float) else value}"
        for name, value in parameters.items()
        if value is not None
    )
