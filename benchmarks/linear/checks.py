"""How far an answer is from the best, worked out from the answer alone.

Regression:  the weighted mean of (y - Xw - b)^2 / 2, plus
             alpha * (l1_ratio * penalty(w) + (1 - l1_ratio) * |w|^2 / 2).
             The penalty is |w|_1, or the sum of sqrt(size) * |w_g| over groups.
Logistic:    the sum of log losses, plus |w|^2 / 2 or |w|_1.
"""

from __future__ import annotations

from typing import NamedTuple

import joblib
import numpy as np
from scipy import special

from benchmarks import ROOT
from benchmarks.linear.workloads import Floats, Ints, Matrix, Workload

_memory = joblib.Memory(ROOT / "build" / "optima", verbose=0)


class Fit(NamedTuple):
    alpha: float
    coef: Floats
    intercept: float


def alpha_max(data: Workload) -> float:
    """The least alpha at which w = 0 is best."""
    shares = _shares(data)
    return _dual_norm(data.X.T @ (shares * (data.y - shares @ data.y)), data.groups) / data.l1_ratio


def widest_gap(data: Workload, fits: list[Fit]) -> float:
    return max(gap(data, fit) for fit in fits)


def gap(data: Workload, fit: Fit) -> float:
    """The duality gap over the objective at w = 0.

    The dual point is the centred residual, shrunk until it is feasible.
    """
    shares, w = _shares(data), fit.coef.astype(float)
    l1, l2 = fit.alpha * data.l1_ratio, fit.alpha * (1 - data.l1_ratio)
    residual, target = data.y - data.X @ w - fit.intercept, data.y - shares @ data.y
    primal = (shares @ residual**2 + l2 * w @ w) / 2 + l1 * _penalty(w, data.groups)
    residual -= shares @ residual
    excess = max(1, _dual_norm(data.X.T @ (shares * residual) - l2 * w, data.groups) / l1)
    dual = shares @ (residual * target) / excess
    dual -= (shares @ residual**2 + l2 * w @ w) / (2 * excess**2)
    return float((primal - dual) / (shares @ target**2 / 2))


def _shares(data: Workload) -> Floats:
    weights = np.ones(data.y.size) if data.weights is None else data.weights
    return weights / weights.sum()


def _penalty(w: Floats, groups: Ints | None) -> float:
    if groups is None:
        return float(np.abs(w).sum())
    return float(np.sqrt(np.bincount(groups) * np.bincount(groups, w**2)).sum())


def _dual_norm(v: Floats, groups: Ints | None) -> float:
    if groups is None:
        return float(np.abs(v).max())
    return float(np.sqrt(np.bincount(groups, v**2) / np.bincount(groups)).max())


class Goal(NamedTuple):
    """C is 1 throughout."""

    intercept: bool
    l1: bool = False
    ovr: bool = False


class Answer(NamedTuple):
    goal: Goal
    coef: Floats  # as scikit-learn's `coef_`
    intercept: Floats


def excess(data: Workload, answer: Answer) -> float:
    """The objective over the optimum, less 1."""
    fingerprint = data.X.shape, float(abs(data.X).sum()), int(data.y @ np.arange(data.y.size))
    return objective(data, answer) / _optimum(fingerprint, tuple(answer.goal), data) - 1


def objective(data: Workload, answer: Answer) -> float:
    (_, l1, ovr), coef, intercept = answer
    if len(coef) > 1 and not ovr:
        return _logistic_objective(data.X, data.y, coef.T, intercept, l1)
    classes = range(len(coef)) if ovr else [1]
    fits = zip(classes, coef, np.broadcast_to(intercept, len(coef)), strict=True)
    return sum(_logistic_objective(data.X, 1 * (data.y == k), w, b, l1) for k, w, b in fits)


@_memory.cache(ignore=["data"])
def _optimum(fingerprint: object, asked: tuple[bool, ...], data: Workload) -> float:
    """From scikit-learn, at a tolerance far below the one that is timed."""
    from sklearn.linear_model import LogisticRegression

    goal = Goal(*asked)
    few = data.X.shape[1] * (data.y.max() + 1) < 1_000
    solver = "newton-cholesky" if few else "newton-cg"
    model = LogisticRegression(
        solver=solver, tol=1e-10, max_iter=1000, fit_intercept=goal.intercept
    )
    if goal.l1:  # so large a constant column leaves the intercept all but free
        model.set_params(solver="liblinear", l1_ratio=1, tol=1e-6, intercept_scaling=100)
    targets = [data.y == k for k in np.unique(data.y)] if goal.ovr else [data.y]
    fits = [(model.fit(data.X.astype(float), y).coef_, model.intercept_) for y in targets]
    coefs, intercepts = zip(*fits, strict=True)
    return objective(data, Answer(goal, np.vstack(coefs), np.hstack(intercepts)))


def _logistic_objective(X: Matrix, y: Ints, w: Floats, b: Floats | float, l1: bool) -> float:
    """`w` is a vector for two classes, and otherwise has a column for each."""
    w = w.astype(float)
    scores, penalty = X @ w + b, np.abs(w).sum() if l1 else (w**2).sum() / 2
    if w.ndim == 1:
        return float(penalty + np.logaddexp(0, (1 - 2 * y) * scores).sum())
    return float(penalty - special.log_softmax(scores, axis=1)[np.arange(y.size), y].sum())
