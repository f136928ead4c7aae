"""What all models share: names, settings, a file, and the way from a table to classes.

numba, pandas and the views are slow to load, so each is imported only once it is needed.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from c45.models.evaluation import TEST, Evaluation
from c45.models.notices import Notice, notices_to_file, sentences
from c45.options import Options
from c45.training import weighting
from c45.training.identifiers import ID_ROWS
from skel import tables
from skel.mining.metrics import confusion_matrix
from skel.mining.model_file import ModelFile, read_model, write_model
from skel.tables import Column, Schema

if TYPE_CHECKING:
    from c45.models.classifier import Classifier
    from c45.models.encoding import Encoder
    from c45.models.matcher import Matcher
    from skel.tables import Table


@dataclass(frozen=True, eq=False, repr=False)
class Model(ABC):
    """Classes are numbered as in `target.levels`, the order that also settles ties."""

    KIND: ClassVar[str]  # in a model file

    schema: Schema
    target: Column
    options: Options
    notices: tuple[Notice, ...] = field(default=(), kw_only=True)  # on the training columns
    owner: str = field(default="the model", kw_only=True)  # what error messages call it

    def __repr__(self) -> str:
        name, size = next(iter(self.sizes.items()))
        return f"<{type(self).__name__} of {self.target.name!r}: {size:,} {name}>"

    @property
    def parameters(self) -> dict[str, Any]:
        """The settings that chose the model, as its estimator names them."""
        return self.options.parameters

    @property
    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """How large the model is, such as its `nodes`, `leaves` and `depth`."""

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's class."""
        return self.classes.take(self.classify(self.encode(X)))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the probability of each class for each row, with the classes sorted."""
        table = self.encode(X)
        return self._from_totals(self._sorted_classifier.totals(table.columns, table.n_rows))

    @abstractmethod
    def apply(self, X: Any) -> NDArray[np.intp]:
        """Return the leaf or the rule that decides each row."""

    @abstractmethod
    def explain(self, X: Any) -> list[str]:
        """Return a line for each row, with its class and the reason."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Return the model as nested dicts."""

    @abstractmethod
    def to_text(self) -> str:
        """Return the model as text."""

    def to_html(self, X: Any = None, y: Any = None) -> str:
        """Return a report that is one self-contained page, with an evaluation on `X` and `y`."""
        if (X is None) != (y is None):
            raise ValueError("an evaluation needs both X and y")
        if X is None:
            return self.page([])
        table = self.encode(X)
        labels, unseen = tables.encode_classes_as(y, table.n_rows, self.target)
        confusion = self.confusion(table, labels)
        return self.page([Evaluation(TEST, "the given rows", confusion, table.unseen, unseen)])

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file."""
        content = self.parameters, self._arrays(), notices_to_file(self.notices)
        write_model(path, ModelFile(self.KIND, self.schema, self.target, *content))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a model file of this kind. It is checked in full, and nothing in it is run."""
        return read_model(path, {cls.KIND: cls.from_file})

    @classmethod
    @abstractmethod
    def from_file(cls, file: ModelFile) -> Self:
        """Build the model from the content of its file."""

    @cached_property
    def classes(self) -> NDArray[Any]:
        """The classes, as an array that codes can index."""
        return tables.class_array(self.target)

    @cached_property
    def merits(self) -> NDArray[np.float64] | None:
        """If costs decide the class, the first maximum of `probabilities @ merits` does."""
        return weighting.merits(self.options, self.target)

    def encode(self, X: Any) -> Table:
        """Encode a table, and warn of levels that training did not have."""
        return self._encoder.encode(X, self.owner)

    def probabilities(self, table: Table) -> NDArray[np.float64]:
        """Return the probabilities of encoded rows, in the order of `classes`."""
        return self._from_totals(self._classifier.totals(table.columns, table.n_rows))

    def choose(self, probabilities: NDArray[np.float64]) -> NDArray[Any]:
        """Return the code of the class that each row's probabilities favour."""
        from c45.models.classifier import first_maximum

        return first_maximum(probabilities if self.merits is None else probabilities @ self.merits)

    def classify(self, table: Table) -> NDArray[Any]:
        """Return the code of each encoded row's class."""
        if self.merits is not None:
            return self.choose(self.probabilities(table))
        return self._classifier.labels(table.columns, table.n_rows)

    def confusion(self, table: Table, labels: NDArray[Any]) -> NDArray[Any]:
        """Count encoded rows by their actual and their predicted class."""
        return confusion_matrix(labels, self.classify(table), len(self.target.levels))

    @abstractmethod
    def count_tests(self) -> list[int]:
        """Return how many tests or conditions the model has on each column."""

    @abstractmethod
    def page(self, evaluations: Sequence[Evaluation]) -> str:
        """Return the HTML report, with evaluations that are already made."""

    def remarks(self, evaluations: Sequence[Evaluation]) -> list[str]:
        """Return a report's notices as sentences: on the columns, and on each evaluation."""
        found = sentences(self.notices)
        for evaluation in evaluations:
            found += evaluation.level_notices() + evaluation.class_notices()
        return [f"{line[0].upper()}{line[1:]}." for line in found]

    @abstractmethod
    def _arrays(self) -> dict[str, NDArray[Any]]: ...

    @cached_property
    @abstractmethod
    def _classifier(self) -> Classifier | Matcher: ...

    @cached_property
    def _sorted_classifier(self) -> Classifier | Matcher:
        return self._classifier.reordered(weighting.sorted_order(self.target))

    def _from_totals(self, totals: NDArray[np.float64]) -> NDArray[np.float64]:
        return totals

    @cached_property
    def _encoder(self) -> Encoder:
        """A category with many levels that is never tested, such as an ID, is not read."""
        from c45.models.encoding import Encoder

        large = {at for at, column in enumerate(self.schema) if len(column.levels) >= ID_ROWS}
        return Encoder(self.schema, large.difference(self._classifier.attributes.tolist()))


def options_from_file(file: ModelFile, *others: str) -> Options:
    """A model file's options, checked. Its `others` are parameters that are no options."""
    own = {name: value for name, value in file.parameters.items() if name not in others}
    return weighting.resolved(Options(**own), file.target)
