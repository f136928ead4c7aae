import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from lasso import LogisticRegression
from lasso.cli import main
from tests.logistic.oracle import problem

ADULT = Path(__file__).parents[2] / "data" / "adult"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(line.split()) == status
        captured = capsys.readouterr()
        run.errors = captured.err
        return captured.out

    return run


def write_table(labels, name="train.csv"):
    X, codes = problem(p=3, k=len(labels))
    frame = pd.DataFrame(X, columns=["u", "v", "w"]).assign(town=list("pqrs") * 50)
    frame.assign(kind=np.array(labels)[codes]).to_csv(name, index=False)
    return frame, np.array(labels)[codes]


def test_adult(run):
    report = json.loads(run(f"fit {ADULT}/adult.data --test {ADULT}/adult.test --json"))
    assert (report["penalty"], report["converged"]) == ("lasso", True)
    assert report["test"]["rows"] == np.sum(report["test"]["confusion"]) == 16_281
    assert report["test"]["accuracy"] >= 0.85


@pytest.mark.parametrize(
    ("labels", "flags", "settings"),
    [
        (["no", "yes"], "", {}),
        ([0, 1], "--logistic --balanced", {"class_weight": "balanced"}),
        (["a", "b", "c"], "", {}),
        (["a", "b", "c"], "--one-vs-rest", {"multi_class": "ovr"}),
    ],
)
def test_fit_show_and_predict_agree_with_the_estimator(run, labels, flags, settings):
    frame, y = write_table(labels)
    model = LogisticRegression(0.5, 1, standardize=True, **settings).fit(frame, y)
    chances, odds = model.predict_proba(frame), np.exp(model.coef_[-1, 0])
    report = json.loads(run(f"fit train.csv --alpha 0.01 --test train.csv -o m --json {flags}"))
    ranked = chances[:, 1] if len(labels) == 2 else chances
    assert report["C"] == pytest.approx(0.5)
    assert (
        report["test"].pop("confusion")
        == metrics.confusion_matrix(y, model.predict(frame)).tolist()
    )
    assert report["test"] == pytest.approx(
        {
            "rows": 200,
            "accuracy": model.score(frame, y),
            "log_loss": metrics.log_loss(y, chances),
            "auc": metrics.roc_auc_score(y, ranked, multi_class="ovr"),
        }
    )
    assert f"Odds of {labels[-1]}" in (shown := run("show m"))
    assert odds == 1 or f"{odds:.6g}" in shown
    written = pd.read_csv(io.StringIO(run("predict m train.csv --probabilities")))
    assert written.pop("prediction").tolist() == model.predict(frame).tolist()
    assert list(written) == [f"probability_{label}" for label in labels]
    np.testing.assert_allclose(written, chances, atol=1e-6)


def test_the_report_for_people(run):
    write_table(["no\x1b[2J", "yes\x07"])
    report = run("fit train.csv --alphas 5 --scoring auc")
    for part in (
        "Logistic regression for kind",
        "cross-validation (AUC 0.",
        "odds ratio",
        "recall",
    ):
        assert part in report
    assert not {"\x1b", "\x07"} & set(report)


def test_a_libsvm_file(run):
    Path("train").write_text("-1 1:-1\n-1 1:-1\n+1 1:1\n+1 1:1\n")
    report = json.loads(run("fit train --logistic --alpha 0.1 --test train -o m --json"))
    assert report["coefficients"][0]["odds_ratio"] == pytest.approx(9)
    assert run("predict m train").split() == ["prediction", "-1", "-1", "1", "1"]


def test_a_path_of_many_classes(run):
    write_table(["a", "b", "c"])
    assert "c: " in run("path train.csv --alphas 6 -o path.csv")
    assert list(pd.read_csv("path.csv"))[:3] == ["(alpha)", "a: (intercept)", "b: (intercept)"]


def test_classes_that_training_did_not_have_count_as_errors(run):
    write_table(["a", "b"])
    _, y = write_table(["a", "new"], "test.csv")
    report = json.loads(run("fit train.csv --alpha 0.01 --test test.csv --json"))
    assert report["test"]["accuracy"] == pytest.approx(report["train"]["confusion"][0][0] / 200)
    assert f"('new') in {(y == 'new').sum()} rows" in run.errors


@pytest.mark.parametrize(
    ("target", "flags", "message", "status"),
    [
        (["a"] * 50, "", "only one class, 'a'", 1),
        ([f"id{i}" for i in range(50)], "", "or an ID?", 1),
        ([0.5, 1.5] * 25, "--logistic", "is continuous", 1),
        (["a"] * 25 + ["b"] * 25, "--alpha 0", "separation", 0),
    ],
)
def test_trouble_takes_one_line(run, target, flags, message, status):
    pd.DataFrame({"x": range(50), "y": target}).to_csv("odd.csv", index=False)
    run(f"fit odd.csv {flags}", status)
    assert message in run.errors.splitlines()[-1]
