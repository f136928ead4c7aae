"""Stratified cross-validation. The table is sorted once, and the folds are a farm."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import skel
from c45.learn import Report, quietly
from c45.methods.folds import Found, Job, Plan, run_fold
from c45.methods.scores import CrossValidation, Score
from c45.models.notices import sentences
from c45.options import BOOSTING_CONFIDENCE, Boosting, Options
from c45.program.sample import Sample
from c45.training.cases import Cases, encode_cases, prepare
from c45.training.notices import find_notices
from c45.training.weighting import resolved
from skel.mining.folds import folds as make_folds
from skel.tables.frames import single_column, split_columns, values_of
from skel.tables.levels import Coded
from skel.tables.partitioned import is_partitioned
from skel.tables.problems import warn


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
    job = skel.share(Job(cases, found or Found(), attributes, sample, fold_of, plan))
    by_fold = []
    for outcomes in skel.farm(run_fold, batch=1, using={"job": job}).stream(range(plan.n_folds)):
        by_fold.append(outcomes)
        report("Cross-validating", len(by_fold) / plan.n_folds)

    scores = []
    for options, outcomes in zip(plan.settings, zip(*by_fold, strict=True), strict=True):
        predicted = np.empty_like(fold_of)
        predicted[np.concatenate(held_out)] = np.concatenate([o.predicted for o in outcomes])
        models = [outcome.model for outcome in outcomes]
        scores.append(Score.of(cases, options, fold_of, predicted, models))
    return CrossValidation(list(cases.target.levels), fold_of, scores)
