"""Linear fits that no contest covers: raw frames, logistic cross-validation and fixed points."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import optimize, sparse
from sklearn import linear_model
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import lasso
from benchmarks.linear.workloads import correlated_regression, dense_classes, sparse_regression
from benchmarks.race import CORES, Outcome, race, row
from benchmarks.tables import adult, split
from lasso import fixedpoint as fp


def raw_adult(seed: int) -> Outcome:
    """At its default tolerance, scikit-learn is the less accurate."""
    X, y = split(adult())
    encode = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_include="category")),
        remainder=StandardScaler(),
    )
    theirs = make_pipeline(encode, linear_model.LogisticRegression(solver="newton-cholesky"))
    ours = lasso.LogisticRegression(standardize=True)
    return race(partial(ours.fit, X, y), {"scikit-learn": partial(theirs.fit, X, y)})


def logistic_cv(rows: int, columns: int, seed: int) -> Outcome:
    """At its default tolerance, scikit-learn is the less accurate."""
    data = dense_classes(seed, rows, columns)
    peer = partial(linear_model.LogisticRegressionCV, scoring="neg_log_loss")
    theirs = {
        f"scikit-learn, {solver}{suffix}": partial(
            peer(solver=solver, n_jobs=jobs).fit, data.X, data.y
        )
        for solver in ("lbfgs", "newton-cholesky")
        for jobs, suffix in ((1, ""), (CORES, ", in processes"))
    }
    return race(partial(lasso.LogisticRegressionCV().fit, data.X, data.y), theirs, budget=1.5)


def sparse_groups(seed: int) -> Outcome:
    data = sparse_regression(seed, 4_000, 20_000, 0.01, n_groups=700)
    return race(partial(lasso.path, lasso.SparseGroupLasso(groups=data.groups), data.X, data.y, 10))


def _same_answer(ours: Callable[[], Any], name: str, theirs: Callable[[], Any]) -> Outcome:
    np.testing.assert_allclose(ours(), theirs(), atol=1e-5)
    return race(ours, {name: theirs})


def fixed_point_lasso(mode: str, seed: int) -> Outcome:
    data = sparse_regression(seed, 15_000, 80_000, 0.003)
    alpha = 0.1 * np.abs(data.y @ data.X).max()
    peer = linear_model.Lasso(alpha / data.y.size, fit_intercept=False, tol=1e-8)

    def ours() -> np.ndarray:
        return fp.solve(
            fp.forward_backward(fp.LeastSquares(data.X, data.y), fp.L1(alpha)), mode=mode
        ).x

    return _same_answer(ours, "scikit-learn", lambda: peer.fit(data.X, data.y).coef_)


def fixed_point_nnls(rows: int, columns: int, seed: int) -> Outcome:
    data = correlated_regression(seed, rows, columns, 0.3, columns // 2)

    def ours() -> np.ndarray:
        return fp.solve(fp.forward_backward(fp.LeastSquares(data.X, data.y), fp.NonNegative())).x

    return _same_answer(ours, "SciPy", lambda: optimize.nnls(data.X, data.y)[0])


def fixed_point_system(seed: int) -> Outcome:
    data = sparse_regression(seed, 100_000, 100_000, 1e-4)
    A = data.X + data.X.T
    A = sparse.csc_array(A + sparse.diags_array(np.ravel(abs(A).sum(axis=0)) + 1))
    theirs = partial(sparse.linalg.cg, A, data.y, rtol=1e-8, M=sparse.diags_array(1 / A.diagonal()))
    return _same_answer(
        lambda: fp.solve(fp.linear_system(A, data.y)).x, "SciPy", lambda: theirs()[0]
    )


ROWS = [
    row("`LogisticRegression` on raw Adult", "pandas", raw_adult),
    row("`LogisticRegressionCV`, 300 x 8", "NumPy", logistic_cv, 300, 8),
    row("`LogisticRegressionCV`, 20,000 x 50", "NumPy", logistic_cv, 20_000, 50),
    row("`SparseGroupLasso`, a path of ten, 4,000 x 20,000", "sparse", sparse_groups),
    row("`fp.solve`, lasso, 15,000 x 80,000", "sparse", fixed_point_lasso, "serial"),
    row("`fp.solve`, async lasso, 15,000 x 80,000", "sparse", fixed_point_lasso, "async"),
    row("`fp.solve`, non-negative, 3,000 x 600", "NumPy", fixed_point_nnls, 3_000, 600),
    row("`fp.solve`, non-negative, 100 x 20", "NumPy", fixed_point_nnls, 100, 20),
    row("`fp.solve`, 100,000 linear equations", "sparse", fixed_point_system),
]
