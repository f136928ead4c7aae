"""What every reader does with a file."""

from __future__ import annotations

import codecs
import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np

from skel.tables.problems import DataError, warn
from skel.tables.storage import read_bytes

# UTF-8. Search it with `holds`, since `in` would go through a map byte by byte.
Text = bytes | mmap.mmap

_WINDOW = 1 << 17
_NAME_THE_ENCODING = "name its encoding, as in --encoding cp1250 or --encoding utf-16"


class FileError(DataError):
    """A `DataError` that already names its file."""


@contextmanager
def naming(path: str | PathLike[str]) -> Iterator[None]:
    """Put the file's name before any `DataError` that has none."""
    try:
        yield
    except FileError:
        raise
    except DataError as error:
        raise FileError(f"{path}: {error}") from None


def read_utf8(path: Path, encoding: str | None) -> Text:
    """Return a text file's content as UTF-8, with no byte-order mark."""
    data = read_bytes(path)
    if not (encoding in (None, "utf-8") and _is_utf8(data)):
        data = _decoded(path, data[:], encoding).encode()
    return data[3:] if data[:3] == codecs.BOM_UTF8 else data


def _is_utf8(data: Text) -> bool:
    """Such text needs no decoding and copying, which would take as long as parsing it."""
    import pyarrow as pa  # here, since a command that only shows a model needs none of it

    bounds = pa.py_buffer(np.array([0, len(data)], np.int64))
    try:
        pa.LargeStringArray.from_buffers(1, bounds, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _decoded(path: Path, data: bytes, encoding: str | None) -> str:
    if encoding is None:
        return _as_saved(path, data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise DataError(f"line {line} is not {encoding} text; {_NAME_THE_ENCODING}") from None


def _as_saved(path: Path, data: bytes) -> str:
    """Decode as a byte-order mark says, or else as Windows saves Western text."""
    from bs4.dammit import UnicodeDammit

    # Latin-1 takes any bytes, which keeps the library from guessing further.
    found = UnicodeDammit(data, user_encodings=["windows-1252", "latin-1"])
    if found.original_encoding == "latin-1":
        raise DataError(f"this is neither UTF-8 nor Windows-1252 text; {_NAME_THE_ENCODING}")
    if found.original_encoding == "windows-1252":
        warn(f"{path}: not UTF-8, so read as Windows-1252; if letters look wrong, pass --encoding")
    return found.unicode_markup or ""


def holds(data: Text, part: bytes) -> bool:
    """Search for one byte or two. `find` is ten times slower for two than numpy is."""
    if len(part) == 1:
        return data.find(part, 0) >= 0
    text = np.frombuffer(data, np.uint8)
    windows = (text[at : at + _WINDOW + 1] for at in range(0, len(text), _WINDOW))
    return any(((each[:-1] == part[0]) & (each[1:] == part[1])).any() for each in windows)


def with_line_feeds(data: Text) -> bytes:
    return data[:].replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def line_blocks(data: Text, n_bytes: int) -> Iterator[tuple[int, int, int]]:
    """Cut text between lines. Yield the start, the end and the first line number of each block."""
    start, line = 0, 1
    while start < len(data):
        end = data.find(b"\n", start + n_bytes) + 1 or len(data)
        yield start, end, line
        start, line = end, line + data[start:end].count(b"\n")
