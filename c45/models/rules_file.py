"""Take a rule set from a model file, and prove that kernels can use it without bounds checks."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from c45.models.tree_file import within
from c45.rules.ruleset import AMONG, AT_MOST, RuleSet
from skel.mining.model_file import ModelFile, require
from skel.tables import CATEGORICAL, Schema


def rules_from_file(file: ModelFile) -> RuleSet:
    n_classes = len(file.target.levels)
    n_rules = len(label := file.array("label", np.int32, (None,)))
    n_conditions = len(attribute := file.array("attribute", np.int32, (None,)))
    rules = RuleSet(
        first_condition=file.array("first_condition", np.int64, (n_rules + 1,)),
        label=label,
        cases=file.array("cases", np.float64, (n_rules,)),
        errors=file.array("errors", np.float64, (n_rules,)),
        counts=file.array("counts", np.float64, (n_rules, n_classes)),
        attribute=attribute,
        operator=file.array("operator", np.int32, (n_conditions,)),
        threshold=file.array("threshold", np.float64, (n_conditions,)),
        first_level=file.array("first_level", np.int64, (n_conditions + 1,)),
        levels=file.array("levels", np.int32, (None,)),
    )
    require(within(label, 0, n_classes), "a rule has no such class")
    require(within(attribute, 0, len(file.schema)), "a condition has no such column")
    require(within(rules.operator, AT_MOST, AMONG + 1), "a condition has no such operator")
    require(
        _divides(rules.first_condition, n_conditions, np.arange(n_rules) < n_rules - 1),
        "its conditions do not form rules and a default",
    )
    _check_levels(rules, file.schema)
    weights = (rules.cases, rules.errors, rules.counts)
    require(
        all(within(weight, 0, np.inf) for weight in weights) and rules.counts.any(),
        "a rule's weight is impossible",
    )
    return rules


def _divides(starts: NDArray[np.int64], length: int, filled: NDArray[np.bool_]) -> bool:
    """Whether `starts` cuts an array into runs, with items in just those that are `filled`."""
    spans = starts[0] == 0 and starts[-1] == length and within(starts, 0, length + 1)
    return bool(spans and np.array_equal(np.sign(np.diff(starts)), filled))


def _check_levels(rules: RuleSet, schema: Schema) -> None:
    among = rules.operator == AMONG
    categorical = np.array([column.kind == CATEGORICAL for column in schema], bool)
    require(
        np.array_equal(among, categorical[rules.attribute])
        and _divides(rules.first_level, len(rules.levels), among),
        "a condition does not suit its column",
    )
    owner = np.arange(len(among)).repeat(np.diff(rules.first_level))
    n_levels = np.array([len(column.levels) for column in schema], np.int64)
    require(
        within(rules.levels, 0, n_levels[rules.attribute[owner]])
        and np.all((np.diff(rules.levels) > 0) | (np.diff(owner) > 0)),
        "a condition has no such level",
    )
