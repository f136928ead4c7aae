"""Raw tables, and the model files that carry their encoding."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model

import lasso
from skel.mining.model_file import checksum
from skel.tables import DataWarning
from tests.lasso.oracle import problem


def table(n=120, n_towns=3):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": rng.uniform(20, 60, n),
            "town": rng.choice([f"t{k:02}" for k in range(n_towns)], n),
            "noise": rng.choice(["p", "q", "r"], n),
            "member": rng.random(n) < 0.5,
            "visits": rng.integers(0, 9, n),
        }
    )
    y = 0.1 * frame.age + 3 * (frame.town == "t01") - frame.member + 0.1 * rng.standard_normal(n)
    frame.loc[::7, "age"] = np.nan
    frame.loc[::11, "town"] = None
    return frame, y


def by_hand(frame, weights=None):
    known = frame.age.notna()
    mean = np.average(frame.age[known], weights=None if weights is None else weights[known])
    columns = {"age": frame.age.fillna(mean), "age is missing": ~known}
    columns |= {f"town={town}": frame.town == town for town in sorted(frame.town.dropna().unique())}
    columns["town is missing"] = frame.town.isna()
    columns |= {f"noise={level}": frame.noise == level for level in "pqr"}
    return pd.DataFrame(
        columns | {"member=True": frame.member, "visits": frame.visits}, dtype=float
    )


@pytest.mark.parametrize("n_towns", [3, 25])  # stored dense, and sparse
def test_a_raw_table_fits_as_its_encoding_does(n_towns):
    frame, y = table(n_towns=n_towns)
    weights = 1 + np.arange(len(y)) % 3
    encoded = by_hand(frame, weights)
    model = lasso.ElasticNet(0.02).fit(frame, y, weights)
    peer = linear_model.ElasticNet(0.02, tol=1e-12, max_iter=10**5).fit(encoded, y, weights)
    coefficients = model.coefficients()
    assert coefficients.index.tolist() == encoded.columns.tolist()
    assert coefficients.column.unique().tolist() == model.feature_names_in_.tolist() == list(frame)
    np.testing.assert_allclose(coefficients.coefficient, peer.coef_, atol=1e-7)
    shuffled = frame[frame.columns[::-1]].assign(extra="x")
    np.testing.assert_allclose(model.predict(shuffled), peer.predict(encoded), atol=1e-6)


@pytest.mark.parametrize("n_rows", [1, 50_000])
def test_a_model_of_a_numeric_frame_scores_frames_and_arrays_alike(n_rows):
    X, y = problem(60, 5)
    model = lasso.Lasso(0.01).fit(pd.DataFrame(X, columns=list("abcde")), y)
    rows = np.random.default_rng(0).standard_normal((n_rows, 5))
    frame, expected = pd.DataFrame(rows, columns=list("abcde")), rows @ model.coef_
    for given in (rows, frame, frame[list("edcba")], rows.astype(np.float32)):
        np.testing.assert_allclose(model.predict(given) - model.intercept_, expected, atol=1e-5)
    expected[-1] += (X[:, 2].mean() - rows[-1, 2]) * model.coef_[2]
    rows[-1, 2] = frame.iloc[-1, 2] = np.nan
    np.testing.assert_allclose(model.predict(frame) - model.intercept_, expected, atol=1e-12)
    with pytest.raises(ValueError, match=rf"X\[{n_rows - 1}, 2\] is NaN"):
        model.predict(rows)


def test_a_category_is_kept_or_dropped_whole():
    frame, y = table()
    model = lasso.GroupLasso(0.1).fit(frame, y)
    used = (model.coefficients().coefficient != 0).groupby(model.coefficients().column).mean()
    assert (used["town"], used["noise"]) == (1, 0)
    explicit = lasso.GroupLasso(0.1, groups=model.coefficients().column).fit(by_hand(frame), y)
    np.testing.assert_allclose(model.coef_, explicit.coef_, atol=1e-8)


def test_penalty_weights_go_by_name():
    frame, y = table()
    model = lasso.Lasso(100.0, penalty_weights={"town": 0}).fit(frame, y)
    means = y.groupby(frame.town.fillna("?")).transform("mean")
    np.testing.assert_allclose(model.predict(frame), means, atol=1e-7)


def test_rows_of_no_weight_add_no_terms():
    frame, y = table()
    kept = (frame.town != "t02") & frame.age.notna()
    weighted = lasso.GroupLasso(0.05).fit(frame, y, kept.astype(float))
    dropped = lasso.GroupLasso(0.05).fit(frame[kept], y[kept])
    pd.testing.assert_frame_equal(weighted.coefficients(), dropped.coefficients(), atol=1e-8)


def test_new_gaps_and_levels_count_as_missing():
    frame, y = table()
    model = lasso.Lasso(0.001).fit(frame, y)
    with pytest.warns(DataWarning, match="'town' has levels.*120 rows: 'Oz'"):
        strange = model.predict(frame.assign(town="Oz", visits=np.nan))
    expected = model.predict(frame.assign(town=None, visits=frame.visits.mean()))
    np.testing.assert_allclose(strange, expected)
    with pytest.raises(ValueError, match="no column named 'age'"):
        model.predict(frame.drop(columns="age"))


def test_nan_is_a_gap_in_a_frame_and_an_error_in_an_array():
    X, y = problem(30, 3)
    model = lasso.Lasso(0.01).fit(pd.DataFrame(X, columns=list("abc")), y)
    gaps = np.full((1, 3), np.nan)
    assert model.predict(pd.DataFrame(gaps, columns=list("abc"))) == pytest.approx(y.mean())
    with pytest.raises(ValueError, match="is NaN"):
        model.predict(gaps)


def test_empty_columns_get_no_coefficient():
    frame, y = table()
    model = lasso.Lasso(0.01, standardize=True).fit(frame.assign(e=np.nan, s=None), y)
    assert not model.coefficients().query("column in ('e', 's')").coefficient.any()


@pytest.mark.parametrize(
    "model",
    [
        lasso.Lasso(0.01, standardize=True, penalty_weights={"age": 0}),
        lasso.ElasticNet(0.01, 0.3, positive=True),
        lasso.GroupLasso(0.01, groups=[7, 3, 3, 7, 1], penalty_weights={3: 2.0}),
        lasso.SparseGroupLassoCV(alphas=4, l1_ratio=[0.2, 0.8], rule="1se"),
    ],
)
def test_a_saved_model_comes_back_whole(model, tmp_path):
    frame, y = table()
    model.fit(frame, y).save(tmp_path / "model.json")
    loaded = lasso.load(tmp_path / "model.json")
    assert type(loaded) is type(model)
    assert loaded.get_params() == model.get_params()
    np.testing.assert_array_equal(loaded.predict(frame), model.predict(frame))
    np.testing.assert_array_equal(getattr(loaded, "mse_path_", 0), getattr(model, "mse_path_", 0))
    pd.testing.assert_frame_equal(loaded.coefficients(), model.coefficients())


def test_a_model_of_a_sparse_matrix_stores_only_its_support(tmp_path):
    X, y = problem(40, 3000, density=0.2)
    model = lasso.Lasso(0.3).fit(X, y)
    model.save(tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 2000
    np.testing.assert_array_equal(lasso.load(tmp_path / "model.json").predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("array", "value"), [("support", 99), ("support", -1), ("sources", 4), ("codes", 50)]
)
def test_a_file_whose_indices_are_wrong_is_refused(array, value, tmp_path):
    path = tmp_path / "model.json"
    lasso.Lasso(0.01).fit(*table()).save(path)
    document = json.loads(path.read_text())
    document["arrays"][array]["values"][2] = value
    path.write_text(json.dumps(document | {"checksum": checksum(document)}))
    with pytest.raises(ValueError, match=r"model\.json: the model file is damaged"):
        lasso.load(path)
