import dataclasses
import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import get_scorer
from sklearn.utils.estimator_checks import parametrize_with_checks

import c45
from c45 import C45Classifier
from skel.tables import DataWarning

AB = ["a"] * 4 + ["b"] * 4
STEP = [0] * 4 + [1] * 4


@parametrize_with_checks([C45Classifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_parameters_are_the_options_and_n_jobs():
    assert C45Classifier().get_params() == dataclasses.asdict(c45.Options()) | {"n_jobs": None}


def test_adult(adult):
    X, y, test_X, test_y = adult
    model = C45Classifier().fit(X, y)
    assert model.model_.n_nodes == 681
    assert (model.predict(test_X) != test_y.to_numpy()).sum() == 2285
    # The declared classes are not in sorted order, and scorers assume that they are.
    assert get_scorer("roc_auc")(model, test_X, test_y) > 0.85


@pytest.mark.parametrize(("low", "high"), [(16777216, 16777217), (0, 1e-8), (0.1 + 0.2, 0.31)])
def test_close_values_are_told_apart(low, high):
    X = [[low]] * 4 + [[high]] * 4
    model = C45Classifier().fit(X, AB)
    assert (model.model_.n_leaves, model.predict(X).tolist()) == (2, AB)
    assert float(model.to_text().split()[2]) == low


def test_an_unseen_level_counts_as_unknown():
    model = C45Classifier().fit(
        pd.DataFrame({"colour": ["red"] * 6 + ["blue"] * 4}), ["yes"] * 6 + ["no"] * 4
    )
    new = pd.DataFrame({"colour": ["green", None]})
    with pytest.warns(DataWarning, match="'colour'.* 1 row: 'green'"):
        assert model.predict(new).tolist() == ["yes", "yes"]
        assert model.predict_proba(new) == pytest.approx(np.array([[0.4, 0.6]] * 2))
    assert model.count_unseen(new) == {"colour": {"green": 1}}


def test_columns_match_by_name():
    X = pd.DataFrame({"u": STEP, "v": [0, 1] * 4})
    model = C45Classifier().fit(X, AB)
    assert model.predict(X[["v", "u"]].assign(extra="x")).tolist() == AB
    assert model.predict(X.to_numpy()).tolist() == AB
    assert model.predict(X[:0]).tolist() == []
    with pytest.raises(ValueError, match="no column named 'u'"):
        model.predict(X[["v"]])


@pytest.mark.filterwarnings("ignore::skel.tables.DataWarning")
@pytest.mark.parametrize("kind", [C45Classifier, c45.C45BoostClassifier, c45.C45RulesClassifier])
def test_a_table_that_another_model_encoded_is_refused(kind):
    X = pd.DataFrame({"u": ["p"] * 4 + ["q"] * 4, "v": [0, 1] * 4})
    model = kind().fit(X, AB).model_
    assert model.predict(model.encode(X)).tolist() == AB
    for other in (X[["v", "u"]], X[["v"]], X.assign(u=list("mnopqrst"))):
        table = kind().fit(other, AB).model_.encode(other)
        with pytest.raises(ValueError, match="encoded for other columns or levels"):
            model.predict(table)


def test_empty_columns_change_nothing():
    X = pd.DataFrame({"e": [np.nan] * 8, "s": [None] * 8, "u": STEP})
    model = C45Classifier().fit(X, AB)
    assert model.to_dict() == C45Classifier().fit(X[["u"]], AB).to_dict()
    with pytest.warns(DataWarning):
        assert model.predict(pd.DataFrame({"e": [3.0], "s": ["z"], "u": [1]})).tolist() == ["b"]


@pytest.fixture(scope="module")
def sample(adult):
    """Rows whose levels and classes are not declared, with a missing value here and there."""
    X, y = adult[0][:600], adult[1][:600]
    return X.astype(dict.fromkeys(X.select_dtypes("category"), "str")), y.astype("str")


def test_polars_and_dask_frames_give_the_same_tree(sample):
    X, y = sample
    expected = C45Classifier().fit(X, y)
    for convert in (pl.from_pandas, lambda data: dd.from_pandas(data, npartitions=3)):
        model = C45Classifier().fit(convert(X), convert(y))
        assert model.to_dict() == expected.to_dict()
        assert np.asarray(model.predict(convert(X))).tolist() == expected.predict(X).tolist()


def test_whole_weights_equal_repeating_and_dropping_rows(sample):
    X, y = sample
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    y = y.mask(weights == 0, "only in dropped rows")
    rows = X.index.repeat(weights)
    weighted, repeated = (
        C45Classifier().fit(X, y, weights),
        C45Classifier().fit(X.loc[rows], y[rows]),
    )
    assert weighted.model_.schema == repeated.model_.schema
    assert weighted.classes_.tolist() == ["<=50K", ">50K"]
    assert weighted.to_text() == repeated.to_text()


def test_small_weights_are_scaled_to_average_one(sample):
    X, y = sample
    weights = np.resize([0.5, 1.5, 0], len(X))
    expected = C45Classifier().fit(X, y, weights)
    assert expected.model_.n_nodes > 1
    assert C45Classifier().fit(X, y, weights / 1024).to_dict() == expected.to_dict()
    uniform = C45Classifier().fit(X, y, np.full(len(X), 1 / len(X)))
    assert uniform.to_dict() == C45Classifier().fit(X, y).to_dict()


@pytest.mark.filterwarnings("error")
def test_weights_that_would_overflow_are_refused():
    X, y = [[0], [0], [1], [1]], list("aabb")
    heavy = C45Classifier(class_weight={"a": 1e15, "b": 1e15}).fit(X, y, [1e100] * 4)
    assert heavy.predict_proba([[0], [1]]).tolist() == [[1, 0], [0, 1]]
    with pytest.raises(ValueError, match=r"at most 1e\+100, but one is 1e\+308"):
        C45Classifier().fit(X, y, [1e308] * 4)
    with pytest.raises(ValueError, match=r"class_weight must hold numbers up to 1e\+15"):
        C45Classifier(class_weight={"a": 1e308}).fit(X, y)


def test_task_bounds_may_be_any_size():
    model = C45Classifier(task_depth=10**30, task_nodes=10**30)
    assert model.fit([[0], [0], [1], [1]], list("aabb")).model_.n_nodes == 3


def test_the_declared_order_of_classes_settles_a_tie():
    model = C45Classifier().fit([[0], [0]], pd.Categorical(["a", "z"], ["z", "unused", "a"]))
    assert model.predict([[0]]).tolist() == ["z"]
    assert model.classes_.tolist() == ["a", "unused", "z"]
    assert model.predict_proba([[0]]).tolist() == [[0.5, 0, 0.5]]


def test_a_deep_chain_predicts_prints_pickles_and_saves(chain, tmp_path):
    model, X, y = chain
    assert model.model_.depth == len(X) - 1
    model.save(tmp_path / "chain.json")
    for twin in (model, pickle.loads(pickle.dumps(model)), c45.load(tmp_path / "chain.json")):
        assert twin.predict(X).tolist() == y.tolist()
    assert model.predict_proba([[np.nan]]) == pytest.approx(np.array([[0.5, 0.5]]))
    lines = model.to_text().splitlines()
    assert max(map(len, lines)) <= 80
    assert sum("(100.0/" in line for line in lines) == len(X)
    node, depth = model.to_dict(), 0
    while "branches" in node:
        node, depth = max(node["branches"], key=lambda branch: branch["cases"]), depth + 1
    assert depth == len(X) - 1
