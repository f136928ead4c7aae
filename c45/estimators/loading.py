"""Open a model file as an estimator."""

from __future__ import annotations

from os import PathLike
from typing import Any

from c45.estimators.boosted import C45BoostClassifier
from c45.estimators.rules import C45RulesClassifier
from c45.estimators.tree import C45Classifier
from c45.models.boosted import BoostedModel
from c45.models.loading import load_model
from c45.models.rules import RulesModel
from c45.models.tree import TreeModel

_ESTIMATORS: dict[type, Any] = {
    TreeModel: C45Classifier,
    BoostedModel: C45BoostClassifier,
    RulesModel: C45RulesClassifier,
}


def load(path: str | PathLike[str]) -> Any:
    """Read a model file as a fitted estimator. It is checked in full, and nothing in it is run."""
    model = load_model(path)
    return _ESTIMATORS[type(model)](**model.parameters)._adopt(model)
