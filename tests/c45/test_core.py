"""The short cuts that the core takes, each against the plain way."""

import math
import tracemalloc

import numpy as np
import pytest

import skel
from c45.kernels.counts import log2
from c45.kernels.estimates import deviate_for, estimate
from c45.kernels.table import Rules
from c45.learn import learn
from c45.options import Options
from c45.partitioned import job, learn_blocks
from c45.program.sort import sort_table

RANDOM = np.random.default_rng(0)
NUMBERS = {
    "normal": RANDOM.normal(size=3000),
    "ties": RANDOM.integers(-400, 400, 3000),
    "few": RANDOM.choice([-0.0, 0.0, 0.1, np.nan, 5e-324, -1e308], 3000),
    "gaps": np.where(RANDOM.random(3000) < 0.3, np.nan, RANDOM.normal(size=3000)),
    "last bits": np.append(1 + RANDOM.permutation(2998) * 2.0**-52, [-1e308, 1e308]),
    "pairs of neighbours": np.nextafter(RANDOM.normal(size=1500).repeat(2), [9, -9] * 1500),
}


@pytest.mark.parametrize("name", NUMBERS)
def test_ranks_are_those_of_a_plain_sort(name):
    values = NUMBERS[name]
    table, legend, _ = sort_table([values], [None], np.arange(3000) % 3, 3, None, Options())
    distinct, ranks = np.unique(values, return_inverse=True)
    assert np.array_equal(legend.values[0], distinct[~np.isnan(distinct)])
    assert np.array_equal(np.concatenate([table.counted.ravel(), table.listed.ravel()]), ranks)


@pytest.mark.parametrize("confidence", [1e-5, 0.001, 0.02, 0.25, 0.4, 0.9, 1.0])
def test_a_whole_case_never_lowers_an_estimate(confidence):
    """Pruning relies on it to rule out raising early."""
    rules = Rules(2.0, True, confidence, deviate_for(confidence))
    for cases in [*range(1, 60), 1000, 10**6]:
        for errors in {*range(min(cases, 60)), cases // 2}:
            before = estimate(cases, errors, rules)
            assert estimate(cases + 1, errors, rules) >= before - 1e-9
            assert estimate(cases + 1, errors + 1, rules) >= before - 1e-9


def test_the_logarithm_is_as_precise_as_the_library_one():
    for x in [*10 ** RANDOM.uniform(-30, 15, 2000), *RANDOM.uniform(0.5, 2, 2000), 1, 8192]:
        assert log2(x) == pytest.approx(math.log2(x), rel=4e-16, abs=4e-16)


def bits(counts):
    def xlogx(x):
        return x * np.log2(np.maximum(x, 1e-300))

    return xlogx(counts.sum(axis=-1)) - xlogx(counts).sum(axis=-1)


@pytest.mark.parametrize("seed", range(30))
def test_the_cut_is_the_best_of_all_cuts(seed):
    random = np.random.default_rng(seed)
    n_rows, n_classes = int(random.integers(2000, 20_000)), int(random.choice([2, 3, 12]))
    values = random.integers(random.choice([200, 2000, 10**6]), size=n_rows)
    bumps = np.sin(values / values.max() * random.uniform(3, 30)) > 0
    labels = np.where(random.random(n_rows) < 0.5, bumps, random.integers(n_classes, size=n_rows))
    weights = random.uniform(0.5, 2, n_rows) if seed % 2 else np.ones(n_rows)

    distinct, ranks = np.unique(values, return_inverse=True)
    counts = np.zeros((len(distinct), n_classes))
    np.add.at(counts, (ranks, labels), weights)
    low = counts.cumsum(axis=0)
    high = low[-1] - low
    margin = min(25, 0.1 * weights.sum() / n_classes)
    admissible = np.minimum(low.sum(axis=1), high.sum(axis=1)) >= margin
    best = np.where(admissible, bits(low) + bits(high), np.inf).argmin()

    tree = learn([values], [None], labels, n_classes, weights, Options(prune=False)).unpruned
    assert tree.threshold[0] == distinct[best]


def noisy_table(n_rows, missing):
    random = np.random.default_rng(1)
    columns = [random.normal(size=n_rows), random.normal(size=n_rows).round(1)]
    columns += [random.integers(n, size=n_rows) for n in (4, 300)]
    labels = (columns[0] + columns[1] * (columns[2] - 1) + random.normal(size=n_rows) > 0) * 1
    for column, unknown in zip(columns, [np.nan, np.nan, -1, -1], strict=True):
        column[random.random(n_rows) < missing] = unknown
    return columns, [None, None, 4, 300], labels, 2, random.uniform(0.5, 2, n_rows)


@pytest.mark.parametrize(("missing", "subsets"), [(0, False), (0.01, False), (0.01, True)])
def test_a_large_table_gives_the_same_bits_everywhere(runtime, missing, subsets):
    table = noisy_table(40_000, missing)
    with skel.serial():
        expected = learn(*table, Options(subsets=subsets))
    got = learn(*table, Options(subsets=subsets, task_depth=2, parallel_cases=15_000))
    assert len(expected.pruned.cases) > 20
    for ours, theirs in zip(got, expected, strict=True):
        for field in ours._fields:
            assert np.array_equal(getattr(ours, field), getattr(theirs, field)), field


def table_with_a_wide_test(n_rows, n_levels, weighted):
    """Half the rows lack the column that is tested first, and so go down its every branch."""
    random = np.random.default_rng(2)
    levels, numbers = random.integers(n_levels, size=n_rows), random.normal(size=(2, n_rows))
    labels = (levels % 4 + (numbers[0] > 1.3)) % 4
    levels[random.random(n_rows) < 0.5] = -1
    numbers[0, random.random(n_rows) < 0.05] = np.nan
    weights = random.uniform(0.5, 2, n_rows) if weighted else None
    return [*numbers, levels], [None, None, n_levels], labels, 4, weights


def with_peak(function, *args):
    """A result, and the most memory that it took."""
    tracemalloc.start()
    try:
        with skel.serial():
            return function(*args), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("weighted", [False, True])
def test_a_wide_test_holds_one_child_at_a_time(weighted):
    table, options = table_with_a_wide_test(20_000, 300, weighted), {"criterion": "gain"}
    with skel.threads(2):
        spread = learn(*table, Options(**options, parallel_cases=10_070, task_depth=1))
        # This learner hands each child its own copy of the cases.
        blocks = skel.Blocks([(table[0], table[2], table[4])])
        expected = learn_blocks(blocks, table[1], 4, Options(**options, parallel_cases=20_000))
    got, peak = with_peak(learn, *table, Options(**options))
    assert got.pruned.n_branches[0] == 300 and got.pruned.n_branches[1:301].any()
    assert peak < 20e6  # one list of all the children's cases takes 24e6
    for ours, shared_out, theirs in zip(got, spread, expected, strict=True):
        for field in ours._fields:
            assert np.array_equal(getattr(ours, field), getattr(shared_out, field)), field
            np.testing.assert_allclose(getattr(ours, field), getattr(theirs, field), 1e-9, 1e-9)


def test_a_table_in_parts_takes_the_children_of_a_wide_test_in_rounds(monkeypatch):
    columns, n_levels, labels, n_classes, _ = table_with_a_wide_test(6000, 60, weighted=False)
    blocks, options = skel.Blocks([(columns, labels, None)]), Options(50, parallel_cases=3050)
    at_once = learn_blocks(blocks, n_levels, n_classes, options)
    monkeypatch.setattr(job, "_MOST_WORKING_BYTES", 1 << 20)
    in_rounds, peak = with_peak(learn_blocks, blocks, n_levels, n_classes, options)
    assert in_rounds.pruned.n_branches[0] == 60
    assert peak < 3e6  # the children's 180,000 cases would take over 6e6
    for ours, theirs in zip(in_rounds, at_once, strict=True):
        for field in ours._fields:
            np.testing.assert_allclose(getattr(ours, field), getattr(theirs, field), 1e-9, 1e-9)


@pytest.mark.filterwarnings("error")
def test_the_widest_gap_has_its_threshold_in_the_middle():
    most = np.finfo(np.float64).max
    x, side = np.repeat([-most, most, -1.0, 1e305], 4), np.repeat([0, 0, 1, 1], 4)
    columns, labels, options = [side, x], np.repeat([0, 1, 2, 2], 4), Options(parallel_cases=1)
    whole = learn(columns, [2, None], labels, 3, None, options)
    parts = learn_blocks(skel.Blocks([(columns, labels, None)]), [2, None], 3, options)
    assert whole.pruned.threshold[1] == parts.pruned.threshold[1] == -1


@pytest.mark.parametrize("options", [Options(), Options(parallel_cases=1)])
@pytest.mark.parametrize(
    ("columns", "labels"), [([], [0, 1, 1] * 4), ([np.arange(12) % 3], [1] * 12)]
)
def test_with_no_column_or_one_class_the_tree_is_a_leaf(columns, labels, options):
    with skel.threads(2):
        trees = learn(columns, [3] * len(columns), np.array(labels), 2, None, options)
    for tree in trees:
        assert tree.label.tolist() == [1] and tree.cases.tolist() == [12]


def test_pruning_in_parts_holds_few_copies_of_the_tree():
    random = np.random.default_rng(0)
    columns = list(random.random((2, 150_000)))
    labels = (40 * columns[0] + random.normal(size=150_000)).astype(int) % 40
    learn([column[:500] for column in columns], [None] * 2, labels[:500], 40, None, Options())

    def start_at_pruning(stage, share):
        if stage == "Pruning":
            tracemalloc.start()

    try:
        with skel.serial():
            trees = learn(columns, [None] * 2, labels, 40, None, Options(), start_at_pruning)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 7 * trees.unpruned.counts.nbytes
