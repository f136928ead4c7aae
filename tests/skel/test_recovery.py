"""Workers that are killed, arrive late, or are killed by an item."""

import json
import operator
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from distributed import Client

import skel
from skel import Again, farm, loop, pipe, reduce


@pytest.fixture(scope="module")
def deployment(deploy):
    return deploy()


@pytest.fixture(scope="module")
def client(deployment):
    with Client(deployment.address, set_as_default=False) as client:
        yield client


@pytest.fixture
def staff(deployment, client):
    """Bring the cluster up to so many workers."""

    def bring_up_to(count):
        for _ in range(count - len(deployment.living())):
            deployment.add_worker()
        deadline = time.monotonic() + 60
        while len(client.nthreads()) != len(deployment.living()):
            assert time.monotonic() < deadline, "the workers did not start"
            time.sleep(0.02)

    return bring_up_to


@pytest.fixture
def die_once(tmp_path, deployment, staff):
    """Give a function that sends `kill -9` to the first worker that calls it."""
    staff(2)
    mark = tmp_path / "killed"

    def die():
        if not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)

    before = len(deployment.living())
    with skel.cluster(deployment.address):
        yield die
    assert len(deployment.living()) == before - 1


def test_a_farm_survives_a_killed_worker(die_once):
    def look_up(n, table):
        if n == 0:  # on the worker that the table was first sent to
            time.sleep(0.05)
            die_once()
        return table[n]

    table = np.arange(100_000) ** 2
    assert farm(look_up, using={"table": skel.share(table)}).run(range(300)) == list(table[:300])


def test_a_loop_survives_a_killed_worker(die_once):
    def fibonacci(n):
        if n == 5:
            die_once()
        return Again(n - 1, n - 2) if n > 1 else n

    assert sum(loop(farm(fibonacci, ordered=False), priority=abs).run([11])) == 89


def test_an_iteration_over_blocks_survives_a_killed_worker(die_once):
    data = np.random.default_rng(0).normal(size=(4000, 20))

    def power_iteration(die):
        def product(block, state):
            if state[0] == 3 and block[0, 0] == data[0, 0] + 10 + 20:
                die()
            return block.T @ (block @ state[1])

        def step(got):
            (count, _), total = got
            return Again((count + 1, total / np.linalg.norm(total))) if count < 8 else total

        blocks = skel.partition(data, parts=5).map(np.add, 10).map(np.add, skel.share(20))
        body = pipe(skel.map(product, over=blocks), reduce(operator.add, keep=True), step)
        return loop(body)((0, np.ones(20)))

    with skel.serial():
        expected = power_iteration(lambda: None)
    assert np.array_equal(power_iteration(die_once), expected)


def test_sorted_blocks_are_made_again_after_a_loss(die_once):
    values = np.random.default_rng(0).permutation(50_000)
    ordered = skel.sort(skel.partition(values, parts=4))
    farm(lambda _: die_once())(0)
    assert np.array_equal(ordered.gather(), np.arange(50_000))


def test_a_late_worker_gets_items_and_blocks(deployment, staff):
    staff(1)
    with skel.cluster(deployment.address) as cluster:
        blocks = skel.Blocks(range(6)).map(operator.neg)
        where = skel.map(lambda block, _: (block, os.getpid()), over=blocks)
        where(None)
        late = deployment.add_worker()
        using = {"table": skel.share(np.ones(3))}
        pids = farm(lambda _, table: time.sleep(0.02) or os.getpid(), using=using)
        assert late.pid in pids.stream(range(3000))
        values, homes = zip(*where(None), strict=True)
        assert values == (0, -1, -2, -3, -4, -5) and homes.count(late.pid) == 6 // cluster.workers


def crash_on_777(n):
    if n == 777:
        os.kill(os.getpid(), signal.SIGKILL)
    return n


def test_an_item_that_kills_every_worker_is_named(deployment, staff):
    staff(3)
    with skel.cluster(deployment.address), pytest.raises(skel.WorkerDied) as caught:
        farm(crash_on_777).run(range(2000))
    assert caught.value.__notes__ == ["in stage 'crash_on_777', on item 777"]


def test_a_local_cluster_restarts_its_workers_and_can_skip_a_deadly_item():
    failures = []
    with skel.processes(2):
        results = farm(crash_on_777, on_error=failures.append).run(range(2000))
    assert results == [n for n in range(2000) if n != 777]
    assert [(f.item, type(f.error)) for f in failures] == [(777, skel.WorkerDied)]


ADULT = Path(__file__).parents[2] / "data" / "adult" / "adult.data"
SMALL_TASKS = ["--task-depth", "2", "--task-nodes", "200", "--parallel-cases", "15000"]


def fit_adult(model, *options):
    command = [sys.executable, "-m", "c45", "fit", ADULT, "-u", "--json", "-o", model, *options]
    return subprocess.Popen(command, cwd=ADULT.parents[2], stdout=subprocess.PIPE, text=True)


@pytest.fixture(scope="module")
def adult_on_threads(tmp_path_factory):
    model = tmp_path_factory.mktemp("adult") / "model.json"
    fit_adult(model).communicate()
    return json.loads(model.read_text())


@pytest.mark.parametrize("kill", [False, True])
def test_c45_fits_adult_through_a_scheduler(
    deployment, client, staff, adult_on_threads, tmp_path, kill
):
    staff(2)
    before = tasks_seen(client)
    fit = fit_adult(tmp_path / "model.json", "--scheduler", deployment.address, *SMALL_TASKS * kill)
    if kill:
        pids = client.run(os.getpid)
        while tasks_seen(client) < before + 40 or not (busy := busy_workers(client)):
            assert fit.poll() is None, "the fit ended before a worker could be killed"
            time.sleep(0.005)
        os.kill(pids[busy[0]], signal.SIGKILL)
        assert fit.poll() is None
    report = fit.communicate()[0]
    assert fit.returncode == 0 and tasks_seen(client) > before
    assert json.loads((tmp_path / "model.json").read_text()) == adult_on_threads
    assert "681" in report and "2285" in report


def tasks_seen(client):
    return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)


def busy_workers(client):
    return [address for address, keys in client.processing().items() if keys]
