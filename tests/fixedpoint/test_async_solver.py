"""`solver="async"` on the estimators ends with the answer and the certificate of any other."""

import dask.array as da
import numpy as np
import pytest
from scipy import sparse
from sklearn import linear_model
from sklearn.base import clone

import lasso
import skel
from tests.lasso import oracle

# scikit-learn 1.10 deprecates the `C` that the peer is given.
pytestmark = pytest.mark.filterwarnings("error", "ignore:'C' was deprecated:FutureWarning")


@pytest.mark.parametrize("density", [None, 0.3])
@pytest.mark.parametrize("name", ["lasso", "group"])
def test_the_gap_is_certified(runtime, name, density):
    X, y = oracle.problem(density=density)
    model = oracle.models(60, solver="async", split="columns")[name]
    with skel.trace() as trace:
        model.fit(X, y)
    assert oracle.gap(model, X, y) == pytest.approx(model.dual_gap_, abs=1e-10)
    assert model.dual_gap_ <= 1e-6
    agents = {task.worker for task in trace.records if task.stage == "Round"}
    assert len(agents) >= runtime.workers if runtime.workers > 1 else not agents


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, da.from_array])
@pytest.mark.parametrize(
    "settings",
    [
        {"staleness": 0, "standardize": True},
        {"staleness": None, "positive": True},
        {"fit_intercept": False, "penalty_weights": [0, 1] * 5},
    ],
)
def test_it_agrees_with_the_default_solver(form, settings):
    X, y = oracle.problem(50, 10, rho=0.5)
    if settings.get("fit_intercept", True):
        X[:, 0], X[:, 1] = X[:, 0] + 1e4, 7.0
    weights = np.arange(50) % 3
    model = lasso.ElasticNet(0.05, 0.8, tol=1e-11, **settings)
    with skel.threads(2):
        ours = clone(model).set_params(solver="async", split="columns").fit(form(X), y, weights)
    np.testing.assert_allclose(ours.coef_, model.fit(X, y, weights).coef_, atol=1e-5)


def test_logistic_regression(runtime):
    X, y = oracle.problem(120, 15, density=0.5)
    classes = y > np.median(y)
    common = {"C": 2.0, "l1_ratio": 1.0}
    ours = lasso.LogisticRegression(**common, tol=1e-9, solver="async", split="columns")
    peer = linear_model.LogisticRegression(**common, solver="saga", tol=1e-11, max_iter=10**5)
    expected = peer.fit(X.toarray(), classes).coef_
    np.testing.assert_allclose(ours.fit(X, classes).coef_, expected, atol=1e-4)
    assert ours.dual_gap_ <= 1e-9


def test_staleness_is_checked_and_saved(tmp_path):
    X, y = oracle.problem()
    with pytest.raises(ValueError, match="staleness must be"):
        lasso.Lasso(solver="async", staleness=-1).fit(X, y)
    lasso.Lasso(solver="async", staleness=None).fit(X, y).save(tmp_path / "model.json")
    assert lasso.load(tmp_path / "model.json").staleness is None
