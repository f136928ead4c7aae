"""The prostate data of Stamey et al. (1989), as in The Elements of Statistical Learning."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lasso

DATA = Path(__file__).parents[3] / "shared" / "linear" / "data"
PUBLISHED = [2.46493, 0.67953, 0.26305, -0.14146, 0.21015, 0.30520, -0.28849, -0.02131, 0.26696]
AT_ONE_TENTH = [2.4654, 0.5483, 0.2179, 0, 0.0989, 0.1642, 0, 0, 0.0665]  # by scikit-learn


def fitted(model):
    frame = pd.read_csv(DATA / "prostate.data", sep="\t", index_col=0)
    X, training = frame.iloc[:, :8], frame.train == 1
    model.fit(((X - X.mean()) / X.std())[training], frame.lpsa[training])
    return [model.intercept_, *model.coef_]


@pytest.mark.parametrize("alpha", [1e-7, 1e-12, 0.0])
@pytest.mark.parametrize("name", ["Lasso", "ElasticNet", "GroupLasso", "SparseGroupLasso"])
def test_least_squares_comes_out_as_alpha_vanishes(name, alpha):
    np.testing.assert_allclose(fitted(getattr(lasso, name)(alpha)), PUBLISHED, atol=1e-5)


@pytest.mark.parametrize("solver", ["auto", "shotgun", "nesterov"])
def test_the_lasso_drops_three_predictors(solver):
    np.testing.assert_allclose(fitted(lasso.Lasso(0.1, solver=solver)), AT_ONE_TENTH, atol=6e-5)
