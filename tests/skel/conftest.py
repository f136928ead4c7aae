"""Real `dask scheduler` and `dask worker` processes on loopback."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


class Deployment:
    def __init__(self, folder, options=(), path=()):
        self.folder, self.options = folder, list(options)
        self.file = folder / "scheduler.json"
        self.workers = []
        self.scheduler = self._start("scheduler", ["--port", "0"], path)

    def _start(self, role, options, path):
        command = [sys.executable, "-m", "dask", role, "--scheduler-file", str(self.file)]
        search = os.pathsep.join(map(str, [*path, ROOT]))
        return subprocess.Popen(
            [*command, *LOOPBACK, *self.options, *options],
            env=os.environ | {"PYTHONPATH": search, "OMP_NUM_THREADS": "1"},
            cwd=self.folder,
            stderr=subprocess.DEVNULL,
        )

    @property
    def address(self):
        deadline = time.monotonic() + 60
        while True:
            try:
                return json.loads(self.file.read_text())["address"]
            except (OSError, ValueError):
                assert time.monotonic() < deadline, "the scheduler did not start"
                time.sleep(0.02)

    def add_worker(self, threads=1, path=()):
        options = ["--nthreads", str(threads), "--no-nanny", "--local-directory", str(self.folder)]
        self.workers.append(self._start("worker", options, path))
        return self.workers[-1]

    def living(self):
        return [worker for worker in self.workers if worker.poll() is None]

    def close(self):
        for process in [*self.workers, self.scheduler]:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def deploy(tmp_path_factory):
    """Start a scheduler with no workers yet. All that was started ends with the module."""
    started = []

    def start(options=(), path=()):
        started.append(Deployment(tmp_path_factory.mktemp("dask"), options, path))
        return started[-1]

    yield start
    for deployment in started:
        deployment.close()


@pytest.fixture
def python(tmp_path):
    """Start a script in a process and a session of its own, as a terminal would."""
    started = []

    def start(source):
        (tmp_path / "script.py").write_text(source)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        command = [sys.executable, "script.py"]
        started.append(
            subprocess.Popen(
                command, cwd=tmp_path, env=environment, start_new_session=True, **pipes
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
