"""The settings of a fit."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

CRITERIA = ("gain_ratio", "gain")
BALANCED = "balanced"
_WINDOWING = ("trials", "window", "increment")


@dataclass(frozen=True)
class Options:
    """`C45Classifier` says what each means."""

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
            bound = getattr(self, name)
            if bound is not None and not (isinstance(bound, Integral) and int(bound) >= 1):
                raise ValueError(f"{name} must be a positive whole number or None, not {bound!r}")
        seed = self.random_state
        if seed is not None and not (isinstance(seed, Integral) and int(seed) >= 0):
            raise ValueError(f"random_state must be a whole number from 0 or None, not {seed!r}")
        if isinstance(self.class_weight, str) and self.class_weight != BALANCED:
            raise ValueError(
                f"class_weight must be 'balanced' or a dict of weights, not {self.class_weight!r}"
            )

    @property
    def windowing(self) -> bool:
        return any(getattr(self, name) for name in _WINDOWING)

    @property
    def weighs_classes(self) -> bool:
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
