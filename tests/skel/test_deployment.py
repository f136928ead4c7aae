"""Choosing a runtime, connecting to a cluster, and leaving nothing behind."""

import multiprocessing
import os
import signal
import socket
import threading
import time

import psutil
import pytest
from distributed import Client, Security
from distributed.diagnostics.plugin import SchedulerPlugin

import skel
from skel import farm


def thread_of(_):
    time.sleep(0.01)
    return os.getpid(), threading.get_ident()


def most_at_once(program_options, n_items=12):
    def span(_):
        start = time.time()
        time.sleep(0.02)
        return start, time.time()

    spans = farm(span, **program_options).run(range(n_items))
    return max(sum(start <= at < end for start, end in spans) for at, _ in spans)


def test_importing_skel_and_using_threads_loads_nothing_heavy(python):
    script = python(
        "import skel, sys\n"
        "assert skel.farm(abs).run([-1, -2]) == [1, 2]\n"
        "print({'numpy', 'pandas', 'numba', 'dask', 'distributed', 'rich'} & set(sys.modules))"
    )
    assert script.communicate() == ("set()\n", "")


def test_the_default_pool_lasts_between_runs_and_survives_fork():
    with skel.threads(2):
        first = set(farm(thread_of).run(range(8)))
        assert set(farm(thread_of).run(range(8))) == first
        child = multiprocessing.get_context("fork").Process(target=farm(abs).run, args=[range(9)])
        child.start()
        child.join(20)
    assert child.exitcode == 0 and skel.current() is skel.current()


def test_one_worker_is_the_callers_own_thread():
    with skel.threads(4), skel.limit(1):
        assert set(farm(thread_of).run(range(3))) == {thread_of(0)}


@pytest.mark.parametrize(("n_jobs", "expected"), [(None, 4), (2, 2), (9, 4), (-1, 4), (-2, 3)])
def test_limit_caps_the_workers(n_jobs, expected):
    with skel.threads(4), skel.limit(n_jobs), skel.limit(None):
        assert skel.current().workers == expected
        assert len(set(farm(thread_of).run(range(40)))) == expected


def test_a_farms_own_cap_holds(runtime):
    assert most_at_once({"workers": 1}, 4) == 1


def test_several_threads_may_run_programs_at_once(runtime):
    results = {}

    def run(k):
        with runtime:
            results[k] = farm(lambda n: k * n).run(range(50))

    callers = [threading.Thread(target=run, args=[k]) for k in range(4)]
    for caller in callers:
        caller.start()
    for caller in callers:
        caller.join()
    assert results == {k: [k * n for n in range(50)] for k in range(4)}


def test_the_active_client_is_used_unless_a_with_says_otherwise(dask_client):
    assert not skel.current().remote
    with Client(dask_client.scheduler.address) as client:
        assert skel.current().remote and farm(thread_of)(0)[0] != os.getpid()
        assert client.submit(lambda: skel.current().workers).result() == 1
        with skel.threads(2):
            assert farm(thread_of)(0)[0] == os.getpid()
    assert not skel.current().remote


def test_tasks_show_under_their_stages_name(on_dask):
    class Names(SchedulerPlugin):
        def transition(self, key, *args, **kwargs):
            seen.add(scheduler.tasks[key].prefix.name if key in scheduler.tasks else "")

    seen, scheduler = set(), on_dask.client.cluster.scheduler
    scheduler.add_plugin(Names(), name="names")
    farm(thread_of).run(range(3))
    scheduler.remove_plugin("names")
    assert "thread_of" in seen


def test_a_local_cluster_listens_on_loopback_only(dask_client):
    pids = [os.getpid(), *dask_client.run(os.getpid).values()]
    sockets = [each for pid in pids for each in psutil.Process(pid).net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


INTERRUPTED = """
import multiprocessing, os, threading, time, skel

if __name__ == "__main__":
    environment = dict(os.environ)
    with skel.{}(2):
        try:
            for n in skel.farm(lambda n: time.sleep(0.05) or n).stream(range(10**6)):
                if n == 3:
                    print("running", flush=True)
        except KeyboardInterrupt:
            print(skel.farm(abs).run([-1, -2]))
    ours = [thread for thread in threading.enumerate() if thread.name.startswith("skel")]
    changed = {{name for name, _ in os.environ.items() ^ environment.items() if name[0] != "_"}}
    print(ours, multiprocessing.active_children(), changed)
"""


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_ctrl_c_cancels_the_run_spares_the_runtime_and_leaves_nothing(python, kind):
    script = python(INTERRUPTED.format(kind))
    assert script.stdout.readline() == "running\n"
    os.killpg(script.pid, signal.SIGINT)
    assert script.communicate(timeout=60)[0] == "[1, 2]\n[] [] set()\n"
    assert script.returncode == 0


def test_a_script_without_a_main_guard_gets_a_short_error(python):
    script = python("import skel\nwith skel.processes(2):\n    print('ran')\n")
    out, errors = script.communicate(timeout=60)
    assert not out and 'if __name__ == "__main__":' in errors.splitlines()[-1]
    assert errors.count("Traceback") == 1


def test_an_unreachable_scheduler_is_a_quick_error(tmp_path):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held but not listening, so connections are refused
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(skel.ClusterError, match=f"cannot connect .* at {address}: no answer"):
            skel.cluster(address, timeout=0.3)
    with pytest.raises(skel.ClusterError, match="no scheduler file"):
        skel.cluster(scheduler_file=tmp_path / "absent.json", timeout=0.1)


FAILED_START = """
import gc, socket, threading, distributed, skel

if __name__ == "__main__":
    gc.disable()  # or the collector might tidy up for us
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        port = ours.getsockname()[1]
        try:
            {}
        except skel.ClusterError:
            clients = [each for each in gc.get_objects() if type(each) is distributed.Client]
            print([client for client in clients if client.status == "connecting"])
            print([thread for thread in threading.enumerate() if thread.name == "IO loop"])
"""


@pytest.mark.parametrize(
    "start",
    [
        'skel.cluster(f"tcp://127.0.0.1:{port}", timeout=0.1)',
        'skel.cluster(f"tls://127.0.0.1:{port}")',
        "ours.listen(); skel.processes(1, scheduler_port=port)",
    ],
    ids=["no answer", "no certificate", "port in use"],
)
def test_a_failed_start_leaves_no_thread_and_no_client_to_block_the_next(python, start):
    assert python(FAILED_START.format(start)).communicate(timeout=60)[0] == "[]\n[]\n"


@pytest.fixture
def impostor(tmp_path):
    """Give a folder whose `skel` is another version."""
    (tmp_path / "skel.py").write_text("__version__ = '0.0.1'")
    return tmp_path


def test_the_life_of_a_deployment(deploy, impostor):
    deployment = deploy()
    with pytest.raises(skel.ClusterError, match=r"has no workers.*dask worker tcp://"):
        skel.cluster(deployment.address, timeout=1)

    outdated = deployment.add_worker(path=[impostor])
    cure = f"has skelmine 0.0.1.*pip install skelmine=={skel.__version__}"
    with pytest.raises(skel.ClusterError, match=f"the worker at .* {cure}"):
        skel.cluster(deployment.address, timeout=60)
    outdated.kill()
    outdated.wait()

    deployment.add_worker(threads=3)
    with skel.cluster(scheduler_file=deployment.file, timeout=60) as cluster:
        assert cluster.workers == 3 == most_at_once({"batch": 4}, 48)
        with skel.limit(2):
            assert most_at_once({"batch": 2}) <= 2
        results = farm(thread_of).stream(range(10**6))
        next(results)
        deployment.scheduler.kill()
        with pytest.raises(skel.ClusterError, match="connection to the Dask scheduler"):
            list(results)


def test_a_scheduler_without_skelmine_says_what_to_install(deploy, tmp_path):
    (tmp_path / "skel.py").write_text("raise ImportError")
    deployment = deploy(path=[tmp_path])
    with pytest.raises(skel.ClusterError, match=r"scheduler at .* has no skelmine.*pip install"):
        skel.cluster(deployment.address)


def test_tls(deploy, tmp_path):
    temporary = Security.temporary()
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    certificate.write_text(temporary.tls_ca_file)
    key.write_text(temporary.tls_client_key)
    files = ["--tls-ca-file", certificate, "--tls-cert", certificate, "--tls-key", key]
    deployment = deploy(["--protocol", "tls", *files])
    worker = deployment.add_worker()
    with pytest.raises(skel.ClusterError, match="it uses TLS"):
        skel.cluster(deployment.address)
    with skel.cluster(deployment.address, security=temporary, timeout=60):
        assert farm(thread_of)(0)[0] == worker.pid
