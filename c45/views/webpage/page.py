"""The report as one HTML file."""

from __future__ import annotations

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from c45.training.notices import sentences
from c45.views.conditions import number_text
from c45.views.explaining import attribute_usage, importances
from c45.views.webpage.evaluation import Evaluation
from c45.views.webpage.folding import folding_tree
from c45.views.webpage.markup import asset, remark, section, table, text
from skel.mining.terminal import percent
from skel.tables import DataError

if TYPE_CHECKING:
    from c45.models.tree import TreeModel

_MOST_NODES = 200_000  # about 70 MB of HTML
_MOST_UNUSED = 50
_CONTROLS = """<div class="controls" hidden>
<input type="search" placeholder="Find a column or value" aria-label="Find a column or value">
<output></output>
<button data-open="all">Open all</button><button data-open="none">Fold all</button>
<button data-open="first">Reset</button></div>"""


class Content(NamedTuple):
    """What differs among the kinds of model."""

    kind: str
    sizes: dict[str, str]  # by name
    sections: list[str]


def trees_page(model: Any, members: Sequence[TreeModel], evaluations: Sequence[Evaluation]) -> str:
    """Report on one tree, or on several that vote."""
    n_nodes, alone = sum(member.n_nodes for member in members), members[0] is model
    if n_nodes > _MOST_NODES:
        raise DataError(
            f"a browser cannot show {n_nodes:,} nodes, and the limit is {_MOST_NODES:,}; "
            "prune more, or draw the heaviest as SVG with max_nodes (--max-nodes)"
        )
    sizes = {} if alone else {"trees": f"{len(members):,}"}
    sizes |= {"nodes": f"{n_nodes:,}", "leaves": f"{sum(m.n_leaves for m in members):,}"}
    sizes |= {"depth": f"{max(member.depth for member in members):,}"}
    if alone and model.options.prune:
        sizes["estimated errors"] = percent(model.tree.errors[0], model.tree.cases[0])
    note = "Cases are training cases, and fractional where unknown values were shared. "
    note += "Right is the part of them that has the row's class."
    if alone:
        trees = [folding_tree(model, "tree")]
        evaluations = with_training(evaluations, Evaluation.of_leaves(model.tree))
    else:
        note += " Each tree counts them by the weights of its round."
        trees = [
            f"<details{' open' * (n == 1)}><summary class='member'>Tree {n}, of "
            f"{member.n_nodes:,} nodes</summary>{folding_tree(member, f'tree{n}')}</details>"
            for n, member in enumerate(members, 1)
        ]
    sections = [
        section("model", "Tree" if alone else "Trees", _CONTROLS, *trees, remark(note)),
        _columns(model, members),
    ]
    content = Content("Decision tree" if alone else "Boosted trees", sizes, sections)
    return page(model, content, evaluations)


def page(model: Any, content: Content, evaluations: Sequence[Evaluation]) -> str:
    title, script = f"{content.kind} for {text(model.target.name)}", asset("report.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    figures = {f"{e.name.lower()} errors{e.basis}": e.error_rate for e in evaluations}
    figures |= content.sizes
    tiles = (f"<div><b>{text(value)}</b>{name}</div>" for name, value in figures.items())
    notices = sentences(model.notices) + [line for e in evaluations for line in e.notices()]
    items = "".join(f"<li>{text(line[0].upper() + line[1:])}.</li>" for line in notices)
    samples = "".join(evaluation.html(model.target.levels) for evaluation in evaluations)
    parts = [
        f'<ul id="notices">{items}</ul>' * bool(items),
        section("evaluation", "Evaluation", f'<div class="samples">{samples}</div>')
        * bool(samples),
        *content.sections,
    ]
    body = "\n".join(parts)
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
    return [*evaluations, *[own] * all(given.name != own.name for given in evaluations)]


def _settings(parameters: dict[str, Any]) -> str:
    return " · ".join(
        f"{name}={number_text(value) if isinstance(value, float) else value}"
        for name, value in parameters.items()
        if value is not None
    )


def _columns(model: Any, members: Sequence[TreeModel]) -> str:
    trees, schema = [member.tree for member in members], model.schema
    usage, gains = attribute_usage(trees, len(schema)), importances(trees, len(schema))
    tests = Counter(attribute for tree in trees for attribute in tree.attribute.tolist())
    rows = [
        [
            text(schema[a].name),
            schema[a].content + (f", {len(schema[a].levels):,} levels" if schema[a].levels else ""),
            f"{tests[a]:,}",
            _meter(usage[a]),
            _meter(gains[a]),
        ]
        for a in sorted(range(len(schema)), key=lambda a: -gains[a])
        if tests[a]
    ]
    unused = [text(column.name) for a, column in enumerate(schema) if not tests[a]]
    if len(unused) > _MOST_UNUSED:
        unused[_MOST_UNUSED:] = [f"and {len(unused) - _MOST_UNUSED:,} more"]
    return section(
        "columns",
        "Columns",
        table(["Column", "Kind", "Tests", "Usage", "Importance"], rows, "columns") * bool(rows),
        remark(
            "Usage is the share of training cases whose path tests the column. Importance is its "
            "share of the information that the tests gain."
        ),
        remark(f"Never tested: {', '.join(unused)}") * bool(unused),
    )


def _meter(share: float) -> str:
    bar = f'<span class="bar meter"><i style="width:{share:.2%}"></i></span>'
    return f"{text(percent(share, 1))} {bar}"
