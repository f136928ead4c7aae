"""The user's X, y and weights, checked once and ready for any number of fits."""

from __future__ import annotations

from typing import Any, NamedTuple

from numpy.typing import NDArray

from lasso.arrays import Floats
from lasso.designs import Design
from lasso.families import REGRESSION, Family
from lasso.features import Features, as_numbers, is_frame, learn_features, row_weights
from skel.tables import Column


class Dataset(NamedTuple):
    features: Features
    design: Design
    family: Family
    target: Column
    y: NDArray[Any]
    weights: Floats  # they add up to 1

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        split: str = "auto",
        family: Family = REGRESSION,
    ) -> Dataset:
        features, matrix = (
            learn_features(X, sample_weight) if is_frame(X) else (None, as_numbers(X))
        )
        design = Design.of(matrix, split)
        n_rows, n_columns = design.shape
        target, values = family.read_target(y, n_rows)
        weights = row_weights(sample_weight, n_rows)
        return cls(features or Features.plain(n_columns), design, family, target, values, weights)
