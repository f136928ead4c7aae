"""From a frame and its labels to fitted models: names become arrays here, once."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c45.learn import Trees, learn
from c45.model import TreeModel
from c45.options import Options
from skel.mining.terminal import Progress
from skel.tables import Column, Table, check_weights, encode, encode_classes
from skel.tables.frames import split_columns

if TYPE_CHECKING:
    from c45.sources import SpreadCases


class Cases(NamedTuple):
    """The rows that count, encoded."""

    table: Table
    target: Column
    labels: NDArray[Any]
    weights: NDArray[np.float64] | None  # None if each row counts once

    def learn(self, options: Options, progress: Progress | None) -> Trees:
        table, target, labels, weights = self
        n_classes = len(target.levels)
        return learn(table.columns, table.n_levels, labels, n_classes, weights, options, progress)


class Models(NamedTuple):
    unpruned: TreeModel
    pruned: TreeModel | None

    @property
    def final(self) -> TreeModel:
        return self.pruned or self.unpruned


def prepare(X: Any, y: Any, sample_weight: Any = None) -> Cases:
    """Check and encode training data. Rows of weight zero go first, so they supply no level."""
    frame = split_columns(X)
    rows = weights = None
    if sample_weight is not None and frame.n_rows:
        weights = check_weights(sample_weight, frame.n_rows)
        if not weights.all():
            rows = np.flatnonzero(weights)
            weights = weights[rows]
        unit = weight_unit(weights.min(), weights.max(), weights.mean())
        weights = None if unit is None else weights / unit
    table = encode(frame, rows=rows)
    return Cases(table, *encode_classes(y, frame.n_rows, rows=rows), weights)


def weight_unit(least: float, greatest: float, mean: float) -> float | None:
    """Give the weight of one case, or None if each row is one.

    Weights that average less than 1 are scaled up, lest normalised weights give a single leaf.
    """
    return None if least == greatest <= 1 else min(mean, 1.0)


def train(cases: Cases | SpreadCases, options: Options, progress: Progress | None = None) -> Models:
    table, target, trees = cases.table, cases.target, cases.learn(options, progress)
    unpruned = TreeModel(table.schema, target, replace(options, prune=False), trees.unpruned)
    if trees.pruned is None:
        return Models(unpruned, None)
    return Models(unpruned, TreeModel(table.schema, target, options, trees.pruned))
