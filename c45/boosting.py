"""Boosting: each round's tree attends to the rows that those before it were least sure of.

This is boosting with confidence-rated predictions (Schapire and Singer). A leaf votes for each
class with the logarithm of its smoothed weight there. Only the weights change between rounds, so
the table is sorted and shared once.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

import skel
from c45.boosted import BoostedModel, Boosting, Floats
from c45.identifiers import renumbered
from c45.learn import Report, learn_sorted, quietly
from c45.options import Options
from c45.predict import Classifier
from c45.program.sample import Sample
from c45.training import Cases
from c45.tree import Tree
from c45.weighting import resolved
from skel.tables import DataError

if TYPE_CHECKING:
    from c45.sources import SpreadCases

_PRIOR = 1.0  # cases of each class that a leaf is taken to have besides its own
_LEAST_WEIGHT = 1e-9  # of a case, so that none drops out


def boost(
    cases: Cases | SpreadCases, options: Options, boosting: Boosting, report: Report = quietly
) -> BoostedModel:
    cases, options = cases.gathered(), resolved(options, cases.target)
    attributes = cases.testable()
    report("Sorting", 0)
    sample = Sample.sort(cases.problem(attributes, options), options)
    return boost_sorted(cases, attributes, sample, options, boosting, report)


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
    table, total_weight = skel.share(sample.table), sample.problem.total_weight
    own_cells, margins = np.arange(len(labels)) * n_classes + labels, np.zeros(len(labels))
    trees, all_votes = [], []
    for round in range(boosting.n_estimators):
        progress = _within(round, boosting.n_estimators, report)
        tree = learn_sorted(sample, options, progress, table).final
        votes = boosting.learning_rate * _votes(tree)
        trees.append(renumbered(tree, attributes))
        all_votes.append(votes)
        if round + 1 < boosting.n_estimators:
            totals = Classifier.of([tree], n_levels, [votes]).totals(columns, len(labels))
            margins += totals.take(own_cells)
            weights = np.exp(margins.min() - margins)
            weights *= 1 if first_weights is None else first_weights
            weights *= total_weight / weights.sum()
            sample = sample.weighted(np.maximum(weights, _LEAST_WEIGHT))
    return BoostedModel(cases.table.schema, cases.target, options, boosting, trees, all_votes)


def _votes(tree: Tree) -> Floats:
    logarithms = np.log(tree.counts + _PRIOR)
    return np.asarray(logarithms - logarithms.mean(axis=1, keepdims=True))


def _within(round: int, n_rounds: int, report: Report) -> Callable[[str, float], None]:
    def progress(stage: str, share: float) -> None:
        report("Boosting", (round + (share if stage == "Growing" else 1)) / n_rounds)

    return progress
