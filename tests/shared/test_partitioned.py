"""Every reference tree, from a Dask frame of several partitions on the data-parallel path."""

import importlib
import json
from pathlib import Path

import dask.dataframe as dd
import pytest

import c45
import skel
from c45.partitioned import top

SHARED = Path(__file__).resolve().parents[3] / "shared" / "c45"
REFERENCES = sorted((SHARED / "sets").glob("*/expected.*.json"))


@pytest.fixture
def difference(monkeypatch):
    monkeypatch.syspath_prepend(SHARED)
    return importlib.import_module("conformance").difference


def fit_both(reference, difference):
    name, expected = reference.parent.name, json.loads(reference.read_text())
    rows = skel.read_table(reference.with_name(f"{name}.data"))
    frame = dd.from_pandas(rows, npartitions=4)
    # Nodes down to a twentieth of the table are shared, and smaller ones go to single workers.
    settings = expected.get("options", {}) | {"parallel_cases": max(len(rows) // 20, 1)}
    for kind in ("unpruned", "pruned"):
        model = c45.C45Classifier(**settings, prune=kind == "pruned")
        model.fit(frame.drop(columns="class"), frame["class"])
        assert difference(model.to_dict(), expected[kind]) is None
        errors = (model.predict(frame).compute() != rows["class"].to_numpy()).sum()
        assert errors == expected["train_errors"][kind]


@pytest.mark.parametrize(
    "reference", REFERENCES, ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_reference_trees(reference, difference, monkeypatch):
    blocks, start = [], top.Top.__init__

    def count_blocks(self, rows, *args):
        blocks.append(len(rows))
        start(self, rows, *args)

    monkeypatch.setattr(top.Top, "__init__", count_blocks)
    fit_both(reference, difference)
    assert len(blocks) == 2 and min(blocks) > 1


@pytest.mark.parametrize("name", ["hypo", "adult"])
def test_reference_trees_on_a_cluster(name, difference, on_dask):
    fit_both(SHARED / "sets" / name / "expected.default.json", difference)
