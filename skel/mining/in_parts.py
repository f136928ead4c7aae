"""An estimator's predictions for a table that comes in parts."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from skel.tables import DataError, Schema
from skel.tables.partitioned import is_partitioned
from skel.tables.problems import require_columns, require_n_features
from skel.tables.schema import default_names

Method = TypeVar("Method", bound=Callable[..., Any])


def part_by_part(
    example: Callable[[Any], NDArray[Any]], by_class: bool = True
) -> Callable[[Method], Method]:
    """Let a method such as `predict` be lazy on a Dask collection, and take a table in files.

    `example(estimator)` has the type of its results and, if each row has several, their width.
    Those are named after the classes or, unless `by_class`, numbered.
    """

    def decorate(method: Method) -> Method:
        @functools.wraps(method)
        def wrapper(self: Any, X: Any) -> Any:
            if not is_partitioned(X):
                return method(self, X)
            schema = self._schema()  # raises unless it is fitted
            predict = getattr(copy.copy(self), method.__name__)  # a later fit must not change it
            if not hasattr(X, "__dask_graph__"):
                from skel.tables.partitioned.streaming import TableStream

                return np.concatenate(list(TableStream(X, schema).map_rows(predict)))
            from skel.tables.partitioned.lazy import predict_lazily

            _check_columns(X, schema, self.n_features_in_, type(self).__name__)
            empty = example(self)
            names = getattr(self, "classes_", ()) if by_class else range(empty.shape[-1])
            return predict_lazily(predict, X, empty, names)

        return cast(Method, wrapper)

    return decorate


def each_class(estimator: Any) -> NDArray[np.float64]:
    """The example for a method that gives a number for each class."""
    return np.empty((0, len(estimator.classes_)))


def _check_columns(X: Any, schema: Schema, n_columns: int, owner: str) -> None:
    """Refuse the wrong columns now, and not when the result is computed."""
    names: Sequence[str] = [column.name for column in schema]
    if X.ndim != 2:
        raise DataError(f"X must be a table of rows and columns, not of {X.ndim} dimensions")
    if hasattr(X, "columns") and names != default_names(len(names)):
        require_columns(names, [str(name) for name in X.columns])
    elif not hasattr(X, "columns"):
        require_n_features(X.shape[1], n_columns, owner)
