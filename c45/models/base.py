"""What a tree and boosted trees share: names, settings, and the way from a table to classes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from c45.options import Options
from c45.training import weighting
from c45.training.identifiers import ID_ROWS
from c45.training.notices import Notice
from skel.mining.model_file import ModelFile
from skel.tables import Column, Schema, Table, class_array, encode_as

if TYPE_CHECKING:
    from c45.models.classifier import Classifier


@dataclass(frozen=True, eq=False, repr=False)
class Predictor(ABC):
    """Classes are numbered as in `target.levels`, the order that also settles ties."""

    schema: Schema
    target: Column
    options: Options
    notices: tuple[Notice, ...] = field(default=(), kw_only=True)  # on the training columns

    @abstractmethod
    def _lay_out(self) -> Classifier:
        """Import `c45.models.classifier` here: numba is slow to load, and `show` needs none."""

    @cached_property
    def _classifier(self) -> Classifier:
        return self._lay_out()

    @cached_property
    def _unread(self) -> set[int]:
        large = {at for at, column in enumerate(self.schema) if len(column.levels) >= ID_ROWS}
        return large.difference(self._classifier.attributes)

    @cached_property
    def classes(self) -> NDArray[Any]:
        """The classes, as an array that codes can index."""
        return class_array(self.target)

    @cached_property
    def merits(self) -> NDArray[np.float64] | None:
        """If costs decide the class, the first maximum of `probabilities @ merits` does."""
        return weighting.merits(self.options, self.target)

    @property
    def parameters(self) -> dict[str, Any]:
        return self.options.parameters

    def encode(self, X: Any, owner: str = "the model") -> Table:
        """Encode a table for `probabilities`, and warn of levels that training did not have.

        A category with many levels that is never tested, such as an ID, is not read.
        """
        table = encode_as(X, self.schema, owner=owner, unread=self._unread)
        table.report_unseen()
        return table

    def probabilities(self, table: Table) -> NDArray[np.float64]:
        return self._classifier.totals(table.columns, table.n_rows)

    def choose(self, probabilities: NDArray[np.float64]) -> NDArray[Any]:
        """Return the code of the class that each row's probabilities favour."""
        from c45.models.classifier import first_maximum

        return first_maximum(probabilities if self.merits is None else probabilities @ self.merits)

    def classify(self, table: Table) -> NDArray[Any]:
        """Return the code of each row's class."""
        if self.merits is not None:
            return self.choose(self.probabilities(table))
        return self._classifier.labels(table.columns, table.n_rows)

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.classes[self.classify(self.encode(X))])


def options_from_file(file: ModelFile, *others: str) -> Options:
    """A model file's options, checked. Its `others` are parameters that are no options."""
    own = {name: value for name, value in file.parameters.items() if name not in others}
    return weighting.resolved(Options(**own), file.target)
