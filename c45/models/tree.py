"""A fitted tree."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from c45 import views
from c45.models.base import options_from_file
from c45.models.forest import Forest
from c45.models.notices import notices_from_file
from c45.models.tree_file import tree_from_file
from c45.tree import Tree
from skel.mining.model_file import ModelFile

if TYPE_CHECKING:
    from c45.models.classifier import Classifier


@dataclass(frozen=True, eq=False, repr=False)
class TreeModel(Forest):
    """A fitted tree, with the names that it needs to read tables. `tree` has its flat arrays."""

    KIND = "c45-tree"

    tree: Tree

    @property
    def members(self) -> list[TreeModel]:
        """The trees that vote, as a boosted model has them: here, this one alone."""
        return [self]

    def to_dict(self) -> dict[str, Any]:
        """Return the tree as nested dicts."""
        return views.nested_nodes(self)[0]

    def to_text(self) -> str:
        """Return the tree in C4.5's layout."""
        return "".join(f"{line}\n" for line in views.tree_lines(self))

    @classmethod
    def from_file(cls, file: ModelFile) -> TreeModel:
        options, tree = options_from_file(file), tree_from_file(file)
        return cls(file.schema, file.target, options, tree, notices=notices_from_file(file))

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return self.tree._asdict()

    @cached_property
    def _classifier(self) -> Classifier:
        return self._lay_out(None)

    def _repr_html_(self) -> str:
        return views.notebook_view(self)
