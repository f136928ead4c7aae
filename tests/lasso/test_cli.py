import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import lasso
from lasso.cli import main
from tests.lasso.test_tables import table


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command in a folder that holds `train.csv`, and return its output."""
    monkeypatch.chdir(tmp_path)
    frame, y = table()
    frame.assign(price=y).to_csv("train.csv", index=False)

    def run(line, status=0):
        assert main(line.split()) == status
        captured = capsys.readouterr()
        return captured.err if status else captured.out

    return run


def coefficients(report):
    return {entry["term"]: entry["coefficient"] for entry in json.loads(report)["coefficients"]}


def test_fit_show_and_predict_agree_with_the_estimator(run):
    frame, y = table()
    expected = lasso.Lasso(0.05, standardize=True).fit(frame, y)
    report = run("fit train.csv --alpha 0.05 --test train.csv -o model.json")
    assert "Lasso for price" in report
    assert "were standardised" in report
    assert f"{expected.score(frame, y):.4f}" in report.splitlines()[-1]
    slope = expected.coefficients().coefficient["age"]
    assert f"{slope:.6g}" in run("show model.json")
    assert coefficients(run("show model.json --json"))["age"] == pytest.approx(slope)
    frame[frame.columns[::-1]].to_csv("new.csv", index=False)
    predictions = pd.read_csv(io.StringIO(run("predict model.json new.csv")))
    np.testing.assert_allclose(predictions.prediction, expected.predict(frame))


def test_without_alpha_it_cross_validates(run):
    best = json.loads(run("fit train.csv --alphas 20 --folds 4 --json"))
    simpler = json.loads(run("fit train.csv --alphas 20 --folds 4 --json --one-se"))
    assert best["cross_validation"]["folds"] == 4
    assert simpler["alpha"] > best["alpha"]
    assert "5-fold cross-validation" in run("fit train.csv --alphas 5")


@pytest.mark.parametrize(
    ("flags", "model"),
    [
        ("--l1-ratio 0.3 --positive", lasso.ElasticNet(0.05, 0.3, positive=True)),
        ("--penalty group --no-intercept", lasso.GroupLasso(0.05, fit_intercept=False)),
        (
            "--group age visits --l1-ratio 0.2 --unpenalized visits",
            lasso.SparseGroupLasso(0.05, 0.2, groups=[0, 1, 2, 3, 0], penalty_weights={0: 0}),
        ),
    ],
)
def test_model_options(run, flags, model):
    found = coefficients(run(f"fit train.csv --alpha 0.05 --no-standardize --json {flags}"))
    assert found["age"] == pytest.approx(model.fit(*table()).coef_[0])


def test_a_column_of_weights(run):
    frame, y = table()
    found = coefficients(run("fit train.csv --alpha 0.05 --weights visits --json"))
    expected = lasso.Lasso(0.05, standardize=True).fit(frame.iloc[:, :-1], y, frame.visits)
    assert found["age"] == pytest.approx(expected.coef_[0])


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_libsvm_files_keep_the_training_files_columns(run, tmp_path, newline):
    (tmp_path / "train").write_text("# comment\n1\n5 0:2\n7 0:2 2:2\n3 2:2\n", newline=newline)
    (tmp_path / "new").write_text("0 2:2\n")
    found = coefficients(run("fit train --alpha 0.5 --json -o model.json"))
    assert found == pytest.approx({"x0": 1.5, "x2": 0.5})
    assert float(run("predict model.json new").split()[1]) == pytest.approx(3)


def test_path(run, tmp_path):
    assert "town=t01" in run("path train.csv --alphas 10 -o path.csv --plot path.svg")
    expected = lasso.path(lasso.Lasso(standardize=True), *table(), alphas=10)
    written = pd.read_csv("path.csv")
    np.testing.assert_allclose(written["(alpha)"], expected.alphas)
    np.testing.assert_allclose(written["age"], expected.coefs[:, 0], atol=1e-6)
    assert "<svg" in (tmp_path / "path.svg").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit nowhere.csv", "nowhere.csv: No such file"),
        ("fit train.csv --test nowhere.csv", "nowhere.csv: No such file"),
        ("fit train.csv --target prize", "is 'price' meant?"),
        ("fit train.csv --target age", "train.csv: the target 'age' is missing"),
        ("fit train.csv --alpha -1", "alpha must be"),
        ("fit train.csv --group age height", "no column named 'height'"),
        ("fit train.csv --penalty lasso --group age", "takes no --group"),
        ("fit train.csv -o train.csv", "is an input"),
        ("show train.csv", "not a skelmine model"),
    ],
)
def test_errors_take_one_line(run, line, message):
    (error,) = run(line, status=1).splitlines()
    assert message in error


def test_names_cannot_steer_the_terminal(run):
    pd.DataFrame({"a\x1b[2J": [0, 1, 2], "y\x07": [0, 2, 4]}).to_csv("odd.csv", index=False)
    report = run("fit odd.csv --alpha 0.1") + run("path odd.csv --alphas 3")
    assert report.count(r"a\x1b[2J") == 2
    assert not {"\x1b", "\x07"} & set(report)


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [("fit train.csv --alpha 1", "sklearn"), ("predict model.json train.csv", "numba")],
)
def test_commands_load_only_what_they_need(run, line, unwanted):
    run("fit train.csv --alpha 1 -o model.json")
    code = f"import sys, lasso.cli; print(lasso.cli.main(), {unwanted!r} in sys.modules)"
    result = subprocess.run([sys.executable, "-c", code, *line.split()], capture_output=True)
    assert result.stdout.split()[-2:] == [b"0", b"False"]
    assert b"Compiling" not in result.stderr


def test_a_model_remembers_the_missing_marks(run):
    pd.DataFrame({"x": [1, 2, 3, -999], "y": [2, 4, 6, 4]}).to_csv("marks.csv", index=False)
    run("fit marks.csv --missing=-999 --alpha 1e-9 -o m.json")
    predicted = pd.read_csv(io.StringIO(run("predict m.json marks.csv")))["prediction"]
    np.testing.assert_allclose(predicted, [2, 4, 6, 4], atol=0.01)
