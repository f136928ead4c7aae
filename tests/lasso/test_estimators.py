import subprocess
import sys

import dask.array as da
import matplotlib
import numpy as np
import pytest
from sklearn import linear_model
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit
from sklearn.utils.estimator_checks import check_estimator

import lasso
from tests.lasso.oracle import gap, models, problem

matplotlib.use("agg")

EXACT = {"tol": 1e-12, "max_iter": 10**5}


@pytest.mark.parametrize(
    "name", [name for name in lasso.__all__ if "Lasso" in name or "Net" in name]
)
def test_scikit_learns_checks(name):
    settings = {"alphas": 4, "cv": 3} if name.endswith("CV") else {}
    check_estimator(getattr(lasso, name)(**settings), on_skip=None)


def test_importing_loads_nothing_heavy():
    code = "import lasso, lasso.cli, sys; print({'numba', 'numpy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("penalty", list(models(4)))
@pytest.mark.parametrize("shape", [(50, 600), (100, 12)])
def test_a_warm_start_begins_at_the_last_answer(penalty, shape):
    X, y = problem(*shape)
    model = models(shape[1], warm_start=True, standardize=True)[penalty].fit(X, y)
    assert model.n_iter_ > 0
    assert model.fit(X, y).n_iter_ == 0
    assert gap(model.set_params(alpha=0.01, positive=True).fit(X, y), X, y) <= 1e-6


@pytest.mark.parametrize("penalty", list(models(4)))
@pytest.mark.parametrize("shape", [(50, 500), (100, 12)])
def test_every_point_of_a_path_is_optimal(runtime, penalty, shape):
    X, y = problem(*shape)
    model = models(shape[1], standardize=True)[penalty]
    path = lasso.path(model, X, y, alphas=9, eps=0.02)
    assert path.coefs.shape == (9, shape[1])
    assert not hasattr(model, "coef_")
    for model.alpha, model.coef_, model.intercept_ in zip(
        path.alphas, path.coefs, path.intercepts, strict=True
    ):
        assert gap(model, X, y) <= 1.01e-6


@pytest.mark.parametrize("penalty", list(models(4)))
@pytest.mark.parametrize("positive", [False, True])
def test_a_path_starts_where_the_first_penalised_coefficient_moves(penalty, positive):
    X, y = problem(30, 12)
    model = models(12, positive=positive)[penalty]
    labels = np.unique(getattr(model, "groups", np.arange(12)), return_inverse=True)[1]
    model.penalty_weights = np.arange(labels.max() + 1.0)
    coefs = lasso.path(model, X, y, alphas=2, eps=0.99).coefs[:, labels > 0]
    assert not coefs[0].any()
    assert coefs[1].any()


def test_rounding_does_not_choose_among_equally_good_paths():
    X, y = problem(200, 6)
    X = np.column_stack([X, X[:, 0] > 0, X[:, 0] <= 0])  # the last two say the same
    y, shuffled = y + 2 * X[:, -1], np.random.default_rng(0).permutation(200)
    one, other = (lasso.path(lasso.Lasso(), X[rows], y[rows], 20) for rows in (..., shuffled))
    np.testing.assert_allclose(one.coefs, other.coefs, atol=1e-8)


def test_a_path_takes_alphas_in_any_order_and_warns_if_cut_short():
    X, y = problem(50, 600)
    with pytest.warns(ConvergenceWarning, match="on the path"):
        path = lasso.path(lasso.Lasso(max_iter=1), X, y, [0.01, 1, 0.1])
    assert path.to_frame().index.tolist() == [1, 0.1, 0.01]


def test_plots_show_the_path_and_the_history():
    X, y = problem()
    path = lasso.path(lasso.Lasso(), X, y, alphas=10)
    ax = path.plot(labels=3)
    first = np.abs((X - X.mean(axis=0)).T @ y).argmax()
    assert f"x{first}" in [text.get_text() for text in ax.get_legend().get_texts()]
    assert any(np.array_equal(line.get_ydata(), path.coefs[:, first]) for line in ax.lines)
    history = lasso.Lasso(0.1, solver="nesterov").fit(X, y).history_
    objective, share = history.plot(label="nesterov")
    frame = history.to_frame()
    np.testing.assert_array_equal(objective.lines[0].get_xydata(), frame[["seconds", "objective"]])
    np.testing.assert_array_equal(share.lines[0].get_ydata(), frame["gap"])


@pytest.mark.parametrize("shape", [(60, 100), (150, 10)])
@pytest.mark.parametrize("weighted", [False, True])
def test_cross_validation_matches_scikit_learn(runtime, shape, weighted):
    X, y = problem(*shape)
    weights = np.arange(len(y)) % 3 + 0.5 if weighted else None
    ours = lasso.LassoCV(alphas=12, eps=0.01).fit(X, y, weights)
    peer = linear_model.LassoCV(alphas=12, eps=0.01, **EXACT).fit(X, y, weights)
    np.testing.assert_allclose(ours.alphas_, peer.alphas_)
    np.testing.assert_allclose(ours.mse_path_, peer.mse_path_, rtol=1e-3)
    assert ours.alpha_ == pytest.approx(peer.alpha_)
    np.testing.assert_allclose(ours.coef_, peer.coef_, atol=1e-6)


def test_cross_validation_chooses_among_l1_ratios():
    X, y = problem(50, 30)
    settings = {"l1_ratio": [0.2, 0.9, 0.5], "alphas": 8, "cv": ShuffleSplit(3, random_state=0)}
    ours = lasso.ElasticNetCV(**settings).fit(X, y)
    peer = linear_model.ElasticNetCV(**settings, **EXACT).fit(X, y)
    np.testing.assert_allclose(ours.alphas_, peer.alphas_)
    np.testing.assert_allclose(ours.mse_path_, peer.mse_path_, rtol=1e-3)
    assert (ours.l1_ratio_, ours.alpha_) == pytest.approx((peer.l1_ratio_, peer.alpha_))


@pytest.mark.parametrize("penalty", ["group", "sparse-group"])
@pytest.mark.parametrize("form", [np.asarray, lambda X: da.from_array(X, 13)])
def test_each_fold_is_standardised_on_its_own_rows(penalty, form):
    X, y = problem(45, 16)
    X[:15] *= np.linspace(0.1, 10, 16)
    single = models(16, standardize=True)[penalty]
    settings = {k: v for k, v in single.get_params().items() if k not in ("alpha", "warm_start")}
    folds = list(KFold(3).split(X))
    model = getattr(lasso, f"{type(single).__name__}CV")(alphas=[1, 0.1], cv=folds, **settings)
    model.fit(form(X), y)
    for alpha, errors in zip(model.alphas_, model.mse_path_, strict=True):
        for (train, test), error in zip(folds, errors, strict=True):
            fitted = clone(single).set_params(alpha=alpha).fit(X[train], y[train])
            assert error == pytest.approx(np.mean((fitted.predict(X[test]) - y[test]) ** 2), 1e-3)


@pytest.mark.parametrize("cv", [2, LeaveOneOut(), ShuffleSplit(1, random_state=0)])
def test_folds_of_any_count_match_scikit_learn(cv):
    X, y = problem(25, 3)
    ours = lasso.LassoCV(alphas=3, cv=cv, tol=1e-12).fit(X, y)
    peer = linear_model.LassoCV(alphas=3, cv=cv, **EXACT).fit(X, y)
    np.testing.assert_allclose(ours.mse_path_.squeeze(), peer.mse_path_, rtol=1e-6)


def test_the_one_standard_error_rule():
    X, y = problem(80, 30)
    model = lasso.LassoCV(alphas=30, rule="1se").fit(X, y)
    means = model.mse_path_.mean(axis=1)
    limit = means.min() + model.mse_path_[means.argmin()].std(ddof=1) / np.sqrt(5)
    assert model.alpha_ == model.alphas_[means <= limit].max() > model.alphas_[means.argmin()]
    np.testing.assert_allclose(model.coef_, lasso.Lasso(model.alpha_).fit(X, y).coef_, atol=1e-9)
