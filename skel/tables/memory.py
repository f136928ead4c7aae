"""Whether a table fits in this machine's memory."""

from __future__ import annotations

import contextlib
import threading
from pathlib import Path

from skel.tables.problems import DataError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_ALWAYS_FITS = 1 << 26
_BYTES_PER_DENSE_CELL = 24


class TooLarge(MemoryError):
    """The work needs more memory than one process can have."""

    def __init__(self, needed: float, free: int) -> None:
        super().__init__(needed, free)
        self.needed, self.free = needed, free

    def __str__(self) -> str:
        return (
            f"the table needs about {size_text(self.needed)} of memory, and "
            f"{size_text(self.free)} is free; fit it inside `with skel.processes():`, whose "
            "workers spill to disk"
        )


class Budget:
    """Counts the memory that a table will need as its parts are read, on any thread."""

    def __init__(self) -> None:
        self._free = free_memory()
        self._used = self._share = 0.0
        self._lock = threading.Lock()

    def charge(self, n_bytes: float, share: float, is_share_known: bool) -> None:
        """Add a part that is so much of the table. Raise as soon as the whole cannot fit."""
        with self._lock:
            self._used += n_bytes
            self._share += share
            whole = self._used / min(self._share or 1.0, 1.0)
            if (whole if is_share_known else self._used) > self._free:
                raise TooLarge(whole, self._free)


def free_memory() -> int:
    """The bytes that this process could still take, within its container's limit too."""
    import psutil

    free: int = psutil.virtual_memory().available
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            free = min(free, int(Path(path).read_text()) - psutil.Process().memory_info().rss)
    return max(free, 0)


def fits_in_memory(n_bytes: float) -> bool:
    return n_bytes <= _ALWAYS_FITS or n_bytes <= free_memory()


def require_dense_room(n_rows: int, n_columns: int) -> None:
    """Refuse a sparse file that would not fit with its zeros written out."""
    if not fits_in_memory(needed := _BYTES_PER_DENSE_CELL * n_rows * n_columns):
        raise DataError(
            f"with its zeros, a table of {n_rows:,} rows and {n_columns:,} columns needs about "
            f"{size_text(needed)} of memory, and {size_text(free_memory())} is free"
        )


def size_text(n_bytes: float) -> str:
    """Write a size as `--memory-limit` takes it.

    >>> size_text(2.24e9), size_text(350e6)
    ('2.2 GB', '350 MB')
    """
    if n_bytes >= 1e9:
        return f"{n_bytes / 1e9:,.1f} GB"
    return f"{n_bytes / 1e6:.0f} MB" if n_bytes >= 1e6 else f"{n_bytes / 1e3:.0f} kB"
