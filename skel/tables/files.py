"""What every reader does with a file."""

from __future__ import annotations

import codecs
import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np

from skel.tables.problems import DataError

# UTF-8. Search it with `holds`, since `in` would go through a map byte by byte.
Text = bytes | mmap.mmap

_BYTES_WORTH_MAPPING = 1 << 22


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


def read_utf8(path: Path, encoding: str) -> Text:
    """Return a text file's content as UTF-8, with no byte-order mark."""
    with path.open("rb") as file:
        large = path.stat().st_size > _BYTES_WORTH_MAPPING
        data: Text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if large else file.read()
    if encoding == "utf-8" and np.frombuffer(data, np.uint8).max(initial=0) < 128:
        return data  # decoding and copying would take half as long again as parsing
    try:
        return str(data, encoding).encode().removeprefix(codecs.BOM_UTF8)
    except LookupError:
        raise DataError(f"there is no encoding called {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(
            f"line {line} is not {encoding} text; if this is a text file, name its encoding, "
            "as in --encoding cp1252 or --encoding utf-16"
        ) from None


def holds(data: Text, part: bytes) -> bool:
    return data.find(part, 0) >= 0


def with_line_feeds(data: Text) -> bytes:
    return data[:].replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def line_blocks(data: Text, n_bytes: int) -> Iterator[tuple[int, int, int]]:
    """Cut text between lines. Yield the start, the end and the first line number of each block."""
    start, line = 0, 1
    while start < len(data):
        end = data.find(b"\n", start + n_bytes) + 1 or len(data)
        yield start, end, line
        start, line = end, line + data[start:end].count(b"\n")
