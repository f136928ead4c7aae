import json

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

import lasso
from lasso import LogisticRegression, LogisticRegressionCV
from skel.mining.model_file import checksum
from tests.logistic.oracle import problem, violation

matplotlib.use("agg")


@pytest.mark.parametrize("estimator", [LogisticRegression(), LogisticRegressionCV(Cs=3, cv=3)])
def test_scikit_learns_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize(
    "labels",
    [
        np.array(["yes", "no"]),
        np.array([True, False]),
        np.array([7, -1, 3]),
        np.array([2.0, 1.0]),
        pd.Categorical(["z", "a", "m"], categories=["z", "unused", "m", "a"]),
    ],
)
def test_labels_of_any_type(labels):
    X, codes = problem(k=len(labels))
    model = LogisticRegression().fit(X, labels[codes])
    peer = linear_model.LogisticRegression(tol=1e-10).fit(X, labels[codes])
    assert model.classes_.tolist() == peer.classes_.tolist()
    assert model.predict(X).tolist() == peer.predict(X).tolist()
    np.testing.assert_allclose(model.decision_function(X), peer.decision_function(X), atol=1e-4)


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3, 1: 0.5}])
@pytest.mark.parametrize("k", [2, 3])
def test_weights_mean_what_they_do_to_scikit_learn(class_weight, k):
    X, y = problem(k=k)
    weights = np.random.default_rng(0).integers(5, size=y.size)
    model = LogisticRegression(0.05, class_weight=class_weight).fit(X, y, weights)
    peer = linear_model.LogisticRegression(C=0.05, class_weight=class_weight, tol=1e-10)
    np.testing.assert_allclose(model.coef_, peer.fit(X, y, weights).coef_, atol=1e-5)
    np.testing.assert_allclose(model.intercept_, peer.intercept_, atol=1e-5)


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (LogisticRegression(), "aaaa", "only one class, 'a'"),
        (LogisticRegression(class_weight={"b": 0}), "aabb", "only one class, 'a', among"),
        (LogisticRegression(class_weight={"c": 2}), "aabb", "names 'c', but the classes"),
        (LogisticRegression(class_weight="even"), "aabb", "must be 'balanced'"),
        (LogisticRegression(C=0), "aabb", "C must be a number above 0"),
        (LogisticRegression(multi_class="all"), "aabb", "multi_class must be one of"),
        (LogisticRegression(), [0.5, 1, 2, 3], "is continuous"),
        (LogisticRegressionCV(Cs=0), "aabb", "Cs must be"),
        (LogisticRegressionCV(scoring="f1"), "aabb", "scoring must be one of"),
        (LogisticRegressionCV(scoring="roc_auc", cv=2), "aaab", "no AUC"),
        (lasso.Lasso(solver="newton-cg"), [1, 2, 3, 4], "is for logistic models"),
    ],
)
def test_errors_name_their_cause(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit([[0], [1], [2], [3]], list(y))


@pytest.mark.parametrize(("k", "how"), [(2, "multinomial"), (3, "multinomial"), (3, "ovr")])
def test_a_warm_start_begins_near_the_last_answer(k, how):
    X, y = problem(k=k)
    model = LogisticRegression(0.3, 0.5, multi_class=how, warm_start=True).fit(X, y)
    cold = model.history_[0].objective
    assert model.set_params(C=0.31).fit(X, y).history_[0].objective < 0.95 * cold
    assert violation(model, X, y) < 1e-6
    assert violation(model.fit(X[:, :5], y), X[:, :5], y) < 1e-6


@pytest.mark.parametrize("scoring", ["neg_log_loss", "accuracy", "roc_auc"])
@pytest.mark.parametrize("k", [2, 3])
def test_cross_validation_scores_as_scikit_learn_would(scoring, k):
    X, y = problem(k=k)
    Cs, name = [0.003, 0.1, 30], scoring + "_ovr" * (scoring == "roc_auc" and k > 2)
    model = LogisticRegressionCV(Cs=Cs, cv=4, scoring=scoring, tol=1e-12).fit(X, y)
    peers = [linear_model.LogisticRegression(C=C, solver="newton-cholesky", tol=1e-12) for C in Cs]
    expected = np.array([cross_val_score(peer, X, y, cv=4, scoring=name) for peer in peers])
    np.testing.assert_allclose(model.scores_[:, 0], expected.T, atol=1e-5)
    np.testing.assert_allclose(model.Cs_, Cs)
    best = expected.mean(axis=1).argmax()
    assert pytest.approx(Cs[best]) == model.C_
    np.testing.assert_allclose(model.coef_, peers[best].fit(X, y).coef_, atol=1e-5)


def test_cross_validation_is_the_same_on_every_back_end(runtime):
    X, y = problem(k=3)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    model = LogisticRegressionCV(Cs=[0.01, 1], l1_ratios=[0, 1], cv=folds).fit(X, y)
    alone = LogisticRegression(model.C_, model.l1_ratio_, n_jobs=1)
    expected = cross_val_score(alone, X, y, cv=folds, scoring="neg_log_loss").mean()
    assert model.scores_.mean(axis=0).max() == pytest.approx(expected, abs=1e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("k", [2, 3])
@pytest.mark.parametrize("p", [4, 90])
def test_a_class_of_one_row_is_missing_from_a_fold(k, p):
    X, y = problem(60, p, k)
    y[k:] = np.minimum(y[k:], k - 2)
    model = LogisticRegressionCV(alphas=4, l1_ratio=1, eps=0.1).fit(X, y)
    assert np.isfinite(model.scores_).all()


@pytest.mark.parametrize(("k", "how"), [(2, "multinomial"), (3, "multinomial"), (3, "ovr")])
@pytest.mark.parametrize("shape", [(200, 8), (50, 200)])
def test_every_point_of_a_path_is_optimal(k, how, shape):
    X, y = problem(*shape, k)
    model = LogisticRegression(l1_ratio=1, multi_class=how)
    path = lasso.path(model, X, y, alphas=12, eps=0.02)
    assert np.abs(path.coefs[0]).max() < 1e-9 < np.abs(path.coefs[1]).max()
    model.classes_ = np.arange(k)
    for alpha, coef, model.intercept_ in zip(path.alphas, path.coefs, path.intercepts, strict=True):
        model.C, model.coef_ = 1 / (alpha * y.size), np.atleast_2d(coef)
        assert violation(model, X, y) < 1e-3
    assert path.to_frame().columns[-1] == "2: " * (k > 2) + f"x{shape[1] - 1}"
    assert path.plot().get_legend() is not None


@pytest.mark.parametrize("k", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(0.5, 1, groups=[0, 0, 1], class_weight={"a": 2}, multi_class="ovr"),
        LogisticRegression(np.inf),
        LogisticRegressionCV(Cs=3, l1_ratio=[0, 1], scoring="accuracy"),
    ],
)
def test_a_saved_model_is_the_same_model(tmp_path, k, model):
    X, y = problem(p=2, k=k)
    frame = pd.DataFrame(X, columns=["u", "v"]).assign(town=list("pqrs") * 50)
    labels = np.array(list("abc"))[y]
    model = clone(model).fit(frame, labels)
    model.save(tmp_path / "model.json")
    loaded = lasso.load(tmp_path / "model.json")
    assert type(loaded) is type(model)
    np.testing.assert_array_equal(loaded.predict_proba(frame), model.predict_proba(frame))
    pd.testing.assert_frame_equal(loaded.coefficients(), model.coefficients())
    np.testing.assert_allclose(loaded.fit(frame, labels).coef_, model.coef_, atol=1e-5)
    table = model.coefficients()
    np.testing.assert_allclose(np.log(table.odds_ratio), model.coef_.ravel(), atol=1e-12)


def test_a_file_whose_parts_disagree_is_refused(tmp_path):
    file = tmp_path / "model.json"
    LogisticRegression().fit(*problem(k=3)).save(file)
    document = json.loads(file.read_text())
    document["target"]["levels"].pop()
    file.write_text(json.dumps(document | {"checksum": checksum(document)}))
    with pytest.raises(ValueError, match="intercept has the wrong shape"):
        lasso.load(file)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("p", "k"), [(300, 2), (300, 5), (1500, 5)])
def test_single_precision_rows_are_scored_in_double(p, k, order):
    model = LogisticRegression().fit(*problem(40, p, k))
    X = np.asarray(problem(1000, p)[0], np.float32, order)
    scores, exact = model.decision_function(X), X.astype(float) @ model.coef_.T + model.intercept_
    assert scores.dtype == np.float64
    np.testing.assert_allclose(scores, exact.squeeze(), rtol=0, atol=1e-12)
