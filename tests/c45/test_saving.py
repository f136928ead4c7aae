import json
import random

import numpy as np
import pandas as pd
import pytest

import c45
import skel
from c45 import C45Classifier
from skel.mining.model_file import checksum
from skel.tables import DataError


@pytest.fixture(scope="module")
def sample(adult):
    return adult[0][:3000], adult[1][:3000]


@pytest.fixture(scope="module")
def saved(sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.json"
    with skel.serial():
        C45Classifier(subsets=True).fit(*sample).save(path)
    return path


@pytest.mark.parametrize(
    "settings",
    [
        {"min_cases": 2.0, "n_jobs": 1},
        {"task_depth": 3, "parallel_cases": 1000},
        {"task_nodes": 40, "largest_first": False},
    ],
)
def test_the_file_is_the_same_however_the_work_is_shared(
    runtime, sample, saved, tmp_path, settings
):
    C45Classifier(subsets=True, **settings).fit(*sample).save(tmp_path / "model.json")
    assert (tmp_path / "model.json").read_bytes() == saved.read_bytes()


def test_a_loaded_model_is_the_fitted_one(sample, saved, tmp_path):
    fitted, loaded = C45Classifier(subsets=True).fit(*sample), c45.load(saved)
    assert loaded.get_params() == fitted.get_params()
    assert loaded.to_dict() == fitted.to_dict()
    assert loaded.feature_names_in_.tolist() == list(sample[0])
    np.testing.assert_array_equal(loaded.predict_proba(sample[0]), fitted.predict_proba(sample[0]))
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == saved.read_bytes()


@pytest.mark.parametrize("classes", [["a,b", "it's", "p|q.", "é:\\"], [3, -1], [True, False]])
def test_names_and_types_survive(classes, tmp_path):
    y = np.repeat(classes, 4)
    X = pd.DataFrame({'size: "cm", net|x': pd.Categorical(y)})
    C45Classifier().fit(X, y).save(tmp_path / "model.json")
    predicted = c45.load(tmp_path / "model.json").predict(X).tolist()
    assert repr(predicted) == repr(y.tolist())


def resave(document, path):
    """Write an edited model with a right checksum, as a faulty program might."""
    path.write_text(json.dumps(document | {"checksum": checksum(document)}))
    return path


@pytest.mark.parametrize(
    ("array", "index", "value", "message"),
    [
        ("attribute", 0, 14, "no such column"),
        ("attribute", 0, -1, "a leaf has branches"),
        ("attribute", 0, 1, "does not suit its column"),
        ("first_child", 0, 0, "do not form a tree"),
        ("n_branches", 0, 2**31 - 1, "do not form a tree"),
        ("label", -1, 2, "no such class"),
        ("group_start", -1, 0, "a leaf has value groups"),
        ("groups", 0, 99, "no such branch"),
        ("cases", 0, 0, "weight is impossible"),
        ("counts", 0, 1e6, "do not add up"),
    ],
)
def test_a_tree_that_cannot_be_walked_is_refused(saved, tmp_path, array, index, value, message):
    document = json.loads(saved.read_text())
    document["arrays"][array]["values"][index] = value
    with pytest.raises(DataError, match=f"damaged: .*{message}"):
        c45.load(resave(document, tmp_path / "model.json"))


def test_any_edited_tree_that_loads_can_be_used(saved, sample, tmp_path):
    rng, X = random.Random(0), sample[0][:50].mask(np.eye(50, 14, dtype=bool))
    n_loaded = 0
    for _ in range(150):
        document = json.loads(saved.read_text())
        values = rng.choice(list(document["arrays"].values()))["values"]
        values[rng.randrange(len(values))] = rng.choice([-2, -1, 0, 1, 2, 13, 2**31 - 1, 2**63 - 1])
        try:
            model = c45.load(resave(document, tmp_path / "model.json"))
        except DataError:
            continue
        n_loaded += 1
        assert np.isfinite(model.predict_proba(X)).all()
        assert model.to_text()
    assert 10 < n_loaded < 140
