"""Boosted trees, with the names that they need to read tables. Free of scikit-learn."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from c45.models.base import Predictor, options_from_file
from c45.models.tree import TreeModel
from c45.models.tree_file import tree_from_file
from c45.training.notices import notices_from_file, notices_to_file
from c45.tree import Tree
from c45.views.trees import TreeViews
from skel.mining.model_file import ModelFile, read_model, require, write_model
from skel.tables import Table

if TYPE_CHECKING:
    from c45.models.classifier import Classifier

KIND = "c45-boost"
CONFIDENCE = 0.01  # the default: trees that vote do best when pruned hard
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Boosting:
    n_estimators: int = 10
    learning_rate: float = 1.0
    auto_min_cases: bool = False  # whether `min_cases` gives way to one that suits the table

    def __post_init__(self) -> None:
        rounds, rate = self.n_estimators, self.learning_rate
        if not (isinstance(rounds, Integral) and rounds >= 1):
            raise ValueError(f"the number of rounds must be a whole number from 1, not {rounds!r}")
        if not (isinstance(rate, Real) and 0 < rate <= 1):
            raise ValueError(f"learning_rate must be above 0 and at most 1, not {rate!r}")


@dataclass(frozen=True, eq=False, repr=False)
class BoostedModel(TreeViews, Predictor):
    """A row's log-probabilities are, but for a constant, the sum of its leaves' `votes`."""

    boosting: Boosting
    trees: list[Tree]
    votes: list[Floats]  # by tree: (nodes, classes)

    def __repr__(self) -> str:
        return f"<BoostedModel of {self.target.name!r}: {len(self.trees):,} trees>"

    @cached_property
    def members(self) -> list[TreeModel]:
        """Each round's tree as a model of its own. Its counts are of that round's weights."""
        return [TreeModel(self.schema, self.target, self.options, tree) for tree in self.trees]

    @property
    def n_nodes(self) -> int:
        return sum(member.n_nodes for member in self.members)

    @property
    def n_leaves(self) -> int:
        return sum(member.n_leaves for member in self.members)

    @property
    def parameters(self) -> dict[str, Any]:
        rounds, rate = int(self.boosting.n_estimators), float(self.boosting.learning_rate)
        return {"n_estimators": rounds, "learning_rate": rate} | self.options.parameters

    def _lay_out(self) -> Classifier:
        from c45.models.classifier import Classifier

        return Classifier.of(self.trees, [column.n_levels for column in self.schema], self.votes)

    def probabilities(self, table: Table) -> Floats:
        return softmax(super().probabilities(table))

    def to_dict(self) -> dict[str, Any]:
        """Each tree as a single tree's `to_dict` gives it, with `votes` by class in its leaves."""
        trees = [member.to_dict() for member in self.members]
        for root, votes in zip(trees, self.votes, strict=True):
            nodes = [root]
            for node, own in zip(nodes, votes.tolist(), strict=True):  # both are breadth first
                nodes += node.get("branches", ())
                if "branches" not in node:
                    node["votes"] = own
        return {"classes": list(self.target.levels), "trees": trees}

    def to_text(self) -> str:
        return "\n".join(
            f"Tree {number} of {len(self.trees)}\n\n{member.to_text()}"
            for number, member in enumerate(self.members, 1)
        )

    def save(self, path: str | PathLike[str]) -> None:
        arrays = {
            "n_nodes": np.array([len(tree.attribute) for tree in self.trees], np.int64),
            "n_groups": np.array([len(tree.groups) for tree in self.trees], np.int64),
            "votes": np.concatenate(self.votes),
        }
        for name in Tree._fields:
            arrays[name] = np.concatenate([getattr(tree, name) for tree in self.trees])
        content = self.parameters, arrays, notices_to_file(self.notices)
        write_model(path, ModelFile(KIND, self.schema, self.target, *content))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> BoostedModel:
        return read_model(path, {KIND: cls.from_file})

    @classmethod
    def from_file(cls, file: ModelFile) -> BoostedModel:
        n_nodes = file.array("n_nodes", np.int64, (None,))
        n_groups = file.array("n_groups", np.int64, n_nodes.shape)
        require(len(n_nodes) and n_nodes.min() > 0 and n_groups.min() >= 0, "a tree is missing")
        file.array("votes", np.float64, (None, len(file.target.levels)))
        runs = {
            name: _runs(file.arrays[name], n_groups if name == "groups" else n_nodes)
            for name in (*Tree._fields, "votes")
        }
        trees = [
            tree_from_file(replace(file, arrays={name: runs[name][t] for name in Tree._fields}))
            for t in range(len(n_nodes))
        ]
        boosting = Boosting(file.parameters["n_estimators"], file.parameters["learning_rate"])
        options = options_from_file(file, "n_estimators", "learning_rate")
        votes, notices = runs["votes"], notices_from_file(file)
        return cls(file.schema, file.target, options, boosting, trees, votes, notices=notices)


def softmax(totals: Floats) -> Floats:
    by_class = np.array(totals.T, order="C")  # numpy reduces a short last axis slowly
    by_class -= by_class.max(axis=0)
    np.exp(by_class, out=by_class)
    by_class /= by_class.sum(axis=0)
    return np.ascontiguousarray(by_class.T)


def _runs(array: NDArray[Any], lengths: NDArray[np.int64]) -> list[NDArray[Any]]:
    require(sum(lengths.tolist()) == len(array), "its arrays do not match its trees")
    return np.split(array, lengths.cumsum()[:-1])
