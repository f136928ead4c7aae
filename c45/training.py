"""From a frame and its labels to fitted models: names become arrays here, once."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c45.learn import learn
from c45.model import TreeModel
from c45.options import Options
from skel.mining.terminal import Progress
from skel.tables import Column, Table, check_weights, encode, encode_classes
from skel.tables.frames import split_columns


class Cases(NamedTuple):
    """The rows that count, encoded."""

    table: Table
    target: Column
    labels: NDArray[Any]
    weights: NDArray[np.float64] | None  # None if each row counts once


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
        weights = _as_case_counts(weights)
    table = encode(frame, rows=rows)
    return Cases(table, *encode_classes(y, frame.n_rows, rows=rows), weights)


def _as_case_counts(weights: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """Scale weights that average less than 1, lest normalised weights give a single leaf."""
    if weights.min() == weights.max() <= 1:
        return None
    return weights / min(weights.mean(), 1.0)


def train(cases: Cases, options: Options, progress: Progress | None = None) -> Models:
    table, target, labels, weights = cases
    n_classes = len(target.levels)
    trees = learn(table.columns, table.n_levels, labels, n_classes, weights, options, progress)
    unpruned = TreeModel(table.schema, target, replace(options, prune=False), trees.unpruned)
    if trees.pruned is None:
        return Models(unpruned, None)
    return Models(unpruned, TreeModel(table.schema, target, options, trees.pruned))
