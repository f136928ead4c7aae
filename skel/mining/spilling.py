"""A command's own local cluster, whose workers spill to disk."""

from __future__ import annotations

import argparse
import re
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import skel
from skel.runtime.pool import usable_cores
from skel.tables.memory import free_memory, size_text
from skel.tables.problems import DataError

LEAST_LIMIT = 500_000_000  # Python, the libraries and the kernels take half of this
_DASKS_SHARE = 0.6
_AMPLE_LIMIT = 1_000_000_000
_SHARE_FOR_WORKERS = 0.7  # of the free memory; the caller needs the rest
_SPILLED_PER_BYTE = 3  # the encoded table, and a learner's own forms of it
_SIZE = re.compile(r"(\d+\.?\d*|\.\d+) ?([KMGT])(I?)B?")


def size(text: str) -> int:
    """Read a size in bytes.

    >>> size("1.5GB"), size("512 MiB")
    (1500000000, 536870912)
    """
    if not (found := _SIZE.fullmatch(text.strip().upper())):
        raise argparse.ArgumentTypeError(f"expected a size such as 2GB or 800MB, not {text!r}")
    return int(float(found[1]) * (1024 if found[3] else 1000) ** (1 + "KMGT".index(found[2])))


def limit_that_fits(workers: int | None) -> tuple[int, int]:
    """Choose a number of workers, and a limit for each, from the memory that is free."""
    room = int(_SHARE_FOR_WORKERS * free_memory())
    workers = max(1, min(workers or usable_cores(), room // _AMPLE_LIMIT))
    if room < LEAST_LIMIT:
        raise DataError(
            f"a table that spills to disk needs {size_text(LEAST_LIMIT / _SHARE_FOR_WORKERS)} of "
            f"memory, and {size_text(free_memory())} is free"
        )
    return workers, room // workers


@contextmanager
def spilling(workers: int | None, limit: int) -> Iterator[None]:
    """Run on workers of `limit` bytes each. All that they write goes when the block ends."""
    if limit < LEAST_LIMIT:
        raise DataError(
            f"each worker needs at least {size_text(LEAST_LIMIT)}, and --memory-limit gives it "
            f"{size_text(limit)}"
        )
    workers = workers or max(1, min(usable_cores(), free_memory() // limit))
    with (
        _ending_cleanly(),
        _spilling_early(limit),
        tempfile.TemporaryDirectory(prefix="skel-spill-") as folder,
        skel.processes(workers, memory_limit=limit, local_directory=folder, env={"TMPDIR": folder}),
    ):
        try:
            yield
        except skel.WorkerDied as error:
            raise DataError(
                f"a worker needs more than the {size_text(limit)} of --memory-limit; try "
                f"{size_text(2 * limit)} ({error})"
            ) from error


def require_disk(n_bytes: int, limit: int) -> None:
    """Refuse a table of `n_bytes` for which the temporary folder has no room."""
    needed, folder = _SPILLED_PER_BYTE * n_bytes - limit // 2, tempfile.gettempdir()
    if needed > (free := shutil.disk_usage(folder).free):
        raise DataError(
            f"the table needs about {size_text(needed)} of disk to spill to, and {folder} has "
            f"{size_text(free)} free; set TMPDIR to a folder with more"
        )


def _spilling_early(limit: int) -> Any:
    """Dask keeps blocks in 60% of the limit, which is too much where Python takes half of it."""
    import dask

    share = min(_DASKS_SHARE, 0.1 + 1 - LEAST_LIMIT / limit)
    return dask.config.set({"distributed.worker.memory.target": share})


@contextmanager
def _ending_cleanly() -> Iterator[None]:
    """Turn the signal that `kill` and `timeout` send into an exit that runs the clean-up."""

    def leave(number: int, _: Any) -> None:
        raise SystemExit(128 + number)

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
