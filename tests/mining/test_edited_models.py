"""A model file of any kind, edited and given a right checksum, is refused or works."""

import copy
import json
import random

import numpy as np
import pandas as pd
import pytest

import c45.cli
import lasso.cli
import skel
from skel.mining.model_file import checksum

FITS = {
    "tree": "c45 fit t.csv -s",
    "boosted": "c45 fit t.csv --boost 2",
    "rules": "c45 rules t.csv",
    "linear": "lasso fit t.csv --target x --alpha 0.01",
    "logistic": "lasso fit t.csv --alpha 0.01",
}
ODD = [-2, -1, 0, 1, 2, 3, 10**6, 2**31 - 1, 2**70, 0.5, -1e308, True, None, "", "date", [], {}]


def write_table():
    rng = np.random.default_rng(0)
    x, k, day = rng.normal(size=80), rng.choice([*"abcd"], 80), rng.integers(0, 60, 80)
    y = np.where(day > 40, "late", np.where((x > 0) | np.isin(k, ["a", "c"]), "p", "q"))
    table = {"x": x, "k": k, "day": np.datetime64("2024-01-01") + day, "y": y}
    pd.DataFrame(table).to_csv("t.csv", index=False)


def run(line):
    command, *words = line.split()
    with skel.serial():
        return {"c45": c45.cli, "lasso": lasso.cli}[command].main(words)


def edited(document, rng):
    document = copy.deepcopy(document)
    node = document["arrays"] if rng.random() < 0.5 else document
    while True:
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (isinstance(node[key], dict | list) and node[key]) or rng.random() < 0.1:
            break
        node = node[key]
    if rng.random() < 0.15:
        del node[key]
    else:
        node[key] = rng.choice(ODD)
    return document | {"checksum": checksum(document)}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table()


@pytest.mark.parametrize("kind", FITS)
def test_an_edited_model_is_refused_or_works(kind, tmp_path, capsys):
    assert run(f"{FITS[kind]} -o m.json") == 0
    document, rng = json.loads((tmp_path / "m.json").read_text()), random.Random(0)
    command, n_refused = FITS[kind].split()[0], 0
    for _ in range(40):
        (tmp_path / "m.json").write_text(json.dumps(edited(document, rng)))
        if run(f"{command} show m.json"):
            assert f"{command}: error: m.json: " in capsys.readouterr().err
            n_refused += 1
        elif run(f"{command} predict m.json t.csv"):  # the edit may have renamed a column
            assert f"{command}: error: t.csv: " in capsys.readouterr().err
    assert 20 < n_refused < 40


@pytest.mark.parametrize("kind", ["tree", "boosted", "rules"])
def test_every_kind_of_saved_tree_shows_dates(kind, capsys):
    assert run(f"{FITS[kind]} -o m.json") == 0
    for format in ("text", "json", "sql"):
        capsys.readouterr()
        assert run(f"c45 show m.json --format {format}") == 0
        assert "2024-02-" in capsys.readouterr().out
