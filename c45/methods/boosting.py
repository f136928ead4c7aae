"""Boosting: each round's tree attends to the rows that those before it were least sure of.

This is gentle AdaBoost (Friedman, Hastie and Tibshirani): a leaf votes for each class with that
class's share of its weight. Only the weights change between rounds, so the table is sorted and
shared once. Pruning leaves out subtree raising, which would take most of the time.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

import skel
from c45.kernels.pruning import cut_back
from c45.kernels.table import Table
from c45.learn import Report, finished, grow, quietly, with_thresholds
from c45.models.boosted import BoostedModel, Floats
from c45.models.classifier import Classifier
from c45.options import Boosting, Options
from c45.program.prune import trim_groups
from c45.program.sample import Sample
from c45.training.cases import AnyCases, Cases
from c45.training.identifiers import renumbered
from c45.training.notices import find_notices
from c45.training.weighting import resolved
from c45.tree import Tree
from skel.tables import DataError

_PRIOR = 5.0  # cases, evenly of all classes, that temper the votes of a small leaf
_LEAST_WEIGHT = 1e-9  # of a case, so that none drops out


def boost(
    cases: AnyCases, options: Options, boosting: Boosting, report: Report = quietly
) -> BoostedModel:
    cases, options = cases.gathered(), resolved(options, cases.target)
    attributes = cases.testable()
    report("Sorting", 0)
    sample = Sample.sort(cases.problem(attributes, options), options)
    model = boost_sorted(cases, attributes, sample, options, boosting, report)
    return replace(model, notices=find_notices(cases.table))


def boost_sorted(
    cases: Cases,
    attributes: list[int],
    sample: Sample,
    options: Options,
    boosting: Boosting,
    report: Report = quietly,
) -> BoostedModel:
    """Boost on `sample`, which has these attributes of the cases."""
    if options.windowing:
        raise DataError("boosting and windowing cannot be combined")
    columns, n_levels, labels, n_classes, first_weights = sample.problem
    total_weight = sample.problem.total_weight
    if boosting.auto_min_cases:
        options = replace(options, min_cases=max(2, round(math.sqrt(total_weight) / 6)))
    table = skel.share(sample.under(options).table)
    own_cells, margins = np.arange(len(labels)) * n_classes + labels, np.zeros(len(labels))
    trees, all_votes = [], []
    for n_done in range(boosting.n_estimators):
        report("Boosting", n_done / boosting.n_estimators)
        tree = _learn(sample, table, options)
        votes = boosting.learning_rate * _votes(tree)
        trees.append(renumbered(tree, attributes))
        all_votes.append(votes)
        if len(trees) < boosting.n_estimators:
            totals = Classifier.of([tree], n_levels, [votes]).totals(columns, len(labels))
            margins += totals.take(own_cells)
            weights = np.exp(margins.min() - margins)
            weights *= 1 if first_weights is None else first_weights
            weights *= total_weight / weights.sum()
            sample = sample.weighted(np.maximum(weights, _LEAST_WEIGHT))
    return BoostedModel(cases.table.schema, cases.target, options, boosting, trees, all_votes)


def _learn(sample: Sample, table: skel.Shared[Table], options: Options) -> Tree:
    tree = with_thresholds(grow(sample.root(), table, options), sample.legend, sample.present)
    if options.prune:
        cut_back(tree, table.value.rules)
        tree = trim_groups(tree.subtree())
    return finished(tree, sample.legend)


def _votes(tree: Tree) -> Floats:
    """Each class's share of a node, less an even share."""
    cases = tree.cases[:, None]
    return np.asarray((tree.counts - cases / tree.counts.shape[1]) / (cases + _PRIOR))
