"""A table in parts, or columns made on demand, give the coefficients of the same in memory."""

import json

import dask.array as da
import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

import lasso
import skel
from lasso.cli import main
from lasso.designs import Design
from tests.lasso import oracle

CUTS = [0, 3, 200, 200, 450]
FEATURES = ["x", "count", "town", "tone"]
WIDTHS = [100] * 19 + [37, 63]


def assert_same_model(model, expected, tolerance=1e-6):
    np.testing.assert_allclose(model.coef_, expected.coef_, atol=tolerance)
    np.testing.assert_allclose(model.intercept_, expected.intercept_, atol=tolerance)


@pytest.mark.parametrize("target", ["score", "label"])
def test_dask_frame_with_text_and_weights(runtime, target, table, dask_frame):
    def make():
        if target == "score":
            return lasso.ElasticNet(0.01, standardize=True, tol=1e-12)
        return lasso.LogisticRegression(tol=1e-12)

    table["w"] = np.random.default_rng(1).integers(0, 4, len(table)) * (table.town != "Ely")
    frame, expected = dask_frame(table, CUTS), make().fit(table[FEATURES], table[target], table.w)
    model = make().fit(frame[FEATURES], frame[target], frame.w)
    assert list(model.coefficients().index) == list(expected.coefficients().index)
    assert_same_model(model, expected, 1e-5)


def test_cross_validation_on_a_folder(on_dask, table, folder):
    model = lasso.LassoCV(alphas=12).fit(folder(table[[*FEATURES, "score"]], CUTS, ".csv"), "score")
    expected = lasso.LassoCV(alphas=12).fit(table[FEATURES], table.score)
    np.testing.assert_allclose(model.mse_path_, expected.mse_path_, rtol=1e-3)


def test_predictions_are_lazy(table, dask_frame):
    frame = dask_frame(table, CUTS)
    model = lasso.Lasso(0.01).fit(table[FEATURES], table.score)
    np.testing.assert_allclose(model.predict(frame).compute(), model.predict(table))
    model = lasso.LogisticRegression().fit(table[FEATURES], table.label)
    assert model.predict(frame).compute().tolist() == model.predict(table).tolist()
    for method in (model.decision_function, model.predict_proba, model.predict_log_proba):
        assert list(method(frame).columns) == ["down", "flat", "up"]
        np.testing.assert_allclose(method(frame).compute(), method(table))


@pytest.mark.parametrize(("target", "suffix"), [("score", ".parquet"), ("label", ".csv")])
def test_the_command_fits_tests_and_predicts_in_parts(target, suffix, table, folder, capsys):
    def run(data):
        fit = ["fit", str(data), "--alpha", "0.01", "--test", str(data), "--json", "-o", model]
        assert main(fit) == 0
        facts = json.loads(capsys.readouterr().out)
        assert main(["predict", model, str(data)]) == 0
        return facts, capsys.readouterr().out.splitlines()

    rows = table[[*FEATURES, target]]
    parts = folder(rows, CUTS, suffix)
    model, whole = str(parts.with_name("model.json")), parts.with_name("whole.csv")
    rows.to_csv(whole, index=False)
    (facts, lines), (expected, expected_lines) = run(parts), run(whole)
    measure = "mse" if target == "score" else "log_loss"
    for sample in ("train", "test"):
        assert facts[sample][measure] == pytest.approx(expected[sample][measure])
    if target == "label":
        assert lines == expected_lines
    else:
        found, wanted = (np.array(each[1:], float) for each in (lines, expected_lines))
        np.testing.assert_allclose(found, wanted, atol=1e-9)


def test_libsvm_files_stream(tmp_path, monkeypatch, capsys):
    rows = np.random.default_rng(0).integers(1, 9, (300, 3))
    data, model = tmp_path / "rows.svm", str(tmp_path / "model.json")
    data.write_text("".join(f"{a + b} 1:{a} {1 + c}:{b}\n" for a, b, c in rows))
    assert main(["fit", str(data), "--alpha", "0.01", "-o", model]) == 0
    capsys.readouterr()
    assert main(["predict", model, str(data)]) == 0
    whole = capsys.readouterr().out
    monkeypatch.setattr("lasso.cli.scoring.PIECE_BYTES", 500)
    assert main(["predict", model, str(data)]) == 0
    assert capsys.readouterr().out == whole and whole.count("\n") == 301


def test_a_wild_row_in_a_large_table_on_workers_warns(on_dask, monkeypatch):
    """It blurs the Gram matrix, and only a small table's columns can come to the caller."""
    X, y = oracle.problem(3000, 12)
    X[5] = 3e6
    best = oracle.objective_and_gap(lasso.Lasso(0.001, split="columns").fit(X, y), X, y)[0]

    def excess(model):
        return (oracle.objective_and_gap(model, X, y)[0] - best) / (y.var() / 2)

    assert excess(lasso.Lasso(0.001).fit(da.from_array(X, (1000, -1)), y)) <= 1e-6
    monkeypatch.setattr("lasso.designs.design._LARGE", X.size - 1)
    large, cause = da.from_array(X, (1000, -1)), "did not converge.*rows are far larger"
    with pytest.warns(ConvergenceWarning, match=f"the fit {cause}"):
        model = lasso.Lasso(0.001).fit(large, y)
    assert max(excess(model), 1e-6) < model.dual_gap_
    with pytest.warns(ConvergenceWarning, match=f"path {cause}"):
        lasso.path(lasso.Lasso(), large, y, alphas=[1e12, 0.001])
    mild_rows, others = np.arange(10, 3000), np.arange(10)
    with pytest.warns(ConvergenceWarning, match=f"fold's fit {cause}"):
        folds = [(np.arange(2000), mild_rows), (mild_rows, others)]
        lasso.LassoCV(alphas=[1e12, 0.001], cv=folds).fit(large, y)


@pytest.mark.parametrize(("n_blocks", "suits"), [(2, True), (8, False)])
def test_many_blocks_do_not_each_send_a_wide_gram_matrix(on_dask, n_blocks, suits):
    X = da.ones((2400, 1200), chunks=(2400 // n_blocks, -1), dtype=np.float32)
    assert Design.of(X).suits_gram() == suits


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_columns_that_stay_in_the_working_set_travel_once(form):
    X, y = oracle.problem(40, 60, density=0.5)
    X, random = X.toarray(), np.random.default_rng(0)
    design = Design.of(da.from_array(X, (25, 16)).map_blocks(form))
    first, second = random.permutation(40), 20 + random.permutation(40)
    for columns, travels in (first, True), (second, True), (second[::3], False):
        with skel.trace() as trace:
            lines = design.columns(columns)[0]
        np.testing.assert_allclose(lines.dots(y), y @ X[:, columns])
        assert bool(trace.records) == travels


def wide_problem(density, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 2000)) * (rng.random((60, 2000)) < density) * rng.uniform(1, 2, 2000)
    y = X[:, 100:110] @ rng.normal(size=10) + X[:, ::400].sum(axis=1) + rng.normal(size=60) + 3
    return X if density == 1 else sparse.csc_array(X), y


def in_blocks(X, loads=None):
    """Give X as blocks, with room for a tenth of its columns."""
    starts = np.cumsum([0, *WIDTHS])

    def load(k):
        if loads is not None:
            loads.append(k)
        return X[:, starts[k] : starts[k + 1]]

    return lasso.ColumnBlocks(load, X.shape[0], WIDTHS, memory=X.size)


@pytest.mark.parametrize("density", [1, 0.2])
def test_column_blocks_take_few_passes(density):
    (X, y), loads = wide_problem(density), []
    alpha = np.abs((y - y.mean()) @ X).max() / 60 / 10
    model = lasso.Lasso(alpha, tol=1e-10).fit(in_blocks(X, loads), y)
    assert len(loads) <= 6 * len(WIDTHS)
    pulls = (y - model.predict(in_blocks(X))) @ X / 60 / alpha  # the optimality conditions
    active = model.coef_ != 0
    assert np.abs(pulls).max() < 1 + 1e-6 and active.sum() > 20
    np.testing.assert_allclose(pulls[active], np.sign(model.coef_[active]), atol=1e-4)


@pytest.mark.parametrize(
    "make",
    [
        lambda: lasso.ElasticNet(0.5, standardize=True, positive=True, tol=1e-12),
        lambda: lasso.GroupLasso(0.5, groups=np.arange(2000) % 401, tol=1e-12),
        lambda: lasso.Lasso(0.5, penalty_weights=np.arange(2000) % 700 > 0, tol=1e-12),
        lambda: lasso.LogisticRegression(0.2, l1_ratio=1, tol=1e-12),
        lambda: lasso.LogisticRegression(0.001, tol=1e-12),
    ],
)
def test_column_blocks_serve_every_penalty(make):
    X, y = wide_problem(1)
    y = y > 3 if hasattr(make(), "C") else y
    assert_same_model(make().fit(in_blocks(X), y), make().fit(X, y), 1e-4)


def test_column_blocks_from_files_on_a_cluster(on_dask, tmp_path):
    X, y = wide_problem(1)
    paths = [tmp_path / f"{k}.npy" for k in range(4)]
    for path, block in zip(paths, np.split(X, 4, axis=1), strict=True):
        np.save(path, block)
    model = lasso.Lasso(0.5, tol=1e-12).fit(lasso.ColumnBlocks.from_files(paths, X.size), y)
    assert_same_model(model, lasso.Lasso(0.5, tol=1e-12).fit(X, y), 1e-4)


def test_column_blocks_that_fit_are_loaded_once():
    (X, y), loads = wide_problem(0.2), []
    blocks = in_blocks(X, loads)
    lasso.LassoCV(alphas=3, eps=0.3).fit(lasso.ColumnBlocks(blocks.load, 60, WIDTHS), y)
    assert sorted(loads) == list(range(len(WIDTHS)))


def test_a_dask_array_that_does_not_fit(monkeypatch):
    X, y = wide_problem(1)
    monkeypatch.setattr("lasso.column_blocks.fits_in_memory", lambda n_bytes: False)
    monkeypatch.setattr("lasso.designs.on_demand._MOST_HELD", X.size)
    model = lasso.Lasso(0.5, tol=1e-12).fit(da.from_array(X, (30, 500)), y)
    assert_same_model(model, lasso.Lasso(0.5, tol=1e-12).fit(X, y), 1e-4)
    with pytest.raises(MemoryError, match="needs about 1 MB of memory"):
        lasso.Lasso().fit(da.from_array(X.T, 500), np.arange(2000))


@pytest.mark.parametrize(
    ("settings", "n_classes", "cause"),
    [({}, 3, "multinomial"), ({"C": np.inf}, 2, "no penalty"), ({"solver": "newton-cg"}, 2, "cg")],
)
def test_column_blocks_refuse_what_needs_whole_rows(settings, n_classes, cause):
    blocks, y = in_blocks(wide_problem(1)[0]), np.arange(60) % n_classes
    with pytest.raises(ValueError, match=f"{cause}.* needs whole rows"):
        lasso.LogisticRegression(**settings).fit(blocks, y)


def test_column_files_must_be_listed():
    with pytest.raises(TypeError, match="must list the files"):
        lasso.ColumnBlocks.from_files("blocks/*.npy")


def test_a_wrong_block_is_named():
    X, y = wide_problem(1)
    with pytest.raises(ValueError, match=r"block 1 should have the shape \(60, 9\), not \(60, 5"):
        lasso.Lasso().fit(lasso.ColumnBlocks(lambda k: X[:, :5], 60, [5, 9]), y)
    X[7, 1234] = np.nan
    with pytest.raises(ValueError, match=r"X\[7, 1234\] is NaN"):
        lasso.Lasso().fit(in_blocks(X), y)
