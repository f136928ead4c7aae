"""The settings of a fit."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real

CRITERIA = ("gain_ratio", "gain")


@dataclass(frozen=True)
class Options:
    """The first five choose the tree. The rest only share out the work; None suits the back end."""

    min_cases: float = 2
    confidence: float = 0.25
    subsets: bool = False
    criterion: str = "gain_ratio"
    prune: bool = True
    task_depth: int | None = None
    task_nodes: int | None = None
    parallel_cases: int | None = None
    largest_first: bool = True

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
        for name in ("task_depth", "task_nodes", "parallel_cases"):
            bound = getattr(self, name)
            if bound is not None and not (isinstance(bound, Integral) and int(bound) >= 1):
                raise ValueError(f"{name} must be a positive whole number or None, not {bound!r}")
