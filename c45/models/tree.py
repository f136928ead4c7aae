"""A fitted tree with the names that it needs to read tables. Free of scikit-learn."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from c45.models.base import Predictor, options_from_file
from c45.models.tree_file import tree_from_file
from c45.training.notices import notices_from_file, notices_to_file
from c45.tree import Tree
from c45.views import nested, text
from c45.views.trees import TreeViews
from skel.mining.model_file import ModelFile, read_model, write_model

if TYPE_CHECKING:
    from c45.models.classifier import Classifier

KIND = "c45-tree"


@dataclass(frozen=True, eq=False, repr=False)
class TreeModel(TreeViews, Predictor):
    tree: Tree

    def __repr__(self) -> str:
        return f"<TreeModel of {self.target.name!r}: {self.n_nodes:,} nodes>"

    @property
    def members(self) -> list[TreeModel]:
        """The trees that vote, as a boosted model has them: here, this one alone."""
        return [self]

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

    def _lay_out(self) -> Classifier:
        from c45.models.classifier import Classifier

        return Classifier.of([self.tree], [column.n_levels for column in self.schema])

    def to_dict(self) -> dict[str, Any]:
        return nested.to_dict(self)

    def to_text(self) -> str:
        return "".join(f"{line}\n" for line in text.tree_lines(self))

    def save(self, path: str | PathLike[str]) -> None:
        content = self.parameters, self.tree._asdict(), notices_to_file(self.notices)
        write_model(path, ModelFile(KIND, self.schema, self.target, *content))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> TreeModel:
        return read_model(path, {KIND: cls.from_file})

    @classmethod
    def from_file(cls, file: ModelFile) -> TreeModel:
        options, tree = options_from_file(file), tree_from_file(file)
        return cls(file.schema, file.target, options, tree, notices=notices_from_file(file))
