"""Quinlan's C4.5, grown in parallel. scikit-learn and numba load on first use."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from c45.options import Options

if TYPE_CHECKING:
    from c45.boost_estimator import C45BoostClassifier
    from c45.boosted import BoostedModel
    from c45.crossval import cross_validate
    from c45.estimator import C45Classifier, load
    from c45.model import TreeModel
    from c45.rules.estimator import C45RulesClassifier
    from c45.rules.model import RulesModel

__all__ = [
    "BoostedModel",
    "C45BoostClassifier",
    "C45Classifier",
    "C45RulesClassifier",
    "Options",
    "RulesModel",
    "TreeModel",
    "cross_validate",
    "load",
]

_MODULES = {
    "BoostedModel": "boosted",
    "C45BoostClassifier": "boost_estimator",
    "C45Classifier": "estimator",
    "C45RulesClassifier": "rules.estimator",
    "RulesModel": "rules.model",
    "TreeModel": "model",
    "cross_validate": "crossval",
    "load": "estimator",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
