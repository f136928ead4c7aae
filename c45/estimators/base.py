"""What the scikit-learn estimators share."""

from __future__ import annotations

import dataclasses
import warnings
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

import skel
from c45.options import Options
from c45.training.cases import Cases, prepare
from c45.training.notices import sentences
from c45.training.weighting import sorted_order
from skel.mining.in_parts import each_class, part_by_part
from skel.tables import Level, Schema, Table, class_array, encode_as
from skel.tables.partitioned import is_partitioned
from skel.tables.problems import warn
from skel.tables.schema import default_names

if TYPE_CHECKING:
    from c45.training.parts import SpreadCases


class BaseClassifier(ClassifierMixin, BaseEstimator):
    """A subclass has some of the fields of `Options` as parameters, and says how to `_train`."""

    n_jobs: int | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model.

        `sample_weight` counts cases: a whole weight equals repeating the row, and zero equals
        dropping it. Weights that average less than 1 are scaled to average 1.

        `X` may also be the path of a folder, a glob or a large file. For those, and for a Dask
        frame, `y` and `sample_weight` may name columns.
        """
        options = Options(**self._settings())
        if getattr(y, "ndim", 1) == 2 and y.shape[1] == 1:
            message = "A column-vector y was passed when a 1d array was expected"
            warnings.warn(message, DataConversionWarning, stacklevel=2)
        with skel.limit(self.n_jobs):
            if is_partitioned(X):
                from c45.training.parts import prepare_parts

                cases = prepare_parts(X, y, sample_weight, options)
            else:
                cases = prepare(X, y, sample_weight)
            model = self._train(cases, options)
        for sentence in sentences(model.notices):
            warn(sentence)
        return self._adopt(model)

    @part_by_part(lambda self: self.classes_)
    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's class. Columns match by name; an unseen level counts as unknown."""
        with skel.limit(self.n_jobs):
            table = self._encode(X)
            return np.asarray(self._classes_by_code[self.model_.classify(table)])

    @part_by_part(each_class)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        with skel.limit(self.n_jobs):
            table = self._encode(X)
            probabilities: NDArray[np.float64] = self.model_.probabilities(table)
        order = sorted_order(self.model_.target)
        return probabilities if order == sorted(order) else probabilities.take(order, axis=1)

    def count_unseen(self, X: Any) -> dict[str, dict[Level, int]]:
        """Count, by column and level, the rows of `X` with levels that training did not have."""
        return encode_as(X, self._schema()).unseen

    def to_dict(self) -> dict[str, Any]:
        """Return the model as nested dicts."""
        return dict(self._fitted().to_dict())

    def to_text(self) -> str:
        """Return the model in C4.5's layout."""
        return str(self._fitted().to_text())

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file, which `c45.load` and the `c45` command read."""
        self._fitted().save(path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _settings(self) -> dict[str, Any]:
        names = (field.name for field in dataclasses.fields(Options))
        return {name: getattr(self, name) for name in names if hasattr(self, name)}

    def _train(self, cases: Cases | SpreadCases, options: Options) -> Any:
        raise NotImplementedError

    def _fitted(self) -> Any:
        if not hasattr(self, "model_"):  # the check takes longer than one row's prediction
            check_is_fitted(self, "model_")
        return self.model_

    def _schema(self) -> Schema:
        schema: Schema = self._fitted().schema
        return schema

    def _encode(self, X: Any) -> Table:
        table: Table = self._fitted().encode(X, owner=type(self).__name__)
        return table

    def _adopt(self, model: Any) -> Self:
        names = [column.name for column in model.schema]
        self.model_ = model
        self._classes_by_code = class_array(model.target)
        self.classes_ = self._classes_by_code[sorted_order(model.target)]
        self.n_features_in_ = len(names)
        if names != default_names(len(names)):
            self.feature_names_in_ = np.array(names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self
