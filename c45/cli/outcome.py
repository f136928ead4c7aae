"""The facts of a fit: `--json` prints them, and the report lays them out."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from c45.models.base import Model
from c45.models.boosted import BoostedModel
from c45.models.evaluation import TEST, TRAINING, Evaluation
from c45.models.tree import TreeModel

_KEYS = {TRAINING: "train", TEST: "test"}


class Stage(NamedTuple):
    """One of a fit's models, such as the tree before pruning."""

    name: str
    model: Model
    evaluations: Sequence[Evaluation]  # on the training rows and, if there are any, the test rows

    @property
    def estimate(self) -> tuple[float, float] | None:
        """A pruned tree's estimate of its errors, and the cases that they are among."""
        if isinstance(self.model, TreeModel) and self.model.options.prune:
            return self.model.tree.errors.item(0), self.model.tree.cases.item(0)
        return None

    def to_dict(self) -> dict[str, Any]:
        facts: dict[str, Any] = dict(self.model.sizes)
        if self.estimate:
            errors, cases = self.estimate
            facts |= {"estimated_errors": errors, "estimated_error_rate": errors / cases}
        for each in self.evaluations:
            facts[f"{_KEYS[each.sample]}_errors"] = each.n_errors
            facts[f"{_KEYS[each.sample]}_confusion"] = each.confusion.tolist()
        return facts


class Outcome(NamedTuple):
    stages: list[Stage]  # the last is the result
    n_missing: list[int]  # by column
    model_file: Path | None

    @property
    def columns(self) -> list[dict[str, Any]]:
        model = self.stages[-1].model
        return [
            {"name": c.name, "kind": c.content, "levels": c.n_levels, "unknown": n, "tests": tests}
            for c, n, tests in zip(model.schema, self.n_missing, model.count_tests(), strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        _, model, evaluations = self.stages[-1]
        facts: dict[str, Any] = {
            "parameters": model.parameters,
            "target": model.target.name,
            "classes": list(model.target.levels),
            "columns": self.columns,
            "notices": [notice._asdict() for notice in model.notices],
            **{_KEYS[each.sample]: _sample(each) for each in evaluations},
            **{stage.name: stage.to_dict() for stage in self.stages},
        }
        if isinstance(model, BoostedModel):
            facts["rounds"] = [member.sizes for member in model.members]
        if self.model_file:
            facts["model_file"] = str(self.model_file)
        return facts | (
            {"tree": model.to_dict()} if isinstance(model, TreeModel) else model.to_dict()
        )


def _sample(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "file": evaluation.source,
        "rows": evaluation.n_rows,
        "class_counts": evaluation.confusion.sum(axis=1).tolist(),
        "errors": evaluation.n_errors,
        "confusion": evaluation.confusion.tolist(),
        "unseen_levels": evaluation.unseen_levels,
        "unseen_classes": evaluation.unseen_classes,
    }
