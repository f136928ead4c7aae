"""A table in a folder, in the files that a glob matches, or in one large file."""

from __future__ import annotations

import errno
import functools
import glob
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import skel
from skel.tables.files import naming
from skel.tables.formats import format_of, source_files
from skel.tables.memory import fits_in_memory
from skel.tables.options import ReadOptions
from skel.tables.partitioned.pieces import Piece
from skel.tables.partitioned.pieces.copied import PACKING, PlainCopy, needs_copy
from skel.tables.partitioned.pieces.keyed import with_keys
from skel.tables.partitioned.pieces.text import is_plain_text, line_pieces, text_pieces
from skel.tables.problems import DataError, collecting_warnings, counted, quoted, warn
from skel.tables.storage import is_plain_file, is_stream, plain_name

_PARQUET = {".parquet", ".parq", ".pq"}
_TEXT = {".csv", ".tsv", ".tab", ".part", ".data"}  # Dask calls its CSV files .part
_PIECE_BYTES = 1 << 25
_MEMORY_PER_BYTE = 20  # of text, in a learner, if each cell is one digit
_PIECES_IN_MEMORY = 48  # a piece of text takes some ten times its size while it is read
_WHOLE_FILES_IN_MEMORY = 12

Cut = Callable[..., list[Piece]]  # of a path, its options and `n_bytes`


@dataclass(frozen=True)
class TableFiles:
    """A table that is read a piece at a time, when and where it is needed."""

    path: Path
    options: ReadOptions
    _copies: dict[Path, PlainCopy] = field(default_factory=dict, compare=False, repr=False)

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def is_one_file(self) -> bool:
        return is_stream(self.path) or (self.path.exists() and not self.path.is_dir())

    def files(self) -> list[Path]:
        """List the files in the order of their rows: by name, with part 2 before part 10."""
        if self.is_one_file:
            return [self.path]
        matches = [str(self.path)] if self.path.is_dir() else _matches(self.path)
        files = {file for match in map(Path, matches) for file in _files_at(match)}
        files -= {other for file in files for other in source_files(file)[1:]}
        if not files:
            raise DataError(f"{self.path} holds no Parquet or CSV file")
        return sorted(files, key=_natural_order)

    def is_small(self) -> bool:
        """Tell whether this is one text file that can be read whole and fitted in the caller."""
        if is_stream(self.path):  # no other process can read it
            return True
        if not self.is_one_file or is_parquet(self.path):
            return False
        packing = 1 if is_plain_file(self.path) else PACKING
        return fits_in_memory(_MEMORY_PER_BYTE * packing * self.path.stat().st_size)

    def pieces(self, most_bytes: int = _PIECE_BYTES, cut: Cut | None = None) -> list[Piece]:
        """Cut the files into pieces that a worker reads at ease, as their format allows."""
        memory = skel.current().memory
        n_bytes = min(most_bytes, (memory or _PIECE_BYTES * _PIECES_IN_MEMORY) // _PIECES_IN_MEMORY)
        # Other machines may not see a copy, so for them one is made only if it must be.
        most_whole = memory // _WHOLE_FILES_IN_MEMORY if memory else 2 * n_bytes
        cutting = functools.partial(cut or self._cut, n_bytes=n_bytes)
        pieces: list[Piece] = []
        for file in self.files():
            with naming(file):
                if file not in self._copies and needs_copy(file, self.options, most_whole):
                    self._copies[file] = PlainCopy(file, self.options)
                copy = self._copies.get(file)
                pieces += copy.pieces(cutting) if copy else cutting(file, self.options)
        return [with_keys(piece, self.path) for piece in pieces]

    def _cut(self, path: Path, options: ReadOptions, n_bytes: int) -> list[Piece]:
        size = 0 if is_stream(path) else path.stat().st_size
        format = format_of(path, options.format) if is_plain_file(path) else None
        if format == "parquet":
            from skel.tables.partitioned.pieces.parquet import parquet_pieces

            return parquet_pieces(path, options, 2 * n_bytes)
        if format == "c45":
            return line_pieces(path, options, n_bytes)
        is_short = self.is_one_file and size <= n_bytes
        if format != "csv" or is_short or not is_plain_text(path, options):
            return [Piece(path, options, size)]
        return text_pieces(path, options, n_bytes)


def open_table(path: str | PathLike[str], **options: Any) -> TableFiles:
    """Name a folder, a glob or one large file of Parquet or CSV rows, for an estimator's `fit`.

    Nothing is read yet. `options` are those of `read_table`, and hold for every file.
    """
    return TableFiles(Path(path), ReadOptions(**options))


def input_files(*paths: Path | None) -> list[Path]:
    """List all that is read for some files, folders and globs, which no output may replace."""
    with collecting_warnings():
        tables = [file for path in paths if path for file in open_table(path).files()]
    return [file for table in tables for file in source_files(table, "c45")]


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in _PARQUET


def _matches(pattern: Path) -> list[str]:
    matches = glob.glob(str(pattern), recursive=True)  # noqa: PTH207  (it may be absolute)
    if not matches:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(pattern))
    return matches


def _files_at(path: Path) -> list[Path]:
    """Give a file, or the tables in a folder. Names such as _SUCCESS are their writers' notes."""
    if not path.is_dir():
        return [] if path.name.startswith("_") and not _is_table(path) else [path]
    entries = [entry for entry in path.iterdir() if not entry.name.startswith((".", "_"))]
    wanted = [entry for entry in entries if entry.is_dir() or _is_table(entry)]
    if others := sorted(e.name for e in set(entries) - set(wanted) if e.suffix != ".names"):
        warn(f"{path}: left out {counted(len(others), 'file')} of another kind: {quoted(others)}")
    return [file for entry in wanted for file in _files_at(entry)]


def _is_table(path: Path) -> bool:
    return plain_name(path).suffix.lower() in _PARQUET | _TEXT


def _natural_order(path: Path) -> list[Any]:
    return [int(run) if at % 2 else run for at, run in enumerate(re.split(r"(\d+)", str(path)))]
