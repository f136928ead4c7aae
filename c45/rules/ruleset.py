"""An ordered list of rules as flat arrays."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

AT_MOST, ABOVE, AMONG = range(3)


class RuleSet(NamedTuple):
    """The first rule that a row meets decides it. The last is the default, with no conditions.

    Rule r has the conditions from `first_condition[r]` up to `first_condition[r + 1]`, and
    `first_level` divides `levels` among the conditions in the same way.
    """

    first_condition: NDArray[np.int64]
    label: NDArray[np.int32]
    cases: NDArray[np.float64]  # that meet the rule; for the default, that meet no other
    errors: NDArray[np.float64]  # among those cases
    counts: NDArray[np.float64]  # (rules, classes) of the cases that the rule decides
    attribute: NDArray[np.int32]  # by condition, as are the next three
    operator: NDArray[np.int32]
    threshold: NDArray[np.float64]  # 0 for AMONG
    first_level: NDArray[np.int64]
    levels: NDArray[np.int32]  # for AMONG only; ascending within a condition


def starts_of(lengths: NDArray[np.integer] | list[int]) -> NDArray[np.int64]:
    """Where each of some runs starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    starts[1:] = lengths
    return starts.cumsum()


def confidence_of(cases: NDArray[np.float64], errors: NDArray[np.float64]) -> NDArray[np.float64]:
    """Laplace's estimate of the chance that a rule is right."""
    return (cases - errors + 1) / (cases + 2)


def class_shares(rules: RuleSet) -> NDArray[np.float64]:
    """Each rule's probabilities. A default that decided no case has those of all the cases."""
    counts = np.where(
        rules.counts.any(axis=1, keepdims=True), rules.counts, rules.counts.sum(axis=0)
    )
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))
