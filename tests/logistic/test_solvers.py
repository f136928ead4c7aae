"""Every route reaches the optimum, as judged by peers and by the optimality conditions."""

import copy
import tracemalloc
from unittest.mock import Mock

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import optimize, sparse, special
from sklearn import linear_model
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.multiclass import OneVsRestClassifier

from lasso import LogisticRegression, path
from lasso.inputs.dataset import Dataset
from lasso.inputs.families import CLASSIFICATION
from lasso.logistic.objective import Hessian, Objective
from lasso.logistic.sampling import sample_of
from lasso.logistic.steps import choice, narrowing
from lasso.losses import Logistic
from tests.logistic.oracle import loss_and_gradient, objective, problem, violation

# scikit-learn 1.10 deprecates the peer's `C` and its liblinear solver.
pytestmark = pytest.mark.filterwarnings(
    "error", "ignore:.* was deprecated in version 1.10:FutureWarning"
)

SOLVERS = ["auto", "newton-cg"]
PENALTIES = {
    "ridge": {},
    "l1": {"l1_ratio": 1},
    "elastic-net": {"l1_ratio": 0.5},
    "positive": {"l1_ratio": 0.5, "positive": True},
    "group": {"l1_ratio": 1, "groups": True},
    "partly-free": {"l1_ratio": 1, "penalty_weights": True},
}


def model_for(penalty, p, **more):
    made = {"groups": np.arange(p) % (p // 3), "penalty_weights": [0, 2] + [1] * (p - 2)}
    chosen = {key: made.get(key, value) for key, value in PENALTIES[penalty].items()}
    return LogisticRegression(**{"C": 0.2} | chosen | more)


def peer_objective(model, peer, X, y, weights=None):
    twin = copy.copy(model)
    fits = getattr(peer, "estimators_", [peer])
    twin.coef_ = np.vstack([fit.coef_ for fit in fits])
    twin.intercept_ = np.hstack([fit.intercept_ for fit in fits])
    return objective(twin, X, y, weights)


@pytest.mark.parametrize("layout", ["rows", "columns", "sparse"])
@pytest.mark.parametrize(("k", "coupled"), [(2, False), (3, True), (3, False), (25, True)])
def test_derivatives_match_finite_differences(layout, k, coupled):
    X, y = problem(700, 9, k, density=0.4 if layout == "sparse" and k < 25 else None)
    X, rng = np.asfortranarray(X) if layout == "columns" else X, np.random.default_rng(0)
    data = Dataset.of(X, y, rng.integers(3, size=700), split="rows", family=CLASSIFICATION)
    loss = Objective(data, True, coupled).arranged_as(rng.permutation(9), rng.uniform(1, 2, 9))
    theta, direction = 0.3 * rng.standard_normal((2, *loss.shape))
    point, ahead, behind = (loss.at(theta + step * direction) for step in (0, 1e-5, -1e-5))
    assert -np.vdot(point.slopes, direction) == pytest.approx((ahead.loss - behind.loss) / 2e-5)
    product = Hessian(loss, point).times(direction)
    np.testing.assert_allclose(product, (behind.slopes - ahead.slopes) / 2e-5, atol=1e-8)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("k", "how"), [(2, "multinomial"), (3, "multinomial"), (3, "ovr")])
def test_objectives_match_scikit_learns_on_every_back_end(runtime, solver, k, how):
    X, y = problem(3000, 40, k, density=0.3)
    model = LogisticRegression(solver=solver, multi_class=how, split="rows").fit(X, y)
    peer = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12)
    peer = (OneVsRestClassifier(peer) if how == "ovr" else peer).fit(X, y)
    assert objective(model, X, y) == pytest.approx(peer_objective(model, peer, X, y), rel=1e-6)
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=3e-3)


@pytest.mark.parametrize("ratio", [0, 1])
@pytest.mark.parametrize("shape", [(2000, 1500), (150, 2000)])
def test_objectives_match_liblinears_on_every_back_end(runtime, ratio, shape):
    X, y = problem(*shape, density=0.03)
    common = {"C": 0.3, "l1_ratio": ratio, "fit_intercept": False}
    model = LogisticRegression(**common).fit(X, y)
    peer = linear_model.LogisticRegression(**common, solver="liblinear", tol=1e-8, random_state=0)
    best = peer_objective(model, peer.fit(X, y), X, y)
    assert objective(model, X, y) == pytest.approx(best, rel=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize(("k", "how"), [(2, "multinomial"), (4, "multinomial"), (3, "ovr")])
@pytest.mark.parametrize(("n", "p", "density"), [(300, 12, None), (60, 400, 0.3)])
def test_optimality_conditions_hold(solver, penalty, k, how, n, p, density):
    X, y = problem(n, p, k, density=density)
    weights = np.random.default_rng(0).integers(4, size=n)
    model = model_for(penalty, p, solver=solver, multi_class=how, fit_intercept=p < 100 or k != 3)
    assert violation(model.fit(X, y, weights), X, y, weights) < 1e-5
    assert model.coef_.any()


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.integers(0, 10**6),
    st.sampled_from(list(PENALTIES)[:-1]),
    st.integers(2, 4),
    st.integers(5, 60),
    st.integers(3, 30),
    st.floats(-3, 3),
    st.booleans(),
)
def test_random_problems(seed, penalty, k, n, p, log_c, intercept):
    X, y = problem(n, p, k, seed=seed, rho=0.9)
    model = model_for(penalty, p, C=10**log_c, fit_intercept=intercept).fit(X, y)
    assert violation(model, X, y) < 1e-5


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("penalty", ["ridge", "l1", "group"])
@pytest.mark.parametrize("k", [2, 3])
def test_the_gap_bounds_the_distance_to_the_optimum(solver, penalty, k):
    X, y = problem(1500, 30, k, rho=0.8)
    model = model_for(penalty, 30, solver=solver, tol=1e-10).fit(X, y)
    _, _, objectives, gaps = np.array(model.history_).T
    assert objectives[-1] == pytest.approx(objective(model, X, y) / (0.2 * 1500))
    assert ((objectives - objectives[-1]) / objectives[0] <= gaps + 1e-14).all()
    assert model.dual_gap_ == gaps[-1] <= 1e-10


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("k", "how"), [(2, "multinomial"), (5, "multinomial"), (5, "ovr")])
@pytest.mark.parametrize(("n", "p", "rho"), [(1500, 300, 0), (1500, 300, 0.9), (70, 900, 0.3)])
def test_secant_steps_reach_the_optimum_or_give_way(n, p, rho, k, how, intercept):
    X, y = problem(n, p, k, rho=rho)
    model = LogisticRegression(0.1, multi_class=how, fit_intercept=intercept)
    best = clone(model).set_params(solver="newton-cg", tol=1e-12).fit(X, y)
    assert violation(best, X, y) < 1e-6
    assert objective(model.fit(X, y), X, y) == pytest.approx(objective(best, X, y), rel=1e-6)


@pytest.mark.parametrize(
    ("k", "settings"),
    [
        (2, {"fit_intercept": False}),
        (2, {"standardize": True, "C": 0.035}),
        (2, {"l1_ratio": 0.8, "positive": True}),
        (3, {"fit_intercept": False, "C": 0.22}),
        (3, {"standardize": True, "C": 0.035, "solver": "newton-cg"}),
        (
            2,
            {
                "standardize": True,
                "C": 0.035,
                "solver": "newton-cg",
                "groups": np.arange(900) % 450,
            },
        ),
    ],
)
def test_an_l1_fit_over_a_copy_of_some_columns_is_optimal_on_all(monkeypatch, k, settings):
    monkeypatch.setattr(choice, "hessian_cost", lambda *_: np.inf)
    monkeypatch.setattr(narrowing, "_narrowed", copying := Mock(wraps=narrowing._narrowed))
    X, y = problem(2000, 900, k, density=0.02)
    model = LogisticRegression(**{"C": 0.3, "l1_ratio": 1, "tol": 1e-10} | settings).fit(X, y)
    if model.standardize:
        spreads = X.toarray().std(axis=0)
        X, model.coef_ = X.toarray() / spreads, model.coef_ * spreads
    assert copying.called and np.count_nonzero(model.coef_) > 20
    assert violation(model, X, y) < 1e-7


def test_secants_close_an_l1_gap_in_few_rounds_on_every_back_end(runtime, monkeypatch):
    monkeypatch.setattr(choice, "hessian_cost", lambda *_: np.inf)
    X, y = problem(3000, 900, density=0.01)
    model = LogisticRegression(0.4, l1_ratio=1, split="rows").fit(X, y)
    assert model.n_iter_ <= 4 and np.count_nonzero(model.coef_) > 50
    assert violation(model, X, y) < 1e-6


def test_columns_are_copied_from_sparse_dense_and_empty_chunks_alike(monkeypatch):
    monkeypatch.setattr(choice, "hessian_cost", lambda *_: np.inf)
    X, y = problem(1000, 300, density=0.03)
    lazy = da.from_array(X.toarray(), ((600, 0, 400), 300))
    chunks = lazy.map_blocks(lambda x: x if len(x) == 400 else sparse.csr_array(x), dtype=float)
    model = LogisticRegression(0.3, l1_ratio=1).fit(chunks, y)
    assert 0 < np.count_nonzero(model.coef_) < 100 and violation(model, X, y) < 1e-6


def test_l1_secants_cope_with_a_class_of_no_weight(monkeypatch):
    monkeypatch.setattr(choice, "hessian_cost", lambda *_: np.inf)
    X, y = problem(120, 90, 3)
    model = LogisticRegression(l1_ratio=1).fit(X, y, y != 2)
    assert violation(model, X, y, y != 2) < 1e-6


def test_l1_secants_give_way_where_columns_are_much_alike(monkeypatch):
    monkeypatch.setattr(choice, "hessian_cost", lambda *_: np.inf)
    X, y = problem(600, 100, rho=0.95)
    assert violation(LogisticRegression(l1_ratio=1).fit(X, y), X, y) < 1e-6


@pytest.mark.parametrize("seed", [2, 9])
def test_l1_secants_give_way_once_they_gain_nothing(monkeypatch, seed):
    monkeypatch.setattr(choice, "hessian_cost", lambda *_: np.inf)
    X, y = problem(176, 80, seed=seed, density=0.2)
    X.data[X.indices == 10] *= 1e9
    model = LogisticRegression(1000, l1_ratio=0.5).fit(X, y)
    assert model.dual_gap_ <= 1e-6


def test_a_light_l1_penalty_on_many_classes_needs_little_memory():
    """Nearly all coefficients are in play, so secants would cost far more than the passes."""
    X, y = problem(1000, 900, 30, density=0.005)
    model = LogisticRegression(0.3, l1_ratio=0.002, fit_intercept=False).fit(X, y)
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * model.coef_.nbytes and violation(model, X, y) < 1e-6


def test_the_columns_of_a_sample_are_copied_where_it_is(on_dask):
    X, y = problem(40_000, 30, density=0.1)
    sample = sample_of(Objective(Dataset.of(X, y, family=CLASSIFICATION), True, False))
    part = narrowing._narrowed(sample, kept := np.arange(30) % 3 == 0)
    assert part.is_one_block
    rows = np.append(kept, True)
    theta = 0.1 * rows[:, None]
    np.testing.assert_allclose(part.at(theta[rows]).slopes, sample.at(theta).slopes[rows])


def test_a_coefficient_whose_rows_are_all_certain_comes_back():
    X, y = problem(300, 6, 3)
    X[:, 5] = (y == 1) & (np.arange(300) < 20)
    model = LogisticRegression(100, l1_ratio=1, solver="newton-cg", warm_start=True).fit(X, y)
    best = model.coef_.copy()
    model.coef_[1, 5] = 60
    np.testing.assert_allclose(model.fit(X, y).coef_, best, atol=1e-4)


@pytest.mark.parametrize("k", [2, 3, 4])
@pytest.mark.parametrize(
    "penalty",
    [
        {"groups": np.arange(24) // 4},
        {"groups": np.arange(24) % 6, "l1_ratio": 0.5, "positive": True},
        {"groups": np.arange(24) // 4, "fit_intercept": False},
        {"C": 10},
    ],
)
def test_products_alone_cope_with_very_unequal_scales(k, penalty):
    X, y = problem(400, 24, k, seed=1)
    X = X * 10 ** np.random.default_rng(1).uniform(-3, 3, 24)
    best = LogisticRegression(**{"l1_ratio": 1} | penalty).fit(X, y)
    model = clone(best).set_params(solver="newton-cg").fit(X, y)
    assert model.n_iter_ < 40 and violation(model, X, y) < 1e-6
    assert objective(model, X, y) == pytest.approx(objective(best, X, y), rel=1e-9)


@pytest.mark.parametrize("size", [1e7, 1e9])
@pytest.mark.parametrize(("C", "l1_ratio"), [(1, 0), (1, 1), (np.inf, 0)])
@pytest.mark.parametrize("k", [2, 3])
def test_one_huge_value_does_not_hide_its_column(k, C, l1_ratio, size):
    """It is on the right side, so the best fit is that of the other rows."""
    X, y = problem(3000, 10, k)
    best = LogisticRegression(C, l1_ratio, tol=1e-10).fit(X[1:], y[1:])
    column = np.abs(best.coef_).sum(axis=0).argmax()
    X[0, column] = size
    y[0] = best.predict(X[:1])[0]
    np.testing.assert_allclose(
        clone(best).set_params(tol=1e-6).fit(X, y).coef_, best.coef_, 0, 5e-3
    )


@pytest.mark.parametrize("seed", [5, 14])
def test_a_wild_row_on_the_wrong_side_does_not_stall_a_fit(seed):
    X, y = problem(600, 40, 5, seed=seed)
    X[7, :3] = 1e7
    model = LogisticRegression(100).fit(X, y)
    gradient = loss_and_gradient(model, X, y)[1] + model.coef_ / model.C
    assert np.abs(gradient[:, 3:]).max() < 1e-3 * len(y)


def test_rare_words_of_many_classes_do_not_stall_a_lasso():
    """A first step that barely gained left their rows so sure that no later model was of use."""
    rng = np.random.default_rng(0)
    y = rng.integers(20, size=1000)
    words = rng.zipf(1.3, (1000, 30)) % 2000
    words[:, :5] = (words[:, :5] % 50 + 100 * y[:, None]) % 2000
    X = sparse.csr_array((np.full(30_000, 0.2), words.ravel(), np.arange(0, 30_001, 30)))
    model = LogisticRegression(3, l1_ratio=1).fit(X, y)
    assert model.n_iter_ < 25 and violation(model, X, y) < 1e-6


@pytest.mark.parametrize("k", [2, 3])
def test_the_loss_is_exact_from_even_odds_to_certainty(k):
    sizes = np.geomspace(1e-3, 150, 300)
    loss = Objective(Dataset.of([[1.0]] * k, range(k), family=CLASSIFICATION), False, True)
    theta = np.zeros(loss.shape)
    for theta[0, 0] in [*sizes, *-sizes]:
        scores = theta[0, :3] if k > 2 else [0, theta[0, 0]]
        point, chances = loss.at(theta), special.softmax(scores)
        assert point.loss == pytest.approx(-special.log_softmax(scores).mean(), rel=1e-14)
        bend = chances[0] if k > 2 else chances.prod()
        assert k * point.bends[0][0, 0] == pytest.approx(bend, rel=1e-13, abs=0)


@pytest.mark.parametrize("solver", ["nesterov", "shotgun"])
def test_the_lassos_solvers_take_two_classes_at_a_time(solver):
    X, y = problem(100, 6, 3)
    model = model_for("l1", 6, solver=solver, multi_class="ovr")
    assert violation(model.fit(X, y), X, y) < 1e-4
    with pytest.raises(ValueError, match="two classes at a time"):
        model.set_params(multi_class="multinomial").fit(X, y)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("k", [2, 3])
def test_units_offsets_and_constant_columns_do_no_harm(solver, k):
    X, y = problem(400, 5, k)
    odd = np.c_[X * [1, 1e6, 1e-6, 1, 1] + [0, 0, 0, 1e5, 0], np.full(400, 0.1), np.zeros(400)]
    for model in (
        LogisticRegression(np.inf, solver=solver),
        LogisticRegression(0.1, 0.5, standardize=True, solver=solver),
    ):
        expected = clone(model).fit(X, y).predict_proba(X)
        np.testing.assert_allclose(model.fit(odd, y).predict_proba(odd), expected, atol=1e-4)
        np.testing.assert_allclose(model.coef_[:, 5:], 0, atol=1e-9)


def test_standardising_is_fitting_to_scaled_columns():
    X, y = problem(200, 6, 3)
    model = model_for("group", 6, standardize=True).fit(X * np.arange(1, 7), y)
    scaled = model_for("group", 6).fit(X / X.std(axis=0), y)
    np.testing.assert_allclose(
        model.coef_ * X.std(axis=0) * np.arange(1, 7), scaled.coef_, atol=1e-5
    )


@pytest.mark.parametrize("k", [2, 3])
def test_tall_data_starts_from_a_sample_and_needs_little_memory(k):
    X, y = problem(100_000, 20, k)
    LogisticRegression().fit(X[:100], y[:100])
    tracemalloc.start()
    model = LogisticRegression().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * X.nbytes
    assert model.history_[0].objective < 1.02 * model.history_[-1].objective
    assert violation(model, X, y) < 1e-3


@pytest.mark.parametrize("chunks", [(10,), (8, 2), (3, 0, 7)])
@pytest.mark.parametrize("known", [True, False])
def test_the_intercept_is_free_however_the_rows_are_cut(runtime, chunks, known):
    X = da.from_array(np.array([[1.0], [-1]] * 5), (chunks, 1))
    y = da.from_array(np.array([1] * 8 + [0] * 2), (chunks,))
    X, y = (X, y) if known else (X[y >= 0], y[y >= 0])
    model = LogisticRegression(0.2, l1_ratio=1).fit(X, y)
    assert (model.coef_.item(), model.intercept_.item()) == pytest.approx((0, np.log(4)))


@pytest.mark.parametrize("k", [2, 3])
def test_a_dask_array_is_fitted_and_scored_in_place(on_dask, k):
    X, y = problem(300, 6, k)
    lazy, expected = da.from_array(X, (120, 4)), LogisticRegression().fit(X, y)
    model = LogisticRegression().fit(lazy, y)
    np.testing.assert_allclose(model.predict_proba(lazy).compute(), expected.predict_proba(X), 1e-5)
    np.testing.assert_array_equal(model.predict(lazy).compute(), expected.predict(X))


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize("k", [2, 3])
def test_sparse_chunks_of_any_format(form, k):
    X, y = problem(300, 6, k, density=0.5)
    lazy = da.from_array(X.toarray(), (120, 6)).map_blocks(form, dtype=float)
    model, expected = (LogisticRegression().fit(given, y) for given in (lazy, X))
    np.testing.assert_allclose(model.coef_, expected.coef_, atol=1e-6)


def test_a_wide_path_down_to_no_penalty_names_separation():
    with pytest.warns(ConvergenceWarning, match="separa"):
        path(LogisticRegression(l1_ratio=1), *problem(20, 50, 2), alphas=[0.1, 0])


@pytest.mark.parametrize("solver", SOLVERS)
def test_separable_classes(solver):
    X, y = [[-1], [-1], [1], [1]], [0, 0, 1, 1]
    model = LogisticRegression(2.5, l1_ratio=1, solver=solver).fit(X, y)
    assert model.coef_.item() == pytest.approx(np.log(9), abs=1e-5)
    assert model.predict_proba([[-1e6], [1e6]]).tolist() == [[1, 0], [0, 1]]
    assert np.isfinite(model.predict_log_proba([[-1e6], [1e6]])).all()
    with pytest.warns(ConvergenceWarning, match="separa"):
        assert model.set_params(C=np.inf).fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("k", "how"), [(2, "multinomial"), (3, "multinomial"), (3, "ovr")])
def test_partial_separation_is_named_and_an_outlier_is_not(solver, k, how):
    X, y = problem(300, 3, k)
    rare = (y == 1) & (np.arange(300) < 20)
    model = LogisticRegression(np.inf, solver=solver, multi_class=how)
    with pytest.warns(ConvergenceWarning, match="separa"):
        model.fit(np.c_[X, rare], y)
    with pytest.warns(ConvergenceWarning, match="separa"):
        clone(model).set_params(C=1, penalty_weights=[1, 1, 1, 0]).fit(np.c_[X, rare], y)
    outlier = 100 * X[:1]
    label = model.fit(X, y).predict(outlier)
    assert model.fit(np.r_[X, outlier], np.r_[y, label]).dual_gap_ < 1e-6


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning, match="raise max_iter from 1"):
        assert LogisticRegression(max_iter=1).fit(*problem()).n_iter_ == 1


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("k", [2, 3])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_value_that_is_not_finite_is_named(solver, k, form):
    X, y = problem(50, 4, k)
    X[7, 2] = np.nan
    with pytest.raises(ValueError, match=r"X\[7, 2\] is NaN"):
        LogisticRegression(solver=solver).fit(form(X), y, np.arange(50) != 7)


@pytest.mark.parametrize("offset", [0, 30, -700])
def test_the_loss_finds_its_best_shift_and_closes_its_gap(offset):
    rng = np.random.default_rng(0)
    target, weights, scores = rng.integers(2, size=50), rng.random(50), 5 * rng.normal(size=50)
    loss = Logistic(target.astype(float), weights)
    best = optimize.brentq(lambda b: weights @ (target - special.expit(scores + b)), -50, 50)
    assert loss.best_shift(scores + offset) == pytest.approx(best - offset)
    assert loss.gap(scores, loss.residual(scores)) == pytest.approx(0, abs=1e-12)
    assert loss.gap(scores, 0 * scores) == pytest.approx(loss.value(scores))
