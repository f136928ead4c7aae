"""Room in a worker's memory for a task that is about to need it."""

from __future__ import annotations

import sys


def make_room(nbytes: int) -> None:
    """Inside a task on Dask, spill stored blocks until the worker can take `nbytes` more.

    Dask spills by itself, but looks only ten times a second, and ends a worker that has outrun its
    limit meanwhile. Anywhere else this does nothing.
    """
    if "distributed" in sys.modules:
        from skel.runtime.dask import memory

        memory.make_room(nbytes)
