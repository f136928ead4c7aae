"""One fold of a cross-validation. Its models are those that a fit on its rows alone would give."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from c45.learn import finished, grow, pruned, with_thresholds
from c45.methods.boosting import boost_sorted
from c45.methods.windowing import best_trial
from c45.models.boosted import BoostedModel
from c45.models.tree import TreeModel
from c45.options import Boosting, Options
from c45.program.sample import Sample
from c45.training.cases import Cases
from c45.training.identifiers import count_levels
from c45.training.tree import tree_model
from c45.training.weighting import as_cases
from skel.tables import Column, Table
from skel.tables.levels import recode

Model = TreeModel | BoostedModel


@dataclass(frozen=True)
class Plan:
    """What to cross-validate."""

    settings: Sequence[Options]  # they differ only in `min_cases` and `confidence`
    boosting: Boosting | None = None
    n_folds: int = 10
    seed: int | None = 0


class Found(NamedTuple):
    """The categories whose levels were found in the rows, and so could be fewer in a fold."""

    attributes: Sequence[int] = ()
    target: bool = False


class Job(NamedTuple):
    """What all the folds share."""

    cases: Cases
    found: Found
    attributes: list[int]
    sample: Sample
    fold_of: NDArray[np.int32]
    plan: Plan


class Outcome(NamedTuple):
    model: Model
    predicted: NDArray[Any]  # for the held-out rows, by the codes of the whole table


def run_fold(fold: int, job: Job) -> list[Outcome]:
    """Fit each setting on the other folds' rows, and classify this one's."""
    chosen = job.fold_of != fold
    training, held_out = np.flatnonzero(chosen), np.flatnonzero(~chosen)
    cases, classes = _with_levels_of(training, job.cases, job.found)
    settings = [_for_classes(options, classes, job.cases.target) for options in job.plan.settings]
    own = _take(cases, training)
    attributes = own.testable()
    problem = own.problem(attributes, settings[0])
    whole = job.sample.problem
    has_same_terms = (problem.n_levels, problem.n_classes) == (whole.n_levels, whole.n_classes)
    if has_same_terms and attributes == job.attributes:
        sample = job.sample.part(chosen, problem, settings[0])
    else:  # its ranks stand for other levels
        sample = Sample.sort(problem, settings[0])
    test = _take(cases, held_out).table
    models = _fit_all(own, attributes, sample, settings, job.plan.boosting)
    return [Outcome(model, classes[model.classify(test)]) for model in models]


def _fit_all(
    cases: Cases,
    attributes: list[int],
    sample: Sample,
    settings: list[Options],
    boosting: Boosting | None,
) -> Iterator[Model]:
    """A model for each setting. Neighbours that differ only in confidence share their growth."""
    grown, grown_for = None, math.nan
    for options in settings:
        own = sample.under(options)
        if boosting is not None:
            yield boost_sorted(cases, attributes, own, options, boosting)
            continue
        if options.windowing:
            yield tree_model(cases, options, best_trial(own, options).final, attributes)
            continue
        table = skel.share(own.table)
        if grown is None or options.min_cases != grown_for:
            grown = with_thresholds(grow(own.root(), table, options), own.legend, own.present)
            grown_for = options.min_cases
        if options.prune:
            tree = pruned(grown.copy(), own.unsorted_cases, table, own.legend)
        else:
            tree = finished(grown, own.legend)
        yield tree_model(cases, options, tree, attributes)


def _take(cases: Cases, rows: NDArray[np.intp]) -> Cases:
    table, target, labels, weights = cases
    table = Table(table.schema, [column.take(rows) for column in table.columns], len(rows), {})
    return Cases(table, target, labels[rows], as_cases(None if weights is None else weights[rows]))


def _with_levels_of(
    rows: NDArray[np.intp], cases: Cases, found: Found
) -> tuple[Cases, NDArray[np.intp]]:
    """The cases in the terms of a fit on `rows`, and the former code of each class."""
    schema, columns = list(cases.table.schema), list(cases.table.columns)
    for a in found.attributes:
        schema[a], columns[a], _ = _narrowed(schema[a], columns[a], rows)
    cases = cases._replace(table=cases.table._replace(schema=tuple(schema), columns=columns))
    if not found.target:
        return cases, np.arange(len(cases.target.levels))
    target, labels, classes = _narrowed(cases.target, cases.labels, rows)
    return cases._replace(target=target, labels=labels), classes


def _narrowed(
    column: Column, codes: NDArray[Any], rows: NDArray[np.intp]
) -> tuple[Column, NDArray[Any], NDArray[np.intp]]:
    occurs = count_levels(codes[rows], len(column.levels)) > 0
    kept = np.flatnonzero(occurs)
    if occurs.all():
        return column, codes, kept
    column = replace(column, levels=tuple(itertools.compress(column.levels, occurs.tolist())))
    return column, recode(codes, np.where(occurs, occurs.cumsum() - 1, -1), len(kept)), kept


def _for_classes(options: Options, classes: NDArray[np.intp], target: Column) -> Options:
    """Drop the weights and costs of classes that a fold lacks. Found classes are sorted."""
    if len(classes) == len(target.levels):
        return options
    if isinstance(options.class_weight, list):
        options = replace(options, class_weight=np.take(options.class_weight, classes).tolist())
    if options.costs is not None:
        options = replace(options, costs=np.array(options.costs)[np.ix_(classes, classes)].tolist())
    return options
