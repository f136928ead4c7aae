"""The methods with which an estimator of trees is read, drawn and exported."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from c45.training.notices import Notice
from c45.views.sql.terms import TableName
from c45.views.trees import PLOTTED_NODES
from c45.views.webpage.evaluation import Evaluation
from skel.mining.in_parts import part_by_part
from skel.tables import Table


def _no_leaves(estimator: Any) -> NDArray[np.intp]:
    model = estimator.model_
    return np.empty((0,) if model.members[0] is model else (0, len(model.members)), np.intp)


class Exporting:
    """For every kind of model."""

    if TYPE_CHECKING:

        def _fitted(self) -> Any: ...
        def _encode(self, X: Any) -> Table: ...

    @property
    def notices_(self) -> list[Notice]:
        """The training columns that were empty, constant or like an ID."""
        return list(self._fitted().notices)

    def to_html(self, X: Any = None, y: Any = None) -> str:
        """Return a report that is one self-contained page, with an evaluation on `X` and `y`."""
        if (X is None) != (y is None):
            raise ValueError("an evaluation needs both X and y")
        model = self._fitted()
        return model.to_html([] if X is None else [Evaluation.of_rows(model, X, y)])


class TreeExporting(Exporting):
    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the information that the tests gain."""
        return self._fitted().importances()

    @property
    def attribute_usage_(self) -> dict[str, float]:
        """The share of training cases whose path tests each column, from the most used."""
        model = self._fitted()
        names, usage = [column.name for column in model.schema], model.attribute_usage().tolist()
        return dict(sorted(zip(names, usage, strict=True), key=lambda entry: -entry[1]))

    @part_by_part(_no_leaves, by_class=False)
    def apply(self, X: Any) -> NDArray[np.intp]:
        """Return each row's leaf, as an index into `model_.tree`; boosting gives one per tree.

        Where a value is unknown, the row takes the branch that most training cases took.
        """
        return self._fitted().apply(self._encode(X))

    def explain(self, X: Any) -> list[str]:
        """Return a line for each row, with its class and the path that led there."""
        return self._fitted().explain(self._encode(X))

    def to_sql(
        self, table: TableName = "data", *, id: str | None = None, probabilities: bool = False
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

    def _html_repr(self) -> str:
        """Add the fitted model to scikit-learn's view for notebooks."""
        own = self._fitted()._repr_html_() if hasattr(self, "model_") else None
        return f"{super()._html_repr()}{own or ''}"  # type: ignore[misc]
