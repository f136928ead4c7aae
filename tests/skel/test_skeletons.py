"""What each skeleton means, on every back end."""

import itertools
import operator
import os
import threading
import time

import numpy as np
import pytest

import skel
from skel import Again, divide_and_conquer, farm, loop, pipe, reduce, share


def square(n):
    return n * n


def whereabouts(_):
    time.sleep(0.02)
    return os.getpid(), threading.get_ident()


def count_down(n):
    return Again(n - 1) if n > 0 else "done"


def test_ordered_farm_keeps_input_order(runtime):
    def late_if_first(n):
        time.sleep(0.05 * (n == 0))
        return n

    assert pipe(farm(late_if_first), str).run(range(5)) == ["0", "1", "2", "3", "4"]


def test_unordered_farm_lets_quick_items_overtake(runtime, tmp_path):
    overtaken, side_by_side = tmp_path / "overtaken", runtime.workers > 1

    def first_waits(n):
        deadline = time.monotonic() + 20
        while side_by_side and not (n or overtaken.exists()) and time.monotonic() < deadline:
            time.sleep(0.005)
        return n

    results = farm(first_waits, ordered=False).stream(range(4))
    early = [next(results) for _ in range(3)]
    overtaken.touch()
    assert [*sorted(early), *results] == ([1, 2, 3, 0] if side_by_side else [0, 1, 2, 3])


def test_no_items_give_no_results(runtime):
    assert pipe(farm(abs), loop(abs), skel.map(abs), reduce(max)).run([]) == []


def test_none_and_lists_are_ordinary_items_and_results(runtime):
    items = [None, [], [1, 2], {}, (), {"key": 1}]
    assert pipe(farm(lambda x: x), loop(farm(lambda x: x))).run(items) == items


def test_equal_items_each_run(runtime):
    assert len(set(farm(os.urandom, batch=1).run([8] * 6))) == 6


def test_a_farm_uses_every_worker(runtime):
    assert len(set(farm(whereabouts).run(range(8)))) == runtime.workers


def test_a_sequential_stage_keeps_state_in_the_callers_thread(runtime):
    seen = []
    pipe(farm(square), lambda n: seen.append((n, threading.get_ident()))).run(range(4))
    assert seen == [(n, threading.get_ident()) for n in (0, 1, 4, 9)]


def test_using_gives_keywords_even_those_that_dask_reserves(runtime):
    using = {"key": share(10), "priority": 100}
    assert farm(lambda n, key, priority: n + key + priority, using=using).run([1]) == [111]


def test_using_reaches_the_functions_of_a_nested_program_that_ask_for_it(runtime):
    inner = pipe(abs, lambda n, step: n + step, farm(lambda n, *, scale: n * scale), str)
    assert farm(inner, using={"step": share(1), "scale": share(10)})(-2) == "30"


def test_a_loops_results_leave_grouped_in_input_order(runtime):
    def spell(item):
        name, n = item
        return Again(*[(name, n - 1)] * 2) if n > 0 else name if n == 0 else Again()

    program = loop(farm(spell, ordered=False))
    assert "".join(program.run([("a", 3), ("b", -1), ("c", 0), ("d", 1)])) == "aaaaaaaacdd"


def test_again_skips_later_stages_and_enters_the_innermost_loop(runtime):
    def halve_evens(n):
        return n if n % 2 else Again(n // 2)

    def collatz(n):
        odds.append(n)
        return "one" if n == 1 else Again(3 * n + 1)

    odds = []
    assert loop(pipe(loop(pipe(farm(halve_evens), abs)), collatz))(12) == "one"
    assert odds == [3, 5, 1]


@pytest.mark.parametrize("program", [pipe(count_down), farm(count_down), farm(pipe(count_down))])
def test_again_outside_a_loop_is_an_error(runtime, program):
    with pytest.raises(TypeError, match="'count_down' gave Again, but it is not in a loop"):
        program(1)


def test_again_for_one_part_of_a_map_is_an_error(runtime):
    with pytest.raises(TypeError, match="Again for one part of a map"):
        loop(skel.map(count_down))([0, 1])


@pytest.mark.parametrize(("again", "count"), [((), 0), ((0, 0), 2)])
def test_calling_a_program_needs_exactly_one_result(runtime, again, count):
    with pytest.raises(ValueError, match=f"gave {count} results"):
        loop(lambda n: Again(*again) if n else n)(1)


def test_the_waiting_item_of_highest_priority_goes_next(runtime):
    children = {5: (1, 9, 3), 9: (2, 8)}
    order = []

    def expand(n):
        order.append(n)
        return Again(*children.get(n, ()))

    loop(pipe(farm(abs, workers=1, batch=1), expand), priority=abs).run([0, 5, 4])
    if runtime.workers == 1:
        assert order == [5, 9, 8, 4, 3, 2, 1, 0]
    else:  # one item is already on its way while the last is expanded
        assert order == [5, 4, 9, 3, 8, 2, 1, 0]


def test_priorities_may_be_tuples_and_equals_keep_their_order(runtime):
    order = []
    loop(order.append, priority=lambda word: (len(word), word[0])).run(["ab", "c", "bz", "ba"])
    assert order == ["bz", "ba", "ab", "c"]


def test_map_gives_results_in_part_order(runtime):
    assert skel.map(square).run([list(range(70)), (), (3,)]) == [
        [n * n for n in range(70)],
        [],
        [9],
    ]


def test_map_over_zips_aligned_blocks(runtime):
    x, y = np.arange(10.0), np.arange(10.0) + 1
    over = skel.partition(x, parts=3), skel.partition(y, parts=3)
    dot = pipe(skel.map(lambda a, b, k: k * a @ b, over=over), reduce(operator.add, keep=True))
    assert dot.run([1, 2]) == [(1, x @ y), (2, 2 * x @ y)]


def test_map_refuses_an_item_without_parts(runtime):
    with pytest.raises(TypeError, match="list, a tuple or Blocks, not ndarray"):
        skel.map(abs)(np.arange(3))


@pytest.mark.parametrize("parts", [1, 2, 4])
def test_reduce_keeps_order_when_the_first_part_finishes_last(runtime, parts):
    def join(letters):
        time.sleep(0.05 * ("a" in letters))
        return "".join(letters)

    blocks = skel.partition(list("abcd"), parts=parts)
    assert pipe(skel.map(join), reduce(operator.add))(blocks) == "abcd"
    assert pipe(skel.map(join), reduce(operator.add))(list(blocks)) == "abcd"


def test_reduce_follows_one_tree_whatever_the_workers(runtime):
    pair = reduce(lambda a, b: f"({a}{b})")
    assert pair.run([list("abc"), list("abcdef"), list("abcdefg")]) == [
        "((ab)c)",
        "(((ab)(cd))(ef))",
        "(((ab)(cd))((ef)g))",
    ]


@pytest.mark.parametrize("program", [reduce(max), farm(pipe(skel.map(abs), reduce(max)))])
def test_reducing_no_parts_is_an_error(runtime, program):
    with pytest.raises(ValueError, match=r"reduce\(max\) got no parts"):
        program([])


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_program_run_by_a_worker_function_stays_on_that_worker(runtime, n_jobs):
    def row(i):
        me = threading.get_ident()
        with skel.threads(8):
            cells = farm(lambda j: (i * j, threading.get_ident() == me)).run(range(1, 5))
        assert skel.current().workers == 1 and all(here for _, here in cells)
        return sum(value for value, _ in cells)

    with skel.limit(n_jobs):
        assert farm(row).run([1, 2, 3]) == [10, 20, 30]


def test_a_sequential_stage_may_run_a_parallel_program(runtime):
    program = pipe(farm(abs), lambda n: sum(farm(square).run(range(n))))
    assert program.run([-3, 4]) == [5, 14]


def test_blocks_and_handles_reach_nested_programs_and_closures(runtime):
    blocks, offset = skel.partition(np.arange(6), parts=3), share(100)
    total = pipe(skel.map(lambda b, k: k * b.sum(), over=blocks), reduce(operator.add))
    assert farm(total).run([1, 2]) == [15, 30]
    assert farm(lambda k: total(k) + offset.value).run([1, 2]) == [115, 130]


def merge_sort(**options):
    return divide_and_conquer(
        lambda values: [values[: len(values) // 2], values[len(values) // 2 :]],
        lambda _, halves: sorted(itertools.chain(*halves)),
        is_small=lambda values: len(values) < 3,
        solve=sorted,
        **options,
    )


@pytest.mark.parametrize("program", [merge_sort(), merge_sort(priority=len), farm(merge_sort())])
def test_divide_and_conquer_sorts(runtime, program):
    lists = [[5, 3, 8, 1, 9, 2, 7, 0, 4], [], [2, 1]]
    assert program.run(lists) == [sorted(values) for values in lists]


def test_conquer_gets_the_problem_and_its_answers_in_order_even_none(runtime):
    program = divide_and_conquer(range, lambda n, got: (n, got), is_small=(1).__eq__, solve=str)
    assert program(3) == (3, [(0, []), "1", (2, [(0, []), "1"])])


def test_divide_and_conquer_does_not_recurse_on_depth(runtime):
    chain = divide_and_conquer(
        lambda n: [n - 1], lambda _, below: below[0] + 1, is_small=operator.not_, solve=int
    )
    assert (farm(chain) if runtime.remote else chain)(5000) == 5000


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: pipe(), "at least one stage"),
        (lambda: pipe(abs, 3), "must be callable, not int"),
        (lambda: farm(abs, workers=0), "workers must be at least 1"),
        (lambda: farm(abs, batch="big"), "must be a whole number"),
        (lambda: farm(abs, retries=-1), "retries must be at least 0"),
        (lambda: farm(abs, on_error="skip"), "on_error must be callable"),
        (lambda: farm(abs, using=share(1)), "using must map keyword names"),
        (lambda: loop(abs, priority=1), "priority must be callable"),
        (lambda: skel.map(abs, over=np.ones(3)), "over must be Blocks"),
        (lambda: reduce(farm(abs)), "cannot be a program"),
        (lambda: skel.threads(0), "workers must be at least 1"),
        (lambda: skel.limit(0).__enter__(), "n_jobs cannot be 0"),
    ],
)
def test_bad_arguments_are_refused_at_once(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()


def test_a_farms_only_item_stays_in_the_caller_and_two_do_not():
    def thread(_):
        return threading.current_thread()

    with skel.threads(2):
        assert farm(thread)(0) is threading.current_thread()
        assert threading.current_thread() not in farm(thread).run([0, 1])[:1]


def test_each_part_runs_once_whoever_takes_it():
    runs = []
    with skel.threads(3):
        for _ in range(500):
            skel.map(runs.append)([0, 1, 2])
    assert sorted(runs) == [0] * 500 + [1] * 500 + [2] * 500
