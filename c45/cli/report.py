"""The report of `c45 fit` and `c45 rules`, for people."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from c45.cli.outcome import Outcome, Stage
from c45.models.base import Model
from c45.models.boosted import BoostedModel
from c45.models.evaluation import Evaluation
from c45.models.rules import RulesModel
from c45.models.tree import TreeModel
from c45.views.conditions import number_text
from c45.views.rule import rule_lines
from c45.views.text import tree_lines
from skel.mining.confusion import print_confusion
from skel.mining.terminal import Page, percent, printable
from skel.tables import CATEGORICAL, NUMERIC
from skel.tables.problems import counted

_TREE_LINES, _RULE_LINES = 40, 60  # on a terminal
_MOST_COLUMNS = 40
_MOST_CLASSES = 5


def print_report(outcome: Outcome, *, target_named: bool, lines: int | None) -> None:
    """Print from the table to the errors, so that the result is what stays on the screen."""
    page, (_, model, evaluations) = Page(), outcome.stages[-1]
    _table(page, model, evaluations[0], target_named)
    _columns(page, outcome.columns, evaluations[0].n_rows)
    is_folded = lines is None and page.is_terminal
    match model:
        case TreeModel():
            _tree(page, model, _TREE_LINES if is_folded else lines or None)
        case RulesModel():
            _rules(page, model, _RULE_LINES if is_folded else lines or None)
        case BoostedModel():
            _rounds(page, model)
    if remarks := model.remarks(evaluations):
        page.heading("Notices")
        page.lines(map(printable, remarks))
    _errors(page, outcome.stages)
    _confusion(page, model, evaluations[-1])
    if outcome.model_file:
        page.lines(["", f"Saved the model as {printable(outcome.model_file)}"], indent=0)
    page.lines([""])


def _table(page: Page, model: Model, training: Evaluation, target_named: bool) -> None:
    kinds = Counter({NUMERIC: 0, CATEGORICAL: 0})
    kinds.update(column.content for column in model.schema)
    n_rows, counts = training.n_rows, training.confusion.sum(axis=1)
    common = sorted(zip(model.target.levels, counts, strict=True), key=lambda pair: -pair[1])
    shares = [f"{printable(name)} {percent(count, n_rows)}" for name, count in common]
    if len(shares) > _MOST_CLASSES:
        shares[_MOST_CLASSES - 1 :] = [f"and {len(shares) - _MOST_CLASSES + 1:,} more"]
    page.heading("Training table", printable(training.source))
    page.lines(
        [
            f"{counted(n_rows, 'row')}, {counted(len(model.schema), 'attribute')} "
            f"({', '.join(f'{count:,} {kind}' for kind, count in kinds.items())})",
            f"Target: {page.style(printable(model.target.name), 'bold')}"
            + ("" if target_named else ", the last column"),
            f"{counted(len(common), 'class', 'classes')}: {', '.join(shares)}",
            "",
        ]
    )


def _columns(page: Page, columns: list[dict[str, Any]], n_rows: int) -> None:
    shown = columns
    if len(columns) > _MOST_COLUMNS:
        shown = sorted(columns, key=lambda column: -column["tests"])[: _MOST_COLUMNS // 2]
    rows = [
        [
            column["name"],
            column["kind"],
            "" if column["levels"] is None else f"{column['levels']:,}",
            percent(column["unknown"], n_rows) if column["unknown"] else "",
            f"{column['tests']:,}",
        ]
        for column in shown
    ]
    page.table(["attribute", "kind", "levels", "unknown", "tests in model"], rows, "llrrr")
    if n_hidden := len(columns) - len(shown):
        page.remark(f"and {n_hidden:,} that are tested no more often; --json lists them all")


def _settings(model: Model) -> str:
    options = model.options
    settings = [
        options.criterion.replace("_", " "),
        *(["value groups"] if options.subsets else []),
        f"minimum cases {number_text(options.min_cases)}",
        *([f"confidence {100 * options.confidence:g}%"] if options.prune else []),
    ]
    return ", ".join(settings)


def _tree(page: Page, model: TreeModel, most_lines: int | None) -> None:
    pruned = model.options.prune
    page.heading("Pruned tree" if pruned else "Unpruned tree", _settings(model))
    width = max(page.width - 2, 78) if page.is_terminal else 98
    page.lines([*tree_lines(model, width=width, most_lines=most_lines, style=page.style), ""])
    page.remark(f"A leaf shows its class (cases/{'estimated ' if pruned else ''}errors).")
    if most_lines is not None and model.n_nodes - 1 > most_lines:
        page.remark("Subtrees marked [+N nodes] are folded; --lines 0 prints them all.")


def _rules(page: Page, model: RulesModel, most_lines: int | None) -> None:
    """The rules that decide the most cases, as many as fit, in their own order."""
    widest = sorted(model.rules, key=lambda rule: -rule.decided)
    ends = np.cumsum([len(rule.conditions) + 3 for rule in widest])
    n_shown = np.count_nonzero(ends <= (most_lines or np.inf))
    shown = sorted(widest[:n_shown], key=lambda rule: rule.number)
    page.heading("Rules", _settings(model))
    page.lines([*rule_lines([*shown, model.default], page.style), ""])
    page.remark("The first rule that a row meets decides it. An unknown value meets no condition.")
    if n_hidden := len(widest) - n_shown:
        page.remark(f"Not shown: {n_hidden:,} that decide fewer cases; --lines 0 prints them all.")


def _rounds(page: Page, model: BoostedModel) -> None:
    page.heading("Boosted trees", _settings(model))
    rows = [[number, *_sizes(member)] for number, member in enumerate(model.members, 1)]
    page.table(["round", *model.members[0].sizes], rows, "rrrr")


def _sizes(model: Model) -> list[str]:
    return [f"{size:,}" for size in model.sizes.values()]


def _errors(page: Page, stages: list[Stage]) -> None:
    final, rows = stages[-1], []
    for stage in stages:
        row = [f"{e.n_errors:,} {percent(e.n_errors, e.n_rows):>6}" for e in stage.evaluations]
        if final.estimate:
            row.insert(1, percent(*stage.estimate) if stage.estimate else "")
        rows.append([stage.name.replace("_", " "), *_sizes(stage.model), *row])
    figures = [f"{evaluation.sample} errors" for evaluation in final.evaluations]
    if final.estimate:
        figures.insert(1, "estimate")
    header = ["", *final.model.sizes, *figures]
    page.heading("Size and errors")
    page.table(header, rows, "l" + "r" * (len(header) - 1), bold_row=len(rows) - 1)


def _confusion(page: Page, model: Model, evaluation: Evaluation) -> None:
    rows = counted(evaluation.n_rows, f"{evaluation.sample} row")
    page.heading("Confusion matrix", f"{rows} of {printable(evaluation.source)}")
    print_confusion(page, evaluation.confusion, model.target.levels)
    if unseen := sum(evaluation.unseen_classes.values()):
        page.remark(f"Not shown: {counted(unseen, 'row')} of classes that training did not have.")
