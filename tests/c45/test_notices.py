import json
import warnings

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import c45
from c45 import C45BoostClassifier, C45Classifier, C45RulesClassifier
from c45.cli import main
from skel.tables import DataWarning

N = 1200
RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "code": [f"c{n}" for n in RNG.permutation(N)],
        "ticket": RNG.permutation(N) + 7000,
        "serial": RNG.integers(1, 90, N).cumsum(),
        "customer_id": RNG.integers(10**5, size=N),
        "site": ["York", None] * (N // 2),
        "version": 3.0,
        "blank": np.nan,
        "unsaid": pd.Series([None] * N, dtype="str"),
        # These come close, and are ordinary.
        "paid": RNG.choice(10**6, N, replace=False),
        "weight": np.sort(RNG.normal(size=N)),
        "region_id": RNG.integers(5, size=N),
        "late": [0] * (N - 1) + [1],
        "half": np.repeat(["a", "b"], N // 2),
        "declared": pd.Categorical(RNG.integers(3, size=N), range(2 * N)),
    }
)
Y = pd.Series(np.where(X["region_id"] > 2, "yes", "no"), name="y")
EXPECTED = [
    *((name, "id") for name in ("code", "ticket", "serial", "customer_id")),
    *((name, "constant") for name in ("site", "version")),
    *((name, "empty") for name in ("blank", "unsaid")),
]


@pytest.mark.parametrize(
    "model",
    [C45Classifier(), C45Classifier(prune=False), C45BoostClassifier(2), C45RulesClassifier()],
)
def test_fit_warns_and_the_file_remembers(model, tmp_path):
    with pytest.warns(DataWarning) as caught:
        model.fit(X, Y).save(tmp_path / "m.json")
    assert model.notices_ == c45.load(tmp_path / "m.json").notices_ == EXPECTED
    assert len(caught) == 3
    assert "'site', 'version' is constant" in str(caught[1].message)
    assert str(model.notices_[-1]) == "column 'unsaid' is empty, and cannot be tested"


def test_a_table_in_parts_gets_the_same_notices():
    parts = dd.from_pandas(X.assign(y=Y), npartitions=2)
    with pytest.warns(DataWarning):
        assert C45Classifier(parallel_cases=10**6).fit(parts, "y").notices_ == EXPECTED


def test_adult_gets_none(adult):
    with warnings.catch_warnings(action="error"):
        assert C45Classifier().fit(*adult[:2]).notices_ == []


@pytest.mark.parametrize("flags", [[], ["--boost", "2"]])
def test_the_reports_name_the_columns(flags, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = X[["ticket", "version", "blank", "half", "region_id"]].assign(y=Y)
    table.to_csv("train.csv", index=False)
    table[:3].assign(half="c").to_csv("test.csv", index=False)
    command = ["fit", "train.csv", "--test", "test.csv", "--report", "r.html", *flags]
    assert main(command) == 0
    page = (tmp_path / "r.html").read_text("utf-8").replace("&#x27;", "'")
    for report in (capsys.readouterr().out, page):
        assert "Column 'ticket' looks like an ID" in report
        assert "Column 'version' is constant" in report
        assert "Column 'blank' is empty" in report
        assert "Column 'half' has levels in test.csv that training did not" in report
    main([*command, "--json"])
    assert json.loads(capsys.readouterr().out)["notices"][0] == {"column": "ticket", "kind": "id"}
