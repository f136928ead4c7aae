"""Every form of X gives the same answer, and bad input an error that names its cause."""

import copy
import tracemalloc

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import lasso
from tests.lasso.oracle import gap, models, problem

pytestmark = pytest.mark.filterwarnings("error")

x, z = np.array([-1.0, -1, 1, 1]), np.array([-1.0, 1, -1, 1])
SQUARE, SQUARE_Y = np.array([[2.0, 0], [2, 2], [0, 2], [0, 0]]), np.array([5.0, 7, 3, 1])


def assert_fit(model, coef, intercept, tolerance=1e-6):
    np.testing.assert_allclose(model.coef_, coef, atol=tolerance, rtol=0)
    assert model.intercept_ == pytest.approx(intercept, abs=tolerance)


def untidy_csc():
    return sparse.csc_matrix(([2.0, 1, 1, 2, 2], [1, 0, 0, 2, 1], [0, 3, 5]), shape=(4, 2))


def wide_indices(X):
    X = sparse.csc_array(X.astype(np.int64))
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


FORMS = {
    "by rows": np.ascontiguousarray,
    "by columns": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "int8": lambda X: X.astype(np.int8),
    "big-endian": lambda X: X.astype(">f8"),
    "list": np.ndarray.tolist,
    "strided": lambda X: np.repeat(np.repeat(X, 2, 0), 2, 1)[::2, ::2],
    "corner": lambda X: np.pad(X, 3)[3:-3, 3:-3],
    "reversed": lambda X: X[::-1].copy()[::-1],
    "pandas": pd.DataFrame,
    "polars": lambda X: pl.DataFrame(X, orient="row"),
    "int64 csc": wide_indices,
    **{name: getattr(sparse, f"{name}_array") for name in ("csr", "coo", "lil", "dok", "bsr")},
    "csc matrix": sparse.csc_matrix,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("split", ["auto", "grid"])
def test_every_form_of_a_small_matrix(form, split):
    X = FORMS[form](SQUARE)
    model = lasso.Lasso(0.5, split=split).fit(X, SQUARE_Y)
    assert_fit(model, [1.5, 0.5], 2)
    np.testing.assert_allclose(model.predict(X), [5, 6, 3, 2], atol=1e-6)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_wide_matrix(form):
    X, y = problem(40, 600)
    X = X.round()
    assert gap(lasso.Lasso(0.1, standardize=True).fit(FORMS[form](X), y), X, y) <= 1e-6


@pytest.mark.parametrize("split", ["auto", "columns"])
def test_repeated_and_unsorted_entries_are_summed_in_a_copy(split):
    X = untidy_csc()
    X.has_canonical_format = True  # stale, as after editing the arrays in place
    before = copy.deepcopy(X)
    assert_fit(lasso.Lasso(0.5, standardize=True, split=split).fit(X, SQUARE_Y), [1.5, 0.5], 2)
    for name in ("data", "indices", "indptr"):
        np.testing.assert_array_equal(getattr(X, name), getattr(before, name))


@pytest.mark.parametrize("solver", ["auto", "shotgun", "nesterov"])
def test_read_only_input_is_enough(solver):
    X, y = problem(30, 8)
    weights = np.arange(30.0)
    for array in (X, y, weights):
        array.flags.writeable = False
    model = lasso.Lasso(0.1, solver=solver, standardize=True).fit(X, y, weights)
    assert gap(model, X, y, weights) <= 1e-6


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("solver", ["auto", "shotgun", "nesterov"])
@pytest.mark.parametrize("split", ["rows", "columns"])
def test_constant_columns_get_exactly_zero(form, standardize, solver, split):
    X = np.column_stack([np.repeat([-1, 1], 3), np.full(6, 0.1), np.zeros(6)])
    model = lasso.Lasso(0.5, standardize=standardize, solver=solver, split=split)
    assert_fit(model.fit(form(X), np.repeat([1, 5], 3)), [1.5, 0, 0], 3)
    assert not model.coef_[1:].any()


def test_near_duplicate_columns():
    X = np.column_stack([x, x + 0.01 * z])
    model = lasso.Lasso(1e-4).fit(X, z)
    assert_fit(model, [-97.9999, 98], 0)
    assert model.history_[-1].objective == pytest.approx(0.0198, abs=1e-8)


@pytest.mark.parametrize("shape", [(7, 2), (7, 30)])
@pytest.mark.parametrize("model", [lasso.Lasso(1e-4), lasso.Lasso(0.0), lasso.LassoCV(alphas=3)])
def test_a_constant_target_gives_zeros_and_no_warning(model, shape):
    model.fit(problem(*shape)[0], np.full(7, 0.1))
    assert not model.coef_.any()
    assert model.intercept_ == pytest.approx(0.1)


@pytest.mark.parametrize(("standardize", "second"), [(False, 0.0009995), (True, 0.0005)])
def test_coefficients_are_in_the_original_units(standardize, second):
    model = lasso.Lasso(0.5, standardize=standardize)
    assert_fit(model.fit(np.column_stack([x, 1000 * z]), [0, 2, 4, 6]), [1.5, second], 3, 1e-10)


@pytest.mark.parametrize("split", ["rows", "columns"])
@pytest.mark.parametrize("penalty", ["lasso", "group"])
def test_a_term_that_would_underflow_is_refused_if_it_could_matter(split, penalty):
    X, y = problem(30, 8)
    X[:, 3] *= 1e-170
    model = models(8, split=split)[penalty]
    assert gap(model.fit(X, y), X, y) <= 1e-6
    for settings in ({"alpha": 1e-172}, {"alpha": 0.1, "standardize": True}):
        with pytest.raises(ValueError, match="'x3' are too small"):
            model.set_params(**settings).fit(X, y)
    with pytest.raises(ValueError, match="'x0' are too small"):
        lasso.path(models(8, split=split)[penalty], 1e-170 * problem(30, 8)[0], y)


@pytest.mark.parametrize("settings", [{"standardize": True}, {"C": np.inf}])
def test_a_logistic_fit_refuses_such_a_term_too(settings):
    X, y = problem(60, 4)
    X[:, 3] *= 1e-170
    with pytest.raises(ValueError, match="'x3' are too small"):
        lasso.LogisticRegression(**settings).fit(X, y > np.median(y))


@pytest.mark.parametrize("split", ["rows", "columns"])
@pytest.mark.parametrize("settings", [{"alpha": 0.01, "standardize": True}, {"alpha": 0}])
def test_a_term_in_rows_of_little_weight_is_not_taken_for_such_a_one(split, settings):
    X, y = problem(1000, 3)
    weights, with_early = 0.85 ** np.arange(1000)[::-1], np.column_stack([X, np.arange(1000) < 200])
    model = lasso.Lasso(split=split, **settings)
    expected = model.fit(X, y, weights).coef_
    np.testing.assert_allclose(model.fit(with_early, y, weights).coef_[:3], expected, atol=1e-5)


@pytest.mark.parametrize("split", ["rows", "columns"])
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-30, 1), (1, 1e-90), (1e-20, 1e80)])
def test_small_units_above_the_limits_change_nothing(split, x_unit, y_unit):
    X, y = problem(30, 8)
    model = lasso.Lasso(0.1 * x_unit * y_unit, split=split).fit(X * x_unit, y * y_unit)
    expected = lasso.Lasso(0.1).fit(X, y).coef_
    np.testing.assert_allclose(model.coef_ * x_unit / y_unit, expected, atol=1e-9)


@pytest.mark.parametrize("chunks", [(4,), (2, 2), (1, 3), (1, 0, 3)])
@pytest.mark.parametrize("known", [True, False])
def test_dask_row_chunks(runtime, chunks, known):
    X, y = da.from_array(SQUARE, (chunks, -1)), da.from_array(SQUARE_Y, (chunks,))
    X, y = (X, y) if known else (X[y > 0], y[y > 0])
    model = lasso.Lasso(0.5).fit(X, y)
    assert_fit(model, [1.5, 0.5], 2)
    np.testing.assert_allclose(model.predict(X).compute(scheduler="sync"), [5, 6, 3, 2], atol=1e-6)


@pytest.mark.parametrize("chunks", [((25, 0, 15), -1), (-1, 250), (25, 350)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_wide_dask_arrays_whose_chunks_cut_through_groups(runtime, chunks, form):
    X, y = problem(40, 600)
    model = models(600, 0.3, standardize=True)["group"]
    model.fit(da.from_array(X, chunks).map_blocks(form, dtype=float), y)
    assert gap(model, X, y) <= 1e-6


@pytest.mark.parametrize("penalty", list(models(4)))
@pytest.mark.parametrize("shape", [(12, 30), (60, 8)])
def test_a_whole_weight_equals_repeating_the_row(penalty, shape):
    X, y = problem(*shape)
    counts = np.arange(len(y)) % 4
    model = models(shape[1], standardize=True)[penalty]
    repeated = copy.copy(model).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_fit(model.fit(X, y, counts), repeated.coef_, repeated.intercept_, 1e-8)


@pytest.mark.parametrize(
    ("shape", "form"),
    [
        ((400, 5000), np.asfortranarray),
        ((400, 5000), lambda X: X.astype(np.float32)),
        ((40_000, 50), np.ascontiguousarray),
        ((1000, 5000), lambda X: sparse.csc_array(X * (X > 2))),
        ((1000, 5000), lambda X: sparse.csr_array(X * (X > 1))),
    ],
)
def test_extra_memory_stays_under_one_and_a_half_times_the_data(shape, form):
    X, y = problem(*shape)
    X, model = form(X), lasso.Lasso(0.02)
    model.fit(X, y)  # compiles
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * (X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes)


@pytest.mark.parametrize("shape", [(30, 4), (8, 30)])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array, da.from_array])
@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_value_that_is_not_finite_is_located(shape, form, value, name):
    X, y = problem(*shape)
    fitted = lasso.Lasso(100.0).fit(X, y)
    X[5, 2] = value
    weights = np.arange(len(y)) != 5
    for model in (lasso.Lasso(), lasso.Lasso(standardize=True, split="grid")):
        with pytest.raises(ValueError, match=rf"X\[5, 2\] is {name}"):
            model.fit(form(X), y, weights)
    with pytest.raises(ValueError, match=rf"X\[5, 2\] is {name}"):
        np.asarray(fitted.predict(form(X)))


@pytest.mark.parametrize(
    ("model", "changes", "message"),
    [
        (lasso.Lasso(), {"y": [1, np.nan, 3, 4]}, "target 'y' is missing.*row 2"),
        (lasso.Lasso(), {"y": [1, np.inf, 3, 4]}, "target 'y' is infinite in row 2"),
        (lasso.Lasso(), {"y": None}, "y is None"),
        (lasso.Lasso(), {"y": [1, 2, 3]}, "4 and 3"),
        (lasso.Lasso(), {"y": list("abcd")}, "should hold numbers"),
        (lasso.Lasso(), {"y": SQUARE_Y * 1e200}, "too large"),
        (lasso.Lasso(), {"X": np.eye(4), "y": SQUARE_Y * 1e160}, "too large"),
        (lasso.Lasso(), {"X": SQUARE * 1e200}, "too large"),
        (lasso.Lasso(split="columns"), {"X": SQUARE * 1e50}, "beyond 1e38"),
        (lasso.Lasso(1e-171), {"y": SQUARE_Y * 1e-170}, "'y' is too small"),
        (lasso.Lasso(), {"X": [["a", "b"]] * 4}, "only a frame"),
        (lasso.Lasso(), {"X": np.ma.masked_equal(SQUARE, 0)}, r"X\[0, 1\] is NaN"),
        (lasso.Lasso(), {"X": sparse.csc_array(([1.0], [9], [0, 1, 1]), (4, 2))}, "outside"),
        (lasso.Lasso(), {"X": pd.DataFrame({"a": [1, np.inf, 2, 3]})}, "'a' is infinite in row 2"),
        (lasso.Lasso(), {"sample_weight": [1, -1, 1, 1]}, "row 2.*not negative"),
        (lasso.Lasso(), {"sample_weight": [1, 1]}, "2 values for 4 rows"),
        (lasso.Lasso(-1), {}, "alpha must be.*not negative"),
        (lasso.Lasso(np.nan), {}, "alpha must be"),
        (lasso.Lasso(None), {}, "LassoCV chooses one"),
        (lasso.Lasso(solver="cd"), {}, "solver must be one of 'auto'"),
        (lasso.Lasso(max_iter=0), {}, "max_iter must be"),
        (lasso.Lasso(penalty_weights=[1]), {}, "1 value for 2 columns"),
        (lasso.Lasso(penalty_weights=[1, -1]), {}, "not negative"),
        (lasso.Lasso(penalty_weights={"age": 0}), {}, "names no column: 'age'"),
        (lasso.ElasticNet(l1_ratio=2), {}, "l1_ratio must be.*between 0 and 1"),
        (lasso.GroupLasso(groups=[0, 0, 1]), {}, "each of the 2 columns, but has 3 labels"),
        (lasso.GroupLasso(groups=[0, None]), {}, "missing label"),
        (lasso.GroupLasso(groups=pd.array(["a", None])), {}, "missing label"),
        (lasso.GroupLasso(groups=pd.Series(["a", 1])), {}, "mixes kinds of label"),
        (lasso.GroupLasso(groups=[[0], [1, 2]]), {}, "not the columns of each group"),
        (lasso.LassoCV(), {}, "cannot make 5 folds of 4"),
        (lasso.LassoCV(cv=[([0, 1], [9])]), {}, "pairs of row indices"),
        (lasso.LassoCV(cv=[]), {}, "cv must give folds"),
        (lasso.LassoCV(alphas=[1, -1]), {}, "each of alphas must be"),
    ],
)
def test_bad_input_names_its_cause(model, changes, message):
    with pytest.raises(ValueError, match=message):
        model.fit(**{"X": SQUARE, "y": SQUARE_Y} | changes)
