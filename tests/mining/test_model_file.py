import dataclasses
import hashlib
import json
import subprocess
import sys

import numpy as np
import pytest

from skel.mining.model_file import ModelFile, checksum, read_model, write_model
from skel.tables import CATEGORICAL, Column, DataError

MODEL = ModelFile(
    "example",
    (Column('size: "cm"'), Column("c", CATEGORICAL, ("é\n", 2, 2.5, False))),
    Column("y"),
    {"alpha": 0.1},
    {"w": np.array([[0.1, 1e-310], [-0.0, 1 / 3]]), "none": np.zeros((0, 3), np.int32)},
    {"rows": 7},
)


@pytest.fixture
def path(tmp_path):
    write_model(tmp_path / "model.json", MODEL)
    return tmp_path / "model.json"


def load(path):
    return read_model(path, {"example": lambda model: model})


def test_everything_survives_even_a_new_layout(path):
    path.write_text(json.dumps(json.loads(path.read_text()), indent=2), newline="\r\n")
    model = load(path)
    assert (model.schema, model.target) == (MODEL.schema, MODEL.target)
    assert (model.parameters, model.details) == (MODEL.parameters, MODEL.details)
    assert model.array("w", np.float64, (2, None)).tobytes() == MODEL.arrays["w"].tobytes()
    assert model.array("none", np.int32, (0, 3)).size == 0


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:200], "cut short"),
        (lambda text: text.replace("[0.1,", "[0.2,"), "changed since it was saved"),
        (lambda text: text.replace("[0.1,", "[NaN,"), "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade skelmine"),
        (lambda text: "a,b\n1,2\n", "not a skelmine model"),
        (lambda text: "[" * 100_000, "not a skelmine model"),
    ],
)
def test_damage_is_named(path, edit, message):
    path.write_text(edit(path.read_text()))
    with pytest.raises(DataError, match=f"model.json: .*{message}"):
        load(path)


@pytest.mark.parametrize(
    "change",
    [
        {"kind": "other"},
        {"schema": 3},
        {"schema": [{"name": "c", "kind": "categorical", "levels": [1, 1]}]},
        {"target": {}},
        {"arrays": {"w": {"type": "object", "shape": [1], "values": [1]}}},
        {"arrays": {"w": {"type": "int32", "shape": [1], "values": [2**40]}}},
        {"arrays": {"w": {"type": "int32", "shape": [1], "values": [1.5]}}},
        {"arrays": {"w": {"type": "int32", "shape": [10**12], "values": [1]}}},
    ],
)
def test_a_right_checksum_does_not_excuse_wrong_content(path, change):
    document = json.loads(path.read_text()) | change
    path.write_text(json.dumps(document | {"checksum": checksum(document)}))
    with pytest.raises(DataError, match=r"damaged|of kind 'other'"):
        load(path)


def test_the_checksum_is_as_documented(path):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=5000) * 10.0 ** rng.integers(-20, 20, 5000)
    numbers = np.append(numbers, 10.0 ** np.arange(-20, 20))
    write_model(path, dataclasses.replace(MODEL, arrays={"w": numbers, "b": numbers[::2] > 0}))
    assert load(path).arrays["w"].tolist() == numbers.tolist()
    document = json.loads(path.read_text())
    saved = document.pop("checksum")
    text = json.dumps(document, sort_keys=True, separators=(",", ":"))
    assert saved == "sha256:" + hashlib.sha256(text.encode()).hexdigest()


@pytest.mark.parametrize("number", [np.nan, np.inf])
def test_what_json_cannot_hold_is_not_saved(path, number):
    with pytest.raises(ValueError, match="'w', which is not finite"):
        write_model(path, dataclasses.replace(MODEL, arrays={"w": np.array([1, number])}))
    assert load(path).arrays.keys() == MODEL.arrays.keys()


def test_reading_a_model_needs_neither_arrow_nor_pandas():
    check = "import sys, skel.mining.model_file; assert not {'pyarrow', 'pandas'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", check], check=True)
