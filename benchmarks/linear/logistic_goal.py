"""What a logistic row asks for, and how far an answer's objective is above the optimum."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
from scipy import sparse
from workloads import Floats, Workload, logistic_objective

_memory = joblib.Memory(Path(tempfile.gettempdir()) / "skelmine-optima", verbose=0)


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
    fingerprint = data.X.shape, int(data.y @ np.arange(data.y.size))
    return objective(data, answer) / _optimum(fingerprint, tuple(answer.goal), data) - 1


def objective(data: Workload, answer: Answer) -> float:
    (_, l1, ovr), coef, intercept = answer
    if len(coef) > 1 and not ovr:
        return logistic_objective(data.X, data.y, coef.T, intercept, 1.0, l1)
    classes = range(len(coef)) if ovr else [1]
    fits = zip(classes, coef, np.broadcast_to(intercept, len(coef)), strict=True)
    return sum(logistic_objective(data.X, 1 * (data.y == k), w, b, 1.0, l1) for k, w, b in fits)


@_memory.cache(ignore=["data"])
def _optimum(fingerprint: object, asked: tuple[bool, ...], data: Workload) -> float:
    """From scikit-learn, at a tolerance far below the one that is timed."""
    from sklearn.linear_model import LogisticRegression

    goal = Goal(*asked)
    solver = "newton-cg" if sparse.issparse(data.X) else "newton-cholesky"
    model = LogisticRegression(solver=solver, tol=1e-10, fit_intercept=goal.intercept)
    if goal.l1:  # so large a constant column leaves the intercept all but free
        model.set_params(solver="liblinear", l1_ratio=1, tol=1e-6, intercept_scaling=100)
    targets = [data.y == k for k in np.unique(data.y)] if goal.ovr else [data.y]
    fits = [(model.fit(data.X, y).coef_, model.intercept_) for y in targets]
    coefs, intercepts = zip(*fits, strict=True)
    return objective(data, Answer(goal, np.vstack(coefs), np.hstack(intercepts)))
