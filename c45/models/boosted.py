"""Fitted boosted trees."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from c45 import views
from c45.models.base import options_from_file
from c45.models.forest import Forest
from c45.models.notices import notices_from_file
from c45.models.tree import TreeModel
from c45.models.tree_file import tree_from_file
from c45.options import Boosting
from c45.tree import Tree
from skel.mining.model_file import ModelFile, require

if TYPE_CHECKING:
    from c45.models.classifier import Classifier

Floats = NDArray[np.float64]

_ROWS_IN_CACHE = 2000


@dataclass(frozen=True, eq=False, repr=False)
class BoostedModel(Forest):
    """Fitted trees that vote, with the names that they need to read tables.

    A row's log-probabilities are, but for a constant, the sum of its leaves' `votes`.
    """

    KIND = "c45-boost"

    boosting: Boosting
    trees: list[Tree]
    votes: list[Floats]  # by tree: (nodes, classes)

    @cached_property
    def members(self) -> list[TreeModel]:
        """Each round's tree as a model of its own. Its counts are of that round's weights."""
        return [TreeModel(self.schema, self.target, self.options, tree) for tree in self.trees]

    @property
    def parameters(self) -> dict[str, Any]:
        return self.boosting.parameters | self.options.parameters

    def to_dict(self) -> dict[str, Any]:
        """Return the `classes` and the `trees`, whose leaves also have `votes` by class."""
        trees = []
        for member, votes in zip(self.members, self.votes, strict=True):
            nodes = views.nested_nodes(member)
            for node, own in zip(nodes, votes.tolist(), strict=True):
                if "branches" not in node:
                    node["votes"] = own
            trees.append(nodes[0])
        return {"classes": list(self.target.levels), "trees": trees}

    def to_text(self) -> str:
        """Return each tree in C4.5's layout."""
        return "\n".join(
            f"Tree {number} of {len(self.trees)}\n\n{member.to_text()}"
            for number, member in enumerate(self.members, 1)
        )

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
        options = options_from_file(file, *boosting.parameters)
        votes, notices = runs["votes"], notices_from_file(file)
        return cls(file.schema, file.target, options, boosting, trees, votes, notices=notices)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "n_nodes": np.array([len(tree.attribute) for tree in self.trees], np.int64),
            "n_groups": np.array([len(tree.groups) for tree in self.trees], np.int64),
            "votes": np.concatenate(self.votes),
            **dict(
                zip(Tree._fields, map(np.concatenate, zip(*self.trees, strict=True)), strict=True)
            ),
        }

    @cached_property
    def _classifier(self) -> Classifier:
        # Less its least vote, a leaf has none for the classes that it lacks, and is quick to add.
        return self._lay_out([votes - votes.min(axis=1, keepdims=True) for votes in self.votes])

    def _from_totals(self, totals: Floats) -> Floats:
        """Take the softmax in place, and by class, since numpy reduces a short last axis slowly."""
        for start in range(0, len(totals), _ROWS_IN_CACHE):
            rows = totals[start : start + _ROWS_IN_CACHE]
            by_class = np.array(rows.T, order="C")
            by_class -= by_class.max(axis=0)
            np.exp(by_class, out=by_class)
            rows[:] = (by_class / by_class.sum(axis=0)).T
        return totals


def _runs(array: NDArray[Any], lengths: NDArray[np.int64]) -> list[NDArray[Any]]:
    require(sum(lengths.tolist()) == len(array), "its arrays do not match its trees")
    return np.split(array, lengths.cumsum()[:-1])
