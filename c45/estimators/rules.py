"""A rule set as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import skel
from c45.estimators.base import BaseClassifier
from c45.models.rules import RulesModel
from c45.options import Options, RuleOptions
from c45.training.cases import AnyCases
from c45.training.rules import train_rules
from c45.views.rule import Rule
from skel.mining.in_parts import part_by_part


class C45RulesClassifier(BaseClassifier[RulesModel]):
    """A list of if-then rules, drawn from a C4.5 tree. The first that a row meets decides it.

    It takes tables as `C45Classifier` does, and the parameters not listed here are that class's.
    An unknown value meets no condition.

    Parameters
    ----------
    rule_cost : float, optional
        The price of a bit that describes a rule, against one that describes an exception. Larger
        values keep fewer rules. By default it rises from 0.25 at 10,000 cases to 0.5 at 100,000.
    max_rules : int, optional
        Drop the rules that save the fewest errors until no more than this many are left.

    Attributes
    ----------
    rules_ : list of Rule
        In order. Each has `number`, `conditions`, `label`, `coverage`, `confidence` and more.
    default_ : Rule
        For a row that meets no rule.
    model_ : RulesModel

    Examples
    --------
    >>> X, y = [["red"]] * 6 + [["blue"]] * 4, ["yes"] * 6 + ["no"] * 4
    >>> for rule in C45RulesClassifier().fit(X, y).rules_:
    ...     print(rule, rule.coverage)
    if x0 = red then yes 0.6
    if x0 = blue then no 0.4
    """

    def __init__(
        self,
        min_cases: float = 2,
        confidence: float = 0.25,
        subsets: bool = False,
        criterion: str = "gain_ratio",
        prune: bool = True,
        n_jobs: int | None = None,
        *,
        rule_cost: float | None = None,
        max_rules: int | None = None,
        class_weight: Any = None,
    ) -> None:
        self.min_cases = min_cases
        self.confidence = confidence
        self.subsets = subsets
        self.criterion = criterion
        self.prune = prune
        self.n_jobs = n_jobs
        self.rule_cost = rule_cost
        self.max_rules = max_rules
        self.class_weight = class_weight

    @property
    def rules_(self) -> list[Rule]:
        """The rules, in the order in which they are tried."""
        return self._fitted().rules

    @property
    def default_(self) -> Rule:
        """The rule for a row that meets no other."""
        return self._fitted().default

    @part_by_part(lambda self: np.empty(0, np.intp))
    def apply(self, X: Any) -> NDArray[np.intp]:
        """Return the `number` of the rule that decides each row: from 1, or 0 for the default."""
        with skel.limit(self.n_jobs):
            return self._fitted().apply(X)

    def to_sql(
        self,
        table: str | Sequence[str] = "data",
        *,
        id: str | None = None,
        probabilities: bool = False,
        rule: bool = False,
    ) -> str:
        """Return a SELECT that gives each row of `table` its `prediction`, as `predict` does.

        It can also copy an `id` column, and add the number of the `rule` that decides the row and
        a `probability_CLASS` column for each class.
        """
        return self._fitted().to_sql(table, id=id, probabilities=probabilities, rule=rule)

    def _train(self, cases: AnyCases, options: Options) -> RulesModel:
        return train_rules(cases, options, RuleOptions(self.rule_cost, self.max_rules))
