"""A large file that cannot be cut as it is, being compressed or in UTF-16, cut as a plain copy."""

from __future__ import annotations

import errno
import io
import shutil
import tempfile
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from skel.tables.formats import source_files
from skel.tables.options import ReadOptions
from skel.tables.partitioned.pieces import Piece
from skel.tables.partitioned.pieces.text import wide_encoding
from skel.tables.problems import DataError
from skel.tables.schema import Schema
from skel.tables.storage import is_plain_file, is_stream, plain_name, unpacked

_CHUNK = 1 << 20
PACKING = 8  # about how many times smaller a compressed table is


class PlainCopy:
    """A temporary file. It is removed with the caller's last piece of it, or at exit."""

    def __init__(self, original: Path, options: ReadOptions) -> None:
        folder = tempfile.mkdtemp(prefix="skel-copy-")
        remove = weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.original, self.path = original, Path(folder, plain_name(original).name)
        encoding = wide_encoding(original, options)
        self.options = replace(options, encoding=None) if encoding else options
        try:
            _write(original, self.path, encoding)
            for declarations in source_files(original, options.format)[1:]:
                shutil.copy(declarations, folder)
        except BaseException:
            remove()
            raise

    def pieces(self, cut: Callable[[Path, ReadOptions], list[Piece]]) -> list[Piece]:
        return [
            CopiedPiece(self.original, piece.options, piece.n_bytes, piece, self)
            for piece in cut(self.path, self.options)
        ]


@dataclass(frozen=True)
class CopiedPiece(Piece):
    inner: Piece
    copy: PlainCopy

    def read(self, schema: Schema | None) -> Any:
        return replace(self.inner, options=self.options).read(schema)

    def as_file(self) -> AbstractContextManager[Path]:
        return self.inner.as_file()

    def locate(self, message: str) -> str:
        return self.inner.locate(message).replace(str(self.copy.path), str(self.path))


def needs_copy(path: Path, options: ReadOptions, most_bytes: int) -> bool:
    """Tell whether a file that cannot be cut probably holds more than `most_bytes`."""
    if is_stream(path):
        return False
    if not is_plain_file(path):
        return PACKING * path.stat().st_size > most_bytes
    return path.stat().st_size > most_bytes and wide_encoding(path, options) is not None


def _write(original: Path, copy: Path, encoding: str | None) -> None:
    try:
        with copy.open("wb") as file, unpacked(original) as stream:
            source: Any = io.TextIOWrapper(stream, encoding, newline="") if encoding else stream
            while chunk := source.read(_CHUNK):
                file.write(chunk.encode() if encoding else chunk)
    except UnicodeError:
        raise DataError(f"this is not {encoding} text") from None
    except (OSError, DataError):
        if shutil.disk_usage(copy.parent).free > 4 * _CHUNK:
            raise
        message = "no room to unpack the table; set TMPDIR to a folder with more"
        raise OSError(errno.ENOSPC, message, tempfile.gettempdir()) from None
