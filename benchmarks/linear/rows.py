"""The rows of the benchmark: each a problem, a check of the answer, and who is timed on it.

Both environments import this, so it imports neither skelmine nor a peer.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from logistic_goal import Goal, excess
from workloads import WORKLOADS, Floats, Workload, alpha_max, lasso_gap

ACCURACY = 1e-6


class Fit(NamedTuple):
    alpha: float
    coef: Floats
    intercept: float


class Entrant(NamedTuple):
    """A function of ours.py or peers.py. A peer's `tol` is tightened until its answer passes."""

    function: str
    tol: float | None = None
    settings: dict[str, Any] | None = None


def one_alpha(divisor: float, data: Workload) -> Floats:
    return np.array([alpha_max(data.X, data.y, data.groups) / divisor])


def path_alphas(data: Workload) -> Floats:
    return alpha_max(data.X, data.y) * np.geomspace(1, 0.01, 100)


def widest_gap(data: Workload, fits: list[Fit]) -> float:
    return max(lasso_gap(data.X, data.y, w, b, alpha, data.groups) for alpha, w, b in fits)


@dataclass(frozen=True)
class Row:
    workload: str
    table: str  # rows of one table share a geometric mean
    ask: Callable[[Workload], Any]  # gives the second argument of each entrant
    ours: Entrant
    peers: list[Entrant] = field(default_factory=list)  # the fastest counts
    error: Callable[[Workload, Any], float] = widest_gap  # must be at most ACCURACY

    def data(self, seed: int) -> Workload:
        return WORKLOADS[self.workload](seed)


def _single(workload: str, divisor: int, *peers: Entrant, table: str = "lasso") -> dict[str, Row]:
    row = Row(workload, table, partial(one_alpha, divisor), Entrant("single"), list(peers))
    return {f"{workload}/{divisor}": row}


def _path(workload: str, *peers: Entrant) -> dict[str, Row]:
    return {f"{workload}/path": Row(workload, "lasso", path_alphas, Entrant("path"), list(peers))}


def _cv(workload: str, *peers: Entrant) -> dict[str, Row]:
    return {f"{workload}/cv": Row(workload, "cv", path_alphas, Entrant("cv"), list(peers))}


def _logistic(name: str, *peers: Entrant, table: str = "logistic", **kind: bool) -> dict[str, Row]:
    """A row without an intercept, and one, named with "+b", that has one."""

    def row(goal: Goal) -> Row:
        # The dual solvers can only penalise an intercept, which is another problem.
        able = [peer for peer in peers if not (goal.intercept and "dual" in (peer.settings or {}))]
        return Row(name.split("/")[0], table, lambda _: goal, Entrant("logistic"), able, excess)

    return {name: row(Goal(False, **kind)), f"{name}+b": row(Goal(True, **kind))}


def _sklearn(solver: str, tol: float, **settings: Any) -> Entrant:
    return Entrant("sklearn_logistic", tol, {"solver": solver, **settings})


_RIVALS = Entrant("lars"), Entrant("skglm", 1e-5), Entrant("celer", 1e-7), Entrant("adelie", 1e-13)
_CV_RIVALS = Entrant("sklearn_cv", 3e-7), Entrant("celer_cv", 3e-7)

ROWS: dict[str, Row] = {
    **_single("sd1", 20, Entrant("skglm", 3e-8)),
    **_single("sd1", 100, Entrant("skglm", 1e-8, {"p0": 1000})),
    **_path("sd1", Entrant("adelie", 1e-14)),
    **_single("sd2", 20, Entrant("skglm", 1e-7)),
    **_single("sd2", 100, Entrant("skglm", 1e-8)),
    **_single("sd3", 20, Entrant("skglm", 1e-8)),
    **_single("sd3", 100, Entrant("skglm", 3e-9, {"p0": 1000})),
    **_single("wide_correlated", 20, Entrant("skglm", 1e-5, {"p0": 300})),
    **_single("wide_correlated", 100, Entrant("celer", 1e-8, {"p0": 300})),
    **_path("wide_correlated", Entrant("lars")),
    **_single("tall", 20, Entrant("sklearn_gram", 1e-6)),
    **_single("tall", 100, Entrant("sklearn_gram", 3e-7)),
    **_path("tall", Entrant("lars")),
    **_single("gd1", 20, Entrant("adelie", 1e-12)),
    **_single("gd1", 100, Entrant("adelie", 3e-15)),
    **_single("gd4", 20, Entrant("skglm", 1e-7)),
    **_single("gd4", 100, Entrant("skglm", 1e-7)),
    **_single("equi_0.5", 100, *_RIVALS, table="correlated"),
    # LARS leads on the row above, and unlike coordinate descent is not slowed by more correlation.
    **_single("equi_0.9", 100, Entrant("lars"), table="correlated"),
    **_single("auto_0.99", 100, Entrant("lars"), table="correlated"),
    **_cv("small_dense", *_CV_RIVALS),
    **_cv("small_sparse", *_CV_RIVALS),
    **_cv("tall", _CV_RIVALS[0]),  # celer has no Gram solver, and takes minutes
    **_logistic(
        "text/l2",
        _sklearn("liblinear", 1e-9, dual=True, max_iter=6),
        _sklearn("lbfgs", 3e-6),
        _sklearn("newton-cg", 1e-5),
    ),
    **_logistic("text/l1", Entrant("liblinear", 3e-3), l1=True),
    **_logistic("covtype/l2", _sklearn("newton-cholesky", 1e-1)),
    **_logistic("multiclass/multinomial", _sklearn("newton-cg", 3e-5)),
    **_logistic(
        "multiclass/ovr",
        Entrant("liblinear", 0.3, {"dual": True}),
        Entrant("liblinear", 3e-3),
        ovr=True,
    ),
    **_logistic("text/multicore", Entrant("liblinear", 3e-3), table="multicore LIBLINEAR"),
    **_logistic("covtype/multicore", Entrant("liblinear", 1e-5), table="multicore LIBLINEAR"),
}
