"""Every solver, penalty, splitting and back end, judged by the oracle's duality gap."""

import tracemalloc
import warnings
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import sparse
from sklearn import linear_model
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import lasso
import skel
from lasso.designs import Design
from tests.lasso.oracle import exact_excess, gap, models, objective_and_gap, problem

pytestmark = pytest.mark.filterwarnings("error")

PENALTIES = list(models(4))
SOLVERS = ["auto", "shotgun", "nesterov"]
TOL = 1.01e-6


@pytest.mark.parametrize("split", ["rows", "columns", "grid"])
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("density", [None, 0.3])
def test_all_solvers_reach_the_same_objective(density, penalty, solver, split):
    X, y = problem(density=density)
    with skel.serial():
        model = models(60, 0.2, solver=solver, split=split)[penalty].fit(X, y)
    objective, share = objective_and_gap(model, X, y)
    assert share <= TOL
    assert model.dual_gap_ == pytest.approx(share, abs=1e-9)
    assert model.history_[-1].objective == pytest.approx(objective, rel=1e-10)
    assert 0 < np.count_nonzero(model.coef_) < 60


@pytest.mark.parametrize(
    ("solver", "penalty", "split", "shape", "density"),
    [
        ("auto", "lasso", "columns", (60, 900), None),
        ("auto", "group", "grid", (200, 900), 0.2),
        ("auto", "elastic-net", "rows", (300, 12), 0.5),
        ("shotgun", "sparse-group", "columns", (200, 8), None),
        ("nesterov", "group", "grid", (200, 8), 0.5),
    ],
)
def test_each_back_end_repeats_the_serial_answer(runtime, solver, penalty, split, shape, density):
    X, y = problem(*shape, density=density)
    model = models(shape[1], 0.05, solver=solver, split=split)[penalty]
    coef = model.fit(X, y).coef_
    assert gap(model, X, y) <= TOL
    with skel.serial():
        np.testing.assert_array_equal(model.fit(X, y).coef_, coef)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    shape=st.tuples(st.integers(4, 30), st.integers(1, 30)),
    seed=st.integers(0, 1000),
    penalty=st.sampled_from(PENALTIES),
    alpha=st.sampled_from([0.003, 0.1, 1.0, 100.0]),
    switches=st.tuples(*[st.booleans()] * 7),
)
def test_any_combination_of_options_is_optimal(shape, seed, penalty, alpha, switches):
    positive, intercept, standardize, weighted, unequal, as_sparse, as_large = switches
    X, y = problem(*shape, seed=seed, rho=0.5)
    rng = np.random.default_rng(seed)
    model = models(shape[1], alpha, positive=positive, standardize=standardize)[penalty]
    n_groups = len(set(getattr(model, "groups", range(shape[1]))))
    penalty_weights = rng.choice([0, 0.5, 1, 3], n_groups) if unequal else None
    model.set_params(fit_intercept=intercept, penalty_weights=penalty_weights)
    weights = np.append([1, 2], rng.integers(0, 4, shape[0] - 2)) if weighted else None
    model.set_params(split="columns" if seed % 2 else "auto")
    with mock.patch("lasso.designs.design.SMALL", 0 if as_large else 1000):
        model.fit(sparse.csr_array(X) if as_sparse else X, y, weights)
    assert -1e-9 <= gap(model, X, y, weights) <= TOL
    assert not positive or model.coef_.min() >= 0


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("positive", [False, True])
def test_weights_and_constraints_hold_in_every_solver(solver, penalty, positive):
    X, y = problem(60, 20, density=0.5)
    model = models(20, solver=solver, positive=positive, standardize=True)[penalty]
    model.penalty_weights = np.arange(len(set(getattr(model, "groups", range(20))))) % 3
    weights = np.arange(60) % 4
    assert gap(model.fit(X, y, weights), X, y, weights) <= TOL


@pytest.mark.parametrize("shape", [(50, 200), (200, 20), (80, 700)])
@pytest.mark.parametrize("name", ["Lasso", "ElasticNet"])
@pytest.mark.parametrize("options", [{}, {"positive": True}, {"fit_intercept": False}])
def test_coefficients_match_scikit_learn(shape, name, options):
    X, y = problem(*shape)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    ours = getattr(lasso, name)(0.1, **options).fit(X, y, weights)
    peer = getattr(linear_model, name)(0.1, tol=1e-13, max_iter=10**5, **options).fit(X, y, weights)
    np.testing.assert_allclose(ours.coef_, peer.coef_, atol=3e-5)
    assert ours.intercept_ == pytest.approx(peer.intercept_, abs=1e-4)


@pytest.mark.parametrize("shape", [(30, 10), (30, 800)])
def test_a_ridge_alone_matches_its_closed_form(shape):
    X, y = problem(*shape)
    model = lasso.ElasticNet(0.3, l1_ratio=0, tol=1e-14).fit(X, y)
    peer = linear_model.Ridge(0.3 * len(y)).fit(X, y)
    np.testing.assert_allclose(model.coef_, peer.coef_, atol=1e-6)


@pytest.mark.parametrize("split", ["rows", "columns"])
@pytest.mark.parametrize("alpha", [0.0, 1e-9, 1e-20])
def test_no_penalty_gives_least_squares(alpha, split):
    X, y = problem(80, 15, rho=0.99)
    expected = np.linalg.lstsq(np.column_stack([X, np.ones(80)]), y)[0]
    model = lasso.Lasso(alpha, split=split).fit(X, y)
    np.testing.assert_allclose([*model.coef_, model.intercept_], expected, atol=1e-6)


def test_no_penalty_on_more_columns_than_a_gram_matrix_suits():
    rng = np.random.default_rng(0)
    X, y = sparse.random_array((4000, 1300), density=0.01, rng=rng), rng.standard_normal(4000)
    model = lasso.Lasso(0.0, fit_intercept=False).fit(X, y)
    best = sparse.linalg.lsqr(X, y, atol=1e-12, btol=1e-12)[0]
    excess = (np.sum((y - X @ model.coef_) ** 2) - np.sum((y - X @ best) ** 2)) / (y @ y)
    assert model.dual_gap_ == pytest.approx(excess, abs=1e-12)


def test_no_penalty_with_positive_is_non_negative_least_squares():
    X, y = problem(50, 20, rho=0.7)
    peer = linear_model.LinearRegression(positive=True).fit(X, y)
    np.testing.assert_allclose(
        lasso.Lasso(0.0, positive=True).fit(X, y).coef_, peer.coef_, atol=1e-7
    )


def hard_design(kind, n, p):
    rng = np.random.default_rng(3)
    X = rng.standard_normal((n, p))
    match kind:
        case "equicorrelated":
            return 0.03 * X + X[:, :1]
        case "random walk":
            return X.cumsum(axis=1)
        case "badly scaled":
            return X * 10.0 ** rng.uniform(-4, 4, p)
        case "large means":
            return X + 1e5
        case "near copies":
            return np.tile(X[:, : p // 4], 4) + 1e-4 * X
        case "copies":
            return np.tile(X[:, : p // 4], 4)
        case "powers":
            return rng.uniform(0, 2, (n, 1)) ** np.linspace(1, 9, p)


KINDS = ["equicorrelated", "random walk", "badly scaled", "large means", "near copies", "copies"]


@pytest.mark.parametrize("kind", [*KINDS, "powers"])
@pytest.mark.parametrize("shape", [(60, 400), (200, 40)])
@pytest.mark.parametrize("penalty", ["lasso", "sparse-group"])
def test_a_path_converges_on_hard_designs(kind, shape, penalty):
    X = hard_design(kind, *shape)
    y = ((X - X.mean(axis=0)) / X.std(axis=0))[:, :8] @ np.linspace(-1, 2, 8)
    y += 0.3 * np.random.default_rng(4).standard_normal(len(y))
    model = models(shape[1])[penalty]
    path = lasso.path(model, X, y, alphas=np.geomspace(1, 0.003, 12))
    for at in (5, 11):
        model.alpha, model.coef_ = path.alphas[at], path.coefs[at]
        model.intercept_ = path.intercepts[at]
        assert gap(model, X, y) <= 2 * TOL


@pytest.mark.parametrize("kind", [*KINDS, "powers"])
@pytest.mark.parametrize("shape", [(60, 400), (200, 40)])
@pytest.mark.parametrize("penalty", PENALTIES)
def test_a_default_fit_converges_on_hard_designs(kind, shape, penalty):
    X = hard_design(kind, *shape)
    y = ((X - X.mean(axis=0)) / X.std(axis=0))[:, :8] @ np.linspace(-1, 2, 8)
    y += 0.3 * np.random.default_rng(4).standard_normal(len(y))
    model = models(shape[1], 0.003)[penalty]
    assert gap(model.fit(X, y), X, y) <= 2 * TOL
    assert model.n_iter_ < 100


@pytest.mark.parametrize("shape", [(200, 200), (400, 120)])
def test_nearly_collinear_groups_leave_promptly(shape):
    X = hard_design("powers", *shape)
    y = X[:, 5] - X[:, 30] + 0.01 * np.random.default_rng(4).standard_normal(len(X))
    model = models(shape[1], 4e-5)["group"].fit(X, y)
    assert gap(model, X, y) <= TOL
    assert model.n_iter_ < 20


@pytest.mark.parametrize("split", ["rows", "columns"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_huge_units_and_offsets_do_not_keep_the_gap_open(form, split):
    X, y = problem(200, 10)
    units, offsets = np.ones(10), np.zeros(10)
    units[0], offsets[1] = 1e13, 1.7e9
    model = lasso.Lasso(0.01, split=split).fit(form(X * units + offsets), y)
    expected = lasso.Lasso(0.01, penalty_weights=1 / units).fit(X, y)
    np.testing.assert_allclose(model.coef_ * units, expected.coef_, atol=1e-5)


@pytest.mark.parametrize("penalty", PENALTIES)
def test_allowing_for_rounding_never_widens_the_gap(penalty):
    X, y = problem(30, 12)
    model = models(12, 0.02, fit_intercept=False)[penalty].fit(X + 1e4, y)
    assert model.dual_gap_ <= 1e-7
    assert gap(model, X + 1e4, y) <= TOL


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("row", [0, 5])
@pytest.mark.parametrize("first_weight", [1, 0])
@pytest.mark.parametrize("n", [30, 3000])
def test_a_wild_row_does_not_blur_the_answer(n, first_weight, row, form):
    X, y = problem(n, 12, rho=0.9999)
    X[row] = 99_999
    model = lasso.Lasso(0.001, penalty_weights=[first_weight] + [1] * 11)
    by_columns = clone(model).set_params(split="columns").fit(X, y)
    ceiling = objective_and_gap(by_columns, X, y)[0] + TOL * y.var() / 2
    assert objective_and_gap(model.fit(form(X), y), X, y)[0] <= ceiling
    path = lasso.path(model, form(X), y, alphas=[0.01, 0.001])
    model.coef_, model.intercept_ = path.coefs[-1], path.intercepts[-1]
    assert objective_and_gap(model, X, y)[0] <= ceiling


def test_folds_that_go_back_to_the_rows_use_only_their_own():
    X, y = problem(60, 12, rho=0.9999)
    X[[0, 59]] = 99_999
    train, test = np.arange(30), np.arange(30, 59)
    found = lasso.LassoCV(alphas=[0.001], cv=[(train, test)]).fit(X, y).mse_path_
    errors = lasso.Lasso(0.001, split="columns").fit(X[train], y[train]).predict(X[test]) - y[test]
    assert found.item() == pytest.approx(np.mean(errors**2), rel=1e-3)


@pytest.mark.parametrize("shape", [(40, 100), (3000, 20)])
def test_a_gram_matrix_that_is_all_rounding_cannot_make_a_fit_run_off(shape):
    X, y = problem(*shape)
    X[0] = 99_999_999
    with pytest.warns(ConvergenceWarning):
        model = lasso.Lasso(0.001, max_iter=5).fit(X, y)
    assert objective_and_gap(model, X, y)[0] <= y.var() / 2


@pytest.mark.parametrize("split", ["rows", "columns"])
@pytest.mark.parametrize("mean", [1e5, 1e6, 1e7])
@pytest.mark.parametrize(("shape", "seed"), [((30, 12), 3), ((30, 12), 4), ((20, 30), 0)])
def test_huge_means_without_an_intercept_are_certified_truly(shape, seed, mean, split):
    X, y = problem(*shape, seed=seed)
    model = lasso.Lasso(0.02, fit_intercept=False, split=split).fit(X + mean, y)
    assert exact_excess(model, X + mean, y) <= model.dual_gap_ + 1e-14 <= TOL


@pytest.mark.parametrize("penalty", PENALTIES)
def test_huge_means_without_an_intercept_do_not_warn(penalty):
    X, y = problem(30, 12)
    assert models(12, 0.02, fit_intercept=False)[penalty].fit(X + 1e7, y).dual_gap_ <= TOL


@pytest.mark.parametrize("shape", [(40, 100), (2000, 50)])
def test_huge_means_in_many_columns_do_not_warn(shape):
    X, y = problem(*shape, seed=5)
    assert lasso.Lasso(0.02, fit_intercept=False).fit(X + 1e7, y).dual_gap_ <= TOL


@pytest.mark.parametrize("solver", ["shotgun", "nesterov"])
def test_first_order_solvers_do_not_diverge_on_correlated_columns(solver):
    X, y = problem(40, 64, rho=0.98)
    model = lasso.Lasso(0.1, solver=solver, max_iter=150)
    with pytest.warns(ConvergenceWarning):
        model.fit(X, y)
    objectives = np.array([check.objective for check in model.history_])
    assert objectives[-1] < 0.1 * objectives[0]
    assert solver == "nesterov" or (np.diff(objectives) <= 0).all()


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_fit_that_is_cut_short_warns_with_its_gap(solver):
    X, y = problem(100, 900, rho=0.5)
    with pytest.warns(ConvergenceWarning, match="raise max_iter from 1") as caught:
        model = lasso.Lasso(0.01, solver=solver, max_iter=1).fit(X, y)
    assert model.n_iter_ == 1
    assert model.dual_gap_ == pytest.approx(gap(model, X, y))
    assert f"gap of {model.dual_gap_:.3g}" in str(caught[0].message)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_tolerance_of_zero_ends_at_rounding_error(solver):
    X, y = problem(60, 8)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = lasso.Lasso(0.05, tol=0, solver=solver).fit(X, y)
    assert gap(model, X, y) < 1e-12
    assert model.n_iter_ < 5000


GROUPS = [0, 1, 1, 2, 3, 0, 3, 1]


@pytest.mark.parametrize(
    ("model", "expected"),  # by skglm 0.5, at a tolerance of 1e-13
    [
        (lasso.Lasso(0.2), [1.2019159, -1.4646954, 0, 0.1373671, 0, -0.064891, 0, 0]),
        (
            lasso.ElasticNet(0.2, 0.6),
            [1.1954416, -1.4154583, 0, 0.1897854, -0.0278072, -0.102632, 0, 0],
        ),
        (
            lasso.Lasso(0.2, penalty_weights=np.arange(8) % 3),
            [1.459361, -1.1812631, 0, 0.1998091, 0, 0, -0.7110308, 0],
        ),
        (
            lasso.GroupLasso(0.2, GROUPS),
            [1.2621125, -1.163083, -0.1745125, 0.1109133, 0, -0.177931, 0, 0.0273174],
        ),
        (lasso.GroupLasso(0.2, GROUPS, positive=True), [0.6889527, 0, 0, 0, 0, 0, 0, 0]),
        (
            lasso.SparseGroupLasso(0.2, 0.4, GROUPS, fit_intercept=False),
            [1.3243907, -1.3901135, -0.3518873, 0.40722, 0, 0.0361574, 0, -0.0346451],
        ),
    ],
)
def test_coefficients_match_skglm(model, expected):
    rng = np.random.RandomState(0)
    X = rng.randn(12, 8) + rng.randn(12, 1)
    y = X[:, :4] @ [1, -2, 0.5, 0.2] + rng.randn(12)
    np.testing.assert_allclose(model.fit(X, y).coef_, expected, atol=2e-7)


def peak_of(model, X, y):
    """The extra bytes of a fit, once its kernels are loaded."""
    with skel.serial():
        model.fit(X, y)
        tracemalloc.start()
        try:
            model.fit(X, y)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()


def crowded_problem(n, p):
    """Most columns matter."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, p)) * rng.uniform(1, 2, p) + rng.uniform(-9, 9, p)
    return X, X @ rng.standard_normal(p) + rng.standard_normal(n)


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("solver", ["auto", "async"])
def test_all_columns_can_be_worked_on_in_their_rows(solver, penalty):
    X, y = crowded_problem(700, 101)
    weights = np.random.default_rng(1).integers(3, size=y.size)
    model = models(101, 0.001, split="columns", standardize=True, solver=solver)[penalty]
    assert gap(model.fit(X, y, weights), X, y, weights) <= TOL


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_working_on_all_columns_takes_one_copy_in_single_precision(dtype):
    X, y = crowded_problem(3000, 500)
    X, model = X.astype(dtype), lasso.Lasso(0.1, split="columns")
    assert peak_of(model, X, y) < 4 * X.size + 0.3 * X.nbytes
    assert np.count_nonzero(model.coef_) > 400


@pytest.mark.parametrize(
    ("model", "takes_all"),
    [
        (lasso.Lasso(0.06, split="columns"), True),
        (lasso.Lasso(0.06, solver="async"), False),
        (lasso.LogisticRegression(C=0.12, l1_ratio=1, groups=np.arange(200) // 2), False),
    ],
)
def test_only_a_fit_that_packs_its_columns_once_takes_spare_ones(model, takes_all):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((350, 200))
    y = X[:, :90].sum(axis=1)
    with mock.patch.object(Design, "columns", autospec=True, side_effect=Design.columns) as spy:
        model.fit(X, y > 0 if hasattr(model, "C") else y)
    most = max(call.args[1].size for call in spy.call_args_list)
    assert most > 80 and (most == 200) == takes_all


@pytest.mark.parametrize("seed", range(8))
def test_least_squares_on_multiples_of_one_column_converges(seed):
    X, y = problem(600, 40, seed=seed)
    X[:, 1::2] = X[:, :1] * np.random.default_rng(seed).uniform(0.5, 3, 20)
    assert gap(lasso.Lasso(0).fit(X, y), X, y) <= TOL


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_least_squares_holds_few_copies_of_the_gram_matrix(fit_intercept):
    X, y = problem(2000, 300, density=0.05)
    model = lasso.Lasso(0, fit_intercept=fit_intercept, split="columns")
    assert peak_of(model, X, y) < 4 * 8 * 300**2
