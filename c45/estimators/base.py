"""What the scikit-learn estimators share."""

from __future__ import annotations

import dataclasses
import warnings
from os import PathLike
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.utils import Tags

import skel
from c45.models.base import Model
from c45.models.encoding import Encoder
from c45.models.notices import Notice, sentences
from c45.options import Options
from c45.training.cases import AnyCases, prepare
from c45.training.weighting import sorted_order
from skel.mining.in_parts import each_class, part_by_part
from skel.tables import Level, Schema
from skel.tables.problems import collecting_warnings, warn
from skel.tables.schema import default_names

Fitted = TypeVar("Fitted", bound=Model)

_OPTIONS = [field.name for field in dataclasses.fields(Options)]


class BaseClassifier(ClassifierMixin, BaseEstimator, Generic[Fitted]):
    """A subclass has some of the fields of `Options` as parameters, and says how to `_train`."""

    n_jobs: int | None
    model_: Fitted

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
            model = self._train(prepare(X, y, sample_weight, options), options)
        for sentence in sentences(model.notices):
            warn(sentence)
        return self._adopt(model)

    @part_by_part(lambda self: self.classes_)
    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's class. Columns match by name; an unseen level counts as unknown."""
        with skel.limit(self.n_jobs):
            return self._fitted().predict(X)

    @part_by_part(each_class)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the probability of each of `classes_`, for each row."""
        with skel.limit(self.n_jobs):
            return self._fitted().predict_proba(X)

    def explain(self, X: Any) -> list[str]:
        """Return a line for each row, with its class and the path or the rule that gave it."""
        with skel.limit(self.n_jobs):
            return self._fitted().explain(X)

    def count_unseen(self, X: Any) -> dict[str, dict[Level, int]]:
        """Count, by column and level, the rows of `X` with levels that training did not have."""
        with collecting_warnings():
            return Encoder(self._schema()).encode(X, type(self).__name__).unseen

    @property
    def notices_(self) -> list[Notice]:
        """The training columns that were empty, constant or like an ID."""
        return list(self._fitted().notices)

    def to_dict(self) -> dict[str, Any]:
        """Return the model as nested dicts."""
        return self._fitted().to_dict()

    def to_text(self) -> str:
        """Return the model in C4.5's layout."""
        return self._fitted().to_text()

    def to_html(self, X: Any = None, y: Any = None) -> str:
        """Return a report that is one self-contained page, with an evaluation on `X` and `y`."""
        return self._fitted().to_html(X, y)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file, which `c45.load` and the `c45` command read."""
        self._fitted().save(path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _OPTIONS if hasattr(self, name)}

    def _train(self, cases: AnyCases, options: Options) -> Fitted:
        raise NotImplementedError

    def _fitted(self) -> Fitted:
        if not hasattr(self, "model_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self.model_

    def _schema(self) -> Schema:
        return self._fitted().schema

    def _adopt(self, model: Fitted) -> Self:
        names = [column.name for column in model.schema]
        self.model_ = dataclasses.replace(model, owner=type(self).__name__)
        self.classes_ = self.model_.classes[sorted_order(model.target)]
        self.n_features_in_ = len(names)
        if names != default_names(len(names)):
            self.feature_names_in_ = np.array(names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self
