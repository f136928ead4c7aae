"""Each scheme against an independent answer; users' operators; failures and bad input."""

import runpy
from pathlib import Path

import numba
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import optimize, sparse
from sklearn.linear_model import Lasso, LogisticRegression

import skel
from lasso import fixedpoint as fp

rng = np.random.default_rng(0)
A = rng.standard_normal((60, 20))
b = A[:, :4].sum(axis=1) + rng.standard_normal(60)
squares = fp.LeastSquares(A, b)
EXACT = {"fit_intercept": False, "tol": 1e-13, "max_iter": 100_000}


def lasso_optimum(A, b, alpha):
    return Lasso(alpha / len(b), **EXACT).fit(A, b).coef_


def agrees(operator, expected, modes=("serial", "sync", "async"), **options):
    with skel.threads(2):
        for mode in modes:
            result = fp.solve(operator, mode=mode, tol=1e-10, **options)
            assert result.converged
            np.testing.assert_allclose(result.x, expected, atol=1e-6, err_msg=mode)


@pytest.mark.parametrize("scheme", [fp.gradient_descent, fp.resolvent, fp.reflection])
def test_schemes_for_one_function(scheme):
    agrees(scheme(squares, block_size=3), np.linalg.lstsq(A, b)[0])


@pytest.mark.parametrize("rows", [60, 10])
@pytest.mark.parametrize(
    "scheme",
    [fp.forward_backward, fp.peaceman_rachford, fp.douglas_rachford, fp.admm, fp.consensus_admm],
)
def test_schemes_for_a_sum(scheme, rows):
    operator = scheme(fp.LeastSquares(A[:rows], b[:rows]), fp.L1(4.0))
    agrees(operator, lasso_optimum(A[:rows], b[:rows], 4.0))


@pytest.mark.parametrize("rule", ["shuffle", "random", "greedy"])
def test_splitting_under_other_rules(rule):
    agrees(fp.douglas_rachford(squares, fp.NonNegative()), optimize.nnls(A, b)[0], rule=rule)


def test_admm_takes_the_steps_of_the_textbook():
    z, u = np.zeros(20), np.zeros(20)
    for _ in range(4):
        x = np.linalg.solve(A.T @ A + 30 * np.eye(20), A.T @ b + 30 * (z - u))
        z = np.sign(x + u) * np.maximum(np.abs(x + u) - 4 / 30, 0)
        u += x - z
    with pytest.warns(fp.NotConverged):
        result = fp.solve(fp.admm(squares, fp.L1(4.0), rho=30), mode="sync", max_iter=4)
    np.testing.assert_allclose(result.x, z, atol=1e-12)


def test_admm_with_a_matrix_matches_the_dual_of_total_variation():
    D, signal = np.diff(np.eye(30), axis=0), b[:30]
    dual = optimize.lsq_linear(D.T, signal, (-0.7, 0.7), method="bvls").x
    operator = fp.admm(
        fp.LeastSquares(sparse.eye_array(30), signal), fp.L1(0.7), sparse.csr_array(D)
    )
    agrees(operator, signal - D.T @ dual)


def test_consensus_admm_on_each_back_end(runtime):
    result = fp.solve(fp.consensus_admm(squares, fp.L1(4.0), parts=5), mode="async", tol=1e-9)
    np.testing.assert_allclose(result.x, lasso_optimum(A, b, 4.0), atol=1e-6)


def test_consensus_admm_for_a_logistic_model():
    peer = LogisticRegression(C=0.2, l1_ratio=1, solver="saga", **EXACT).fit(A[:, :6], b > 0)
    operator = fp.consensus_admm(fp.Logistic(A[:, :6], b > 0), fp.L1(5.0))
    agrees(operator, peer.coef_[0], modes=["serial"])


def test_basis_pursuit_matches_a_linear_program():
    wide = A[:8]
    parts = optimize.linprog(np.ones(40), A_eq=np.hstack([wide, -wide]), b_eq=b[:8]).x
    operator = fp.douglas_rachford(fp.AffineSet(wide, b[:8]), fp.L1(), 0.3)
    agrees(operator, parts[:20] - parts[20:], modes=["serial"])


def test_alternating_projections():
    planes = fp.AffineSet(A[:3], b[:3]), fp.AffineSet(A[3:6], b[3:6])
    nearest = np.linalg.pinv(A[:6]) @ b[:6]
    agrees(fp.alternating_projections(*planes), nearest, modes=["serial"])
    sets = fp.Ball(np.ones(20), 4.0), fp.HalfSpace(A[0], -3.0), fp.Box(0, 1), planes[1]
    with skel.threads(2):
        x = fp.solve(fp.alternating_projections(*sets, block_size=5), mode="async", tol=1e-10).x
    excess = np.linalg.norm(x - 1) - 4, A[0] @ x + 3, -x.min(), x.max() - 1
    assert max(*excess, *np.abs(A[3:6] @ x - b[3:6])) < 1e-7


def test_any_scalar_function_of_an_affine_map():
    smooth = fp.OfAffine(A, b, lambda e: np.sqrt(1 + e**2), lambda e: e / np.sqrt(1 + e**2), 1.0)
    tight = {"ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15}
    peer = optimize.least_squares(
        lambda x: A @ x - b, np.zeros(20), lambda x: A, loss="soft_l1", **tight
    )
    agrees(fp.gradient_descent(smooth), peer.x)


def test_weights_and_a_free_intercept():
    weights = np.arange(60) % 3
    f = fp.LeastSquares(np.column_stack([A, np.ones(60)]), b - 5, weights)
    peer = Lasso(4 / 60, positive=True, tol=1e-13).fit(A, b - 5, weights)
    operator = fp.forward_backward(f, fp.L1(4.0, positive=True), free=1)
    agrees(operator, [*peer.coef_, peer.intercept_], x0=np.full(21, -3.0), eta=0.8)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 99), st.booleans(), st.integers(1, 4))
def test_optimality_whatever_the_shape_and_the_units(n, m, seed, is_sparse, workers):
    random = np.random.default_rng(seed)
    scales = 10.0 ** random.integers(-4, 5, m)
    unit = random.standard_normal((n, m)) * (random.random((n, m)) < 0.6)
    matrix = sparse.coo_array(unit * scales) if is_sparse else unit * scales
    operator = fp.forward_backward(fp.LeastSquares(matrix, b[:n]), fp.L1(0.3 * scales))
    with skel.threads(workers):
        x = fp.solve(operator, mode="async", tol=1e-10).x * scales
    pull = unit.T @ (b[:n] - unit @ x)
    assert np.abs(pull).max() < 0.3 + 1e-6
    np.testing.assert_allclose(pull[x != 0], 0.3 * np.sign(x[x != 0]), atol=1e-6)


@pytest.mark.parametrize(
    "compile", [lambda function: function, numba.njit], ids=["python", "numba"]
)
def test_users_own_functions(compile):
    def coordinate(i, x, errors, A):
        return x[i] - (A[:, i] * errors).sum() / (A[:, i] * A[:, i]).sum()

    def update(i, change, errors, A):
        for row in range(errors.size):
            errors[row] += change * A[row, i]

    operator = fp.coordinatewise(
        compile(coordinate),
        5,
        cache=lambda x, A: A @ x - b,
        update=compile(update),
        args=(A[:, :5],),
    )
    agrees(operator, np.linalg.lstsq(A[:, :5], b)[0])


class Affine(fp.Operator):
    def __init__(self, matrix, offset):
        super().__init__(len(offset), block_size=2)
        self.matrix, self.offset = np.array(matrix, float), np.array(offset, float)

    def block(self, k, x, cache):
        return self.matrix[self.span(k)] @ x + self.offset[self.span(k)]


def test_a_rotation_is_averaged_until_it_converges():
    agrees(Affine([[0, -1], [1, 0]], [2, 0]), [1, 1])


@pytest.mark.parametrize("mode", ["serial", "sync", "async"])
def test_a_step_that_is_too_long_is_shortened(mode):
    with skel.threads(2):
        result = fp.solve(fp.forward_backward(squares, fp.L1(4.0), step=1e6), mode=mode, tol=1e-14)
    np.testing.assert_allclose(result.x, lasso_optimum(A, b, 4.0), atol=1e-6)
    assert result.history[-1].step < 1e-6


@pytest.mark.parametrize(
    "operator",
    [
        Affine([[3, 0], [0, 3]], [1, 1]),
        Affine(np.eye(2), [1, 1]),
        fp.linear_system([[1, 5], [5, 1]], [1, 2]),
        fp.coordinatewise(lambda i, x, cache: 1.0 if x[i] == 0 else np.nan, 3),
        fp.alternating_projections(fp.Ball([0, 0], 1), fp.Box(2, 3)),
    ],
    ids=["repelling", "no fixed point", "indefinite", "nan", "disjoint"],
)
def test_a_run_that_does_not_converge_says_so(operator):
    with pytest.warns(fp.NotConverged, match="did not converge"):
        result = fp.solve(operator)
    assert not result.converged and np.isfinite(result.x).all()


BOX = fp.Box(0.1, 0.8)
WITH_A_STEP = {
    "forward-backward": lambda step: fp.forward_backward(squares, BOX, step),
    "douglas-rachford": lambda step: fp.douglas_rachford(squares, BOX, step),
    "peaceman-rachford": lambda step: fp.peaceman_rachford(squares, BOX, step),
    "admm": lambda step: fp.admm(squares, BOX, np.eye(20), rho=1 / step),
    "consensus": lambda step: fp.consensus_admm(squares, BOX, rho=1 / step, parts=2),
    "descent": lambda step: fp.gradient_descent(squares, step),
    "resolvent": lambda step: fp.resolvent(squares, step),
    "reflection": lambda step: fp.reflection(squares, step),
}


@pytest.mark.filterwarnings("ignore::lasso.fixedpoint.NotConverged")
@pytest.mark.parametrize("step", [1e-300, 1e-30, 1e-12, 0.008, 0.025, 1e12])
@pytest.mark.parametrize("name", WITH_A_STEP)
def test_no_step_can_fake_convergence(name, step):
    bounds = (0.1, 0.8) if name in list(WITH_A_STEP)[:5] else (-np.inf, np.inf)
    expected, operator = optimize.lsq_linear(A, b, bounds, "bvls").x, WITH_A_STEP[name](step)
    for start in (0.0, 0.5):
        result = fp.solve(operator, np.full(operator.size, start), max_iter=300)
        assert result.converged == np.allclose(result.x, expected, atol=1e-6)
        assert result.converged or step not in (0.008, 0.025)


def test_rounding_cannot_fake_convergence():
    creeping = fp.coordinatewise(lambda i, x, cache: x[i] + 1e-30 * (2 - x[i]), 3)
    for operator, start in (creeping, np.ones(3)), (Affine(np.eye(2), [1, 1]), [1e20, 1e20]):
        with pytest.warns(fp.NotConverged, match="rounding hides"):
            assert not fp.solve(operator, start).converged


@pytest.mark.parametrize("mode", ["serial", "sync", "async"])
@pytest.mark.parametrize(
    "operator",
    [
        fp.gradient_descent(fp.Quadratic([[1, 1], [1, 1]], [1, 0])),
        fp.gradient_descent(fp.Quadratic([[1, 2], [2, 1]], [1, 0])),
        fp.forward_backward(fp.Quadratic(A[:5].T @ A[:5], b[:20]), fp.L1(0.01)),
        fp.douglas_rachford(fp.Quadratic([[1, -1], [-1, 1]], [1, 0]), fp.NonNegative()),
        fp.douglas_rachford(fp.Ball([0, 0], 1), fp.Box(2, 3)),
        fp.gradient_descent(squares, 1e-30),
    ],
    ids=["flat", "saddle", "low rank", "split", "infeasible", "short step"],
)
def test_a_hopeless_run_ends_early(operator, mode):
    with skel.serial(), pytest.warns(fp.NotConverged, match="no fixed point|without bound"):
        assert fp.solve(operator, mode=mode).sweeps < 1500


def test_a_run_can_go_on_from_the_last():
    operator, seen = fp.douglas_rachford(squares, fp.L1(4.0)), []
    first = fp.solve(operator, callback=lambda x, check: seen.append(check))
    assert seen == first.history and first.history.to_frame().residual.iloc[-1] <= 1e-8
    assert fp.solve(operator, first.iterate).sweeps == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fp.LeastSquares(A, b[:5]), r"b must be of shape \(60,\)"),
        (lambda: fp.LeastSquares(b, b), "must be a real matrix"),
        (lambda: fp.LeastSquares(A * np.nan, b), "A holds NaN"),
        (lambda: fp.Logistic(A, b), "only -1 and 1"),
        (lambda: fp.Quadratic(A[:20], b[:20]), "symmetric"),
        (lambda: fp.linear_system(A, b), "square"),
        (lambda: fp.linear_system([[1, 1], [1, 0]], [1, 1]), "diagonal, in row 1"),
        (lambda: fp.gradient_descent(squares, 0), "step must be a positive"),
        (lambda: fp.douglas_rachford(squares, fp.L1(), -1), "step must be a positive"),
        (lambda: fp.admm(squares, fp.L1(), rho=np.nan), "rho must be a positive"),
        (lambda: fp.admm(squares, fp.L1(), np.eye(3)), "D has 3 columns"),
        (lambda: fp.admm(squares, fp.Ball([0], 1)), "differ in their number"),
        (lambda: fp.resolvent(fp.L1()), "give size="),
        (lambda: fp.AffineSet(A, b), "no solution"),
        (lambda: fp.Box(1, 0), "lower <= upper"),
        (lambda: fp.forward_backward(squares, fp.L1(-1)), "alpha >= 0"),
        (lambda: fp.forward_backward(squares, fp.L1([1, 2])), "2 weights for 20"),
        (lambda: fp.forward_backward(squares, fp.Box([0, 0], 1)), "2 bounds for 20"),
        (lambda: fp.forward_backward(squares, fp.GroupL1(1, [3, 4])), "cover 7 columns"),
        (lambda: fp.GroupL1(1, [23, -3]), "sizes must list"),
        (lambda: fp.GroupL1(1, [20, 0]), "sizes must list"),
        (lambda: fp.GroupL1(1, [7.5, 12.5]), "sizes must list"),
        (lambda: fp.GroupL1(1, [20], l1_ratio=2), "l1_ratio must be"),
        (lambda: fp.solve(fp.resolvent(squares), np.zeros(3)), "x0 must be of shape"),
        (lambda: fp.solve(fp.resolvent(squares), eta=1.5), "eta must be"),
        (lambda: fp.solve(fp.resolvent(squares), rule="best"), "rule must be one of"),
        (lambda: fp.solve(fp.resolvent(squares), staleness=-1), "staleness must be"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_example(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "fixed_points.py"))
    *lassos, ranks = capsys.readouterr().out.splitlines()
    assert len({line.split(": ")[1] for line in lassos}) == 1 and ranks.endswith("1.000000")
