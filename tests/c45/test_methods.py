"""Cross-validation, windowing, boosting, weights and costs, each against the plain way."""

import json
import math
import sqlite3
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

import c45
import skel
from c45 import C45BoostClassifier, C45Classifier
from c45.cli import main
from c45.kernels import workspace
from skel.mining.model_file import checksum

from . import naive
from .test_against_naive import as_frame, assert_same, fit_fast, random_problem

pytestmark = pytest.mark.filterwarnings("ignore::skel.tables.problems.DataWarning")


def table(n_rows=400, seed=0, n_classes=3):
    """Numbers both counted and listed, unknown values, and text with rare levels."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "fine": random.normal(size=n_rows),
            "coarse": random.normal(size=n_rows).round(1),
            "kind": pd.Categorical(random.integers(4, size=n_rows)),
            "town": [f"t{n}" for n in random.geometric(0.4, n_rows)],
        }
    )
    score = X["fine"] + X["coarse"] * (X["kind"].cat.codes - 1) + (X["town"] > "t2")
    codes = pd.qcut(score + random.normal(size=n_rows), n_classes, labels=False)
    X.loc[random.random(n_rows) < 0.05, "coarse"] = np.nan
    return X, pd.Series(np.array(list("abcdef"))[codes], name="y")


def assert_close(ours, theirs):
    assert ours.keys() == theirs.keys()
    for key, value in theirs.items():
        if key in ("branches", "trees"):
            for pair in zip(ours[key], value, strict=True):
                assert_close(*pair)
        else:
            assert ours[key] == (
                pytest.approx(value) if key in ("cases", "errors", "votes") else value
            )


def assert_folds_are_fresh_fits(X, y, weights=None, boost=None, **settings):
    result = c45.cross_validate(X, y, weights, folds=4, boost=boost, **settings)
    for score in result.scores:
        for fold, model in enumerate(score.models):
            own = settings | {name: score.parameters[name] for name in ("min_cases", "confidence")}
            rows = result.fold_of != fold
            fresh = C45BoostClassifier(boost, **own) if boost else C45Classifier(**own)
            fresh.fit(X[rows], y[rows], None if weights is None else weights[rows])
            assert_close(model.to_dict(), fresh.to_dict())
            assert score.predictions[~rows].tolist() == fresh.predict(X[~rows]).tolist()
    return result


@pytest.mark.parametrize("seed", range(40))
def test_folds_of_random_tables_are_fresh_fits(seed):
    oracle = random_problem(seed)[0]
    rows, labels, weights = zip(*oracle.cases, strict=True)
    settings = {name: getattr(oracle, name) for name in ("min_cases", "subsets", "criterion")}
    weights = np.array(weights) / (7 if seed % 3 == 0 else 1)
    assert_folds_are_fresh_fits(
        as_frame(rows, oracle.n_levels), np.array(labels), weights, **settings
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"min_cases": [2, 8], "confidence": [0.05, 0.25]},
        {"subsets": True, "prune": False},
        {"class_weight": "balanced", "costs": {("a", "c"): 6}},
        {"trials": 2},
        {"boost": 3},
    ],
    ids=str,
)
def test_folds_are_fresh_fits(settings):
    X, y = table()
    y[0] = "only once"
    assert_folds_are_fresh_fits(X, y, **settings)


def test_a_fold_has_its_own_rule_for_many_valued_columns():
    """26 levels are under 0.3 of 100 rows, but not of a fold's 75."""
    for seed in range(4):
        X, y = table(100, seed)
        X["town"] = pd.Categorical(np.arange(100) % 26)
        assert_folds_are_fresh_fits(X, y)


def test_the_figures_follow_from_the_predictions():
    X, y = table()
    result = c45.cross_validate(X, y, min_cases=[2, 300], costs={("a", "b"): 3})
    score, wrong = result.best, result.best.predictions != y
    assert score is result.scores[0]
    by_fold = wrong.groupby(result.fold_of).mean()
    assert (score.error, score.standard_error) == pytest.approx((wrong.mean(), by_fold.sem()))
    assert score.cost == pytest.approx(
        wrong.mean() + 2 * ((y == "a") & (score.predictions == "b")).mean()
    )
    assert score.confusion.tolist() == pd.crosstab(y, score.predictions).to_numpy().tolist()
    assert np.ptp(pd.crosstab(y, result.fold_of).to_numpy(), axis=1).max() <= 1
    assert (c45.cross_validate(X, y, random_state=1).fold_of != result.fold_of).any()


def test_every_method_gives_the_same_model_everywhere(runtime):
    X, y = table()

    def run():
        return [
            c45.cross_validate(X, y, folds=3).to_dict(),
            C45Classifier(trials=3).fit(X, y).to_dict(),
            C45BoostClassifier(3).fit(X, y).to_dict(),
        ]

    with skel.serial():
        expected = run()
    assert run() == expected


def naive_trial(oracle, seed, size, increment):
    cases = oracle.cases
    order = np.random.default_rng(seed).permutation(len(cases)).tolist()
    by_class = [[i for i in order if cases[i][1] == k] for k in range(oracle.n_classes)]
    by_class, window = sorted(filter(None, by_class), key=len), []
    for n_done, own in enumerate(by_class):
        window += own[: (size - len(window)) // (len(by_class) - n_done)]
    tried = []
    while True:
        tree = oracle.grow([cases[i] for i in sorted(window)], set())
        missed = [
            i
            for i in order
            if i not in window
            and naive.first_maximum(naive.classify(tree, cases[i][0])) != cases[i][1]
        ]
        tried.append((sum(cases[i][2] for i in missed) + math.floor(tree.errors + 0.5), tree))
        if not missed:
            tree = oracle.pruned(min(tried, key=lambda pair: pair[0])[1], cases)
            oracle.tidy_groups(tree, {})
            return tree
        window += missed[: max(min(len(missed), increment), len(missed) // 2)]


@pytest.mark.parametrize("seed", range(40))
def test_windowing_follows_the_naive_procedure(seed):
    oracle = random_problem(seed)[0]
    n_rows = len(oracle.cases)
    given = {"window": 5, "increment": 3} if seed % 2 else {}
    size = given.get("window", int(max(2 * math.sqrt(n_rows), n_rows // 5)))
    increment = given.get("increment", max(size // 5, 1))
    trees = [naive_trial(oracle, s, size, increment) for s in np.random.SeedSequence(seed).spawn(2)]
    best = trees[naive.first_maximum([-tree.errors for tree in trees])]
    assert_same(fit_fast(oracle, {"trials": 2, "random_state": seed, **given}).to_dict(), best)


def test_each_round_of_boosting_is_a_fit_with_that_rounds_weights():
    X, y = table()
    X["coarse"] = X["coarse"].fillna(0)
    boosted = C45BoostClassifier(4, min_cases=5, prune=False).fit(X, y)
    totals, weights = np.zeros((len(y), 3)), np.ones(len(y))
    for member, root in zip(boosted.model_.members, boosted.to_dict()["trees"], strict=True):
        fresh = C45Classifier(min_cases=5, prune=False).fit(X, y, weights)
        assert_close(member.to_dict(), fresh.to_dict())
        totals += [votes_for(root, row) for row in X.to_dict("records")]
        weights = np.exp(-totals[np.arange(len(y)), y.astype("category").cat.codes])
        weights /= weights.mean()
    expected = np.exp(totals) / np.exp(totals).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(boosted.predict_proba(X), expected)
    assert boosted.predict(X).tolist() == boosted.classes_[expected.argmax(axis=1)].tolist()


@pytest.mark.parametrize("seed", range(20))
def test_a_boosted_tree_is_pruned_without_raising(seed):
    oracle = random_problem(seed)[0]
    oracle.estimate = lambda *_: math.inf  # of a raised branch
    rows, labels, weights = zip(*oracle.cases, strict=True)
    names = "min_cases", "confidence", "subsets", "criterion"
    model = C45BoostClassifier(1, **{name: getattr(oracle, name) for name in names})
    y = pd.Categorical(labels, range(oracle.n_classes))
    model.fit(as_frame(rows, oracle.n_levels), y, weights)
    assert_same(model.model_.members[0].to_dict(), oracle.fit())


def test_boosting_passes_scikit_learns_checks():
    check_estimator(C45BoostClassifier(2), on_skip=None)


def votes_for(node, row):
    while "branches" in node:
        value = row[node["attribute"]]
        sides = node.get("values")
        node = node["branches"][sides.index([value]) if sides else int(value > node["threshold"])]
    return node["votes"]


def test_boosting_beats_one_tree_on_adult(adult):
    X, y, X_test, y_test = adult
    assert C45BoostClassifier().fit(X, y).score(X_test, y_test) > 0.865


@pytest.mark.parametrize(
    "model",
    [
        C45BoostClassifier(3, subsets=True, class_weight={"a": 2}),
        C45Classifier(costs={("a", "c"): 9}, window=50),
    ],
)
def test_saving_keeps_the_model_and_its_parameters(model, tmp_path):
    X, y = table()
    model.fit(X, y).save(tmp_path / "model.json")
    loaded = c45.load(tmp_path / "model.json")
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert loaded.fit(X, y).to_dict() == model.to_dict()


@pytest.mark.parametrize("array", ["n_nodes", "n_groups", "first_child"])
def test_a_damaged_boosted_model_is_refused(array, tmp_path):
    path = tmp_path / "model.json"
    C45BoostClassifier(2).fit(*table()).save(path)
    document = json.loads(path.read_text())
    document["arrays"][array]["values"][-1] += 10**6
    path.write_text(json.dumps(document | {"checksum": checksum(document)}))
    with pytest.raises(ValueError, match="damaged"):
        c45.load(path)


@pytest.mark.parametrize("kind", [C45Classifier, C45BoostClassifier])
def test_a_class_weight_is_a_weight_on_each_of_its_rows(kind):
    X, y = table()
    y = pd.Categorical(y.where(X["fine"] < 1, "a"), ["c", "a", "b"])
    rows = pd.Series(y).value_counts()
    balanced = (len(y) / 3 / rows).to_dict()
    for given, meant in [({"b": 3}, {"a": 1, "b": 3, "c": 1}), ("balanced", balanced)]:
        expected = kind().fit(X, y, [meant[label] for label in y]).to_dict()
        assert_close(kind(class_weight=given).fit(X, y).to_dict(), expected)


@pytest.mark.parametrize(
    ("y", "costs", "expected"),
    [
        ("aaaaaaabbb", {("b", "a"): 2}, "a"),
        ("aaaaaaabbb", {("b", "a"): 3}, "b"),
        ("aaaaabbbbc", [[0, 9, 1], [9, 0, 1], [1, 1, 0]], "c"),
        ("aaaaabbbbc", {("c", "a"): 3}, "b"),
    ],
)
def test_the_class_of_least_expected_cost_wins(y, costs, expected):
    X = pd.DataFrame({"x": np.zeros(len(y))})
    model = C45Classifier(costs=costs).fit(X, pd.Categorical(list(y), sorted(set(y))[::-1]))
    assert model.predict(X)[0] == model.to_dict()["class"] == expected


def test_sql_heeds_costs():
    X, y = table()
    X = X.drop(columns="kind")
    model = C45Classifier(min_cases=20, costs=[[0, 1, 9], [1, 0, 1], [9, 1, 0]]).fit(X, y)
    assert (model.predict(X) != model.classes_[model.predict_proba(X).argmax(axis=1)]).any()
    database = sqlite3.connect(":memory:")
    X.to_sql("data", database)
    assert [row[0] for row in database.execute(model.to_sql())] == model.predict(X).tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"class_weight": {"z": 2}}, "names 'z', but the classes are"),
        ({"class_weight": {"a": 0}}, "above 0"),
        ({"class_weight": [1, 2]}, "a weight for each"),
        ({"class_weight": "even"}, "'balanced' or a dict"),
        ({"costs": {("a", "a"): 1}}, "must cost 0"),
        ({"costs": {("a", "b"): -1}}, "not negative"),
        ({"costs": {"a": 1}}, "must be a pair"),
        ({"costs": [[0, 1], [1, 0]]}, "a row and a column"),
        ({"trials": 0}, "positive whole number"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        C45Classifier(**settings).fit(*table(30))


@pytest.mark.parametrize(
    "model",
    [
        C45Classifier(),
        C45Classifier(subsets=True),
        C45Classifier(min_cases=1, criterion="gain"),
        C45Classifier(class_weight={"a": 9}),
        C45BoostClassifier(3),
    ],
)
def test_an_id_column_changes_nothing(model):
    X, y = table()
    expected = model.fit(X, y).to_dict()
    X.insert(0, "id", [f"r{n}" for n in range(len(X))])
    assert model.fit(X, y).to_dict() == expected
    assert len(set(model.fit(X[["id"]], y).predict(X))) == 1


def test_cross_validation_names_an_id_and_passes_over_it():
    X, y = table()
    with pytest.warns(UserWarning, match="'id' looks like an ID"):
        result = c45.cross_validate(X.assign(id=X.index.astype(str)), y, subsets=True)
    assert result.to_dict() == c45.cross_validate(X, y, subsets=True).to_dict()


def test_an_id_is_not_read_when_predicting():
    X, y = table()
    X["id"] = [f"r{n}" for n in range(len(X))]
    model, new = C45Classifier().fit(X, y), X.assign(id="new")
    with warnings.catch_warnings(action="error"):
        assert np.array_equal(model.predict(new), model.predict(X))
    assert model.count_unseen(new) == {"id": {"new": len(X)}}


def test_a_table_in_parts_heeds_ids_and_class_weights(tmp_path):
    X, y = table()
    X.insert(0, "id", [f"r{n}" for n in range(len(X))])
    X = X.drop(columns="kind")
    X.assign(y=y).to_parquet(tmp_path / "part.parquet")
    settings = {"subsets": True, "class_weight": "balanced"}
    in_parts = C45Classifier(parallel_cases=200, **settings).fit(tmp_path, "y")
    assert_close(in_parts.to_dict(), C45Classifier(**settings).fit(X, y).to_dict())


@pytest.mark.parametrize("seed", range(48))
def test_ceilings_find_the_groups_that_trying_every_pair_does(seed, monkeypatch):
    random = np.random.default_rng(seed)
    n_rows, n_classes = random.choice([300, 1500]), random.choice([2, 2, 4, 15])
    levels = random.integers(120, size=n_rows)
    y = (
        random.normal(size=(120, n_classes))[levels] + random.gumbel(size=(n_rows, n_classes))
    ).argmax(1)
    X = pd.DataFrame({"level": pd.Categorical(levels, range(120))})
    X[random.random(n_rows) < 0.05 * (seed % 2)] = np.nan
    weights = random.uniform(0.2, 2, n_rows) if seed % 3 == 0 else None
    criterion = "gain" if seed % 4 == 0 or seed >= 24 else "gain_ratio"
    model = C45Classifier(random.choice([2, 25]), subsets=True, criterion=criterion, prune=False)
    quick = model.fit(X, y, weights).to_dict()
    monkeypatch.setattr(workspace, "_MOST_LEVELS_TO_SCAN", 120)
    assert model.fit(X, y, weights).to_dict() == quick


def test_many_rows_are_classified_as_each_is_alone(runtime):
    X, y = table()
    model, picks = C45Classifier().fit(X, y), np.random.default_rng(0).integers(50, size=70_001)
    alone = np.concatenate([model.predict_proba(X[row : row + 1]) for row in range(50)])
    assert np.array_equal(model.predict_proba(X.iloc[picks]), alone[picks])
    assert np.array_equal(model.predict(X.iloc[picks]), model.predict(X[:50])[picks])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    X, y = table()
    X.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(line.split()) == status
        return capsys.readouterr()[status]

    return run


def from_file():
    frame = skel.read_table("t.csv")
    return frame.drop(columns="y"), frame["y"]


def test_cv_command(run):
    report = json.loads(run("cv t.csv -k 3 -m 2,20 -c 10 --seed 4 --json"))
    expected = c45.cross_validate(
        *from_file(), folds=3, min_cases=[2, 20], confidence=0.1, random_state=4
    )
    assert report["settings"] == expected.to_dict()["settings"]
    text = run("cv t.csv -k 3 -m 2,20 -c 10 --seed 4")
    assert f"{expected.best.error:.2%}" in next(line for line in text.split("\n") if "best" in line)
    assert "precision" in run("cv t.csv -k 2 --boost 2 --cost a b 3")
    assert "cannot make 999 folds" in run("cv t.csv -k 999", 1)


@pytest.mark.parametrize(
    ("flags", "model"),
    [
        (
            "-t 2 -w 60 -i 9 --seed 3",
            C45Classifier(trials=2, window=60, increment=9, random_state=3),
        ),
        ("-t 2 -b", C45Classifier()),
        ("--balanced --cost a c 5", C45Classifier(class_weight="balanced", costs={("a", "c"): 5})),
        ("--class-weight b 2.5", C45Classifier(class_weight={"b": 2.5})),
        (
            "--boost 3 --learning-rate 0.3 -s",
            C45BoostClassifier(3, learning_rate=0.3, subsets=True),
        ),
    ],
)
def test_flags_fit_show_and_predict_as_python_does(run, flags, model):
    X, y = from_file()
    errors = (model.fit(X, y).predict(X) != y).sum()
    assert f"{errors} {errors / len(y):>6.1%}" in run(f"fit t.csv --test t.csv -o m.json {flags}")
    assert json.loads(run("show m.json --json")) == model.to_dict()
    assert run("show m.json") == model.to_text()
    assert run("predict m.json t.csv").split()[1:] == model.predict(X).tolist()


def test_the_estimate_is_a_share_of_the_weight(run):
    tree = C45Classifier(class_weight={"b": 9}).fit(*from_file()).model_.tree
    assert f"{tree.errors[0] / tree.cases[0]:.1%}" in run("fit t.csv --class-weight b 9")


def test_what_cannot_be_done_is_refused(run):
    assert "cannot be combined" in run("fit t.csv --boost 2 -t 2", 1)
    assert "is for --boost" in run("fit t.csv --learning-rate 0.1", 1)
    assert "must hold numbers" in run("fit t.csv --cost a b much", 1)
    assert json.loads(run("fit t.csv --boost 2 -o m.json --json"))["boosted"]["nodes"] > 2
    assert "shows one tree" in run("show m.json --format svg", 1)
