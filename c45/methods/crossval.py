"""Stratified cross-validation. The table is sorted once, and the folds are a farm."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from c45.learn import Report, finished, grow, pruned, quietly, with_thresholds
from c45.methods.boosting import boost_sorted
from c45.methods.scores import CrossValidation, Score
from c45.methods.windowing import best_trial
from c45.models.boosted import BoostedModel
from c45.models.notices import sentences
from c45.models.tree import TreeModel
from c45.options import BOOSTING_CONFIDENCE, Boosting, Options
from c45.program.sample import Sample
from c45.training.cases import Cases, encode_cases, prepare
from c45.training.identifiers import count_levels
from c45.training.notices import find_notices
from c45.training.tree import tree_model
from c45.training.weighting import as_cases, resolved
from skel.mining.folds import folds as make_folds
from skel.tables import Column, Table
from skel.tables.frames import single_column, split_columns, values_of
from skel.tables.levels import Coded, recode
from skel.tables.partitioned import is_partitioned
from skel.tables.problems import warn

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


class _Job(NamedTuple):
    cases: Cases
    found: Found
    attributes: list[int]
    sample: Sample
    fold_of: NDArray[np.int32]
    plan: Plan


class _Outcome(NamedTuple):
    model: Model
    predicted: NDArray[Any]  # for the held-out rows, by the codes of the whole table


def cross_validate(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    folds: int = 10,
    random_state: int | None = 0,
    min_cases: float | Sequence[float] | None = None,
    confidence: float | Sequence[float] | None = None,
    boost: int | None = None,
    learning_rate: float = Boosting.learning_rate,
    n_jobs: int | None = None,
    **options: Any,
) -> CrossValidation:
    """Estimate the error on new rows. Each fold's model is what a fit on its rows would give.

    Lists for `min_cases` and `confidence` compare every combination on the same folds. `boost` is
    a number of rounds. Defaults and other `options` are those of the estimators.

    >>> X, y = [[size / 4] for size in range(40)], ["small"] * 20 + ["large"] * 20
    >>> result = cross_validate(X, y, folds=4, min_cases=[2, 20])
    >>> result.best.parameters["min_cases"], result.best.nodes, result.scores[1].error
    (2.0, 3.0, 0.5)
    """
    boosting = None if boost is None else Boosting(boost, learning_rate, min_cases is None)
    base = Options(**options, random_state=random_state)
    settings = combinations(
        replace(base, confidence=BOOSTING_CONFIDENCE) if boost else base, min_cases, confidence
    )
    plan = Plan(settings, boosting, folds, random_state)
    with skel.limit(n_jobs):
        if is_partitioned(X):
            return validate(prepare(X, y, sample_weight, settings[0]).gathered(), plan)
        frame = split_columns(X)
        cases = encode_cases(frame, y, sample_weight)
        found = [
            a
            for a, column in enumerate(cases.table.schema)
            if column.levels and not isinstance(values_of(frame.columns[a]), Coded)
        ]
        return validate(cases, plan, Found(found, not isinstance(single_column(y, "y")[1], Coded)))


def combinations(options: Options, min_cases: Any, confidence: Any) -> list[Options]:
    """Each minimum with each confidence. None leaves that of `options`."""
    min_cases = options.min_cases if min_cases is None else min_cases
    confidence = options.confidence if confidence is None else confidence
    pairs = itertools.product(np.ravel(min_cases).tolist(), np.ravel(confidence).tolist())
    settings = [replace(options, min_cases=m, confidence=c) for m, c in dict.fromkeys(pairs)]
    if not settings:
        raise ValueError("min_cases and confidence each need at least one value")
    return settings


def validate(
    cases: Cases, plan: Plan, found: Found | None = None, report: Report = quietly
) -> CrossValidation:
    if not isinstance(plan.n_folds, int | np.integer):
        raise ValueError(f"folds must be a whole number, not {plan.n_folds!r}")
    plan = replace(plan, settings=[resolved(options, cases.target) for options in plan.settings])
    fold_of = np.empty(len(cases.labels), np.int32)
    splits = make_folds(len(fold_of), plan.n_folds, classes=cases.labels, seed=plan.seed)
    held_out = [test for _, test in splits]
    del splits
    for fold, rows in enumerate(held_out):
        fold_of[rows] = fold

    for sentence in sentences(find_notices(cases.table)):
        warn(sentence)
    report("Sorting", 0)
    attributes = cases.testable()
    sample = Sample.sort(cases.problem(attributes, plan.settings[0]), plan.settings[0])
    job = skel.share(_Job(cases, found or Found(), attributes, sample, fold_of, plan))
    by_fold = []
    for outcomes in skel.farm(_run_fold, batch=1, using={"job": job}).stream(range(plan.n_folds)):
        by_fold.append(outcomes)
        report("Cross-validating", len(by_fold) / plan.n_folds)

    scores = []
    for options, outcomes in zip(plan.settings, zip(*by_fold, strict=True), strict=True):
        predicted = np.empty_like(fold_of)
        predicted[np.concatenate(held_out)] = np.concatenate([o.predicted for o in outcomes])
        models = [outcome.model for outcome in outcomes]
        scores.append(Score.of(cases, options, fold_of, predicted, models))
    return CrossValidation(list(cases.target.levels), fold_of, scores)


def _run_fold(fold: int, job: _Job) -> list[_Outcome]:
    chosen = job.fold_of != fold
    training, held_out = np.flatnonzero(chosen), np.flatnonzero(~chosen)
    cases, classes = _with_levels_of(training, job.cases, job.found)
    settings = [_for_classes(options, classes, job.cases.target) for options in job.plan.settings]
    own = _take(cases, training)
    attributes = own.testable()
    problem = own.problem(attributes, settings[0])
    whole = job.sample.problem
    if (attributes, problem.n_levels, problem.n_classes) == (
        job.attributes,
        whole.n_levels,
        whole.n_classes,
    ):
        sample = job.sample.part(chosen, problem, settings[0])
    else:  # its ranks stand for other levels
        sample = Sample.sort(problem, settings[0])
    test = _take(cases, held_out).table
    models = _fit_all(own, attributes, sample, settings, job.plan.boosting)
    return [_Outcome(model, classes[model.classify(test)]) for model in models]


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
