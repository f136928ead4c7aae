"""C4.5 as a scikit-learn estimator."""

from __future__ import annotations

import dataclasses
import warnings
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

import skel
from c45.model import TreeModel
from c45.options import Options
from c45.sql.terms import TableName
from c45.training import prepare, train
from skel.mining.in_parts import each_class, part_by_part
from skel.tables import Level, Schema, Table, class_array, encode_as
from skel.tables.levels import sort_key
from skel.tables.partitioned import is_partitioned
from skel.tables.schema import default_names


class C45Classifier(ClassifierMixin, BaseEstimator):
    """Quinlan's C4.5 decision tree, grown in parallel.

    `X` is a pandas, polars or Dask frame, or an array. Text, boolean and categorical columns are
    categories, and missing values are C4.5's unknowns: nothing needs encoding or imputing.

    Parameters
    ----------
    min_cases : float, default=2
        A test needs two branches with at least this many cases.
    confidence : float, default=0.25
        The confidence of the pessimistic error estimate. Smaller values prune more.
    subsets : bool, default=False
        Test groups of a category's levels, rather than give each level a branch.
    criterion : {"gain_ratio", "gain"}, default="gain_ratio"
    prune : bool, default=True
    n_jobs : int, optional
        The most workers to use. By default, all those of the current `skel` runtime.
    task_depth, task_nodes : int, optional
        How deep a subtree, and how many nodes, one task may grow.
    parallel_cases : int, optional
        Nodes with at least this many cases are shared among workers by attribute.
    largest_first : bool, default=True
        Expand the largest waiting node first. Like `n_jobs` and the three bounds, this changes
        the speed and never the tree.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted as scikit-learn's scorers expect. `predict_proba` follows this order.
    model_ : TreeModel
        The tree and its schema, with `n_nodes`, `n_leaves` and `depth`.
    n_features_in_ : int
    feature_names_in_ : ndarray
        Only if `X` had named columns.

    Examples
    --------
    >>> X, y = [["red"]] * 6 + [["blue"]] * 4, ["yes"] * 6 + ["no"] * 4
    >>> print(C45Classifier().fit(X, y).to_text(), end="")
    x0 = blue: no (4.0/1.2)
    x0 = red: yes (6.0/1.2)
    """

    def __init__(
        self,
        min_cases: float = 2,
        confidence: float = 0.25,
        subsets: bool = False,
        criterion: str = "gain_ratio",
        prune: bool = True,
        n_jobs: int | None = None,
        *,
        task_depth: int | None = None,
        task_nodes: int | None = None,
        parallel_cases: int | None = None,
        largest_first: bool = True,
    ) -> None:
        self.min_cases = min_cases
        self.confidence = confidence
        self.subsets = subsets
        self.criterion = criterion
        self.prune = prune
        self.n_jobs = n_jobs
        self.task_depth = task_depth
        self.task_nodes = task_nodes
        self.parallel_cases = parallel_cases
        self.largest_first = largest_first

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow and prune the tree.

        `sample_weight` counts cases: a whole weight equals repeating the row, and zero equals
        dropping it. Weights that average less than 1 are scaled to average 1.

        `X` may also be the path of a folder, a glob or a large file. For those, and for a Dask
        frame, `y` and `sample_weight` may name columns.
        """
        options = Options(**{f.name: getattr(self, f.name) for f in dataclasses.fields(Options)})
        if getattr(y, "ndim", 1) == 2 and y.shape[1] == 1:
            message = "A column-vector y was passed when a 1d array was expected"
            warnings.warn(message, DataConversionWarning, stacklevel=2)
        with skel.limit(self.n_jobs):
            if is_partitioned(X):
                from c45.sources import prepare_parts

                cases = prepare_parts(X, y, sample_weight, options)
            else:
                cases = prepare(X, y, sample_weight)
            return self._adopt(train(cases, options).final)

    @part_by_part(lambda self: self.classes_)
    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's class. Columns match by name; an unseen level counts as unknown."""
        with skel.limit(self.n_jobs):
            table = self._encode(X)
            return class_array(self.model_.target).take(self.model_.classify(table))

    @part_by_part(each_class)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        with skel.limit(self.n_jobs):
            table = self._encode(X)
            probabilities = self.model_.probabilities(table)
        order = _sorted_order(self.model_)
        return probabilities if order == sorted(order) else probabilities.take(order, axis=1)

    def count_unseen(self, X: Any) -> dict[str, dict[Level, int]]:
        """Count, by column and level, the rows of `X` with levels that training did not have."""
        return encode_as(X, self._fitted().schema).unseen

    def to_dict(self) -> dict[str, Any]:
        """Return the tree as nested dicts."""
        return self._fitted().to_dict()

    def to_text(self) -> str:
        """Return the tree in C4.5's layout."""
        return self._fitted().to_text()

    def to_sql(
        self, table: TableName = "data", *, id: str | None = None, probabilities: bool = False
    ) -> str:
        """Return a SELECT that gives each row of `table` its `prediction`, as `predict` does.

        It can also copy an `id` column, and add a `probability_CLASS` column for each class.
        """
        return self._fitted().to_sql(table, id=id, probabilities=probabilities)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file, which `c45.load` and the `c45` command read."""
        self._fitted().save(path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _fitted(self) -> TreeModel:
        check_is_fitted(self, "model_")
        return self.model_

    def _schema(self) -> Schema:
        return self._fitted().schema

    def _encode(self, X: Any) -> Table:
        return self._fitted().encode(X, owner=type(self).__name__)

    def _adopt(self, model: TreeModel) -> Self:
        names = [column.name for column in model.schema]
        self.model_ = model
        self.classes_ = class_array(model.target)[_sorted_order(model)]
        self.n_features_in_ = len(names)
        if names != default_names(len(names)):
            self.feature_names_in_ = np.array(names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self


def _sorted_order(model: TreeModel) -> list[int]:
    classes = model.target.levels
    return sorted(range(len(classes)), key=lambda code: sort_key(classes[code]))


def load(path: str | PathLike[str]) -> C45Classifier:
    """Read a model file. It is checked in full, and nothing in it is ever run."""
    model = TreeModel.load(path)
    return C45Classifier(**model.parameters)._adopt(model)
