"""A training table and its labels, checked and encoded."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from c45.learn import Trees, learn
from c45.methods.windowing import best_trial
from c45.options import Options
from c45.program.sample import Problem, Sample
from c45.training.identifiers import count_levels, testable
from c45.training.weighting import as_cases, class_factors
from skel.mining.terminal import Progress
from skel.tables import Column, Table, check_weights, encode, encode_classes
from skel.tables.frames import split_columns
from skel.tables.partitioned import is_partitioned

if TYPE_CHECKING:
    from c45.training.parts import SpreadCases


class Cases(NamedTuple):
    """The rows that count, encoded."""

    table: Table
    target: Column
    labels: NDArray[Any]
    weights: NDArray[np.float64] | None  # None if each row counts once

    def gathered(self) -> Cases:
        return self

    def testable(self) -> list[int]:
        columns, n_levels = self.table.columns, self.table.n_levels
        return testable(n_levels, lambda a: count_levels(columns[a], n_levels[a] or 0))

    def problem(self, attributes: list[int], options: Options) -> Problem:
        """These attributes, with each row weighted as its class is. Options are `resolved`."""
        table, target, labels, weights = self
        columns = [table.columns[a] for a in attributes]
        n_levels = [table.schema[a].n_levels for a in attributes]
        problem = Problem(columns, n_levels, labels, len(target.levels), weights)
        if not options.weighs_classes:
            return problem
        factors = class_factors(options, target, problem.counts(), len(labels))[labels]
        return problem._replace(weights=factors if weights is None else factors * weights)

    def learn(self, attributes: list[int], options: Options, progress: Progress) -> Trees:
        problem = self.problem(attributes, options)
        if not options.windowing:
            return learn(*problem, options, progress)
        return best_trial(Sample.sort(problem, options), options, progress)


AnyCases: TypeAlias = "Cases | SpreadCases"


def prepare(X: Any, y: Any, sample_weight: Any, options: Options) -> AnyCases:
    """Check and encode training data, in memory or in parts."""
    if is_partitioned(X):
        from c45.training.parts import prepare_parts

        return prepare_parts(X, y, sample_weight, options)
    cases = encode_cases(X, y, sample_weight)
    return cases._replace(weights=as_cases(cases.weights))


def encode_cases(X: Any, y: Any, sample_weight: Any) -> Cases:
    """Weights are left unscaled. Rows of weight zero go first, and supply no level."""
    frame = split_columns(X)
    rows = weights = None
    if sample_weight is not None and frame.n_rows:
        weights = check_weights(sample_weight, frame.n_rows)
        if not weights.all():
            rows = np.flatnonzero(weights)
            weights = weights[rows]
    table = encode(frame, rows=rows)
    return Cases(table, *encode_classes(y, frame.n_rows, rows=rows), weights)
