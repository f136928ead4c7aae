"""Files that others wrote. WEKA_EXAMPLES names the folder of the ARFF files in Debian's weka."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import arff
from sklearn.datasets import load_svmlight_file

import skel

DATA = Path(__file__).parents[3] / "shared" / "linear" / "data"
WEKA = Path(os.environ.get("WEKA_EXAMPLES", "/usr/share/doc/weka/examples"))

# Rows, columns, and how many of those are numeric.
SHAPES = {
    "ReutersCorn-test": (604, 2, 0),
    "ReutersCorn-train": (1554, 2, 0),
    "ReutersGrain-test": (604, 2, 0),
    "ReutersGrain-train": (1554, 2, 0),
    "breast-cancer": (286, 10, 0),
    "contact-lenses": (24, 5, 0),
    "cpu": (209, 7, 7),
    "cpu.with.vendor": (209, 8, 7),
    "credit-g": (1000, 21, 7),
    "diabetes": (768, 9, 8),
    "glass": (214, 10, 9),
    "ionosphere": (351, 35, 34),
    "iris.2D": (150, 3, 2),
    "iris": (150, 5, 4),
    "labor": (57, 17, 8),
    "segment-challenge": (1500, 20, 19),
    "segment-test": (810, 20, 19),
    "soybean": (683, 36, 0),
    "supermarket": (4627, 217, 0),
    "unbalanced": (856, 33, 32),
    "vote": (435, 17, 0),
    "weather.nominal": (14, 5, 0),
    "weather.numeric": (14, 5, 2),
}

pytestmark = pytest.mark.filterwarnings("ignore::skel.tables.DataWarning")


@pytest.mark.parametrize("name", SHAPES)
def test_wekas_examples_have_their_shapes_and_kinds(name):
    frame = skel.read_table(WEKA / f"{name}.arff")
    assert (*frame.shape, (frame.dtypes != "category").sum()) == SHAPES[name]


@pytest.mark.parametrize("name", ["cpu.with.vendor", "credit-g", "ionosphere", "labor", "vote"])
def test_their_values_are_those_that_scipy_reads(name):
    rows, _ = arff.loadarff(WEKA / f"{name}.arff")
    ours = skel.read_table(WEKA / f"{name}.arff")
    for (_, column), field in zip(ours.items(), rows.dtype.names, strict=True):
        if column.dtype == "category":
            texts = [cell.decode().strip("'") for cell in rows[field]]
            assert column.astype(object).fillna("?").tolist() == texts
        else:
            np.testing.assert_array_equal(column, rows[field])


@pytest.mark.parametrize(
    ("name", "settings"), [("birthwt.csv", {}), ("prostate.data", {"sep": "\t", "index_col": 0})]
)
def test_small_tables_are_as_pandas_reads_them(name, settings):
    expected = pd.read_csv(DATA / name, **settings).reset_index(drop=True)
    pd.testing.assert_frame_equal(skel.read_table(DATA / name), expected)


def test_heart_scale_is_as_scikit_learn_reads_it():
    X, y = load_svmlight_file(str(DATA / "heart_scale"))
    matrix, target = skel.read_sparse(DATA / "heart_scale")
    expected = np.column_stack([X.toarray(), y])
    assert expected.shape == (270, 14)
    np.testing.assert_array_equal(np.column_stack([matrix.toarray(), target]), expected)
    np.testing.assert_array_equal(skel.read_table(DATA / "heart_scale"), expected)
