"""Shared objects, blocks, scan and sort."""

import dataclasses
import operator
import os
import threading
import time
from typing import NamedTuple

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from hypothesis import given, settings, strategies as st

import skel
from skel import Blocks, farm, partition, pipe, share

MATRIX = np.arange(35.0).reshape(7, 5)
SEEDED = settings(max_examples=100, deadline=None, derandomize=True, database=None)


class Pair(NamedTuple):
    left: object
    right: object


@dataclasses.dataclass(frozen=True)
class Box:
    content: object


def nest(array):
    return Pair(b"odd", {"key": [Box(array)]})


def flags(nested):
    array = nested.right["key"][0].content
    return array.flags.writeable, array.flags.aligned


def held(client):
    return client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))


def wait_for(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


@pytest.mark.parametrize("size", [3, 100_001])
def test_shared_arrays_are_read_only_and_aligned_on_workers(runtime, size):
    value = nest(np.ones(size))
    handle = share(value)
    assert farm(lambda _, v: flags(v), using={"v": handle}).run(range(4)) == [(False, True)] * 4
    assert skel.map(flags)(Blocks([value, value]).map(lambda v: v)) == [(False, True)] * 2
    assert handle.value is value and flags(value) == (True, True)


@pytest.mark.parametrize("writable", [True, False])
@pytest.mark.parametrize("rows", [slice(3), slice(None), slice(None, None, 2)])
def test_items_and_results_keep_their_flag_and_are_aligned(runtime, writable, rows):
    array = np.ones(100_001)[rows]
    array.flags.writeable = writable
    there, back = farm(lambda item: (flags(item), item))(nest(array))
    assert there == flags(back) == (writable, True)


def test_a_worker_cannot_change_a_shared_sparse_matrix_or_frame(runtime):
    def scale(_, matrix):
        matrix.data *= 2

    def overwrite(_, frame):
        frame.iloc[0, 0] = -1

    with pytest.raises(ValueError, match="read-only"):
        farm(scale, using={"matrix": share(sp.csr_array(MATRIX))})(0)
    frame = pd.DataFrame(MATRIX)
    farm(overwrite, using={"frame": share(frame)})(0)
    assert frame.iloc[0, 0] == 0


@pytest.mark.parametrize("value", [[], {}, {"X": 1}, (1, 2), None, range(3)])
def test_any_value_can_be_shared(runtime, value):
    assert farm(lambda _, v: v, using={"v": share(value)}).run(range(3)) == [value] * 3


class Stamped:
    """Gets a new stamp each time it is unpickled."""

    def __reduce__(self):
        return os.urandom, (8,)


def test_a_shared_object_reaches_each_worker_once(on_dask):
    program = farm(lambda _, v: (os.getpid(), v), using={"v": share(Stamped())}, batch=1)
    first = set(program.run(range(8)))
    on_dask.client.amm.run_once()  # drops the replicas that Dask thinks are spare
    time.sleep(0.1)
    assert set(program.run(range(8))) == first and len(first) == 2


def test_a_tiny_block_goes_inside_the_task_that_needs_it(on_dask):
    def scattered(dask_scheduler):
        return sum(task.run_spec is None for task in dask_scheduler.tasks.values())

    hidden = np.ones(100_000)  # in a closure, where a rough count of bytes misses it
    sources = Blocks([lambda: 1, lambda: 2])
    before = on_dask.client.run_on_scheduler(scattered)
    assert list(sources.map(operator.call)) == [1, 2]
    assert on_dask.client.run_on_scheduler(scattered) <= before
    assert list(Blocks([lambda: hidden.sum()]).map(operator.call)) == [100_000]
    with pytest.raises(TypeError, match="cannot be pickled"):
        Blocks([threading.Lock()]).map(id)


def test_a_handle_in_an_item_goes_and_returns_as_a_handle(runtime):
    handle = share(np.ones(1 << 20))
    with skel.trace() as trace:
        back, total = farm(lambda h: (h, h.value.sum()))(handle)
    assert back is handle and total == 1 << 20 and trace.records[0].bytes < 1000


def test_objects_are_freed_with_their_handle_or_their_runtime(dask_client):
    large = np.tile(MATRIX, 100)
    with skel.cluster(dask_client):
        kept, dropped = partition(large, parts=2), share(large)
        doubled = kept.map(np.add, kept).map(lambda block, _: block, dropped)
        farm(lambda _, v: 0, using={"v": dropped}).run(range(4))
        del dropped, doubled
        wait_for(lambda: held(dask_client) == 2)
    wait_for(lambda: held(dask_client) == 0)
    assert np.array_equal(kept.gather(), large)


@pytest.mark.parametrize("axis", [0, 1, "both"])
@pytest.mark.parametrize(
    "convert",
    [np.array, np.asfortranarray, sp.csr_array, sp.csc_matrix, sp.coo_array, pd.DataFrame],
)
def test_partition_and_gather_are_inverse(convert, axis):
    dense = lambda part: part.toarray() if sp.issparse(part) else np.asarray(part)  # noqa: E731
    blocks = partition(convert(MATRIX), parts=4, axis=axis)
    assert blocks.grid == {0: (4, 1), 1: (1, 4), "both": (2, 2)}[axis]
    for block, span in zip(blocks, blocks.spans, strict=True):
        assert np.array_equal(dense(block), MATRIX[:, span] if axis == 1 else MATRIX[span])
    assert np.array_equal(dense(blocks.gather()), MATRIX)


def test_partition_and_share_copy_nothing_on_threads():
    matrix = sp.csr_array(MATRIX)
    with skel.threads(2):
        for whole, data in [(MATRIX, np.asarray), (matrix, operator.attrgetter("data"))]:
            parts = [*skel.map(data)(partition(whole, parts=5))]
            parts.append(farm(lambda f, v: f(v), using={"v": share(whole)})(data))
            assert all(np.shares_memory(part, data(whole)) for part in parts)


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_array])
@pytest.mark.parametrize("axis", [0, 1])
def test_sparse_blocks_are_balanced_by_nonzeros(kind, axis):
    triangle = np.tril(np.ones((200, 200)))
    counts = [block.nnz for block in partition(kind(triangle), parts=4, axis=axis)]
    assert sum(counts) == 20100 and max(counts) - min(counts) <= 300


def test_like_cuts_at_the_same_places_and_other_cuts_are_refused():
    rows, target = partition(sp.csr_array(np.tril(np.ones((8, 8)))), parts=2), np.arange(8)
    assert [len(part) for part in partition(target, like=rows)] == [b.shape[0] for b in rows]
    with pytest.raises(ValueError, match="cut at different places"):
        skel.map(max, over=(rows, partition(target, parts=2)))
    with pytest.raises(ValueError, match="2 parts against 3"):
        rows.map(max, partition(target, parts=3))


def test_there_is_a_part_for_each_worker_but_never_an_empty_one():
    with skel.threads(3):
        assert [len(partition(np.ones(n))) for n in (0, 2, 9)] == [1, 2, 3]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({1: 2}, {}, "not dict"),
        ([1], {"parts": 0}, "parts must be at least 1"),
        ([1], {"axis": 2}, "axis must be 0, 1"),
        (np.ones(3), {"axis": 1}, "needs data with columns"),
        ([1], {"like": partition([1, 2], parts=2)}, "cover 2, but the data has 1"),
    ],
)
def test_bad_partitions_are_refused(data, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        partition(data, **options)


def test_blocks_map_takes_blocks_handles_and_values(runtime):
    blocks = partition(MATRIX, parts=3)
    result = blocks.map(lambda a, b, c, d: a * b + c * d, blocks, share(2), 5)
    assert np.array_equal(result.gather(), MATRIX**2 + 10)
    assert np.array_equal(result[-1], MATRIX[5:] ** 2 + 10)


def test_blocks_are_made_once_and_stay_where_they_are(runtime):
    state = Blocks(range(4)).map(lambda _: (os.getpid(), os.urandom(8)))
    look = skel.map(lambda block, _: (block, os.getpid()), over=state)
    rounds = look.run(range(3))
    assert rounds[0] == rounds[1] == rounds[2]
    assert all(made_on == seen_on for (made_on, _), seen_on in rounds[0])
    assert len({pid for _, pid in rounds[0]}) == (2 if runtime.remote else 1)


def test_blocks_made_on_a_cluster_outlive_it(dask_client):
    with skel.cluster(dask_client):
        doubled = partition(MATRIX, parts=2).map(np.multiply, 2)
    assert np.array_equal(doubled.gather(), 2 * MATRIX)


def test_dask_arrays_are_partitioned_without_gathering(runtime):
    array = da.from_array(MATRIX, chunks=((3, 0, 4), (2, 3)))
    for options in [{}, {"axis": 1}, {"axis": "both"}, {"parts": 2}]:
        assert np.array_equal(partition(array, **options).gather(), MATRIX)
    unknown = array[array[:, 0] > 6]
    assert np.array_equal(partition(unknown).gather(), MATRIX[2:])
    pids = da.zeros(4, chunks=2).map_blocks(lambda chunk: chunk + os.getpid())
    assert (os.getpid() in partition(pids).gather()) != runtime.remote


def test_dask_frames_keep_their_partitions(runtime):
    frame = pd.DataFrame({"n": range(9)})
    blocks = partition(dd.from_pandas(frame, npartitions=3).query("n > 3"))
    assert skel.map(len)(blocks) == [0, 2, 3]
    assert blocks.gather().equals(frame[frame.n > 3])


def test_a_persisted_collection_is_read_from_its_cluster(runtime, dask_client):
    array = dask_client.persist(da.from_array(MATRIX, chunks=(4, 5)) + 1)
    assert np.array_equal(partition(array).gather(), MATRIX + 1)


def test_scan_gives_running_totals(runtime):
    blocks = Blocks([MATRIX[:0], MATRIX[:3], MATRIX[3:3], MATRIX[3:]])
    assert np.array_equal(skel.scan(blocks, operator.add).gather(), MATRIX.cumsum(axis=0))
    words = skel.scan(partition(list("abcde"), parts=3), operator.add)
    assert words.gather() == ["a", "ab", "abc", "abcd", "abcde"]


def test_scan_takes_frames_single_values_and_any_function():
    frame = pd.DataFrame({"n": [3, 1, 4, 1, 5], "x": [0.5, 2, 1, 3, 0]}, index=list("vwxyz"))
    assert skel.scan(partition(frame, parts=3), max).gather().equals(frame.cummax())
    assert skel.scan(partition(frame.n, parts=2), np.add).gather().equals(frame.n.cumsum())
    assert list(skel.scan(Blocks([2, 0, 3]), operator.add)) == [2, 2, 5]
    products = skel.scan(partition(np.arange(1, 6), parts=2), lambda a, b: a * b)
    assert products.gather().tolist() == [1, 2, 6, 24, 120]
    small = skel.scan(partition(np.full(6, 100, np.int8), parts=3), operator.add)
    assert small.gather().tolist() == [100, 200, 300, 400, 500, 600]
    mixed = skel.scan(Blocks([np.array([0.5]), np.array([1, 2])]), operator.add)
    assert mixed.gather().tolist() == [0.5, 1.5, 3.5]


def test_sort_orders_a_frame_stably_and_evenly(runtime):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"k": rng.choice(["a", "b", None], 9000, p=[0.9, 0.05, 0.05])})
    frame["x"] = rng.random(9000)
    result = skel.sort(partition(frame, parts=4), key="k")
    assert result.gather().equals(frame.sort_values("k", kind="stable"))
    assert all(1800 < size < 2700 for size in skel.map(len)(result))


@SEEDED
@given(st.lists(st.lists(st.sampled_from([-2.0, -1.0, 0.0, 1.0, 2.0, np.nan])), max_size=5))
def test_sort_agrees_with_sorting_the_whole(parts):
    whole = np.array([value for part in parts for value in part])
    arrays = Blocks(map(np.array, parts))
    by_size = whole[np.argsort(abs(whole), kind="stable")]
    with skel.serial():
        np.testing.assert_array_equal(skel.sort(arrays).gather(), np.sort(whole))
        np.testing.assert_array_equal(skel.sort(Blocks(parts)).gather(), np.sort(whole))
        for key in (abs, np.abs):
            np.testing.assert_array_equal(skel.sort(arrays, key=key).gather(), by_size)


@pytest.mark.parametrize("key", [None, 1, [1, 0], lambda row: -row[0]])
def test_sort_orders_rows_by_columns_or_a_function(key):
    rows = np.random.default_rng(1).integers(0, 4, (60, 3))
    plain = key if key is None or callable(key) else operator.itemgetter(*np.atleast_1d(key))
    expected = sorted(rows.tolist(), key=plain)
    for data in (rows, rows.tolist(), pd.DataFrame(rows)):
        assert np.array_equal(skel.sort(partition(data, parts=3), key=key).gather(), expected)


@pytest.mark.parametrize("missing", [None, np.nan, np.float32("nan"), pd.NA, pd.NaT])
@pytest.mark.parametrize("convert", [list, lambda values: np.array(values, object)])
@pytest.mark.parametrize("parts", [1, 3])
def test_sort_puts_missing_values_last_in_any_column(missing, convert, parts):
    def sort(values, key=None):
        return list(skel.sort(partition(convert(values), parts=parts), key=key).gather())

    *known, last = sort([3, missing, 1, 2, 0])
    assert known == [0, 1, 2, 3] and pd.isna(last)
    rows = [
        (1, 3, "d"),
        (1, missing, "e"),
        (missing, 0, "f"),
        (1, 1, "b"),
        (1, 2, "c"),
        (0, 5, "a"),
    ]
    for key in (None, [0, 1]):
        assert "".join(row[2] for row in sort(rows, key)) == "abcdef"


def test_a_stop_iteration_cuts_no_block_short():
    def add(total, value):
        return next(iter([total + value] if total < 3 else []))

    with pytest.raises(RuntimeError, match="StopIteration"):
        skel.sort(Blocks([[[3], [], [1]]]), key=lambda row: next(iter(row)))
    with pytest.raises(RuntimeError, match="StopIteration"):
        skel.scan(Blocks([[1, 2], [1, 1]]), add)


def test_polars_and_arrow_tables_are_gathered_whole():
    columns = {"a": [1, 2, 3], "b": ["x", "y", "z"]}
    frame = pl.DataFrame(columns)
    for data, axis in [(frame, 0), (frame, 1), (frame["a"], 0), (pa.table(columns), 0)]:
        assert partition(data, parts=2, axis=axis).gather().equals(data)


def test_scan_and_sort_need_blocks_of_rows():
    with pytest.raises(TypeError, match="sort takes Blocks, not list"):
        skel.sort([2, 1])
    with pytest.raises(ValueError, match="scan needs blocks of whole rows"):
        skel.scan(partition(MATRIX, axis=1), max)


def test_blocks_that_spill_to_disk_are_sorted_and_never_loaded_all_at_once():
    def make(seed):
        return np.random.default_rng(seed).integers(0, 1000, 500_000)

    def spilled(dask_worker):
        return len(dask_worker.data.slow)

    spill_early = {"distributed.worker.memory.target": 0.02}
    with dask.config.set(spill_early), skel.processes(1, memory_limit="300MB") as cluster:
        ordered = skel.sort(Blocks(range(8)).map(make))
        assert all(cluster.client.run(spilled).values())
        with skel.trace() as trace:
            assert pipe(skel.map(len), skel.reduce(operator.add))(ordered) == 4_000_000
        assert len(trace.records) > 1
        assert np.array_equal(ordered.gather(), np.sort(np.ravel([make(n) for n in range(8)])))


@pytest.mark.parametrize("ties", [3, 500, 10**9])
def test_a_sort_by_one_number_is_stable_with_ties_and_gaps(ties):
    rng = np.random.default_rng(ties)
    keys = np.where(rng.random(3000) < 0.1, np.nan, rng.integers(-ties, ties, 3000))
    frame = pd.DataFrame({"key": keys, "row": np.arange(3000)})
    expected = frame.sort_values("key", kind="stable")
    pd.testing.assert_frame_equal(
        skel.sort(partition(frame, parts=3), key="key").gather(), expected
    )
    rows = skel.sort(partition(frame.to_numpy().tolist(), parts=2), key=0).gather()
    assert [row for _, row in rows] == expected["row"].tolist()
