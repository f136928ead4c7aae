"""The fast tree equals the naive one on random small tables, whatever the task bounds."""

import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import skel
from c45 import C45Classifier, load

from . import naive

N_SEEDS = 400
NUMBERS = [
    lambda rng: rng.randrange(2),
    lambda rng: rng.randrange(6),
    lambda rng: rng.randrange(-15, 15) / 10,
    lambda rng: rng.gauss(0, 1),
    lambda rng: 2**40 + rng.randrange(9),
    lambda rng: rng.choice([0.0, -0.0, 1e-300, -1e150, 1e150, 5.0]),
]
WEIGHTS = [
    lambda rng: 1,
    lambda rng: 1,
    lambda rng: rng.randint(1, 4),
    lambda rng: rng.choice([1, 10, 40]),
    lambda rng: rng.choice([0.25, 0.5, 1.5, 3.0]),
    lambda rng: rng.uniform(0.05, 4),
]


def random_column(rng, n_rows, n_levels):
    if n_levels is None:
        draw = rng.choice(NUMBERS)
        values = [draw(rng) for _ in range(n_rows)]
    else:
        values = rng.choices(
            range(n_levels), [rng.random() ** 2 for _ in range(n_levels)], k=n_rows
        )
    unknown = rng.choice([0, 0, 0, 0, 0.05, 0.2, 0.5, 0.97])
    return [None if rng.random() < unknown else value for value in values]


def random_labels(rng, columns, n_classes):
    """Add up a step function of a few columns, so that there is something to learn."""
    labels = [0] * len(columns[0])
    for column in rng.sample(columns, min(len(columns), rng.randint(1, 3))):
        steps, step = {None: 0}, 0
        values = sorted(set(column) - {None})
        for value in values:
            steps[value] = step = step + (rng.random() < 3 / len(values))
        labels = [label + steps[value] for label, value in zip(labels, column, strict=True)]
    noise = rng.choice([0, 0.1, 0.3])
    return [rng.randrange(n_classes) if rng.random() < noise else k % n_classes for k in labels]


def random_problem(seed):
    rng = random.Random(seed)
    n_rows, n_classes = rng.choice([6, 12, 25, 50, 90, 140]), rng.choice([2, 2, 3, 5])
    kinds = rng.choice([[None], [2, 3, 4, 9], [None, None, None, 1, 2, 3, 5, 11]])
    n_levels = rng.choices(kinds, k=rng.randint(1, 5))
    columns = [random_column(rng, n_rows, n) for n in n_levels]
    if rng.random() < 0.2:  # a twin column makes exact ties
        n_levels, columns = [*n_levels, n_levels[0]], [*columns, columns[0]]
    draw = rng.choice(WEIGHTS)
    weights = [draw(rng) for _ in range(n_rows)]
    weights[0] += max(0, n_rows + 0.5 - sum(weights)) if sum(weights) < n_rows else 0
    labels = random_labels(rng, columns, n_classes)
    oracle = naive.C45(
        list(zip(zip(*columns, strict=True), labels, weights, strict=True)),
        n_levels,
        n_classes,
        min_cases=rng.choice([2, 26, 40] if max(weights) >= 40 else [1, 2, 2, 2, 2.5, 5]),
        confidence=rng.choice([0.25, 0.25, 0.003, 0.1, 0.6, 1]),
        subsets=rng.random() < 0.5,
        criterion=rng.choice(["gain_ratio", "gain_ratio", "gain"]),
    )
    bounds = {
        "task_depth": rng.choice([None, 1, 2]),
        "task_nodes": rng.choice([None, 1, 5]),
        "parallel_cases": rng.choice([None, 1, 20]),
        "largest_first": rng.random() < 0.7,
    }
    new_rows = list(zip(*(random_column(rng, 20, n) for n in n_levels), strict=True))
    return oracle, bounds, new_rows


def as_frame(rows, n_levels):
    columns = zip(zip(*rows, strict=True), n_levels, strict=True)
    return pd.DataFrame(
        {
            str(a): np.array(values, float) if n is None else pd.Categorical(values, range(n))
            for a, (values, n) in enumerate(columns)
        }
    )


def fit_fast(oracle, bounds):
    rows, labels, weights = zip(*oracle.cases, strict=True)
    names = ("min_cases", "confidence", "subsets", "criterion", "prune")
    model = C45Classifier(**{name: getattr(oracle, name) for name in names}, **bounds)
    y = pd.Categorical(labels, range(oracle.n_classes))
    return model.fit(as_frame(rows, oracle.n_levels), y, sample_weight=weights)


def assert_same(fast, slow, path="root"):
    expected = {"class": slow.label, "cases": pytest.approx(sum(slow.counts), abs=1e-7)}
    if not slow.branches:
        expected["errors"] = pytest.approx(slow.errors, abs=1e-7)
    elif slow.values is None:
        expected |= {"attribute": str(slow.attribute), "threshold": slow.threshold}
    else:
        expected |= {"attribute": str(slow.attribute), "values": slow.values}
    assert {key: value for key, value in fast.items() if key != "branches"} == expected, path
    for i, pair in enumerate(zip(fast.get("branches", []), slow.branches, strict=True)):
        assert_same(*pair, f"{path}/{i}")


@pytest.mark.filterwarnings("ignore:.*cannot be tested")
@pytest.mark.parametrize("seed", range(N_SEEDS))
def test_trees_and_probabilities(seed, tmp_path):
    oracle, bounds, new_rows = random_problem(seed)
    rows = [row for row, _, _ in oracle.cases] + new_rows
    X = as_frame(rows, oracle.n_levels)
    for oracle.prune in (False, True):
        with skel.threads(1 + seed % 3):
            model, tree = fit_fast(oracle, bounds), oracle.fit()
        model.save(tmp_path / "model.json")  # the loader's checks must pass every real tree
        model = load(tmp_path / "model.json")
        assert_same(model.to_dict(), tree)
        expected = [naive.classify(tree, row) for row in rows]
        np.testing.assert_allclose(model.predict_proba(X), expected, rtol=0, atol=1e-9)
        assert model.predict(X).tolist() == [naive.first_maximum(p) for p in expected]


def test_many_rows_are_shared_among_the_branches_of_wide_tests():
    rng, n_levels = random.Random(0), [37, 6, None, None]
    draws = [lambda: rng.randrange(5, 30), lambda: rng.randrange(6), rng.random, rng.random]
    rows = [tuple(None if rng.random() < 0.2 else draw() for draw in draws) for _ in range(200)]
    oracle = naive.C45([(row, rng.randrange(3), 1) for row in rows], n_levels, 3, prune=False)
    model, tree = fit_fast(oracle, {}), oracle.fit()
    assert model.model_.tree.n_branches.max() == 37
    rows += [(level, *row[1:]) for level, row in zip(range(37), rows, strict=False)]
    expected = [naive.classify(tree, row) for row in rows]
    found = model.predict_proba(as_frame(rows * 40, n_levels))  # in several batches
    np.testing.assert_allclose(found, expected * 40, rtol=0, atol=1e-9)


def test_the_random_tables_reach_every_kind_of_node():
    seen = Counter()
    for seed in range(100):
        pending = [random_problem(seed)[0].fit()]
        while pending:
            node = pending.pop()
            pending += node.branches
            seen["cut"] += node.threshold is not None
            seen["multiway"] += node.values is not None and not node.grouped
            seen["group"] += node.grouped and max(map(len, node.values)) > 1
            seen["empty leaf"] += sum(node.counts) == 0
            seen["fraction"] += sum(node.counts) % 1 > 0
    assert min(seen.values()) >= 20, seen
