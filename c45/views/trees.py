"""The ways to read a model that is one tree, or several that vote."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from c45.views import explaining
from c45.views.pictures.dot import tree_dot
from c45.views.pictures.plot import plot_tree
from c45.views.pictures.svg import tree_svg
from c45.views.sql.terms import TableName
from c45.views.sql.trees import trees_sql
from c45.views.webpage.evaluation import Evaluation
from c45.views.webpage.folding import notebook_view
from c45.views.webpage.page import trees_page
from skel.tables import DataError, Schema, Table

if TYPE_CHECKING:
    from c45.models.tree import TreeModel

PLOTTED_NODES = 32


class TreeViews:
    if TYPE_CHECKING:
        schema: Schema

        @property
        def members(self) -> Sequence[TreeModel]: ...

    def to_sql(
        self, table: TableName = "data", *, id: str | None = None, probabilities: bool = False
    ) -> str:
        return trees_sql(self, table, id, probabilities)

    def to_dot(self, max_nodes: int | None = None) -> str:
        return tree_dot(self._only_tree("a picture shows"), max_nodes)

    def to_svg(self, max_nodes: int | None = None) -> str:
        return tree_svg(self._only_tree("a picture shows"), max_nodes)

    def plot(self, ax: Any = None, max_nodes: int | None = PLOTTED_NODES) -> Any:
        return plot_tree(self._only_tree("a picture shows"), ax, max_nodes)

    def to_html(self, evaluations: Sequence[Evaluation] = ()) -> str:
        return trees_page(self, self.members, evaluations)

    def explain(self, table: Table) -> list[str]:
        return explaining.explanations(self._only_tree("an explanation follows"), table)

    def apply(self, table: Table) -> NDArray[np.intp]:
        """Give each row's leaf or, for trees that vote, a column of leaves for each."""
        leaves = [explaining.leaves_reached(member, table) for member in self.members]
        return leaves[0] if self._is_one_tree() else np.column_stack(leaves)

    def importances(self) -> NDArray[np.float64]:
        return explaining.importances([m.tree for m in self.members], len(self.schema))

    def attribute_usage(self) -> NDArray[np.float64]:
        return explaining.attribute_usage([m.tree for m in self.members], len(self.schema))

    def _repr_html_(self) -> str | None:
        return notebook_view(self.members[0]) if self._is_one_tree() else None

    def _is_one_tree(self) -> bool:
        return self.members[0] is self

    def _only_tree(self, need: str) -> TreeModel:
        if not self._is_one_tree():
            raise DataError(
                f"{need} one tree, and boosted trees vote together; take one with "
                "model_.members[i] or `c45 show --tree N`, or see them all as HTML"
            )
        return self.members[0]
