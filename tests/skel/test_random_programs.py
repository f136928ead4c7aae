"""Random nested programs against a plain-Python reading of them.

A program is a nested tuple over whole numbers. `build` makes skeletons of it, and `read` gives
its results for one item directly. Results of one input may come in any order, so each item
carries the number of its input, and the fuel that makes its loops end.
"""

import functools

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

import skel
from skel import Again, farm, loop, pipe, reduce


def shift(by, item):
    origin, fuel, n = item
    return origin, fuel, (3 * n + by) % 101


def branch(item):
    """Leave, vanish, or go round again as one or two items."""
    origin, fuel, n = item
    if not fuel or n % 5 == 0:
        return item
    return Again(*[(origin, fuel - 1, n + k) for k in range((n + 1) % 3)])


def split(count, item):
    return [shift(k, item) for k in range(count)]


def meet(block, item):
    return shift(sum(block), item)


def combine(a, b):
    return a[0], a[1], f"{a[2]}.{b[2]}"  # associative, but not commutative


def digest(item):
    return item[0], item[1], sum(k * ord(c) for k, c in enumerate(str(item[2]), 1)) % 101


def halve(item):
    return [(item[0], item[1], item[2] // 2), (item[0], item[1], item[2] // 3)]


def build(tree):
    match tree:
        case "shift", by:
            return functools.partial(shift, by)
        case ("branch",):
            return branch
        case "pipe", stages:
            return pipe(*map(build, stages))
        case "farm", worker, options:
            return farm(build(worker), **options)
        case "loop", body, ranked:
            return loop(build(body), priority=(lambda item: item[2]) if ranked else None)
        case "map", inner, count:
            parts = functools.partial(split, count)
            return pipe(parts, skel.map(build(inner)), reduce(combine), digest)
        case "over", count:
            blocks = skel.partition(list(range(5)), parts=count)
            return pipe(skel.map(meet, over=blocks), reduce(combine), digest)
        case ("divide",):
            return skel.divide_and_conquer(
                halve, lambda _, r: digest(combine(*r)), is_small=lambda i: i[2] < 40, solve=digest
            )


def read(tree, item):
    match tree:
        case "shift", by:
            return [shift(by, item)]
        case ("branch",):
            return [branch(item)]
        case "pipe", stages:
            outs = [item]
            for stage in stages:
                outs = [r for x in outs for r in ([x] if type(x) is Again else read(stage, x))]
            return outs
        case "farm", worker, _:
            return read(worker, item)
        case "loop", body, _:
            outs = read(body, item)
            agains = [x for out in outs if type(out) is Again for x in out.items]
            return [x for x in outs if type(x) is not Again] + [
                r for x in agains for r in read(tree, x)
            ]
        case "map", inner, count:
            parts = [read(inner, part)[0] for part in split(count, item)]
            return [digest(functools.reduce(combine, parts))]
        case "over", count:
            cuts = [-(-5 * k // count) for k in range(count + 1)]
            parts = [meet(range(cuts[k], cuts[k + 1]), item) for k in range(count)]
            return [digest(functools.reduce(combine, parts))]
        case ("divide",):
            if item[2] < 40:
                return [digest(item)]
            return [digest(combine(*(read(tree, half)[0] for half in halve(item))))]


@functools.cache
def trees(depth, in_loop=False, single=False, ordered=True):
    """Programs that give Again only `in_loop`, and exactly one result if `single`."""
    leaves = [st.tuples(st.just("shift"), st.integers(0, 9))]
    leaves += [st.just(("branch",))] * (2 * in_loop)
    if not depth:
        return st.one_of(leaves)
    inner = trees(depth - 1, in_loop, single, ordered)
    options = st.fixed_dictionaries(
        {
            "ordered": st.just(True) if ordered else st.booleans(),
            "batch": st.sampled_from(["auto", "auto", 1, 3]),
            "workers": st.sampled_from([None, None, 1]),
        }
    )
    nested = [
        st.tuples(st.just("pipe"), st.lists(inner, min_size=2, max_size=3)),
        st.tuples(st.just("farm"), inner, options),
        st.tuples(st.just("map"), trees(depth - 1, single=True), st.integers(1, 5)),
        st.tuples(st.just("over"), st.integers(1, 5)),
        st.just(("divide",)),
    ]
    if not single:
        body = trees(depth - 1, in_loop=True, ordered=False)
        ending = st.tuples(st.just("pipe"), st.tuples(body, st.just(("branch",))))
        nested.insert(0, st.tuples(st.just("loop"), body | ending, st.booleans()))
    return st.one_of(nested + leaves)


# Dask's threads draw random numbers while Hypothesis draws its own.
@pytest.mark.filterwarnings("ignore:Do not use the `random` module")
def test_every_back_end_agrees_with_a_plain_reading(runtime):
    @settings(
        max_examples=80 if runtime.remote else 400,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(
        trees(4), st.lists(st.integers(0, 100), min_size=1, max_size=4 if runtime.remote else 40)
    )
    def check(tree, numbers):
        items = [(origin, 3, n) for origin, n in enumerate(numbers)]
        expected = [result for item in items for result in read(tree, item)]
        results = pipe(build(tree)).run(iter(items))
        assert sorted(results) == sorted(expected)
        assert [origin for origin, *_ in results] == [origin for origin, *_ in expected]

    check()
