"""A fitted tree with the names that it needs to read tables. Free of scikit-learn."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c45 import export, text
from c45.options import Options
from c45.sql.terms import TableName
from c45.sql.trees import tree_sql
from c45.tree import Tree
from c45.tree_file import tree_from_file
from skel.mining.model_file import ModelFile, read_model, write_model
from skel.tables import Column, Schema, Table, class_array, encode_as

KIND = "c45-tree"


@dataclass(frozen=True, eq=False, repr=False)
class TreeModel:
    """Classes are numbered as in `target.levels`, the order that also settles ties."""

    schema: Schema
    target: Column
    options: Options
    tree: Tree

    def __repr__(self) -> str:
        return f"<TreeModel of {self.target.name!r}: {self.n_nodes:,} nodes>"

    @property
    def n_nodes(self) -> int:
        return len(self.tree.attribute)

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.tree.n_branches == 0))

    @property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        # Breadth first, the nodes down to one depth are the root and the children of those above.
        depth, n_reached, n_children = 0, 1, self.tree.n_branches.cumsum()
        while n_reached < self.n_nodes:
            depth, n_reached = depth + 1, 1 + n_children[n_reached - 1]
        return depth

    def encode(self, X: Any, owner: str = "the model") -> Table:
        """Encode a table for `probabilities`, and warn of levels that training did not have."""
        table = encode_as(X, self.schema, owner=owner)
        table.report_unseen()
        return table

    def probabilities(self, table: Table) -> NDArray[np.float64]:
        from c45.predict import class_probabilities  # numba is slow to load, and `show` needs none

        return class_probabilities(self.tree, table.columns, table.n_levels, table.n_rows)

    def choose(self, probabilities: NDArray[np.float64]) -> NDArray[Any]:
        """Return the code of the class that each row's probabilities favour."""
        from c45.predict import first_maximum

        return first_maximum(probabilities)

    def classify(self, table: Table) -> NDArray[Any]:
        """Return the code of each row's class."""
        return self.choose(self.probabilities(table))

    def predict(self, X: Any) -> NDArray[Any]:
        return class_array(self.target).take(self.classify(self.encode(X)))

    def to_dict(self) -> dict[str, Any]:
        return export.to_dict(self)

    def to_text(self) -> str:
        return "".join(f"{line}\n" for line in text.tree_lines(self))

    def to_sql(
        self, table: TableName = "data", *, id: str | None = None, probabilities: bool = False
    ) -> str:
        return tree_sql(self, table, id, probabilities)

    @property
    def parameters(self) -> dict[str, Any]:
        """The options that chose the tree. Those that only share out the work leave no mark."""
        return {
            "min_cases": float(self.options.min_cases),
            "confidence": float(self.options.confidence),
            "subsets": bool(self.options.subsets),
            "criterion": str(self.options.criterion),
            "prune": bool(self.options.prune),
        }

    def save(self, path: str | PathLike[str]) -> None:
        arrays = self.tree._asdict()
        write_model(path, ModelFile(KIND, self.schema, self.target, self.parameters, arrays))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> TreeModel:
        def build(file: ModelFile) -> TreeModel:
            return cls(file.schema, file.target, Options(**file.parameters), tree_from_file(file))

        return read_model(path, {KIND: build})
