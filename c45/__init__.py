"""Quinlan's C4.5, grown in parallel. scikit-learn and numba load on first use."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from c45.options import Options

if TYPE_CHECKING:
    from c45.estimator import C45Classifier, load
    from c45.model import TreeModel

__all__ = ["C45Classifier", "Options", "TreeModel", "load"]

_MODULES = {"C45Classifier": "estimator", "load": "estimator", "TreeModel": "model"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
