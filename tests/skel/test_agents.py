import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import skel


def counting(stall):
    """A step that counts its block's rounds in row 0, and in row 1 + n its reads n rounds ahead."""

    def step(block, agent):
        counts = agent.read()[0]
        agent.add(1, at=(1 + agent.clock - min(counts.min(), agent.clock), block))
        agent.add(1, at=(0, block))
        stall(block, agent.clock)

    return step


def stalling(slow, lead, folder):
    """Slow one block down. Whatever the load, another agent gets `lead` ahead meanwhile."""

    def wait_for(mark):
        deadline = time.monotonic() + 20
        while not (folder / mark).exists() and time.monotonic() < deadline:
            time.sleep(0.004)

    def stall(block, clock):
        if clock == lead:
            (folder / "led").touch()
        if block == slow:
            (folder / "read").touch()
            wait_for("led")
            time.sleep(0.004)
        elif block == 4 - slow and lead:  # at the other end, so on another agent
            wait_for("read")

    return stall


def count(n_blocks, staleness, rounds, stall=lambda block, clock: None):
    table = skel.parameters(np.zeros((1 + rounds, n_blocks), int), staleness=staleness)
    skel.agents(counting(stall), over=skel.Blocks(range(n_blocks)), parameters=table)(rounds)
    counts, *ahead = table.read()
    return table, counts.tolist(), np.flatnonzero(np.sum(ahead, axis=1)).max()


@pytest.mark.parametrize("slow", [0, 4])
@pytest.mark.parametrize("staleness", [0, 2, None])
def test_the_bound_is_reached_but_never_exceeded_and_no_update_is_lost(
    runtime, staleness, slow, tmp_path
):
    lead = 0 if runtime.workers == 1 else 3 if staleness is None else staleness
    table, counts, furthest_ahead = count(5, staleness, 25, stalling(slow, lead, tmp_path))
    assert counts == [25] * 5
    if runtime.workers == 1:
        assert furthest_ahead == 0
    elif staleness is None:
        assert furthest_ahead > 2 and max(table.delays) > 0
    else:
        assert furthest_ahead == max(table.lags) == staleness
    assert table.delays.total() == 25 * runtime.workers


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 5), st.integers(1, 9), st.integers(0, 4), st.integers(1, 30))
def test_any_number_of_threads_and_blocks(threads, n_blocks, staleness, rounds):
    with skel.threads(threads):
        _, counts, furthest_ahead = count(n_blocks, staleness, rounds)
    assert counts == [rounds] * n_blocks and furthest_ahead <= staleness


def test_a_staleness_of_zero_is_a_synchronous_loop_bit_for_bit(runtime):
    rows = np.random.default_rng(0).standard_normal((5, 3))
    expected = np.ones(3)
    for _ in range(6):
        for change in [np.sin(row * expected) for row in rows]:
            expected = expected + change
    w = skel.parameters(np.ones(3), staleness=0)
    program = skel.agents(
        lambda row, agent: agent.add(np.sin(row * agent.read())),
        over=skel.Blocks(rows),
        parameters=w,
    )
    assert program.run([2, 0, 4])[-1].tolist() == w.read().tolist() == expected.tolist()


@pytest.mark.parametrize("staleness", [0, 1])
def test_steps_may_tick_zip_blocks_and_repeat_indices(runtime, staleness):
    def step(a, b, agent):
        agent.add(a * b, at=[0, 0, 1])
        agent.tick()

    total = skel.parameters([0, 0], staleness=staleness)
    over = skel.Blocks([1, 2, 3]), skel.Blocks([10, 20, 30])
    assert skel.agents(step, over=over, parameters=total)(3).tolist() == [840, 420]


@pytest.mark.parametrize("culprit", [0, 1])
def test_an_error_stops_all_agents_and_leaves_the_parameters_alone(runtime, culprit):
    def step(block, agent):
        agent.add(1 / (block != culprit or agent.clock < 3))

    w = skel.parameters([0.0], staleness=1)
    program = skel.agents(step, over=skel.Blocks([0, 1]), parameters=w)
    program(2)
    with pytest.raises(ZeroDivisionError, match=f"block {culprit}"):
        program(10**9)
    assert program(1).tolist() == [6.0]


def test_runs_that_compete_for_threads_all_finish():
    def run():
        return [count(4, 0, 5)[1] for _ in range(10)]

    with skel.threads(4), ThreadPoolExecutor(1) as other:
        theirs = other.submit(copy_context().run, run)
        assert run() == theirs.result() == [[5] * 4] * 10


def test_agents_start_again_when_too_few_threads_were_free(monkeypatch):
    monkeypatch.setattr("skel.runtime.agents.agent._MUSTER_SECONDS", 0.05)
    all_blocked, gave_up = threading.Barrier(3, timeout=20), threading.Event()
    monkeypatch.setattr("skel.runtime.agents.agent.Absent.__init__", lambda self: gave_up.set())

    def block_a_thread(_):
        all_blocked.wait()
        assert gave_up.wait(20)

    with skel.threads(3), ThreadPoolExecutor(1) as other:
        theirs = other.submit(copy_context().run, skel.farm(block_a_thread, batch=1).run, [0, 1])
        all_blocked.wait()
        with skel.trace() as trace:
            assert count(3, 0, 3)[1] == [3, 3, 3]
        theirs.result()
    assert len(trace.records) > 4


def test_a_run_outlives_the_server_and_then_an_agent(tmp_path):
    def step(block, agent):
        agent.add(1, at=block)
        mark = tmp_path / str(agent.index)
        if agent.read()[block] > 6 + 5 * agent.index and agent.clock == 3 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)

    counts = skel.parameters([0, 0, 0], staleness=1)
    program = skel.agents(step, over=skel.Blocks(range(3)), parameters=counts)
    with skel.processes(3):
        assert program.run([5, 5, 5])[-1].tolist() == [15, 15, 15]
    assert counts.restarts >= 2


def test_bad_arguments_are_refused():
    w, blocks = skel.parameters([0], staleness=0), skel.Blocks([0])
    with pytest.raises(ValueError, match="at least 0"):
        skel.parameters([0], staleness=-1)
    with pytest.raises(TypeError, match="numbers"):
        skel.parameters(["a"], staleness=0)
    with pytest.raises(TypeError, match=r"skel\.parameters"):
        skel.agents(print, over=blocks, parameters=np.zeros(1))
    with pytest.raises(TypeError, match="whole number"):
        skel.agents(print, over=blocks, parameters=w)(1.5)
    with pytest.raises(RuntimeError, match="last argument"):
        skel.agents(lambda block, agent: w.add(1), over=blocks, parameters=w)(1)
    with pytest.raises(TypeError, match="cast"):
        skel.agents(lambda block, agent: agent.add(0.5, at=0), over=blocks, parameters=w)(1)
