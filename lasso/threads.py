"""Keep BLAS from starting threads of its own beside the skeletons' workers."""

from __future__ import annotations

import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_lock = threading.Lock()
_users = 0
_counts_before: list[int] = []


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """The limit holds for the whole process, so the last fit to finish is the one to lift it."""
    global _users
    with _lock:
        if _users == 0:
            _counts_before[:] = [library.get_num_threads() for library in _libraries()]
            for library in _libraries():
                library.set_num_threads(1)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                for library, count in zip(_libraries(), _counts_before, strict=True):
                    library.set_num_threads(count)


@functools.cache
def _libraries() -> list[Any]:
    """threadpoolctl's own `limit` describes every library each time, a tenth of a small fit."""
    import scipy.linalg  # noqa: F401  (its own BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers
