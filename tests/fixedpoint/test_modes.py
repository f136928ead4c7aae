"""Every rule in every mode, against answers from scikit-learn, SciPy and NumPy."""

import functools
import itertools
import os
import signal

import numpy as np
import pytest
from scipy import optimize, sparse
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.svm import LinearSVC

import skel
from lasso import fixedpoint as fp
from lasso.fixedpoint.board import Board, with_logs
from lasso.fixedpoint.operators import Pace

RULES = ["cyclic", "shuffle", "random", "greedy"]
MODES = [
    {"mode": "serial"},
    {"mode": "sync"},
    {"mode": "sync", "batch": 4},
    {"mode": "async", "staleness": 0},
    {"mode": "async", "staleness": 2},
    {"mode": "async", "staleness": None},
]

rng = np.random.default_rng(0)
A = (rng.standard_normal((80, 12)) + 0.3 * rng.standard_normal((80, 1))) * (
    rng.random((80, 12)) < 0.6
)
S = sparse.csr_array(A)
b = A @ np.repeat([1.0, 0, -0.7, 0], 3) + 0.5 * rng.standard_normal(80)
y = np.sign(b + rng.standard_normal(80))
M = rng.uniform(-1, 1, (12, 12)) + np.diag(rng.choice([-13, 13], 12))


def group_lasso_optimum(alpha):
    """Plain proximal gradient descent, for long."""
    x, step = np.zeros(12), 1 / np.linalg.norm(A, 2) ** 2
    for _ in range(2000):
        v = (x - step * A.T @ (A @ x - b)).reshape(4, 3)
        lengths = np.linalg.norm(v, axis=1, keepdims=True)
        x = (v * np.maximum(1 - step * alpha * np.sqrt(3) / lengths, 0)).ravel()
    return x


@functools.cache
def problem(name):
    exact = {"fit_intercept": False, "tol": 1e-12, "max_iter": 100_000}
    match name:
        case "lasso" | "sparse lasso" | "gram lasso":
            f = fp.LeastSquares(S if name == "sparse lasso" else A, b)
            operator = fp.forward_backward(f.gram() if name == "gram lasso" else f, fp.L1(8.0))
            return operator, Lasso(8.0 / 80, **exact).fit(A, b).coef_
        case "group lasso":
            operator = fp.forward_backward(fp.LeastSquares(A, b), fp.GroupL1(8.0, [3] * 4))
            return operator, group_lasso_optimum(8.0)
        case "logistic":
            peer = LogisticRegression(C=0.5, l1_ratio=1, solver="saga", **exact).fit(A, y)
            return fp.forward_backward(fp.Logistic(S, y), fp.L1(2.0)), peer.coef_[0]
        case "hinge":
            peer = LinearSVC(C=0.25, dual=False, **exact).fit(A, y)
            return fp.forward_backward(fp.SquaredHinge(A, y), fp.ElasticNet(4, 0)), peer.coef_[0]
        case "box":
            peer = optimize.lsq_linear(A, b, (0.05, 0.8), method="bvls")
            return fp.forward_backward(fp.LeastSquares(A, b), fp.Box(0.05, 0.8)), peer.x
        case "system":
            return fp.linear_system(sparse.csr_array(M), b[:12]), np.linalg.solve(M, b[:12])


NAMES = ["lasso", "sparse lasso", "gram lasso", "group lasso", "logistic", "hinge", "box", "system"]


def check(name, **settings):
    operator, expected = problem(name)
    result = fp.solve(operator, tol=1e-9, **settings)
    assert result.converged, settings
    np.testing.assert_allclose(result.x, expected, atol=1e-6, err_msg=str(settings))
    assert (result.x == 0).tolist() == (expected == 0).tolist()
    return result


@pytest.mark.parametrize("name", NAMES)
def test_every_rule_in_every_mode_reaches_the_optimum(name):
    with skel.threads(2):
        for rule, mode in itertools.product(RULES, MODES):
            check(name, rule=rule, **mode)


@pytest.mark.parametrize(("name", "rule"), list(zip(NAMES, RULES * 2, strict=True)))
def test_async_on_dask_processes(on_dask, name, rule):
    result = check(name, rule=rule, mode="async", staleness=2)
    assert max(result.delays) > 0 and max(result.lags) <= 2


def test_sync_gives_the_same_iterates_everywhere(runtime):
    """The step is the inverse Lipschitz constant of all coordinates, each in its own units."""
    scales = np.linalg.norm(A, axis=0)
    with pytest.warns(fp.NotConverged):
        result = fp.solve(fp.gradient_descent(fp.LeastSquares(A, b)), mode="sync", max_iter=3)
    step, x = result.history[-1].step, np.zeros(12)
    for _ in range(3):
        x = x - step * A.T @ (A @ x - b) / scales**2
    np.testing.assert_allclose(result.x, x, rtol=1e-12)
    assert step == pytest.approx(1 / np.linalg.norm(A / scales, 2) ** 2, rel=0.05)


@pytest.mark.parametrize("rule", ["cyclic", "greedy"])
def test_serial_updates_are_those_of_the_textbook(rule):
    x, bound = np.zeros(12), (A**2).sum(axis=0) / 4
    for turn in range(24):
        move = A.T @ (y / (1 + np.exp(y * (A @ x)))) / bound
        i = turn % 12 if rule == "cyclic" else np.argmax(np.abs(move) * np.sqrt(bound))
        x[i] += 0.7 * move[i]
    with pytest.warns(fp.NotConverged, match="max_iter"):
        operator = fp.gradient_descent(fp.Logistic(A, y))
        result = fp.solve(operator, rule=rule, eta=0.7, batch=1, max_iter=2)
    np.testing.assert_allclose(result.x, x, rtol=1e-10)


def test_the_step_allows_for_the_measured_delay():
    wide = sparse.random_array((300, 900), density=0.03, rng=1)
    f = fp.LeastSquares(wide, wide @ np.ones(900))
    operator = fp.forward_backward(f, fp.ElasticNet(1.0, 0.1))
    with skel.threads(3):
        history = fp.solve(operator, mode="async", rule="random").history
    assert operator.coupling > 1
    for before, after in itertools.pairwise(history):
        assert after.step < 1 / (1 + 2 * operator.coupling * before.delay / 30)


def test_threads_lose_none_of_each_others_updates():
    """Each posts far more than a log keeps, and still ends with the other's x and its cache."""
    f = fp.LeastSquares(sparse.csc_array(np.tile(A[:4], 2000)), b[:4])
    operator, start = fp.gradient_descent(f), np.zeros(f.size)
    state, pace = with_logs(start, 2), Pace(caution=1e-6)
    own = [
        (start.copy(), b[:4].copy(), pace, Board.over(state, f.size, me, f.size)) for me in (0, 1)
    ]
    halves = [np.tile(half, 10) for half in np.split(np.arange(f.size), 2)]
    with skel.threads(2):
        skel.map(lambda me: operator.sweep(halves[me], *own[me]))([0, 1])
    for x, cache, *rest in own:
        operator.sweep(np.arange(0), x, cache, *rest)
        assert x.tolist() == state[: f.size].tolist() and np.count_nonzero(x) > f.size / 2
        np.testing.assert_allclose(cache, b[:4] - f.matrix @ x, atol=1e-9)


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_many_agents_on_columns_that_are_nearly_alike(form):
    alike = A + 3 * np.random.default_rng(2).standard_normal((80, 1))
    with skel.threads(6):
        result = fp.solve(fp.gradient_descent(fp.LeastSquares(form(alike), b)), mode="async")
    np.testing.assert_allclose(result.x, np.linalg.lstsq(alike, b)[0], atol=1e-5)


def test_a_run_survives_killed_workers(tmp_path):
    def coordinate(i, x, cache):
        mark = tmp_path / str(i)
        if i in (0, 11) and abs(b[:12] - M @ x).max() < 10.0 ** -(2 + i // 3) and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return x[i] + (b[i] - M[i] @ x) / M[i, i]

    with skel.processes(2):
        result = fp.solve(fp.coordinatewise(coordinate, 12), mode="async", staleness=1, tol=1e-10)
    assert result.converged and result.restarts >= 1 and len(list(tmp_path.iterdir())) == 2
    np.testing.assert_allclose(result.x, np.linalg.solve(M, b[:12]), atol=1e-9)
