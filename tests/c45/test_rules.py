import io
import json
import pickle
import sqlite3

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import c45
from c45 import C45Classifier, C45RulesClassifier
from c45.cli import main
from c45.views.sql.rules import _all_of
from skel.mining.model_file import checksum
from skel.tables import DataError

pytestmark = pytest.mark.filterwarnings("ignore::skel.tables.DataWarning")

COLOURS = pd.DataFrame({"colour": ["red"] * 6 + ["blue"] * 4}), ["yes"] * 6 + ["no"] * 4


@pytest.fixture(scope="module")
def grouped(adult):
    return C45RulesClassifier(subsets=True).fit(*adult[:2])


@parametrize_with_checks([C45RulesClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_adult_needs_few_rules_and_beats_its_tree(adult):
    X, y, test_X, test_y = adult
    model = C45RulesClassifier().fit(X, y)
    assert len(model.rules_) <= 100
    assert model.score(test_X, test_y) >= max(0.86, C45Classifier().fit(X, y).score(test_X, test_y))


def test_every_back_end_gives_the_same_rules(adult, grouped, runtime):
    assert C45RulesClassifier(subsets=True).fit(*adult[:2]).to_dict() == grouped.to_dict()


def test_a_dask_frame_gives_the_same_rules_and_lazy_answers(adult, grouped):
    parts = dd.from_pandas(adult[0].assign(y=adult[1]), npartitions=3)
    model = C45RulesClassifier(subsets=True).fit(parts, "y")
    assert model.to_text() == grouped.to_text()
    np.testing.assert_array_equal(model.apply(parts).compute(), grouped.apply(adult[0]))


def test_the_figures_are_true_of_a_table_with_three_tiers_of_zones():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 50, (64**3 + 1, 3))
    model = C45RulesClassifier().fit(X, y := X.sum(axis=1) // 60)
    assert len(model.rules_) > 100
    for rule in model.rules_[::40]:
        rows = np.ones(len(X), bool)
        for column, operator, threshold, _ in rule.conditions:
            rows &= (X[:, int(column.name[1])] > threshold) == (operator == ">")
        assert (rule.cases, rule.errors) == (rows.sum(), (y[rows] != rule.label).sum())
    decided = [rule.decided for rule in (model.default_, *model.rules_)]
    assert np.bincount(model.apply(X)).tolist() == decided


def test_a_disjunction_loses_the_conditions_that_its_tree_repeats():
    X = pd.DataFrame((np.arange(160)[:, None] >> np.arange(4)) % 2 > 0, columns=list("abcd"))
    model = C45RulesClassifier().fit(X, X.a & X.b | X.c & X.d)
    found = {frozenset(map(str, rule.conditions)) for rule in model.rules_ if rule.label}
    assert found == {frozenset({f"{p} = True", f"{q} = True"}) for p, q in ("ab", "cd")}


def test_text_dicts_and_explanations():
    model = C45RulesClassifier().fit(*COLOURS)
    assert model.to_text() == (
        "Rule 1  covers 6 cases (60.0%), confidence 87.5%\n  if   colour = red\n  then yes\n\n"
        "Rule 2  covers 4 cases (40.0%), confidence 83.3%\n  if   colour = blue\n  then no\n\n"
        "Default  covers no training case\n  otherwise yes\n"
    )
    assert model.to_dict()["rules"][0] == {
        "number": 1,
        "conditions": [{"attribute": "colour", "operator": "in", "values": ["red"]}],
        "class": "yes",
        **{"cases": 6, "errors": 0, "coverage": 0.6, "confidence": 0.875, "decided": 6},
    }
    rows = pd.DataFrame({"colour": ["blue", "green", None]})
    assert model.apply(rows).tolist() == [2, 0, 0]
    assert model.predict_proba(rows).tolist() == [[1, 0], [0.4, 0.6], [0.4, 0.6]]
    assert model.explain(rows[:2]) == [
        "no (100.0%): rule 2, colour = blue",
        "yes (60.0%): no rule applies",
    ]
    assert model.predict(rows[:0]).shape == (0,)


def test_thresholds_keep_every_bit():
    for low, high in [(16777216, 16777217), (0, 1e-8), (1.0, np.nextafter(1, 2))]:
        X, y = np.repeat([low, high], 4)[:, None], [0] * 4 + [1] * 4
        assert C45RulesClassifier().fit(X, y).predict(X).tolist() == y


def test_whole_weights_and_class_weights_equal_repeated_rows(adult):
    X, y = adult[0][:3000], adult[1][:3000]
    repeats = np.where(y == ">50K", 3, 1)
    rows = np.arange(len(y)).repeat(repeats)
    expected = C45RulesClassifier().fit(X.iloc[rows], y.iloc[rows]).to_dict()
    assert C45RulesClassifier().fit(X, y, repeats).to_dict() == expected
    assert C45RulesClassifier(class_weight={">50K": 3}).fit(X, y).to_dict() == expected


def test_many_classes_and_more_levels_than_16_bits_hold():
    codes = 39_999 - 7 * np.arange(300).repeat(4)
    X = pd.DataFrame({"id": list(map(str, range(1200))), "k": pd.Categorical(codes, range(40_000))})
    model = C45RulesClassifier().fit(X, codes)
    assert len(model.rules_) == 300
    assert [notice.column for notice in model.model_.notices] == ["id"]
    np.testing.assert_array_equal(model.predict(X), codes)


@pytest.mark.parametrize("n_levels", [62, 63, 64, 65, 200])
def test_groups_on_either_side_of_a_words_width(n_levels):
    codes = np.arange(n_levels).repeat(20)
    X, y = pd.DataFrame({"k": pd.Categorical(codes)}), (n_levels - codes) % 5 < 2
    model = C45RulesClassifier(subsets=True).fit(X, y)
    found = {rule.label: (rule.cases, rule.errors) for rule in model.rules_}
    assert found == {True: (y.sum(), 0), False: ((~y).sum(), 0)}
    np.testing.assert_array_equal(model.predict(X), y)


def test_a_very_deep_tree_gives_short_rules(chain):
    _, X, y = chain
    model = C45RulesClassifier().fit(X, y, sample_weight=np.full(len(y), 100))
    assert max(len(rule.conditions) for rule in model.rules_) == 2
    np.testing.assert_array_equal(model.predict(X), y)


def test_max_rules_keeps_the_useful_ones(adult):
    X, y, test_X, test_y = adult
    model = C45RulesClassifier(max_rules=8).fit(X, y)
    assert len(model.rules_) == 8
    assert model.score(test_X, test_y) > 0.85


@pytest.mark.parametrize("option", [{"max_rules": 0}, {"max_rules": 2.5}, {"rule_cost": -1}])
def test_a_bad_setting_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        C45RulesClassifier(**option).fit(*COLOURS)


def in_sqlite(sql, frame):
    connection = sqlite3.connect(":memory:")
    frame.to_sql("data", connection, index=False)
    return pd.read_sql(sql, connection)


def in_duckdb(sql, frame):
    with duckdb.connect() as connection:
        connection.register("data", frame)
        return connection.execute(sql).df()


@pytest.mark.parametrize("query", [in_sqlite, in_duckdb])
def test_sql_agrees_with_predict(query, adult, grouped, odd_text):
    X = adult[2][:2000].astype({"occupation": str})
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1).assign(key=range(len(X)))
    X.loc[::7, "occupation"] = "unheard of"
    result = query(grouped.to_sql(id="key", probabilities=True, rule=True), X)
    assert result["key"].tolist() == X["key"].tolist()
    assert result["prediction"].tolist() == grouped.predict(X).tolist()
    assert result["rule"].tolist() == grouped.apply(X).tolist()
    shares = result[[f"probability_{name}" for name in grouped.classes_]]
    np.testing.assert_allclose(shares, grouped.predict_proba(X))

    _, X, y = odd_text
    assert query(C45RulesClassifier().fit(X, y).to_sql(), X)["prediction"].tolist() == list(y)
    for no_rules in (C45RulesClassifier(min_cases=99), C45RulesClassifier(rule_cost=99)):
        assert no_rules.fit(*COLOURS).rules_ == []
        assert query(no_rules.to_sql(), COLOURS[0])["prediction"].tolist() == ["yes"] * 10
    long = f"SELECT {_all_of([f'x > {n}' for n in range(3000)])} AS met FROM data"
    assert query(long, pd.DataFrame({"x": [2999, 3000]}))["met"].tolist() == [0, 1]


def test_a_saved_rule_set_is_the_fitted_one(adult, grouped, tmp_path):
    grouped.save(tmp_path / "rules.json")
    for copy in (c45.load(tmp_path / "rules.json"), pickle.loads(pickle.dumps(grouped))):
        assert (copy.get_params(), copy.rules_) == (grouped.get_params(), grouped.rules_)
        np.testing.assert_array_equal(copy.predict_proba(adult[2]), grouped.predict_proba(adult[2]))


@pytest.mark.parametrize(
    ("array", "index", "value", "message"),
    [
        ("label", -1, 2, "no such class"),
        ("attribute", 0, 14, "no such column"),
        ("operator", 0, 3, "no such operator"),
        ("first_condition", 1, 0, "do not form rules"),
        ("first_condition", 1, -(2**63), "do not form rules"),
        ("first_condition", -2, 10**6, "do not form rules"),
        ("first_level", -1, 0, "does not suit"),
        ("levels", 0, -1, "no such level"),
        ("levels", -1, 99, "no such level"),
        ("counts", 0, -1, "impossible"),
    ],
)
def test_a_damaged_file_is_refused(grouped, tmp_path, array, index, value, message):
    grouped.save(path := tmp_path / "rules.json")
    document = json.loads(path.read_text())
    document["arrays"][array]["values"][index] = value
    path.write_text(json.dumps(document | {"checksum": checksum(document)}))
    with pytest.raises(DataError, match=message):
        c45.load(path)


def test_the_commands(adult, adult_folder, grouped, tmp_path, capsys, monkeypatch):
    def run(line, *paths, status=0):
        assert main([*line.split(), *map(str, paths)]) == status
        return capsys.readouterr()[status]

    monkeypatch.chdir(tmp_path)
    data, test = adult_folder / "adult.data", adult_folder / "adult.test"
    errors = int((grouped.predict(adult[2]) != adult[3]).sum())
    report = run("rules -s -u --lines 30 -o rules.json", data)
    assert f"{errors:,}  {errors / 16281:.1%}" in report
    assert f"Not shown: {len(grouped.rules_) - report.count('  Rule '):,} " in report
    facts = json.loads(run("rules -s -u --json", data))
    assert (facts["test"]["errors"], facts["rules"]) == (errors, grouped.to_dict()["rules"])

    assert run("show rules.json") == grouped.to_text()
    assert json.loads(run("show rules.json --json")) == grouped.to_dict()
    assert run("show rules.json --format sql --rule") == grouped.to_sql(rule=True)
    predicted = pd.read_csv(io.StringIO(run("predict rules.json --rule", test)))
    assert predicted["prediction"].tolist() == grouped.predict(adult[2]).tolist()
    assert predicted["rule"].tolist() == grouped.apply(adult[2]).tolist()

    assert "no tree to draw" in run("show rules.json --format svg", status=1)
    explained = pd.read_csv(io.StringIO(run("predict rules.json --explain", test)))
    assert explained["explanation"].tolist() == grouped.explain(adult[2])

    C45Classifier().fit(*COLOURS).save("tree.json")
    assert "is for a rule set" in run("predict tree.json --rule", test, status=1)
    assert "is for a rule set" in run("show tree.json --format sql --rule", status=1)


def test_control_codes_stay_text():
    X = pd.DataFrame({"a\x1b[2J": ["p\n"] * 4 + ["q"] * 4})
    model = C45RulesClassifier().fit(X, ["\x1b[1m"] * 4 + ["n"] * 4)
    assert "\x1b" not in model.to_text() + "".join(model.explain(X)) + repr(model.rules_)


def test_rules_for_many_classes_are_no_worse_than_their_tree():
    random = np.random.default_rng(0)
    X = random.normal(size=(20_000, 8))
    y = (X @ random.normal(size=(8, 20)) + random.normal(size=(len(X), 20))).argmax(axis=1)
    tree, rules = (kind().fit(X[::2], y[::2]) for kind in (C45Classifier, C45RulesClassifier))
    assert rules.score(X[1::2], y[1::2]) > tree.score(X[1::2], y[1::2])
    assert len(rules.rules_) < tree.model_.n_leaves / 3
