"""The user's X, y and weights, checked once and ready for any number of fits."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lasso.arrays import Floats, Indices
from lasso.column_blocks import ColumnBlocks
from lasso.designs import Design
from lasso.designs.moments import Moments
from lasso.inputs.families import REGRESSION, Family
from lasso.inputs.features import Features, learn_features, row_weights
from lasso.inputs.matrices import as_numbers, is_dask_array, is_frame, is_in_parts, is_on_workers
from lasso.logistic.classes import class_factors, require_two_classes
from skel.tables import Column, check_weights


class Dataset(NamedTuple):
    """X as a design, with its terms, and the target and the weights as arrays."""

    features: Features
    design: Design
    family: Family
    target: Column
    y: NDArray[Any]
    weights: Floats  # they add up to 1
    total_weight: float  # what they added up to as given
    test_weights: Floats  # those by which a fold is scored: the same, less any class weights
    moments: Moments | None = None  # of X and y together; if known, they stand for the rows
    fold: Indices | None = None  # the rows that those moments are of, if not all

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        split: str = "auto",
        family: Family = REGRESSION,
    ) -> Dataset:
        """Check and encode what a user passed to `fit`."""
        if is_in_parts(X):
            from lasso.inputs.parts import read_parts

            X, y, sample_weight = read_parts(X, y, sample_weight)
        features, matrix = _encoded(X, sample_weight)
        if family is not REGRESSION and split == "auto" and is_dask_array(matrix):
            split = "rows"
        design = Design.of(matrix, split)
        n_rows, n_columns = design.shape
        target, values = family.read_target(y, n_rows)
        weights = row_weights(sample_weight, n_rows)
        if not weights.all():  # a Gram matrix would not read those rows
            design.require_finite(design.correlate(weights))
        total = n_rows if sample_weight is None else check_weights(sample_weight, n_rows).sum()
        features = features or Features.plain(n_columns)
        return cls(features, design, family, target, values, weights, float(total), weights)

    @property
    def coef_shape(self) -> tuple[int, ...]:
        """One coefficient for each term or, beyond two classes, a row of them for each class."""
        n_classes, n_terms = len(self.target.levels), self.design.shape[1]
        return (n_classes, n_terms) if n_classes > 2 else (n_terms,)

    def weights_of(self, rows: Indices) -> Any:
        """The weights of some rows, which may repeat, and zero for the others."""
        return np.bincount(rows, self.weights[rows], self.y.size)

    def weighted_by_class(self, class_weight: Any) -> Dataset:
        """Apply scikit-learn's `class_weight`, and check that two classes are left."""
        totals: Any = np.bincount(self.y, self.weights)
        factors = class_factors(class_weight, self.target, totals)
        require_two_classes(self.target, factors * totals)
        if class_weight is None:
            return self
        mean = float(factors @ totals)
        weights = self.weights * (factors / mean)[self.y]
        return self._replace(weights=weights, total_weight=self.total_weight * mean)


def _encoded(X: Any, sample_weight: Any) -> tuple[Features | None, Any]:
    """Give a table's terms, and whatever X is as numbers."""
    if is_frame(X):
        return learn_features(X, sample_weight)
    if is_on_workers(X):
        from lasso.inputs.parts import spread_features

        return spread_features(X)
    return None, X if isinstance(X, ColumnBlocks) else as_numbers(X)
