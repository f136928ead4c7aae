"""Hosmer and Lemeshow's birth weights, and LIBLINEAR's heart_scale."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skel
from lasso import LogisticRegression
from tests.logistic.oracle import objective

DATA = Path(__file__).parents[3] / "shared" / "linear" / "data"
BIRTHS = [
    0.48062,
    -0.02955,
    -0.01542,
    1.27226,
    0.88050,
    0.93885,
    0.54334,
    1.86330,
    0.76765,
    0.06530,
]
HEART = [0.35010, 0.67917, 1.15780, 0.68514, 0.05793, -0.48370, 0.34882]
HEART += [-0.65088, 0.37466, 0.21639, 0.52160, 1.18325, 0.69207]

pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.parametrize("solver", ["auto", "newton-cg"]),
]


def test_low_birth_weight_without_a_penalty(runtime, solver):
    frame = pd.read_csv(DATA / "birthwt.csv")
    frame = frame.assign(race2=frame.race == 2, race3=frame.race == 3)
    X = frame[["age", "lwt", "race2", "race3", "smoke", "ptl", "ht", "ui", "ftv"]]
    model = LogisticRegression(np.inf, solver=solver).fit(X, frame.low)
    np.testing.assert_allclose([*model.intercept_, *model.coef_[0]], BIRTHS, atol=1e-5)


def test_heart_scale(runtime, solver):
    X, y = skel.read_sparse(DATA / "heart_scale")
    model = LogisticRegression(fit_intercept=False, solver=solver).fit(X, y)
    assert objective(model, X, y) == pytest.approx(98.2267995, abs=1e-7)
    np.testing.assert_allclose(model.coef_[0], HEART, atol=1e-5)
