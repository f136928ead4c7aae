"""The penalty that a fit's options describe, laid over its terms."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lasso.arrays import Floats, Indices
from lasso.inputs.features import Features
from lasso.options import Options
from lasso.penalties import ElasticNet, GroupL1, Penalty
from skel.tables import DataError
from skel.tables.problems import counted, quoted


def penalty_for(options: Options, features: Features) -> tuple[Penalty, Indices | None]:
    """Return the penalty at alpha 1, and the order of terms that makes each group a run."""
    ratio, positive, given = options.l1_ratio, options.positive, options.penalty_weights
    if options.penalty == "elastic-net":
        if given is None:
            return ElasticNet(1.0, ratio, positive=positive), None
        weights = _weights(given, features.column_names, "column")
        return ElasticNet(weights[features.sources], ratio, positive=positive), None
    labels, group_of = _groups(options.groups, features)
    group_of = group_of[features.sources]
    weights = np.ones(len(labels)) if given is None else _weights(given, labels, "group")
    sizes = np.bincount(group_of)
    order = np.argsort(group_of, kind="stable") if (np.diff(group_of) < 0).any() else None
    if options.penalty == "sparse-group":
        return GroupL1(weights, sizes, ratio, positive=positive), order
    penalty = GroupL1(ratio * weights, sizes, positive=positive)
    return penalty._replace(ridge=(1 - ratio) * weights), order


def _groups(groups: Any, features: Features) -> tuple[list[Any], Indices]:
    """The groups' labels, sorted, and each column's place among them."""
    if groups is None:
        return features.column_names, np.arange(features.n_columns)
    wanted = f"groups needs one label for each of the {features.n_columns:,} columns"
    if isinstance(groups, list | tuple) and groups and np.ndim(groups[0]):
        raise DataError(f"{wanted}, not the columns of each group")
    labels = np.asarray(groups)
    if labels.shape != (features.n_columns,):
        got = counted(labels.size, "label") if labels.ndim == 1 else f"shape {labels.shape}"
        raise DataError(f"{wanted}, but has {got}")
    if pd.isna(labels).any():
        raise DataError("groups has a missing label")
    try:
        distinct, group_of = np.unique(labels, return_inverse=True)
    except TypeError:
        raise DataError("groups mixes kinds of label, such as numbers and text") from None
    return distinct.tolist(), group_of


def _weights(given: Any, labels: list[Any], unit: str) -> Floats:
    if isinstance(given, Mapping):
        if unknown := sorted(given.keys() - set(labels), key=str):
            raise DataError(f"penalty_weights names no {unit}: {quoted(unknown)}")
        given = [given.get(label, 1.0) for label in labels]
    weights = np.asarray(given, dtype=np.float64)
    if weights.shape != (len(labels),):
        raise DataError(
            f"penalty_weights has {counted(weights.size, 'value')} for {counted(len(labels), unit)}"
        )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise DataError("penalty_weights must be finite and not negative")
    return weights
