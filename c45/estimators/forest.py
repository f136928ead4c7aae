"""What the estimators of one tree and of boosted trees share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

import skel
from c45.estimators.base import BaseClassifier
from c45.models.forest import PLOTTED_NODES, Forest
from skel.mining.in_parts import part_by_part

Fitted = TypeVar("Fitted", bound=Forest)


def _no_leaves(estimator: Any) -> NDArray[np.intp]:
    model = estimator.model_
    return np.empty((0,) if model.is_one_tree else (0, len(model.members)), np.intp)


class ForestClassifier(BaseClassifier[Fitted]):
    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the information that the tests gain."""
        return self._fitted().importances.copy()

    @property
    def attribute_usage_(self) -> dict[str, float]:
        """The share of training cases whose path tests each column, from the most used."""
        model = self._fitted()
        names, usage = [column.name for column in model.schema], model.attribute_usage.tolist()
        return dict(sorted(zip(names, usage, strict=True), key=lambda entry: -entry[1]))

    @part_by_part(_no_leaves, by_class=False)
    def apply(self, X: Any) -> NDArray[np.intp]:
        """Return each row's leaf, as an index into `model_.tree`; boosting gives one per tree.

        Where a value is unknown, the row takes the branch that most training cases took.
        """
        with skel.limit(self.n_jobs):
            return self._fitted().apply(X)

    def to_sql(
        self,
        table: str | Sequence[str] = "data",
        *,
        id: str | None = None,
        probabilities: bool = False,
    ) -> str:
        """Return a SELECT that gives each row of `table` its `prediction`, as `predict` does.

        It can also copy an `id` column, and add a `probability_CLASS` column for each class.
        """
        return self._fitted().to_sql(table, id=id, probabilities=probabilities)

    def to_dot(self, max_nodes: int | None = None) -> str:
        """Return the tree for Graphviz. With `max_nodes`, the lighter subtrees are folded."""
        return self._fitted().to_dot(max_nodes)

    def to_svg(self, max_nodes: int | None = None) -> str:
        """Return the tree as an image. With `max_nodes`, the lighter subtrees are folded."""
        return self._fitted().to_svg(max_nodes)

    def plot(self, ax: Any = None, max_nodes: int | None = PLOTTED_NODES) -> Any:
        """Draw the heaviest `max_nodes` nodes with matplotlib, and return the axes."""
        return self._fitted().plot(ax, max_nodes)
