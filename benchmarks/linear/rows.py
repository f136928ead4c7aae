"""The linear contests: each a problem, a check of the answer, and the peers that are timed on it.

Both environments import this, so it imports neither skelmine nor a peer.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from benchmarks.linear.checks import Goal, alpha_max, excess
from benchmarks.linear.contest import Contest, Entrant
from benchmarks.linear.workloads import Floats, Workload

Contests = dict[str, Contest]


def one_alpha(divisor: float, data: Workload) -> Floats:
    return np.array([alpha_max(data) / divisor])


def path_alphas(data: Workload) -> Floats:
    return alpha_max(data) * np.geomspace(1, 0.01, 100)


def _single(workload: str, divisor: int, *peers: Entrant) -> Contests:
    contest = Contest(workload, partial(one_alpha, divisor), Entrant("single"), peers)
    return {f"{workload}/{divisor}": contest}


def _path(workload: str, *peers: Entrant) -> Contests:
    return {f"{workload}/path": Contest(workload, path_alphas, Entrant("path"), peers)}


def _cv(workload: str, *peers: Entrant) -> Contests:
    return {f"{workload}/cv": Contest(workload, path_alphas, Entrant("cv"), peers)}


def _goal(name: str, goal: Goal, *peers: Entrant) -> Contests:
    workload = name.split("/")[0]
    return {name: Contest(workload, lambda _: goal, Entrant("logistic"), peers, excess)}


def _logistic(name: str, *peers: Entrant, **kind: bool) -> Contests:
    """A contest without an intercept, and one, named with "+b", that has one."""
    # The dual solvers can only penalise an intercept, which is another problem.
    primal = [peer for peer in peers if "dual" not in (peer.settings or {})]
    without = _goal(name, Goal(False, **kind), *peers)
    return without | _goal(f"{name}+b", Goal(True, **kind), *primal)


def _sklearn(solver: str, tol: float, **settings: Any) -> Entrant:
    return Entrant("sklearn_logistic", tol, {"solver": solver, **settings})


_PLAIN, _GRAM = Entrant("sklearn", 1e-5), Entrant("sklearn_gram", 1e-5)
_LARS, _ADELIE = Entrant("lars"), Entrant("adelie", 1e-11)
_SKGLM, _CELER = Entrant("skglm", 1e-4), Entrant("celer", 1e-6)
_RIVALS = _LARS, _SKGLM, _CELER, _ADELIE
_CV_RIVALS = Entrant("sklearn_cv", 3e-7), Entrant("celer_cv", 3e-7)
_NEWTON, _LBFGS = _sklearn("newton-cholesky", 1e-2), _sklearn("lbfgs", 1e-3)
_NEWTON_CG, _LIBLINEAR = _sklearn("newton-cg", 1e-3), Entrant("liblinear", 1e-2)
_SMOOTH_RIVALS = _NEWTON, _LBFGS, _NEWTON_CG
_L2, _L1 = Goal(True), Goal(True, l1=True)

# In LASSO and LOGISTIC, each peer and its first tolerance come from a wider search.
LASSO: Contests = {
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
}
LOGISTIC: Contests = {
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
}
MORE_LASSO: Contests = {
    **_single("equi_0.5", 100, *_RIVALS),
    # LARS leads on the row above, and unlike coordinate descent is not slowed by more correlation.
    **_single("equi_0.9", 100, Entrant("lars")),
    **_single("auto_0.99", 100, Entrant("lars")),
    **_cv("small_dense", *_CV_RIVALS),
    **_cv("small_sparse", *_CV_RIVALS),
    **_cv("tall", _CV_RIVALS[0]),  # celer has no Gram solver, and takes minutes
    **_single("50 x 10", 30, _PLAIN, _GRAM, *_RIVALS),
    **_single("442 x 10", 30, _PLAIN, _GRAM, *_RIVALS),
    **_single("100 x 500", 30, _PLAIN, *_RIVALS),
    **_path("442 x 10", _LARS, _ADELIE),
    **_cv("442 x 10", *_CV_RIVALS),
    **_single("2,500 x 1,200", 300, _GRAM, _PLAIN, _SKGLM, _CELER, _ADELIE),
    **_single("2,500 x 1,200, by columns", 300, _PLAIN, _GRAM, _SKGLM, _CELER, _ADELIE),
    **_single("2,500 x 1,200, float32", 300, _GRAM, _PLAIN, _SKGLM),
    **_path("5,000 x 500", _LARS, _ADELIE),
    **_cv("5,000 x 500", _CV_RIVALS[0]),
    **_single("400,000 x 40", 50, _GRAM, _LARS),
    **_single("800 x 6,000, weights", 30, _ADELIE, _PLAIN),
    **_single("800 x 6,000, elastic net", 30, _SKGLM, _PLAIN),
    **_single("30,000 x 8,000, CSR", 50, _SKGLM, _PLAIN, _ADELIE),
    **_single("1,500 x 3,000, uneven groups", 30, _ADELIE, _SKGLM),
}
MORE_LOGISTIC: Contests = {
    **_logistic("text/multicore", Entrant("liblinear", 3e-3)),
    **_logistic("covtype/multicore", Entrant("liblinear", 1e-5)),
    **_goal("100 x 5, 2 classes/l2", _L2, _LIBLINEAR, *_SMOOTH_RIVALS),
    **_goal("150 x 4, 3 classes/l2", _L2, *_SMOOTH_RIVALS),
    **_goal("569 x 30, 2 classes/l2", _L2, _LIBLINEAR, *_SMOOTH_RIVALS),
    **_goal("569 x 30, 2 classes/l1", _L1, _LIBLINEAR),
    **_goal("600 x 15,000, 2 classes/l2", _L2, _LBFGS, _NEWTON_CG, _LIBLINEAR),
    **_goal("15,000 x 300, 2 classes/l1", _L1, _LIBLINEAR),
    **_goal("15,000 x 40, 100 classes/l2", _L2, _NEWTON_CG, _LBFGS),
    **_goal("80,000 x 60, 2 classes/l2", _L2, *_SMOOTH_RIVALS),
    **_goal("80,000 x 60, by columns/l2", _L2, *_SMOOTH_RIVALS),
    **_goal("80,000 x 60, float32/l2", _L2, *_SMOOTH_RIVALS),
    **_goal("30,000 documents, CSC/l2", _L2, _LBFGS, _NEWTON_CG, _LIBLINEAR),
}
CONTESTS = LASSO | LOGISTIC | MORE_LASSO | MORE_LOGISTIC
