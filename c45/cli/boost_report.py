"""The report of `c45 fit --boost`: as plain data, and for people."""

from __future__ import annotations

from typing import Any

import numpy as np

from c45.cli.report import print_notices
from c45.cli.samples import HeldOut, tally_training
from c45.models.boosted import BoostedModel
from c45.training.cases import Cases
from skel.mining.confusion import print_confusion
from skel.mining.terminal import Page, percent, printable
from skel.tables.problems import counted

Summary = dict[str, Any]


def summarise_boosted(
    file: str, cases: Cases, model: BoostedModel, test: HeldOut | None
) -> Summary:
    summary: Summary = {
        "parameters": model.parameters,
        "target": model.target.name,
        "classes": list(model.target.levels),
        "notices": [notice._asdict() for notice in model.notices],
        "rounds": [
            {"nodes": tree.n_nodes, "leaves": tree.n_leaves, "depth": tree.depth}
            for tree in model.members
        ],
        "boosted": {"nodes": model.n_nodes, "leaves": model.n_leaves},
    }
    samples = [("train", file, tally_training(cases, [model]))]
    samples += [] if test is None else [("test", test.name, test.tally([model]))]
    for sample, name, tally in samples:
        n_rows, (confusion,) = tally.n_rows, tally.confusions
        summary[sample] = {"file": name, "rows": n_rows}
        summary["boosted"][f"{sample}_errors"] = n_rows - int(confusion.trace())
        summary["boosted"][f"{sample}_confusion"] = confusion.tolist()
    if test is not None:
        summary["test"]["unseen_levels"] = test.unseen_levels
        summary["test"]["unseen_classes"] = samples[-1][2].unseen_classes
    return summary


def print_boosted(summary: Summary) -> None:
    page, facts, train = Page(), summary["boosted"], summary["train"]
    page.heading(
        counted(len(summary["rounds"]), "boosted tree"),
        f"{printable(summary['target'])} in {counted(train['rows'], 'row')} of "
        + printable(train["file"]),
    )
    rows = [
        [number, *(f"{tree[size]:,}" for size in ("nodes", "leaves", "depth"))]
        for number, tree in enumerate(summary["rounds"], 1)
    ]
    rows.append(["all", f"{facts['nodes']:,}", f"{facts['leaves']:,}", ""])
    page.table(["round", "nodes", "leaves", "depth"], rows, "rrrr", bold_row=len(rows) - 1)

    print_notices(page, summary)
    page.heading("Errors of the vote")
    samples = [sample for sample in ("train", "test") if sample in summary]
    rows = []
    for sample in samples:
        errors, n_rows = facts[f"{sample}_errors"], summary[sample]["rows"]
        rows.append([sample, f"{n_rows:,}", f"{errors:,} {percent(errors, n_rows):>6}"])
    page.table(["", "rows", "errors"], rows, "lrr", bold_row=len(rows) - 1)

    page.heading("Confusion matrix", printable(summary[samples[-1]]["file"]))
    print_confusion(page, np.array(facts[f"{samples[-1]}_confusion"]), summary["classes"])
    if "model_file" in summary:
        page.lines(["", f"Saved the model as {printable(summary['model_file'])}"], indent=0)
    page.lines([""])
