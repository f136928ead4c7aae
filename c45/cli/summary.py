"""The facts of a fit, as plain data: `--json` prints them, and the report lays them out."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from c45.cli.samples import HeldOut, Tally, tally_training
from c45.models.tree import TreeModel
from c45.training.cases import Cases, Models
from c45.tree import LEAF

if TYPE_CHECKING:
    from c45.training.parts import SpreadCases


def summarise(
    file: str, cases: Cases | SpreadCases, models: Models, test: HeldOut | None
) -> dict[str, Any]:
    stages = {stage: model for stage, model in models._asdict().items() if model is not None}
    tallies = {"train": tally_training(cases, list(stages.values()))}
    summary: dict[str, Any] = {
        "parameters": models.final.parameters,
        "target": cases.target.name,
        "classes": list(cases.target.levels),
        "columns": _columns(cases.table.n_missing(), models.final),
        "notices": [notice._asdict() for notice in models.final.notices],
        "train": _sample(file, tallies["train"]),
    }
    if test is not None:
        tallies["test"] = test.tally(list(stages.values()))
        summary["test"] = _sample(test.name, tallies["test"]) | {
            "unseen_levels": test.unseen_levels,
            "unseen_classes": tallies["test"].unseen_classes,
        }
    for index, (stage, model) in enumerate(stages.items()):
        summary[stage] = _judge(model, index, tallies)
    return summary


def _sample(file: str, tally: Tally) -> dict[str, Any]:
    counts = tally.confusions[0].sum(axis=1).tolist()
    return {"file": file, "rows": tally.n_rows, "class_counts": counts}


def _columns(missing: list[int], model: TreeModel) -> list[dict[str, Any]]:
    tested = model.tree.attribute[model.tree.attribute != LEAF]
    n_tests = np.bincount(tested, minlength=len(model.schema)).tolist()
    return [
        {
            "name": column.name,
            "kind": column.content,
            "levels": column.n_levels,
            "unknown": n_missing,
            "tests": tests,
        }
        for column, n_missing, tests in zip(model.schema, missing, n_tests, strict=True)
    ]


def _judge(model: TreeModel, index: int, tallies: dict[str, Tally]) -> dict[str, Any]:
    facts: dict[str, Any] = {"nodes": model.n_nodes, "leaves": model.n_leaves, "depth": model.depth}
    if model.options.prune:
        facts["estimated_errors"] = float(model.tree.errors[0])
        facts["estimated_error_rate"] = float(model.tree.errors[0] / model.tree.cases[0])
    for name, tally in tallies.items():
        confusion = tally.confusions[index]
        facts[f"{name}_errors"] = tally.n_rows - int(confusion.trace())
        facts[f"{name}_confusion"] = confusion.tolist()
    return facts
