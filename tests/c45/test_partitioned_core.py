"""The partitioned learner against the in-memory one, on random tables."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import skel
from c45.learn import learn
from c45.options import Options
from c45.partitioned import learn_blocks


def random_problem(seed):
    random = np.random.default_rng(seed)
    n_rows, n_classes = int(random.integers(20, 600)), int(random.choice([2, 2, 3, 6]))
    n_levels = [None, None, None, 2, 5, int(random.choice([9, 300]))]
    columns = [random.normal(size=n_rows), random.integers(8, size=n_rows) / 10]
    columns += [random.integers(60, size=n_rows) * 1.0]
    columns += [random.integers(n, size=n_rows) for n in n_levels[3:]]
    signal = columns[0] + 3 * columns[1] * columns[3] + columns[2] / 30 + columns[4] % 3
    labels = (signal + random.normal(size=n_rows) / 2).astype(int) % n_classes
    missing = random.choice([0, 0, 0.05, 0.3])
    for column, levels in zip(columns, n_levels, strict=True):
        column[random.random(n_rows) < missing] = np.nan if levels is None else -1
    weights = random.choice([0.5, 1, 1.7, 3], n_rows) if seed % 3 == 0 else None
    options = Options(
        min_cases=int(random.choice([1, 2, 2, 5, 30])),
        confidence=float(random.choice([0.05, 0.25, 0.6])),
        subsets=seed % 4 == 1,
        criterion="gain" if seed % 5 == 2 else "gain_ratio",
    )
    # Sorted by class, some blocks hold one class; some hold nothing.
    order = labels.argsort() if seed % 2 else np.arange(n_rows)
    edges = [0, 0, *np.sort(random.integers(n_rows, size=3)), n_rows]
    blocks = [
        ([c[rows] for c in columns], labels[rows], None if weights is None else weights[rows])
        for rows in (order[start:stop] for start, stop in pairwise(edges))
    ]
    return (columns, n_levels, labels, n_classes, weights, options), blocks


def check(seed, parts):
    problem, blocks = random_problem(seed)
    _, n_levels, labels, n_classes, _, options = problem
    with skel.serial():
        expected = learn(*problem)
    forced = replace(options, parallel_cases=max(1, len(labels) // parts))
    got = learn_blocks(skel.Blocks(blocks), n_levels, n_classes, forced)
    for ours, theirs in zip(got, expected, strict=True):
        assert np.array_equal(ours.threshold, theirs.threshold)
        for field in ours._fields:
            np.testing.assert_allclose(getattr(ours, field), getattr(theirs, field), 1e-9, 1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_the_tree_is_the_in_memory_one(seed):
    with skel.threads(1 + seed % 2):
        check(seed, parts=[3, 10, 30][seed % 3])


@pytest.mark.parametrize("seed", [0, 5])
def test_on_dask(on_dask, seed):
    check(seed, parts=3)
