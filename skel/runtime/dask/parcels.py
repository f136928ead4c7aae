"""How values cross between processes.

Dask only ever sees parcels of bytes. So it cannot unpack or merge users' values, the scheduler
needs none of their modules, and a value that a worker cannot load fails its task, not the worker.
"""

from __future__ import annotations

import contextlib
import io
import pickle
import threading
import traceback
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import cloudpickle
import numpy as np
from dask.sizeof import sizeof
from tblib import pickling_support

from skel.runtime.failures import Raised, RemoteError
from skel.store.shared import Shared

_ALIGNMENT = 16
_IN_BAND_BYTES = 1 << 15  # a smaller array is cheaper to copy than to send as a frame of its own

_handles: ContextVar[Sequence[Shared[Any]]] = ContextVar("skel.handles")


class Parcel:
    """A value, its pickle, or both. Each is made from the other when it is first needed."""

    seconds = 0.0  # that it took to make, until a task has reported them

    def __init__(self, frames: list[Any] | None, handle: Shared[Any] | None, nbytes: int) -> None:
        self._frames = frames
        self._handle = handle
        self._opening = threading.Lock()
        self.nbytes = nbytes

    def handle(self, handles: Sequence[Shared[Any]] = ()) -> Shared[Any]:
        """Give the value's handle. `handles` is the table that it was packed with."""
        with self._opening:
            if self._handle is None:
                self._handle = Shared(self.open(handles))
        if type(self._handle.view) is Raised:
            raise self._handle.view.error
        return self._handle

    def open(self, handles: Sequence[Shared[Any]] = ()) -> Any:
        """Give a value of the opener's own, whose arrays are as writable as they were."""
        assert self._frames is not None
        if not all(map(_is_usable, self._frames[1:])):
            # Copy every frame: they may be slices of one allocation, which any of them would keep.
            self._frames = [np.frombuffer(frame, np.uint8).copy() for frame in self._frames]
        token = _handles.set(handles)
        try:
            return pickle.loads(self._frames[0], buffers=self._frames[1:])
        finally:
            _handles.reset(token)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        frames = self._frames or pack(self._handle.view)._frames  # type: ignore[union-attr]
        wrap = pickle.PickleBuffer if protocol >= 5 else bytes
        return Parcel, ([wrap(frame) for frame in frames or ()], None, self.nbytes)


sizeof.register(Parcel)(lambda parcel: parcel.nbytes)  # Dask spills by this


def pack(value: Any, handles: list[Shared[Any]] | None = None, *, grow: bool = False) -> Parcel:
    """Pickle a value. A handle in the table `handles` travels as its index there.

    Any other handle is added to the table if `grow`, and else travels with its value.
    """
    file, buffers = io.BytesIO(), list[Any]()
    _Pickler(file, buffers, [] if handles is None else handles, grow).dump(value)
    frames = [file.getvalue(), *buffers]
    return Parcel(frames, None, sum(map(len, frames)))


class _Pickler(cloudpickle.Pickler):
    def __init__(
        self, file: io.BytesIO, buffers: list[Any], handles: list[Shared[Any]], grow: bool
    ) -> None:
        def in_band(buffer: pickle.PickleBuffer) -> bool:
            if len(buffer.raw()) >= _IN_BAND_BYTES:
                buffers.append(buffer.raw())
                return False
            return True

        super().__init__(file, protocol=5, buffer_callback=in_band)
        self._handles, self._grow = handles, grow
        self._indices = {handle: index for index, handle in enumerate(handles)}

    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray:
            if value.flags.forc or value.dtype.hasobject:
                return NotImplemented
            packed = value.copy()  # numpy's own way copies twice, and loses the flag
            packed.flags.writeable = value.flags.writeable
            return packed.__reduce_ex__(5)
        if isinstance(value, Shared):
            if self._grow and value not in self._indices:
                self._indices[value] = len(self._handles)
                self._handles.append(value)
            if value in self._indices:
                return _handle_at, (self._indices[value],)
        if type(value) is Raised:
            return _revive, _remains(value.error)
        return super().reducer_override(value)


def _handle_at(index: int) -> Shared[Any]:
    return _handles.get()[index]


def _is_usable(frame: Any) -> bool:
    """Dask's frames start anywhere, and numba assumes that arrays do not."""
    data = np.frombuffer(frame, np.uint8)
    return data.flags.writeable and not data.ctypes.data % _ALIGNMENT


def _remains(error: BaseException) -> tuple[Any, ...]:
    """Pickle an error whole and in pieces, since either process may fail on the whole."""
    whole = kind = b""
    with contextlib.suppress(Exception):
        kind = cloudpickle.dumps(type(error))
        pickling_support.install(error)  # keeps the traceback and the causes
        whole = cloudpickle.dumps(error)
    described = traceback.TracebackException.from_exception(error)
    notes = [str(note) for note in getattr(error, "__notes__", ())]
    return whole, kind, type(error).__qualname__, str(described), notes, "".join(described.format())


def _revive(
    whole: bytes, kind: bytes, name: str, message: str, notes: list[str], text: str
) -> Raised:
    with contextlib.suppress(Exception):
        return Raised(pickle.loads(whole))
    error: BaseException = RemoteError(f"{name}: {message}")
    with contextlib.suppress(Exception):
        bare = (cls := pickle.loads(kind)).__new__(cls, message)
        if str(bare) in (message, repr(message)):  # it can speak without its attributes
            error = bare
    vars(error)["__notes__"] = notes
    object.__setattr__(error, "__cause__", RemoteError(f"on the worker:\n{text}"))
    return Raised(error)
