"""Windowing: grow on a few of the cases, add some that the tree gets wrong, and repeat."""

from __future__ import annotations

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from c45.kernels.counts import TIE
from c45.kernels.draft import Draft
from c45.kernels.table import Table
from c45.learn import Report, Trees, finished, grow, quietly, with_thresholds
from c45.models.classifier import Classifier
from c45.options import Options
from c45.program.prune import prune_afresh, trim_groups
from c45.program.sample import Sample

_TRIALS = 10


class Trial(NamedTuple):
    trees: Trees
    errors: float  # the pruned tree's estimate or, without pruning, the count


def best_trial(sample: Sample, options: Options, report: Report = quietly) -> Trees:
    """Run the trials as a farm of whole C4.5 programs, and keep the first with the least errors."""
    seeds = np.random.SeedSequence(options.random_state).spawn(options.trials or _TRIALS)
    report("Running trials", 0)
    if len(seeds) == 1:  # its trees can then use all the workers
        return run_trial(seeds[0], sample, options).trees
    run = partial(run_trial, options=options)
    trials = skel.farm(run, batch=1, using={"sample": skel.share(sample)})
    best = None
    for n_done, trial in enumerate(trials.stream(seeds), 1):
        best = trial if best is None or trial.errors < best.errors - TIE else best
        report("Running trials", n_done / len(seeds))
    assert best is not None
    return best.trees


def run_trial(seed: np.random.SeedSequence, sample: Sample, options: Options) -> Trial:
    order = np.random.default_rng(seed).permutation(len(sample.problem.labels))
    table = skel.share(sample.table)
    grown, errors = _iterate(order, sample, table, options)
    unpruned = finished(grown, sample.legend)
    if not options.prune:
        return Trial(Trees(unpruned, None), errors)
    pruned = prune_afresh(grown, sample.unsorted_cases, sample.problem.counts(), table)
    tree = finished(trim_groups(pruned), sample.legend)
    return Trial(Trees(unpruned, tree), float(tree.errors[0]))


def first_window(labels: NDArray[Any], order: NDArray[np.intp], size: int) -> NDArray[np.bool_]:
    """The first cases of each class in `order`, in numbers as equal as the classes allow.

    >>> first_window(np.array([0, 0, 0, 0, 1]), np.arange(5), 3).tolist()
    [True, True, False, False, True]
    """
    counts, shuffled = np.bincount(labels), labels[order]
    classes = [k for k in counts.argsort(kind="stable") if counts[k]]
    window = np.zeros(len(labels), np.bool_)
    for n_done, k in enumerate(classes):
        quota = min(counts[k], size // (len(classes) - n_done))
        window[order[shuffled == k][:quota]] = True
        size -= quota
    return window


def _iterate(
    order: NDArray[np.intp], sample: Sample, table: skel.Shared[Table], options: Options
) -> tuple[Draft, float]:
    """The earliest of one trial's unpruned trees with the fewest errors on all the cases."""
    (columns, n_levels, labels, _, weights), n_rows = sample.problem, len(order)
    size = options.window or int(max(2 * math.sqrt(n_rows), n_rows // 5))
    increment = options.increment or max(size // 5, 1)
    window = first_window(labels, order, size)
    best, least = None, math.inf
    while True:
        grown = grow(sample.root(window), table, options)
        tree = finished(with_thresholds(grown, sample.legend, sample.present), sample.legend)
        outside = order[~window[order]]
        classifier = Classifier.of([tree], n_levels)
        missed = outside[(classifier.labels(columns, n_rows) != labels)[outside]]
        errors = math.floor(tree.errors[0] + 0.5) + (
            len(missed) if weights is None else float(weights[missed].sum())
        )
        if best is None or errors < least:
            best, least = grown, errors
        if len(missed) == 0:
            return best, least
        window[missed[: max(min(len(missed), increment), len(missed) // 2)]] = True
