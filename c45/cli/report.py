"""The report of `c45 fit`, for people."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from c45.models.tree import TreeModel
from c45.training.notices import Notice, sentences, unseen_sentences
from c45.views.conditions import number_text
from c45.views.text import tree_lines
from skel.mining.confusion import print_confusion
from skel.mining.terminal import Page, percent, printable
from skel.tables import CATEGORICAL, NUMERIC
from skel.tables.problems import counted

Summary = dict[str, Any]

_TERMINAL_LINES = 40
_MOST_COLUMNS = 40
_MOST_CLASSES = 5


def print_report(
    summary: Summary, model: TreeModel, *, target_named: bool, lines: int | None
) -> None:
    """Print from the table to the errors, so that the result is what stays on the screen."""
    page = Page()
    _table(page, summary, target_named)
    _columns(page, summary["columns"], summary["train"]["rows"])
    _tree(page, model, _TERMINAL_LINES if lines is None and page.is_terminal else lines or None)
    print_notices(page, summary)
    _errors(page, summary)
    _confusion(page, summary)
    if "model_file" in summary:
        page.lines(["", f"Saved the model as {printable(summary['model_file'])}"], indent=0)
    page.lines([""])


def print_notices(page: Page, summary: Summary) -> None:
    found = sentences(Notice(**notice) for notice in summary["notices"])
    if test := summary.get("test"):
        found += unseen_sentences(test["file"], test["unseen_levels"])
    if found:
        page.heading("Notices")
        page.lines(printable(f"{line[0].upper()}{line[1:]}.") for line in found)


def _table(page: Page, summary: Summary, target_named: bool) -> None:
    train, columns = summary["train"], summary["columns"]
    kinds = Counter({NUMERIC: 0, CATEGORICAL: 0})
    kinds.update(column["kind"] for column in columns)
    common = sorted(
        zip(summary["classes"], train["class_counts"], strict=True), key=lambda c: -c[1]
    )
    shares = [f"{printable(name)} {percent(count, train['rows'])}" for name, count in common]
    if len(shares) > _MOST_CLASSES:
        shares[_MOST_CLASSES - 1 :] = [f"and {len(shares) - _MOST_CLASSES + 1:,} more"]
    page.heading("Training table", printable(train["file"]))
    page.lines(
        [
            f"{counted(train['rows'], 'row')}, {counted(len(columns), 'attribute')} "
            f"({', '.join(f'{count:,} {kind}' for kind, count in kinds.items())})",
            f"Target: {page.style(printable(summary['target']), 'bold')}"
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
    page.table(["attribute", "kind", "levels", "unknown", "tests in tree"], rows, "llrrr")
    if n_hidden := len(columns) - len(shown):
        page.remark(f"and {n_hidden:,} that are tested no more often; --json lists them all")


def _tree(page: Page, model: TreeModel, most_lines: int | None) -> None:
    options = model.options
    settings = [
        options.criterion.replace("_", " "),
        *(["value groups"] if options.subsets else []),
        f"minimum cases {number_text(options.min_cases)}",
        *([f"confidence {100 * options.confidence:g}%"] if options.prune else []),
    ]
    page.heading("Pruned tree" if options.prune else "Unpruned tree", ", ".join(settings))
    width = max(page.width - 2, 78) if page.is_terminal else 98
    page.lines(tree_lines(model, width=width, most_lines=most_lines, style=page.style))
    page.lines([""])
    page.remark(f"A leaf shows its class (cases/{'estimated ' if options.prune else ''}errors).")
    if most_lines is not None and model.n_nodes - 1 > most_lines:
        page.remark("Subtrees marked [+N nodes] are folded; --lines 0 prints them all.")


def _errors(page: Page, summary: Summary) -> None:
    def errors(facts: Summary, sample: str) -> str:
        count = facts[f"{sample}_errors"]
        return f"{count:,} {percent(count, summary[sample]['rows']):>6}"

    tested, pruned = "test" in summary, "pruned" in summary
    rows = []
    for stage in ("unpruned", "pruned")[: 1 + pruned]:
        facts = summary[stage]
        estimate = facts.get("estimated_error_rate")
        rows.append(
            [
                stage,
                *(f"{facts[size]:,}" for size in ("nodes", "leaves", "depth")),
                errors(facts, "train"),
                *["" if estimate is None else percent(estimate, 1)] * pruned,
                *([errors(facts, "test")] if tested else []),
            ]
        )
    header = ["", "nodes", "leaves", "depth", "training errors"]
    header += ["estimate"] * pruned + ["test errors"] * tested
    page.heading("Size and errors")
    page.table(header, rows, "l" + "r" * (len(header) - 1), bold_row=len(rows) - 1)


def _confusion(page: Page, summary: Summary) -> None:
    sample = "test" if "test" in summary else "train"
    rows = counted(summary[sample]["rows"], "test row" if sample == "test" else "training row")
    page.heading("Confusion matrix", f"{rows} of {printable(summary[sample]['file'])}")
    facts = summary["pruned" if "pruned" in summary else "unpruned"]
    print_confusion(page, np.array(facts[f"{sample}_confusion"]), summary["classes"])
    if unseen := sum(summary[sample].get("unseen_classes", {}).values()):
        page.remark(f"Not shown: {counted(unseen, 'row')} of classes that training did not have.")
