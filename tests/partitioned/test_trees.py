"""A table in parts gives the tree, the report and the predictions of the same table in memory."""

import json

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from c45 import C45Classifier
from c45.cli import main

CUTS = [0, 3, 200, 200, 450]  # two parts are empty, and one is tiny


@pytest.fixture
def rows(table):
    return table.drop(columns="score")


def in_memory(rows, weights=None, **settings):
    return C45Classifier(**settings).fit(rows.drop(columns="label"), rows.label, weights)


def test_dask_frame_with_weights(runtime, rows, dask_frame):
    rows["w"] = np.random.default_rng(1).integers(0, 4, len(rows)) * (rows.town != "Ely")
    frame = dask_frame(rows, CUTS)
    X = frame.drop(columns=["label", "w"])
    model = C45Classifier(parallel_cases=200).fit(X, frame.label, frame.w)
    assert model.to_text() == in_memory(rows.drop(columns="w"), rows.w).to_text()
    assert "Ely" not in model.model_.schema[2].levels


@pytest.mark.parametrize("seed", range(4))
def test_random_tables_on_the_data_parallel_path(seed, table_maker, dask_frame):
    rows = table_maker(seed, 300).drop(columns="score").sort_values("label")  # one class a part
    cuts = sorted(np.random.default_rng(seed).integers(0, 300, 4))
    settings = {"subsets": seed % 2 == 1, "prune": seed < 3}
    model = C45Classifier(parallel_cases=10, **settings).fit(dask_frame(rows, cuts), "label")
    assert model.to_text() == in_memory(rows, **settings).to_text()


@pytest.mark.parametrize("target", ["array", "fewer parts", "other cuts"])
def test_a_target_that_is_cut_differently(target, rows, dask_frame):
    y = {
        "array": rows.label.to_numpy(),
        "fewer parts": dd.from_pandas(rows.label, npartitions=2),
        "other cuts": dd.from_pandas(rows.label, npartitions=len(CUTS) + 1),
    }[target]
    model = C45Classifier().fit(dask_frame(rows, CUTS).drop(columns="label"), y)
    assert model.to_text() == in_memory(rows).to_text()


def test_weights_that_average_less_than_one_are_scaled_over_the_whole(rows, dask_frame):
    rows["w"] = np.where(rows.index < 200, 1 / 256, 1 / 64)
    model = C45Classifier().fit(dask_frame(rows, CUTS), "label", "w")
    assert model.to_text() == in_memory(rows.drop(columns="w"), rows.w).to_text()


def test_dask_array(rows):
    X = rows[["x", "count"]].to_numpy()
    model = C45Classifier().fit(da.from_array(X, (250, 1)), rows.label)
    assert model.to_text() == C45Classifier().fit(X, rows.label).to_text()
    lazy = model.predict_proba(da.from_array(X, (250, 1)))
    assert lazy.shape == (600, 3)
    np.testing.assert_array_equal(lazy.compute(), model.predict_proba(X))
    np.testing.assert_array_equal(model.predict(da.from_array(X, 250)).compute(), model.predict(X))


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_folders_and_globs(runtime, suffix, rows, folder):
    path, expected = folder(rows, CUTS, suffix), in_memory(rows)
    model = C45Classifier().fit(path, "label")
    assert model.to_text() == expected.to_text()
    np.testing.assert_array_equal(model.predict(f"{path}/*{suffix}"), expected.predict(rows))


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_the_report_needs_no_gathered_table(suffix, rows, folder, tmp_path, capsys):
    def report(data, *options):
        assert main(["fit", str(data), "--test", str(data), "--json", *options]) == 0
        facts = json.loads(capsys.readouterr().out)
        del facts["train"]["file"], facts["test"]["file"], facts["tree"]
        return facts, facts["pruned"].pop("estimated_errors")

    rows.to_csv(tmp_path / "whole.csv", index=False)
    expected, estimate = report(tmp_path / "whole.csv")
    found = report(folder(rows, CUTS, suffix), "--parallel-cases", "100")
    assert found == (expected, pytest.approx(estimate))


def test_prediction_is_lazy(rows):
    model, reads = in_memory(rows), []

    def read(start):
        reads.append(start)
        return rows.iloc[start : start + 400]

    frame = dd.from_map(read, [0, 400, 600], meta=rows.iloc[:0])
    classes, probabilities = model.predict(frame), model.predict_proba(frame)
    expected = model.predict(rows), model.predict_proba(rows)
    model.fit(rows[["x"]], rows["count"])  # which must not change what is pending
    assert not reads
    pd.testing.assert_series_equal(classes.compute(), pd.Series(expected[0], name="prediction"))
    assert list(probabilities.columns) == ["down", "flat", "up"]
    np.testing.assert_array_equal(probabilities.compute(), expected[1])
    with pytest.raises(ValueError, match="no column named 'x'"):
        model.predict(frame.drop(columns="x"))


def test_score_takes_a_dask_frame(rows, dask_frame):
    model, frame = in_memory(rows), dask_frame(rows, CUTS)
    assert model.score(frame, frame.label) == model.score(rows, rows.label)


def test_predict_streams_pieces_in_order(rows, tmp_path, capsys, request):
    in_memory(rows[rows.town != "Ely"]).save(tmp_path / "model.json")
    rows.to_csv(tmp_path / "rows.csv", index_label="id")
    command = ["predict", *(str(tmp_path / name) for name in ("model.json", "rows.csv"))]
    assert main([*command, "--id", "id", "--probabilities"]) == 0
    whole = capsys.readouterr()
    request.getfixturevalue("small_pieces")
    assert main([*command, "--id", "id", "--probabilities"]) == 0
    assert capsys.readouterr() == whole
    assert f"{(rows.town == 'Ely').sum()} rows: 'Ely'" in whole.err
