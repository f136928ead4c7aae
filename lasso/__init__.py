"""Penalised linear models as skeleton programs. scikit-learn and numba load on first use."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lasso.column_blocks import ColumnBlocks
    from lasso.estimators import (
        ElasticNet,
        ElasticNetCV,
        GroupLasso,
        GroupLassoCV,
        Lasso,
        LassoCV,
        SparseGroupLasso,
        SparseGroupLassoCV,
        load,
        path,
    )
    from lasso.logistic.estimators import LogisticRegression, LogisticRegressionCV

__all__ = [
    "ColumnBlocks",
    "ElasticNet",
    "ElasticNetCV",
    "GroupLasso",
    "GroupLassoCV",
    "Lasso",
    "LassoCV",
    "LogisticRegression",
    "LogisticRegressionCV",
    "SparseGroupLasso",
    "SparseGroupLassoCV",
    "load",
    "path",
]


def __getattr__(name: str) -> Any:
    if name == "ColumnBlocks":
        return importlib.import_module("lasso.column_blocks").ColumnBlocks
    if name in __all__:
        package = "lasso.logistic" if name.startswith("Logistic") else "lasso"
        return getattr(importlib.import_module(f"{package}.estimators"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
