import sqlite3
import sys

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import c45
from c45 import C45BoostClassifier, C45Classifier
from c45.cli import main
from c45.views.sql.terms import number
from skel.tables import DataError

pytestmark = pytest.mark.filterwarnings("ignore::skel.tables.DataWarning")


def in_sqlite(sql, frame, table="data"):
    connection = sqlite3.connect(":memory:")
    frame.to_sql(table, connection, index=False)
    return pd.read_sql(sql, connection)


def in_duckdb(sql, frame, table="data"):
    with duckdb.connect() as connection:
        connection.register(table, frame)
        return connection.execute(sql).df()


@pytest.fixture(params=[in_sqlite, in_duckdb])
def run(request):
    return request.param


def test_a_null_or_an_unseen_level_takes_every_branch(run):
    X, y = pd.DataFrame({"k": list("p" * 12 + "q" * 8)}), ["no"] * 7 + ["yes"] * 13
    sql = C45Classifier().fit(X, y).to_sql(probabilities=True)
    result = run(sql, pd.DataFrame({"k": ["p", "q", None, "r", " p "]}))
    assert result["prediction"].tolist() == ["no", "yes", "yes", "yes", "no"]
    np.testing.assert_allclose(result["probability_yes"], [5 / 12, 1, 0.65, 0.65, 5 / 12])


def test_odd_text_survives_a_file_and_the_query(run, odd_text, tmp_path):
    model, X, y = odd_text
    model.save(tmp_path / "m.json")
    table = "my 'data'; --"
    result = run(c45.load(tmp_path / "m.json").to_sql(table), X, table)
    assert result.to_dict("list") == {"prediction": list(y)}


@pytest.mark.parametrize("seed", range(12))
def test_random_trees_agree_with_predict(run, seed):
    rng = np.random.default_rng(seed)

    def table(n_levels):
        frame = pd.DataFrame(
            {
                "real": rng.normal(size=400),
                "single": rng.normal(size=400).astype(np.float32),
                "c45_node": rng.integers(-5, 5, 400),
                "word": rng.choice(list("abcdefgh")[:n_levels], 400),
                "code": pd.Categorical(rng.integers(n_levels, size=400) / 2),
                "flag": pd.array(rng.random(400) < 0.5),
            }
        )
        return frame.mask(rng.random(frame.shape) < 0.15)

    X, classes = table(6), [["a", "b"], [3, 1, 2], [False, True]][seed % 3]
    settings = {"subsets": seed % 2, "prune": seed in (4, 5)}
    settings["costs"] = {(classes[0], classes[1]): 3} if seed in (6, 7, 8, 9) else None
    model = C45BoostClassifier(3, **settings) if seed > 7 else C45Classifier(**settings)
    model.fit(X, rng.choice(classes, 400))
    rows = pd.concat([X, table(8)]).assign(key=range(800, 0, -1))
    result = run(model.to_sql(id="key", probabilities=True), rows)
    assert result["key"].tolist() == rows["key"].tolist()
    assert result["prediction"].tolist() == model.predict(rows).tolist()
    assert run(model.to_sql(), rows).equals(result[["prediction"]])
    np.testing.assert_allclose(result.iloc[:, 2:], model.predict_proba(rows), atol=1e-12)


def test_a_very_deep_tree_gives_a_flat_query_of_linear_size(run, chain):
    model, X, _ = chain
    rows = pd.DataFrame({"x0": [*X[:40:3, 0], *X[-40::3, 0]]})
    sql = model.to_sql()
    assert len(sql) < 130 * model.model_.n_nodes
    if run is in_duckdb:  # it takes milliseconds for a step, however few rows there are
        rows = rows[model.apply(rows) < 100]
    nested = f"SELECT * FROM (SELECT * FROM ({sql}) AS a) AS b"
    assert run(nested, rows)["prediction"].tolist() == model.predict(rows).tolist()


def test_a_lone_leaf_and_an_empty_table(run):
    model = C45Classifier().fit([[1], [1], [1]], ["a", "b", "b"])
    rows = pd.DataFrame({"other": [1, 2]})
    assert run(model.to_sql(), rows)["prediction"].tolist() == ["b", "b"]
    assert run(model.to_sql(), rows[:0]).empty


def test_numbers_are_read_back_exactly(run):
    rng = np.random.default_rng(0)
    values = [*(rng.normal(size=6000) * 10.0 ** rng.integers(-30, 30, 6000)).tolist(), 2.0**31]
    rows = ", ".join(f"({number(value)})" for value in values)
    result = run(f"SELECT * FROM (VALUES {rows}) AS v", pd.DataFrame({"unused": [1]}))
    assert result.iloc[:, 0].tolist() == values


def test_nan_and_empty_cells_are_unknown():
    sql = C45Classifier().fit([[0]] * 3 + [[1]] * 4 + [[2]] * 3, list("aaabbbbccc")).to_sql()
    assert in_duckdb(sql, pa.table({"x0": [np.nan, 2]}))["prediction"].tolist() == ["b", "c"]
    text = pd.DataFrame({"x0": ["", "?", "10", "0"]})
    assert in_sqlite(sql, text)["prediction"].tolist() == ["b", "b", "c", "a"]


def test_an_absent_column_is_an_error(run, odd_text):
    with pytest.raises(Exception, match="column"):
        run(odd_text[0].to_sql(), pd.DataFrame({"other": [1]}))


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"a": [0, 0, 1, 1], "A": [0, 1, 0, 1]}, "cannot tell the columns 'a', 'A' apart"),
        ({"": [0, 1, 2, 3]}, "empty name"),
        ({"k": ["a\0", "b", "c", "d"]}, "NUL"),
    ],
)
def test_what_sql_cannot_say_is_refused(columns, reason):
    model = C45Classifier().fit(pd.concat([pd.DataFrame(columns)] * 4), list("wxyz") * 4)
    with pytest.raises(DataError, match=reason):
        model.to_sql()


def test_the_command(odd_text, tmp_path, capsys, monkeypatch):
    model, path = odd_text[0], str(tmp_path / "m.json")
    model.save(path)
    assert main(["show", path, "--format", "sql", "--table", "main", "--table", "data"]) == 0
    assert in_sqlite(capsys.readouterr().out, odd_text[1])["prediction"].tolist() == [*odd_text[2]]
    assert main(["show", path, "-o", str(tmp_path / "m.sql"), "--id", "key"]) == 0
    assert (tmp_path / "m.sql").read_text("utf-8") == model.to_sql(id="key")
    assert main(["show", path, "-o", path]) == main(["show", path, "--id", "key"]) == 1
    assert "--id is for --format sql" in capsys.readouterr().err

    C45Classifier().fit([["\x1b[2J"]] * 4 + [["b"]] * 4, [0] * 4 + [1] * 4).save(path)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert main(["show", path, "--format", "sql"]) == 1
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("command", ["fit", "fit --boost 2", "rules"])
def test_a_file_gives_the_same_classes_once_a_database_has_typed_it(run, command, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"flag": rng.random(300) < 0.5, "zip": rng.choice([7, 210], 300)})
    frame["x"] = rng.choice([1, 2, 2, 2, -999], 300)
    y = np.where(frame["x"] == 1, "low", np.where(frame["flag"] & (frame["zip"] == 7), "a", "b"))
    data, model = tmp_path / "t.csv", str(tmp_path / "m.json")
    frame.assign(zip=frame["zip"].map("{:05}".format), y=y).to_csv(data, index=False)
    assert main([*command.split(), str(data), "--missing=-999", "-o", model]) == 0
    assert run(c45.load(model).to_sql(), frame)["prediction"].tolist() == [
        *c45.load(model).predict(frame.replace(-999, np.nan))
    ]
    known = frame["x"] > 0
    assert c45.load(model).predict(frame[known]).tolist() == y[known].tolist()


def test_levels_that_spell_one_number_stay_apart(run):
    X = pd.DataFrame({"k": ["7", "07", "7.0", "1", "true"] * 4})
    assert run(C45Classifier().fit(X, X["k"]).to_sql(), X)["prediction"].tolist() == [*X["k"]]
