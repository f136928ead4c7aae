"""A file's bytes, whether it is plain, compressed, a pipe or standard input."""

from __future__ import annotations

import bz2
import io
import lzma
import mmap
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO

from isal import igzip, isal_zlib

from skel.tables.memory import free_memory, size_text
from skel.tables.problems import DataError, counted

STANDARD_INPUT = Path("-")
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip")

_BYTES_WORTH_MAPPING = 1 << 22
_CHUNK_BYTES = 1 << 18  # which stay in the cache between unpacking and copying
_SURELY_FITS = 1 << 24
_HEAD_BYTES = 1 << 16
_SHARE_OF_MEMORY = 1 / 3  # that unpacked bytes may take, since parsing them takes as much again
_BROKEN: tuple[Any, ...] = (
    OSError,
    EOFError,
    RuntimeError,
    lzma.LZMAError,
    zlib.error,
    isal_zlib.error,
    zipfile.BadZipFile,
)

_kept: ContextVar[dict[Path, bytes]] = ContextVar("skel.streams")


@contextmanager
def keeping_streams() -> Iterator[None]:
    """Let a pipe be read more than once within the block."""
    token = _kept.set(_kept.get({}))
    try:
        yield
    finally:
        _kept.reset(token)


def is_stream(path: Path) -> bool:
    """Tell whether `path` gives its bytes only once, and only to this process."""
    return path == STANDARD_INPUT or path.is_fifo() or path.is_char_device()


def plain_name(path: Path) -> Path:
    """Give the name that a file had before it was compressed."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED_SUFFIXES else path


def is_plain_file(path: Path) -> bool:
    """Tell whether any part of the content can be read alone."""
    if is_stream(path):
        return False
    with path.open("rb") as file:
        return _unpacker(path, file) is None


def read_head(path: Path) -> bytes:
    with unpacked(path) as stream:
        return stream.read(_HEAD_BYTES)


def read_bytes(path: Path) -> bytes | mmap.mmap:
    if is_plain_file(path):
        with path.open("rb") as file:
            large = os.fstat(file.fileno()).st_size > _BYTES_WORTH_MAPPING
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if large else file.read()
    with unpacked(path) as stream:
        return _whole(stream)


def _whole(stream: BinaryIO) -> bytes:
    content, most = io.BytesIO(), None
    while chunk := stream.read(_CHUNK_BYTES):
        content.write(chunk)
        if content.tell() >= _SURELY_FITS:
            most = most or _SHARE_OF_MEMORY * free_memory()
            if content.tell() > most:
                raise DataError(
                    f"the content is over {size_text(most)}, too much to hold in memory; save it "
                    "as a plain file, which is read a piece at a time"
                )
    return content.getvalue()


def _opened(path: Path) -> BinaryIO:
    if not is_stream(path):
        return path.open("rb")
    kept = _kept.get({})
    if path == STANDARD_INPUT and path not in kept:
        if sys.stdin is None or sys.stdin.isatty():
            raise DataError("nothing is piped to standard input")
        kept[path] = _whole(sys.stdin.buffer)
    elif path not in kept:
        with path.open("rb") as stream:
            kept[path] = _whole(stream)
    return io.BytesIO(kept[path])


@contextmanager
def unpacked(path: Path) -> Iterator[BinaryIO]:
    with _opened(path) as file:
        if (unpack := _unpacker(path, file)) is None:
            yield file
            return
        try:
            with unpack(file) as stream:
                yield stream
        except _BROKEN as error:
            raise DataError(f"cannot unpack this file, which may be cut short: {error}") from None


def _unpacker(path: Path, file: BinaryIO) -> Callable[[BinaryIO], Any] | None:
    start = file.read(10)
    file.seek(0)
    if start.startswith(b"PK") and path.suffix.lower() == ".zip":  # a workbook starts so too
        return _only_member
    if start.startswith(b"BZh") and start.endswith(b"1AY&SY"):
        return bz2.open
    return next((unpack for mark, unpack in _UNPACKERS.items() if start.startswith(mark)), None)


def _only_member(file: BinaryIO) -> Any:
    archive = zipfile.ZipFile(file)
    names = [n for n in archive.namelist() if not (n.endswith("/") or n.startswith("__MACOSX/"))]
    if len(names) != 1:
        raise DataError(f"the archive holds {counted(len(names), 'file')}, not one; unpack it")
    return archive.open(names[0])


def _zstandard(file: BinaryIO) -> Any:
    import pyarrow as pa

    return pa.CompressedInputStream(file, "zstd")


_UNPACKERS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": igzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": _zstandard,
}
