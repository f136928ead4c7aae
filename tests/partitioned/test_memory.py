"""A table that does not fit spills or is refused, and leaves nothing behind."""

import shutil
import sys
import tempfile
import time

import psutil
import pytest
from distributed import LocalCluster

import skel
from c45 import C45Classifier
from c45.cli import main


@pytest.fixture
def rows(table):
    return table.drop(columns="score")


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder for temporary files."""
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    return tmp_path / "scratch"


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr("skel.tables.memory.free_memory", lambda: 50_000)


def left_in(folder):
    """Dask's scheduler keeps an empty folder and two empty lock files of its own."""
    return [path for path in folder.rglob("*") if "dask-scratch-space" not in str(path)]


def test_an_estimator_says_how_much_is_needed(rows, folder, dask_frame, little_memory):
    for source in (folder(rows, [200, 400], ".parquet"), dask_frame(rows, [200, 400])):
        with pytest.raises(MemoryError, match=r"needs about 120 kB .*with skel\.processes"):
            C45Classifier().fit(source, "label")


def test_the_command_spills_unasked(rows, folder, scratch, little_memory, tmp_path, capsys):
    command = ["fit", str(folder(rows, [200, 400], ".csv")), "-o", str(tmp_path / "model.json")]
    assert main([*command, "--workers", "1"]) == 0
    assert "so it will spill to disk" in capsys.readouterr().err
    assert main(["show", str(tmp_path / "model.json")]) == 0
    expected = C45Classifier().fit(rows.drop(columns="label"), rows.label)
    assert capsys.readouterr().out == expected.to_text()
    assert not left_in(scratch)


def test_a_failure_leaves_nothing(rows, folder, scratch, capsys):
    path = folder(rows, [200, 400], ".csv")
    (path / "part-5.csv").write_text("x,label\n1,up\n2\n")
    assert main(["fit", str(path), "--memory-limit", "1GB", "--workers", "1"]) == 1
    assert "part-5.csv: line 3 has 1 field" in capsys.readouterr().err
    assert not left_in(scratch)


def test_too_little_memory_is_refused_at_once(rows, folder, capsys):
    assert main(["fit", str(folder(rows, [], ".csv")), "--memory-limit", "100MB"]) == 1
    assert "needs at least 500 MB, and --memory-limit gives it 100 MB" in capsys.readouterr().err


def test_too_little_disk_is_refused(monkeypatch):
    from skel.mining.spilling import require_disk

    usage = shutil.disk_usage(".")._replace(free=10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    with pytest.raises(ValueError, match=r"needs about 5\.5 GB of disk .* 1\.0 GB free"):
        require_disk(2 * 10**9, 10**9)


@pytest.mark.timeout(60)
def test_a_full_worker_with_nothing_to_spill_goes_on():
    def fill(limit):
        """Stay between the shares of the limit at which Dask pauses a worker and ends it."""
        sys.ballast = b"x" * int(0.86 * limit - psutil.Process().memory_info().rss)
        time.sleep(0.5)

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, memory_limit=400e6, **local) as users_own,
        skel.cluster(users_own.scheduler_address),
    ):
        skel.farm(fill)(400_000_000)
        assert skel.farm(abs)(-1) == 1
