"""The settings of a fit: of each tree, of boosting and of a rule set."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

CRITERIA = ("gain_ratio", "gain")
BALANCED = "balanced"
BOOSTING_CONFIDENCE = 0.01  # trees that vote do best when pruned hard
_WINDOWING = ("trials", "window", "increment")


@dataclass(frozen=True)
class Options:
    """The settings of a tree. `C45Classifier` says what each means."""

    min_cases: float = 2
    confidence: float = 0.25
    subsets: bool = False
    criterion: str = "gain_ratio"
    prune: bool = True

    # These only share out the work. None suits the back end.
    task_depth: int | None = None
    task_nodes: int | None = None
    parallel_cases: int | None = None
    largest_first: bool = True

    class_weight: Any = None
    costs: Any = None
    trials: int | None = None
    window: int | None = None
    increment: int | None = None
    random_state: int | None = 0

    def __post_init__(self) -> None:
        if not (isinstance(self.min_cases, Real) and 1 <= self.min_cases < math.inf):
            raise ValueError(f"min_cases must be a number of at least 1, not {self.min_cases!r}")
        if not (isinstance(self.confidence, Real) and 1e-5 <= self.confidence <= 1):
            raise ValueError(f"confidence must be from 0.00001 to 1, not {self.confidence!r}")
        if self.criterion not in CRITERIA:
            raise ValueError(f"criterion must be 'gain_ratio' or 'gain', not {self.criterion!r}")
        for name in ("subsets", "prune", "largest_first"):
            if (flag := getattr(self, name)) not in (True, False):
                raise ValueError(f"{name} must be True or False, not {flag!r}")
        for name in ("task_depth", "task_nodes", "parallel_cases", *_WINDOWING):
            require_count(name, getattr(self, name))
        seed = self.random_state
        if seed is not None and not (isinstance(seed, Integral) and int(seed) >= 0):
            raise ValueError(f"random_state must be a whole number from 0 or None, not {seed!r}")
        if isinstance(self.class_weight, str) and self.class_weight != BALANCED:
            raise ValueError(
                f"class_weight must be 'balanced' or a dict of weights, not {self.class_weight!r}"
            )

    @property
    def windowing(self) -> bool:
        """Whether any setting turns windowing on."""
        return any(getattr(self, name) for name in _WINDOWING)

    @property
    def weighs_classes(self) -> bool:
        """Whether there are class weights or costs."""
        return self.class_weight is not None or self.costs is not None

    @property
    def parameters(self) -> dict[str, Any]:
        """The options that chose a model. Those that only share out the work leave no mark."""
        chosen = {
            "min_cases": float(self.min_cases),
            "confidence": float(self.confidence),
            "subsets": bool(self.subsets),
            "criterion": str(self.criterion),
            "prune": bool(self.prune),
            "class_weight": self.class_weight,
            "costs": self.costs,
        }
        for name in (*_WINDOWING, "random_state") if self.windowing else ():
            chosen[name] = None if (value := getattr(self, name)) is None else int(value)
        return {name: value for name, value in chosen.items() if value is not None}


@dataclass(frozen=True)
class Boosting:
    """`C45BoostClassifier` says what each means."""

    n_estimators: int = 10
    learning_rate: float = 1.0
    auto_min_cases: bool = False  # whether `min_cases` gives way to one that suits the table

    def __post_init__(self) -> None:
        rounds, rate = self.n_estimators, self.learning_rate
        if not (isinstance(rounds, Integral) and rounds >= 1):
            raise ValueError(f"the number of rounds must be a whole number from 1, not {rounds!r}")
        if not (isinstance(rate, Real) and 0 < rate <= 1):
            raise ValueError(f"learning_rate must be above 0 and at most 1, not {rate!r}")

    @property
    def parameters(self) -> dict[str, Any]:
        return {"n_estimators": int(self.n_estimators), "learning_rate": float(self.learning_rate)}


@dataclass(frozen=True)
class RuleOptions:
    """`C45RulesClassifier` says what each means."""

    rule_cost: float | None = None
    max_rules: int | None = None

    def __post_init__(self) -> None:
        cost = self.rule_cost
        if cost is not None and not (isinstance(cost, Real) and 0 <= cost < math.inf):
            raise ValueError(f"rule_cost must be a number of at least 0 or None, not {cost!r}")
        require_count("max_rules", self.max_rules)

    @property
    def parameters(self) -> dict[str, Any]:
        return {
            "rule_cost": None if self.rule_cost is None else float(self.rule_cost),
            "max_rules": None if self.max_rules is None else int(self.max_rules),
        }

    def cost_for(self, n_cases: float) -> float:
        """A large table offers many more rules that fit by chance, so by default each costs more.

        >>> [RuleOptions().cost_for(10**power) for power in (2, 4, 5, 7)]
        [0.25, 0.25, 0.5, 0.5]
        """
        if self.rule_cost is not None:
            return float(self.rule_cost)
        return min(max((math.log10(n_cases) - 3) / 4, 0.25), 0.5)


def require_count(name: str, count: object) -> None:
    if count is not None and not (isinstance(count, Integral) and int(count) >= 1):
        raise ValueError(f"{name} must be a positive whole number or None, not {count!r}")
