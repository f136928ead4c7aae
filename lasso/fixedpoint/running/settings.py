"""The settings of a run, checked once."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real

from lasso.options import require_choice
from skel import require_count

RULES = ("cyclic", "shuffle", "random", "greedy")
MODES = ("serial", "sync", "async")


@dataclass(frozen=True)
class Settings:
    """`solve` describes them."""

    rule: str
    mode: str
    staleness: int | None
    eta: float
    tol: float
    max_iter: int
    batch: int | None = None
    check_every: int | None = None
    seed: int = 0
    from_start: bool = False  # whether `tol` is a share of the first residual, not of that at zero

    def __post_init__(self) -> None:
        require_choice("rule", self.rule, RULES)
        require_choice("mode", self.mode, MODES)
        if not (isinstance(self.eta, Real) and 0 < self.eta <= 1):
            raise ValueError(f"eta must be above 0 and at most 1, not {self.eta!r}")
        if not (isinstance(self.tol, Real) and self.tol >= 0):
            raise ValueError(f"tol must be a number that is not negative, not {self.tol!r}")
        require_count("max_iter", self.max_iter)
        require_count("seed", self.seed, least=0)
        for name, least in {"staleness": 0, "batch": 1, "check_every": 1}.items():
            if (value := getattr(self, name)) is not None:
                require_count(name, value, least)
