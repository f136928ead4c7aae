"""The settings of a fit, checked once. Importing this loads nothing heavy."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

PENALTIES = ("elastic-net", "group", "sparse-group")
SOLVER_NAMES = ("auto", "shotgun", "nesterov", "async", "newton-cg")
SPLITS = ("auto", "rows", "columns", "grid")
RULES = ("min", "1se")
MULTI_CLASS = ("multinomial", "ovr")
SCORINGS = ("neg_log_loss", "accuracy", "roc_auc")
_CHOICES: dict[str, tuple[Any, ...]] = {
    "penalty": PENALTIES,
    "solver": SOLVER_NAMES,
    "split": SPLITS,
    "rule": RULES,
    "multi_class": MULTI_CLASS,
    "scoring": SCORINGS,
    **dict.fromkeys(("positive", "fit_intercept", "standardize"), (True, False)),
}
_REAL, _WHOLE = (float, int, Real), (int, Integral)  # the plain types are far quicker to test


@dataclass(frozen=True)
class Options:
    """What to fit and how. The names are the estimators', which docs/lasso.md describes.

    `l1_ratio` is the share of the L1 or group norm beside a ridge. In "sparse-group" it is the
    share of the L1 norm beside the group norm.
    """

    alpha: float | None = None  # None: choose it by cross-validation
    penalty: str = "elastic-net"
    l1_ratio: Any = 1.0  # cross-validation takes a sequence too
    groups: Any = None
    penalty_weights: Any = None
    positive: bool = False
    fit_intercept: bool = True
    standardize: bool = False
    solver: str = "auto"
    staleness: int | None = 8  # of the "async" solver
    split: str = "auto"
    tol: float = 1e-6
    max_iter: int | None = None  # None: suits the solver
    alphas: Any = 100  # a count, or the values
    eps: float = 1e-3
    cv: Any = 5  # a count, or pairs of training rows and test rows
    rule: str = "min"
    seed: int | None = None  # shuffles the rows before a count of folds is cut
    # The rest are for logistic models.
    multi_class: str = "multinomial"
    class_weight: Any = None  # only a record: a dataset's weights include it
    scoring: str = "neg_log_loss"
    same_c: bool = False  # whether a fold keeps C, as in scikit-learn, rather than alpha

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            require_choice(name, getattr(self, name), allowed)
        if self.alpha is not None:
            _require_number("alpha", self.alpha)
        for ratio in self.l1_ratios if self.alpha is None else [self.l1_ratio]:
            _require_number("l1_ratio", ratio, most=1)
        _require_number("tol", self.tol)
        _require_number("eps", self.eps, least=1e-30, most=1)
        if self.staleness is not None:
            _require_count("staleness", self.staleness, least=0)
        if self.max_iter is not None:
            _require_count("max_iter", self.max_iter)
        if isinstance(self.alphas, _REAL):
            _require_count("alphas", self.alphas)
        else:
            for alpha in _listed("alphas", self.alphas):
                _require_number("each of alphas", alpha)

    @property
    def n_alphas(self) -> int:
        return len(self.alphas) if hasattr(self.alphas, "__len__") else self.alphas

    @property
    def tries_no_penalty(self) -> bool:
        return 0 in [self.alpha, *_listed("alphas", self.alphas)]

    @property
    def l1_ratios(self) -> list[float]:
        return _listed("l1_ratio", self.l1_ratio)


def require_choice(name: str, value: Any, allowed: tuple[Any, ...]) -> None:
    if value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")


def _listed(name: str, values: Any) -> list[Any]:
    listed = list(values) if hasattr(values, "__len__") else [values]
    if not listed:
        raise ValueError(f"{name} is empty")
    return listed


def _require_number(name: str, value: Any, least: float = 0, most: float = math.inf) -> None:
    if not (isinstance(value, _REAL) and math.isfinite(value) and least <= float(value) <= most):
        bounds = f"between {least} and {most}" if most < math.inf else "finite and not negative"
        raise ValueError(f"{name} must be a number, {bounds}, not {value!r}")


def _require_count(name: str, value: Any, least: int = 1) -> None:
    if not isinstance(value, _WHOLE) or int(value) < least:
        bound = "above 0" if least else "that is not negative"
        raise ValueError(f"{name} must be a whole number {bound}, not {value!r}")
