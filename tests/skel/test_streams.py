"""Laziness, bounded memory, batching and cancellation."""

import itertools
import operator
import os
import threading
import time
import weakref

import numpy as np
import pytest

import skel
from skel import Again, farm, loop, pipe, reduce


class Counter:
    def __init__(self):
        self.pulled = 0

    def __iter__(self):
        for self.pulled in itertools.count(1):
            yield self.pulled - 1


def square(n):
    return n * n


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)


def sizes(trace):
    return [record.items for record in trace.records if record.stage != "append"]


@pytest.mark.parametrize("wrap", [pipe, loop, lambda body: loop(body, priority=operator.neg)])
@pytest.mark.parametrize("first_takes", [0, 0.2])
def test_an_endless_input_is_read_only_a_little_ahead(runtime, wrap, first_takes):
    counter = Counter()
    results = wrap(farm(lambda n: time.sleep(first_takes * (n == 0)) or n * n)).stream(counter)
    assert counter.pulled == 0
    assert list(itertools.islice(results, 3)) == [0, 1, 4]
    results.close()
    assert counter.pulled <= 40
    if runtime.remote:
        tasks = lambda dask_scheduler: len(dask_scheduler.tasks)  # noqa: E731
        wait_for(lambda: not runtime.client.run_on_scheduler(tasks))


def test_a_prioritised_loop_does_not_run_earlier_stages_far_ahead(runtime):
    made = []
    next(pipe(lambda n: made.append(n) or n, loop(abs, priority=operator.neg)).stream(range(999)))
    assert len(made) <= 40


def test_a_stream_that_outlives_its_cluster_runtime_says_so(dask_client):
    with skel.cluster(dask_client):
        results = farm(time.sleep).stream([0, 0.3, 0.3])
        next(results)
    with pytest.raises(skel.ClusterError, match="runtime has closed"):
        list(results)


def test_the_feedback_edge_is_not_bounded(runtime):
    assert len(loop(farm(lambda n: Again(*[0] * n) if n else n)).run([5000])) == 5000


def test_a_loop_streams_results_before_it_ends(runtime):
    naturals = loop(farm(lambda n: Again(n + 1, str(n)) if isinstance(n, int) else n))
    assert list(itertools.islice(naturals.stream([0]), 3)) == ["0", "1", "2"]


def test_closing_cancels_what_waits_and_leaves_no_thread():
    started, ended = [], []

    def work(n):
        started.append(n)
        time.sleep(0.05)
        ended.append(n)

    before = set(threading.enumerate())
    with skel.threads(2):
        results = farm(work).stream(range(100))
        next(results)
        results.close()
        assert sorted(started) == sorted(ended) and len(started) <= 32  # all that may wait
    assert set(threading.enumerate()) <= before and len(started) == len(ended)


def test_closing_stops_an_endless_loop_on_a_worker(runtime):
    results = farm(loop(lambda n: Again(n) if n else n)).stream([0, 1, 1])
    assert next(results) == 0
    results.close()
    assert farm(square).run(range(4)) == [0, 1, 4, 9]


def test_stages_overlap_and_queued_tasks_start_without_the_caller():
    started = [threading.Event() for _ in range(4)]
    with skel.threads(2):
        program = pipe(farm(lambda n: started[n].set()), lambda _: started[3].wait(10))
        assert program.run(range(4)) == [True] * 4


def test_small_items_are_batched_unless_told_otherwise(runtime):
    if runtime.workers == 1:
        pytest.skip("one worker has no tasks to save")
    with skel.trace() as auto:
        assert farm(square).run(range(20_000)) == [n * n for n in range(20_000)]
    with skel.trace() as fixed:
        farm(square, batch=4).run(range(10))
    assert len(sizes(auto)) < 1000 and sum(sizes(auto)) == 20_000
    assert sorted(sizes(fixed)) == [2, 4, 4]


def test_large_items_are_not_batched_however_quick():
    with skel.threads(2), skel.trace() as trace:
        farm(len).run(itertools.repeat(np.empty(1 << 20), 300))
    assert set(sizes(trace)) == {1}


def test_a_batch_that_turns_out_slow_is_shared_out():
    def work(n):
        if 3000 <= n < 3008:
            time.sleep(0.03)
            return threading.get_ident()

    with skel.threads(2):
        results = farm(work).run(iter(range(3010)))
    assert len(set(results[3000:3008])) == 2 and len(results) == 3010


def test_a_prioritised_loop_does_not_batch_large_items_together():
    both = threading.Barrier(2, timeout=10)

    def work(size):
        if size > 1:
            both.wait()
        return size

    finished = itertools.count()
    body = pipe(farm(work, ordered=False), lambda _: Again(*[9, 9] * (next(finished) == 1000)))
    with skel.threads(2):
        assert loop(body, priority=abs).run([1] * 4000) == []
    assert next(finished) == 4002


def test_a_task_queued_behind_a_long_one_moves_to_an_idle_worker(on_dask, tmp_path):
    def work(n):
        (tmp_path / str(n)).touch()
        deadline = time.monotonic() + 20
        while n == 0 and not (tmp_path / "2").exists() and time.monotonic() < deadline:
            time.sleep(0.005)
        return os.getpid()

    pids = farm(work).run(range(4))
    assert pids[0] != pids[2]


def test_neighbouring_farms_fuse(runtime):
    unsendable = lambda n: (k for k in range(n))  # noqa: E731
    with skel.trace() as trace:
        assert pipe(farm(unsendable), pipe(farm(sum), farm(str))).run([3, 4]) == ["3", "6"]
    assert {record.stage for record in trace.records} == {"lambda+sum+str"}


def test_map_and_reduce_send_one_task_for_each_worker_and_round(runtime):
    blocks = skel.partition(np.arange(64), parts=16)
    step = lambda got: Again(got[0] + 1) if got[0] < 3 else got[1]  # noqa: E731
    body = pipe(skel.map(np.multiply, over=blocks), reduce(np.add, keep=True), step)
    with skel.trace() as trace:
        assert loop(body)(1).sum() == 3 * 2016
    assert trace.summary().loc["multiply+add", "tasks"] == 3 * runtime.workers


@pytest.mark.parametrize(
    "stage",
    [np.negative, farm(np.negative), pipe(lambda a: [a], skel.map(np.negative), reduce(np.add))],
)
@pytest.mark.parametrize("workers", [1, 2])
def test_an_item_is_freed_as_soon_as_it_has_moved_on(stage, workers):
    earlier = []

    def check(array):
        wait_for(lambda: not any(ref() is not None for ref in earlier), seconds=2)
        earlier.append(weakref.ref(array))
        return Again(array + 1) if len(earlier) < 4 else "done"

    def source():
        first = [np.zeros(3)]
        earlier.append(weakref.ref(first[0]))
        yield first.pop()

    with skel.threads(workers):
        assert loop(pipe(stage, check)).run(source()) == ["done"]


def test_threads_neither_pickle_nor_print_an_item():
    class Private:
        def __repr__(self):
            looked.append("repr")

        def __reduce__(self):
            looked.append("pickle")

    looked, item = [], Private()
    with skel.threads(2), skel.trace():
        program = loop(farm(lambda x, y: x, using={"y": skel.share(item)}), priority=id)
        assert all(result is item for result in program.run([item] * 50))
    assert not looked
