"""The settings of a rule set, beyond those of the tree that it is drawn from."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real


@dataclass(frozen=True)
class RuleOptions:
    """`C45RulesClassifier` says what each means."""

    rule_cost: float | None = None
    max_rules: int | None = None

    def __post_init__(self) -> None:
        cost, most = self.rule_cost, self.max_rules
        if cost is not None and not (isinstance(cost, Real) and 0 <= cost < math.inf):
            raise ValueError(f"rule_cost must be a number of at least 0 or None, not {cost!r}")
        if most is not None and not (isinstance(most, Integral) and int(most) >= 1):
            raise ValueError(f"max_rules must be a positive whole number or None, not {most!r}")

    def cost_for(self, n_cases: float) -> float:
        """A large table offers many more rules that fit by chance, so by default each costs more.

        >>> [RuleOptions().cost_for(10**power) for power in (2, 4, 5, 7)]
        [0.25, 0.25, 0.5, 0.5]
        """
        if self.rule_cost is not None:
            return float(self.rule_cost)
        return min(max((math.log10(n_cases) - 3) / 4, 0.25), 0.5)
