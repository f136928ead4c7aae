"""What cross-validation finds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from c45.models.boosted import BoostedModel
from c45.options import Options
from c45.training.weighting import class_factors, cost_matrix
from skel.mining.metrics import confusion_matrix, precision_and_recall
from skel.tables import Level, class_array

if TYPE_CHECKING:
    from c45.methods.folds import Model
    from c45.training.cases import Cases

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    """How one setting did. Rows count by their sample weights, and not by their class's."""

    parameters: dict[str, Any]
    models: list[Model]  # by fold
    predictions: NDArray[Any]  # for each row, by the model that did not see it
    fold_errors: Floats  # as shares
    confusion: NDArray[Any]  # by actual and predicted class
    cost: float | None  # the mean for a row, if there are costs
    loss: float  # the error, or the cost, with each class weighted as the fit was told to

    @classmethod
    def of(
        cls,
        cases: Cases,
        options: Options,
        fold_of: NDArray[Any],
        predicted: NDArray[Any],
        models: list[Model],
    ) -> Score:
        """Score the classes that the folds' models predicted."""
        _, target, labels, weights = cases
        wrong = (predicted != labels) * (1.0 if weights is None else weights)
        fold_errors = np.bincount(fold_of, wrong) / np.bincount(fold_of, weights)
        confusion = confusion_matrix(labels, predicted, len(target.levels), weights)
        costs = cost_matrix(options, target)
        counts, losses = confusion.sum(axis=1), (confusion * costs).sum(axis=1)
        cost = None if options.costs is None else float(losses.sum() / counts.sum())
        factors = class_factors(replace(options, costs=None), target, counts, len(labels))
        loss = float(losses @ factors / (counts @ factors))
        parameters = models[0].parameters | options.parameters
        if isinstance(models[0], BoostedModel) and models[0].boosting.auto_min_cases:
            parameters["min_cases"] = None
        predictions = class_array(target).take(predicted)
        return cls(parameters, models, predictions, fold_errors, confusion, cost, loss)

    def __repr__(self) -> str:
        return f"<error {self.error:.2%} ± {self.standard_error:.2%}, {self.nodes:,.1f} nodes>"

    @property
    def error(self) -> float:
        """The share of all rows that were misclassified."""
        return float((self.confusion.sum() - self.confusion.trace()) / self.confusion.sum())

    @property
    def standard_error(self) -> float:
        """The standard error of the folds' mean error."""
        return float(self.fold_errors.std(ddof=1) / np.sqrt(len(self.fold_errors)))

    @property
    def nodes(self) -> float:
        """The mean number of nodes in a fold's model."""
        return float(np.mean([model.n_nodes for model in self.models]))

    @property
    def leaves(self) -> float:
        """The mean number of leaves in a fold's model."""
        return float(np.mean([model.n_leaves for model in self.models]))

    @property
    def precision(self) -> Floats:
        """The precision of each class; NaN for one that is never predicted."""
        return precision_and_recall(self.confusion)[0]

    @property
    def recall(self) -> Floats:
        """The recall of each class."""
        return precision_and_recall(self.confusion)[1]

    def to_dict(self) -> dict[str, Any]:
        """Return the score as plain data."""
        return {
            "parameters": self.parameters,
            **self.figures(),
            "confusion": self.confusion.tolist(),
            "precision": _without_nan(self.precision),
            "recall": _without_nan(self.recall),
            "folds": [
                {"error": error, "nodes": model.n_nodes, "leaves": model.n_leaves}
                for error, model in zip(self.fold_errors.tolist(), self.models, strict=True)
            ],
        }

    def figures(self) -> dict[str, float]:
        """Return the numbers by which settings are compared."""
        names = "error", "standard_error", "cost", "nodes", "leaves"
        return {name: value for name in names if (value := getattr(self, name)) is not None}


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """A score for each setting, on the same folds. Rows of weight zero take no part."""

    classes: Sequence[Level]  # in the order of confusion matrices, precision and recall
    fold_of: NDArray[np.int32]  # the fold that held each row out
    scores: list[Score]

    def __repr__(self) -> str:
        return self.to_frame().to_string(index=False)

    @property
    def best(self) -> Score:
        """The setting with the least loss and, among equals, the smallest models."""
        return min(self.scores, key=lambda score: (score.loss, score.nodes))

    def to_frame(self) -> pd.DataFrame:
        """A row for each setting."""
        varied = "min_cases", "confidence"
        return pd.DataFrame(
            {name: score.parameters[name] for name in varied} | score.figures()
            for score in self.scores
        )

    def to_dict(self) -> dict[str, Any]:
        """The facts of the best setting, and under `settings` those of each."""
        return {
            "rows": len(self.fold_of),
            "classes": list(self.classes),
            **self.best.to_dict(),
            "settings": [score.to_dict() for score in self.scores],
        }


def _without_nan(shares: Floats) -> list[float | None]:
    return [None if np.isnan(share) else share for share in shares.tolist()]
