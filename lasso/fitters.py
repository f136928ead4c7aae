"""Which fitter serves a dataset."""

from __future__ import annotations

from lasso.dataset import Dataset
from lasso.fitter import Fitter
from lasso.options import Options

AnyFitter = Fitter


def fitter_for(data: Dataset, options: Options, n_solves: int = 1) -> AnyFitter:
    if len(data.target.levels) > 2:
        raise ValueError("logistic regression takes only two classes")
    return Fitter(data, options, n_solves)
