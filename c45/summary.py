"""The facts of a fit, as plain data: `--json` prints them, and the report lays them out."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c45.model import TreeModel
from c45.training import Cases, Models
from c45.tree import LEAF
from skel.mining.metrics import confusion_matrix
from skel.tables import Column, Level, Table, encode_classes_as
from skel.tables.problems import counted, quoted, warn


class Sample(NamedTuple):
    """Labelled rows on which trees are judged."""

    file: str
    table: Table
    labels: NDArray[Any]  # -1 for a class that training did not have
    unseen_classes: dict[Level, int]


def unseen_sample(file: str, table: Table, y: Any, target: Column) -> Sample:
    """Code a test file's classes, and warn of whatever training did not have."""
    table.report_unseen()
    labels, unseen = encode_classes_as(y, table.n_rows, target)
    if unseen:
        warn(
            f"{file} has classes that training did not, counted as errors in "
            f"{counted(sum(unseen.values()), 'row')}: {quoted(list(unseen))}"
        )
    return Sample(file, table, labels, unseen)


def summarise(file: str, cases: Cases, models: Models, test: Sample | None) -> dict[str, Any]:
    samples = {"train": Sample(file, cases.table, cases.labels, {})}
    if test is not None:
        samples["test"] = test
    summary: dict[str, Any] = {
        "parameters": models.final.parameters,
        "target": cases.target.name,
        "classes": list(cases.target.levels),
        "columns": _columns(cases.table, models.final),
    }
    for name, sample in samples.items():
        known = sample.labels[sample.labels >= 0]
        summary[name] = {
            "file": sample.file,
            "rows": sample.table.n_rows,
            "class_counts": np.bincount(known, minlength=len(cases.target.levels)).tolist(),
        }
    if test is not None:
        summary["test"] |= {
            "unseen_levels": test.table.unseen,
            "unseen_classes": test.unseen_classes,
        }
    for stage, model in models._asdict().items():
        if model is not None:
            summary[stage] = _judge(model, samples)
    return summary


def _columns(table: Table, model: TreeModel) -> list[dict[str, Any]]:
    tested = model.tree.attribute[model.tree.attribute != LEAF]
    n_tests = np.bincount(tested, minlength=len(table.schema)).tolist()
    return [
        {
            "name": column.name,
            "kind": column.kind,
            "levels": column.n_levels,
            "unknown": n_missing,
            "tests": tests,
        }
        for column, n_missing, tests in zip(table.schema, table.n_missing(), n_tests, strict=True)
    ]


def _judge(model: TreeModel, samples: dict[str, Sample]) -> dict[str, Any]:
    facts: dict[str, Any] = {"nodes": model.n_nodes, "leaves": model.n_leaves, "depth": model.depth}
    if model.options.prune:
        facts["estimated_errors"] = float(model.tree.errors[0])
    for name, sample in samples.items():
        predicted = model.classify(sample.table)
        confusion = confusion_matrix(sample.labels, predicted, len(model.target.levels))
        facts[f"{name}_errors"] = sample.table.n_rows - int(confusion.trace())
        facts[f"{name}_confusion"] = confusion.tolist()
    return facts
