import io

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from c45 import C45BoostClassifier, C45Classifier, C45RulesClassifier
from c45.cli import main
from skel.tables import DataError, DataWarning

X = pd.DataFrame(
    {
        "kind": list("a" * 12 + "b" * 18),
        "size": [1.5] * 6 + [2.0] * 6 + [1.5, 2.0, 2.0] * 6,
        "noise": [0, 1] * 15,
    }
)
Y = ["no"] * 6 + ["yes"] * 6 + ["no"] * 18
ROWS = pd.DataFrame({"kind": ["a", "b", "a", None], "size": [9, None, None, 2], "noise": 0})


@pytest.fixture(scope="module")
def model():
    return C45Classifier().fit(X, Y)


def test_paths_in_words(model):
    assert model.explain(ROWS) == [
        "yes (100.0%): kind = a and size > 1.5",
        "no (100.0%): kind = b",
        "no (50.0%): kind = a, then size is unknown, so the row is shared: "
        "50.0% to no by size <= 1.5; 50.0% to yes by size > 1.5",
        "no (60.0%): kind is unknown, so the row is shared: "
        "60.0% to no by kind = b; 40.0% to yes by kind = a and size > 1.5",
    ]
    with pytest.warns(DataWarning, match="'kind'"):
        assert model.explain(ROWS[3:].assign(kind="new")) == model.explain(ROWS[3:])


def test_an_unknown_value_takes_the_heaviest_branch_in_apply(model):
    assert model.apply(ROWS).tolist() == [4, 2, 3, 2]


def test_usage_counts_a_case_once(model, chain):
    assert model.attribute_usage_ == pytest.approx({"kind": 1, "size": 0.4, "noise": 0})
    assert chain[0].attribute_usage_ == {"x0": 1}


def test_importances_are_scikit_learns_for_the_same_tree(model):
    peer = DecisionTreeClassifier(criterion="entropy").fit(X.assign(kind=X["kind"] == "b"), Y)
    np.testing.assert_allclose(model.feature_importances_, peer.feature_importances_)


def test_a_lone_leaf():
    model = C45Classifier(min_cases=30).fit(X, Y)
    assert model.explain(X[:1]) == ["no (80.0%): the tree has no tests"]
    assert (model.apply(X[:1]).tolist(), model.feature_importances_.tolist()) == ([0], [0, 0, 0])


def test_a_long_path_keeps_its_tightest_conditions(chain):
    model, rows, _ = chain
    assert model.explain(rows[[1001]]) == ["1 (100.0%): x0 > 1000 and x0 <= 1001"]
    assert len(set(model.apply(rows))) == len(rows)


@pytest.mark.parametrize("subsets", [False, True])
def test_adult_agrees_with_predict(adult, subsets):
    model, rows = C45Classifier(subsets=subsets).fit(*adult[:2]), adult[2][:1500]
    lines, tree, leaves = model.explain(rows), model.model_.tree, model.apply(rows)
    assert [line.split(" (")[0] for line in lines] == model.predict(rows).tolist()
    assert not tree.n_branches[leaves].any()
    certain = np.array(["shared" not in line for line in lines]) & (tree.cases[leaves] > 0)
    assert 1400 < certain.sum() < 1500
    rich = tree.counts[leaves[certain], 0] / tree.cases[leaves[certain]]
    np.testing.assert_allclose(rich, model.predict_proba(rows)[certain, 1])


def test_boosted_trees():
    model = C45BoostClassifier(3).fit(X, Y)
    assert model.apply(ROWS).shape == (4, 3)
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.attribute_usage_["noise"] == 0
    with pytest.raises(DataError, match="follows one tree"):
        model.explain(ROWS)


def test_the_command(model, tmp_path, capsys):
    model.save(tmp_path / "m.json")
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    assert main(["predict", str(tmp_path / "m.json"), str(tmp_path / "rows.csv"), "--explain"]) == 0
    written = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert written["explanation"].tolist() == model.explain(ROWS)


@pytest.mark.parametrize("model", [C45Classifier(), C45BoostClassifier(3)])
def test_apply_takes_a_table_in_parts_as_predict_does(model, tmp_path):
    X = pd.DataFrame({"x": np.arange(40) / 2})
    leaves = model.fit(X, X["x"] > 8).apply(X)
    X.to_csv(tmp_path / "x.csv", index=False)
    np.testing.assert_array_equal(model.apply(tmp_path / "x.csv"), leaves)
    np.testing.assert_array_equal(model.apply(dd.from_pandas(X, npartitions=2)).compute(), leaves)


@pytest.mark.parametrize("kind", [C45Classifier, C45RulesClassifier])
def test_whatever_takes_a_table_takes_its_files(kind, tmp_path):
    model, rows = kind().fit(X, Y), ROWS.fillna({"kind": "new"})
    rows[:3].to_csv(tmp_path / "1.csv", index=False)
    rows[3:].to_csv(tmp_path / "2.csv", index=False)
    assert model.count_unseen(tmp_path) == {"kind": {"new": 1}}
    with pytest.warns(DataWarning, match="'new'"):
        assert model.explain(str(tmp_path)) == model.explain(ROWS)
        assert model.model_.predict(tmp_path).tolist() == model.predict(ROWS).tolist()
        assert model.to_html(tmp_path, Y[:4]) == model.to_html(rows, Y[:4])


def test_one_of_boosted_trees_takes_tables_as_an_estimator_does():
    member = C45BoostClassifier(2, confidence=0.25).fit(X, Y).model_.members[0]
    assert member.explain(ROWS)[0] == "yes (100.0%): kind = a and size > 1.5"
    assert member.apply(ROWS).tolist() == [4, 2, 3, 2]
    assert "0 wrong of 30" in member.to_html(X, Y)


@pytest.mark.parametrize("model", [C45Classifier(), C45BoostClassifier(2), C45RulesClassifier()])
def test_a_matrix_is_read_alike_however_it_is_stored(model):
    random = np.random.default_rng(0)
    rows = random.normal(size=(40_000, 6)).astype(np.float32)
    y = (rows[:, 1] > 0) + 2 * (rows[:, 4] > rows[:, 5])
    rows[random.random(rows.shape) < 0.1] = np.nan
    model.fit(rows[:300], y[:300])
    frame, wide = pd.DataFrame(rows).add_prefix("x"), rows.astype(float).repeat(2, axis=1)
    for method in (model.predict, model.predict_proba, model.apply):
        for matrix in (rows, np.asfortranarray(rows), wide[:, ::2], wide[:, ::2].copy()):
            np.testing.assert_array_equal(method(matrix), method(frame))
    rows[7, 2] = np.inf
    with pytest.raises(DataError, match="'x2' is infinite in row 8"):
        model.predict(rows)
