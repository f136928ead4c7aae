"""What every reader does with a file."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from skel.tables.problems import DataError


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


def read_utf8(path: Path, encoding: str) -> bytes:
    """Return a text file's content as UTF-8, with no byte-order mark."""
    try:
        return path.read_bytes().decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
    except LookupError:
        raise DataError(f"there is no encoding called {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(
            f"line {line} is not {encoding} text; if this is a text file, name its encoding, "
            "as in --encoding cp1252 or --encoding utf-16"
        ) from None
