"""The report on one tree, or on several that vote."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from c45.models.evaluation import Evaluation
from c45.views.webpage.folding import folding_tree
from c45.views.webpage.markup import remark, section, table, text
from c45.views.webpage.page import page, with_training
from skel.mining.terminal import percent
from skel.tables import DataError

if TYPE_CHECKING:
    from c45.models.forest import Forest

_MOST_NODES = 200_000  # about 70 MB of HTML
_MOST_UNUSED = 50
_CONTROLS = """<div class="controls" hidden>
<input type="search" placeholder="Find a column or value" aria-label="Find a column or value">
<output></output>
<button data-open="all">Open all</button><button data-open="none">Fold all</button>
<button data-open="first">Reset</button></div>"""
_NOTE = (
    "Cases are training cases, and fractional where unknown values were shared. "
    "Right is the part of them that has the row's class."
)


def trees_page(model: Forest, evaluations: Sequence[Evaluation]) -> str:
    if model.n_nodes > _MOST_NODES:
        raise DataError(
            f"a browser cannot show {model.n_nodes:,} nodes, and the limit is {_MOST_NODES:,}; "
            "prune more, or draw the heaviest as SVG with max_nodes (--max-nodes)"
        )
    if not model.is_one_tree:
        return page(model, "Boosted trees", [_boosted(model), _columns(model)], evaluations)
    (member,) = model.members
    tree, leaves = member.tree, member.tree.n_branches == 0
    own = Evaluation.of_counts(tree.label[leaves], tree.counts[leaves], "leaf")
    estimate = {"estimated errors": percent(tree.errors[0], tree.cases[0])}
    shown = section("model", "Tree", _CONTROLS, folding_tree(member, "tree"), remark(_NOTE))
    figures = estimate if model.options.prune else {}
    return page(
        model, "Decision tree", [shown, _columns(model)], with_training(evaluations, own), figures
    )


def _boosted(model: Forest) -> str:
    trees = [
        f"<details{' open' if n == 1 else ''}><summary class='member'>Tree {n}, of "
        f"{member.n_nodes:,} nodes</summary>{folding_tree(member, f'tree{n}')}</details>"
        for n, member in enumerate(model.members, 1)
    ]
    note = remark(f"{_NOTE} Each tree counts them by the weights of its round.")
    return section("model", "Trees", _CONTROLS, *trees, note)


def _columns(model: Forest) -> str:
    schema, usage, gains = model.schema, model.attribute_usage, model.importances
    tests = model.count_tests()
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
        table(["Column", "Kind", "Tests", "Usage", "Importance"], rows, "columns") if rows else "",
        remark(
            "Usage is the share of training cases whose path tests the column. Importance is its "
            "share of the information that the tests gain."
        ),
        remark(f"Never tested: {', '.join(unused)}") if unused else "",
    )


def _meter(share: float) -> str:
    bar = f'<span class="bar meter"><i style="width:{share:.2%}"></i></span>'
    return f"{text(percent(share, 1))} {bar}"
