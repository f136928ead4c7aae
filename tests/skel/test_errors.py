"""Errors arrive whole, in their place, and say where they happened."""

import dataclasses
import sys
import threading
import traceback

import pytest

import skel
from skel import Again, farm, loop, pipe, reduce


def invert(n):
    return 1 / n


def report(caught):
    return "".join(traceback.format_exception(caught.value))


def raising(make_error):
    def fail(_):
        raise make_error()

    return fail


@pytest.mark.parametrize(
    ("program", "items"),
    [
        (pipe(invert), [1, 0]),
        (farm(invert), [1, 0]),
        (pipe(farm(abs), farm(invert), farm(str)), [1, 0]),
        (farm(loop(pipe(abs, invert))), [1, 0]),
        (loop(farm(invert), priority=abs), [1, 0]),
        (loop(abs, priority=invert), [1, 0]),
        (skel.map(invert), [[1, 0]]),
    ],
)
def test_an_error_keeps_its_type_and_traceback_and_names_stage_and_item(runtime, program, items):
    with pytest.raises(ZeroDivisionError) as caught:
        program.run(items)
    assert caught.value.__notes__ == ["in stage 'invert', on item 0"]
    assert traceback.extract_tb(caught.value.__traceback__)[-1].name == "invert"


def test_errors_in_blocks_and_in_reduce_say_where(runtime):
    blocks = skel.Blocks([1, 0])
    with pytest.raises(ZeroDivisionError, match="in stage 'lambda, block 1', on item 7"):
        skel.map(lambda block, n: n / block, over=blocks)(7)
    with pytest.raises(ZeroDivisionError, match="in stage 'invert', on item 0"):
        blocks.map(invert)
    with pytest.raises(ZeroDivisionError, match=r"in stage 'divmod', on item \(1, 0\)"):
        reduce(divmod)(blocks)


def test_results_before_an_error_arrive_first(runtime):
    results = pipe(farm(invert), str, farm(float)).stream(range(-2000, 50))
    assert [next(results) for _ in range(2000)] == [1 / n for n in range(-2000, 0)]
    with pytest.raises(ZeroDivisionError):
        next(results)


@pytest.mark.parametrize("program", [farm(abs), loop(farm(abs)), loop(farm(abs), priority=abs)])
def test_an_error_in_the_input_is_never_a_short_list(runtime, program):
    def items():
        yield from range(20)
        raise KeyError("input")

    results = []
    with pytest.raises(KeyError, match="input"):
        results.extend(program.stream(items()))
    assert results == list(range(20))


@pytest.mark.parametrize("wrap", [pipe, farm, lambda f: farm(loop(f))])
def test_stop_iteration_in_a_stage_is_never_a_short_list(runtime, wrap):
    with pytest.raises(RuntimeError) as caught:
        wrap(lambda n: next(iter(())) if n == 3 else n).run(range(6))
    assert "StopIteration" in report(caught) and "on item 3" in report(caught)


def test_system_exit_reaches_the_caller_and_spares_the_worker(runtime):
    with pytest.raises(SystemExit, match="3"):
        farm(sys.exit)(3)
    assert farm(abs).run([-1, -2, -3]) == [1, 2, 3]


class NeedsTwo(Exception):
    def __init__(self, code, text):
        super().__init__(f"{code}: {text}")
        self.code = code


class HoldsLock(Exception):
    def __init__(self, text):
        super().__init__(text)
        self.lock = threading.Lock()


@dataclasses.dataclass(frozen=True)
class Frozen(Exception):
    text: str


@pytest.mark.parametrize(
    ("make_error", "message"),
    [
        (lambda: NeedsTwo(4, "gone"), "4: gone"),
        (lambda: HoldsLock("held"), "held"),
        (lambda: Frozen("cold"), "cold"),
        (lambda: ValueError("x" * 30_000), "x" * 30_000),
    ],
    ids=["own-constructor", "unpicklable", "frozen", "long"],
)
def test_awkward_errors_arrive_with_type_and_message(runtime, make_error, message):
    caught = []
    farm(raising(make_error), on_error=caught.append).run([1])
    error = caught[0].error
    assert type(error) is type(make_error()) and str(error) == message
    assert "in fail" in "".join(traceback.format_exception(error))


def test_an_error_whose_class_cannot_travel_arrives_by_name(on_dask):
    def make_error():
        return type("Local", (Exception,), {"lock": threading.Lock()})("odd")

    with pytest.raises(skel.RemoteError, match="Local: odd\nin stage 'fail', on item 1"):
        farm(raising(make_error))(1)


def test_a_deep_traceback_and_a_cause_survive(runtime):
    def dive(n):
        if n:
            dive(n - 1)
        raise ValueError("bottom") from KeyError("why")

    with pytest.raises(ValueError, match="bottom") as caught:
        farm(dive)(600)
    assert "in dive" in report(caught) and "KeyError: 'why'" in report(caught)


def test_what_cannot_be_pickled_is_named(on_dask):
    lock = threading.Lock()
    with pytest.raises(TypeError, match="stage 'id', or an item for it, cannot be pickled"):
        farm(id)(lock)
    with pytest.raises(TypeError, match="a result of stage 'lambda' cannot be pickled"):
        farm(lambda _: threading.Lock())(1)
    with pytest.raises(TypeError, match="<Shared lock> cannot be pickled"):
        farm(lambda n, lock: n, using={"lock": skel.share(lock)})(1)


def test_a_module_that_workers_lack_is_named_and_kills_none(on_dask, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def double(n):\n    return 2 * n\n")
    monkeypatch.syspath_prepend(tmp_path)
    before = on_dask.client.nthreads()
    with pytest.raises(ModuleNotFoundError, match="install it on every Dask worker"):
        farm(__import__("only_here").double)(1)
    assert on_dask.client.nthreads() == before


@pytest.mark.parametrize(("retries", "succeeds"), [(1, False), (2, True)])
def test_retries_try_an_item_again(runtime, tmp_path, retries, succeeds):
    def third_time_lucky(name):
        with (tmp_path / name).open("a") as tries:
            tries.write("x")
        if len((tmp_path / name).read_text()) < 3:
            raise OSError("not yet")
        return name

    failures = []
    results = farm(third_time_lucky, retries=retries, on_error=failures.append).run("ab")
    assert (results, len(failures)) == ((["a", "b"], 0) if succeeds else ([], 2))
    assert (tmp_path / "a").read_text() == "x" * (retries + 1)


@pytest.mark.parametrize("batch", ["auto", 3])
def test_on_error_reports_failures_in_the_caller_and_goes_on(runtime, batch):
    failures = []
    program = pipe(farm(abs), farm(invert, on_error=failures.append, batch=batch))
    assert program.run([1, 0, -2, 0, 4]) == [1, 0.5, 0.25]
    assert [(f.stage, f.item, type(f.error)) for f in failures] == [
        ("invert", 0, ZeroDivisionError)
    ] * 2


def test_a_skipped_item_does_not_hold_up_its_loop(runtime):
    body = farm(lambda n: Again(0, 1) if n == 2 else 1 / n, on_error=lambda failure: None)
    assert loop(body).run([2, 0, 4]) == [1, 0.25]


def test_an_item_that_cannot_be_printed_does_not_hide_the_error(runtime):
    class Odd:
        __repr__ = None

    with pytest.raises(TypeError, match="unsupported operand"):
        farm(invert)(Odd())
