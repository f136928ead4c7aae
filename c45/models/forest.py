"""What one tree and boosted trees share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from c45 import views
from c45.models.base import Model
from c45.models.evaluation import Evaluation
from c45.outline import depth_of
from c45.tree import LEAF
from skel.tables import DataError

if TYPE_CHECKING:
    from c45.models.classifier import Classifier
    from c45.models.tree import TreeModel

PLOTTED_NODES = 32


class Forest(Model):
    """One tree, or several that vote."""

    if TYPE_CHECKING:

        @property
        def members(self) -> Sequence[TreeModel]: ...

    @property
    def is_one_tree(self) -> bool:
        """Whether this is a tree, and not boosted trees."""
        return self.members[0] is self

    @property
    def n_nodes(self) -> int:
        """The number of tests and leaves."""
        return sum(len(member.tree.attribute) for member in self.members)

    @property
    def n_leaves(self) -> int:
        """The number of leaves, with the empty ones."""
        return sum(int(np.count_nonzero(member.tree.attribute == LEAF)) for member in self.members)

    @property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        return max(depth_of(member.tree) for member in self.members)

    @property
    def sizes(self) -> dict[str, int]:
        """The `nodes`, `leaves` and `depth`, and the number of boosted `trees`."""
        sizes = {} if self.is_one_tree else {"trees": len(self.members)}
        return sizes | {"nodes": self.n_nodes, "leaves": self.n_leaves, "depth": self.depth}

    @cached_property
    def importances(self) -> NDArray[np.float64]:
        """Each column's share of the information that the tests gain."""
        return views.importances([member.tree for member in self.members], len(self.schema))

    @cached_property
    def attribute_usage(self) -> NDArray[np.float64]:
        """For each column, the share of training cases whose path tests it."""
        return views.attribute_usage([member.tree for member in self.members], len(self.schema))

    def apply(self, X: Any) -> NDArray[np.intp]:
        """Return each row's leaf or, for boosted trees, a column of leaves for each."""
        table = self.encode(X)
        leaves = self._unsharing.ends(table.columns, table.n_rows)
        return leaves[:, 0] if self.is_one_tree else leaves

    def explain(self, X: Any) -> list[str]:
        """Return a line for each row, with its class and the path that led there."""
        tree, table = self._only_tree("an explanation follows"), self.encode(X)
        ends = tree._classifier.ends(table.columns, table.n_rows)
        return views.explanations(tree, table, ends[:, 0])

    def to_sql(
        self,
        table: str | Sequence[str] = "data",
        *,
        id: str | None = None,
        probabilities: bool = False,
    ) -> str:
        """Return a SELECT that gives each row of `table` its `prediction`."""
        return views.trees_sql(self, table, id, probabilities)

    def to_dot(self, max_nodes: int | None = None) -> str:
        """Return the tree for Graphviz."""
        return views.tree_dot(self._only_tree("a picture shows"), max_nodes)

    def to_svg(self, max_nodes: int | None = None) -> str:
        """Return the tree as an image."""
        return views.tree_svg(self._only_tree("a picture shows"), max_nodes)

    def plot(self, ax: Any = None, max_nodes: int | None = PLOTTED_NODES) -> Any:
        """Draw the tree with matplotlib, and return the axes."""
        return views.plot_tree(self._only_tree("a picture shows"), ax, max_nodes)

    def count_tests(self) -> list[int]:
        attributes = np.concatenate([member.tree.attribute for member in self.members])
        return np.bincount(attributes[attributes != LEAF], minlength=len(self.schema)).tolist()

    def page(self, evaluations: Sequence[Evaluation]) -> str:
        return views.trees_page(self, evaluations)

    def _lay_out(self, votes: Sequence[NDArray[Any]] | None, sharing: bool = True) -> Classifier:
        from c45.models.classifier import Classifier

        trees, n_levels = [m.tree for m in self.members], [c.n_levels for c in self.schema]
        return Classifier.of(trees, n_levels, votes, sharing=sharing)

    @cached_property
    def _unsharing(self) -> Classifier:
        return self._lay_out(None, sharing=False)

    def _only_tree(self, need: str) -> TreeModel:
        if not self.is_one_tree:
            raise DataError(
                f"{need} one tree, and boosted trees vote together; take one with "
                "model_.members[i] or `c45 show --tree N`, or see them all as HTML"
            )
        return self.members[0]
