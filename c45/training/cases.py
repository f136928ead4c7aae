"""From a frame and its labels to fitted models: names become arrays here, once."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c45.learn import Trees, learn, quietly
from c45.models.tree import TreeModel
from c45.options import Options
from c45.program.sample import Problem, Sample
from c45.training.identifiers import count_levels, renumbered, testable
from c45.training.notices import find_notices
from c45.training.weighting import as_cases, class_factors, merits, resolved
from c45.tree import Tree, distributions
from skel.mining.terminal import Progress
from skel.tables import Column, Schema, Table, check_weights, encode, encode_classes
from skel.tables.frames import split_columns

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

    def learn(self, attributes: list[int], options: Options, progress: Progress | None) -> Trees:
        problem = self.problem(attributes, options)
        if not options.windowing:
            return learn(*problem, options, progress)
        from c45.methods.windowing import best_trial

        return best_trial(Sample.sort(problem, options), options, progress or quietly)


class Models(NamedTuple):
    unpruned: TreeModel
    pruned: TreeModel | None

    @property
    def final(self) -> TreeModel:
        return self.pruned or self.unpruned


def prepare(X: Any, y: Any, sample_weight: Any = None) -> Cases:
    """Check and encode training data."""
    cases = encode_cases(X, y, sample_weight)
    return cases._replace(weights=as_cases(cases.weights))


def encode_cases(X: Any, y: Any, sample_weight: Any) -> Cases:
    """As `prepare`, with weights unscaled. Rows of weight zero go first, and supply no level."""
    frame = split_columns(X)
    rows = weights = None
    if sample_weight is not None and frame.n_rows:
        weights = check_weights(sample_weight, frame.n_rows)
        if not weights.all():
            rows = np.flatnonzero(weights)
            weights = weights[rows]
    table = encode(frame, rows=rows)
    return Cases(table, *encode_classes(y, frame.n_rows, rows=rows), weights)


def train(cases: Cases | SpreadCases, options: Options, progress: Progress | None = None) -> Models:
    schema, target, options = cases.table.schema, cases.target, resolved(options, cases.target)
    cases = cases.gathered() if options.windowing else cases
    attributes = cases.testable()
    trees = cases.learn(attributes, options, progress)
    unpruned = tree_model(schema, target, replace(options, prune=False), trees.unpruned, attributes)
    notices = find_notices(cases.table)
    if trees.pruned is None:
        return Models(replace(unpruned, notices=notices), None)
    pruned = tree_model(schema, target, options, trees.pruned, attributes)
    return Models(unpruned, replace(pruned, notices=notices))


def tree_model(
    schema: Schema, target: Column, options: Options, tree: Tree, attributes: list[int]
) -> TreeModel:
    """The model of a tree that was grown on these attributes."""
    if (scale := merits(options, target)) is not None:
        tree = _cheapest_labels(tree, scale)
    return TreeModel(schema, target, options, renumbered(tree, attributes))


def _cheapest_labels(tree: Tree, merits: NDArray[np.float64]) -> Tree:
    """Label each node with the class that costs least there, and an empty leaf as its parent."""
    from c45.models.classifier import first_maximum

    labels = first_maximum(distributions(tree) @ merits)
    labels[1:] = np.where(tree.cases[1:] > 0, labels[1:], labels.repeat(tree.n_branches))
    return tree._replace(label=labels)
