"""Columns that are kept in the names of folders, as in `sales/year=2024/part-0.parquet`."""

from __future__ import annotations

import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from skel.tables.frames import Frame, split_columns
from skel.tables.levels import MISSING, Coded
from skel.tables.partitioned.pieces import Piece
from skel.tables.schema import Schema

_NULL = "__HIVE_DEFAULT_PARTITION__"
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]*")


@dataclass(frozen=True)
class KeyedPiece(Piece):
    """Another piece, with a categorical column for each key before its own columns."""

    inner: Piece
    keys: dict[str, str]

    @property
    def memory_needed(self) -> int:
        return self.inner.memory_needed

    def read(self, schema: Schema | None) -> Frame | None:
        named = {
            option: [name for name in getattr(self.options, option) if name not in self.keys]
            for option in ("ignore", "numeric", "categorical", "date")
        }
        if (rows := self.inner.with_options(**named).read(schema)) is None:
            return None
        frame = split_columns(rows)
        names = [name for name in self.keys if name not in (*frame.names, *self.options.ignore)]
        columns = [_constant(self.keys[name], frame.n_rows) for name in names]
        return frame._replace(names=names + frame.names, columns=columns + frame.columns)

    def as_file(self) -> AbstractContextManager[Path]:
        return self.inner.as_file()

    def locate(self, message: str) -> str:
        return self.inner.locate(message)


def with_keys(piece: Piece, source: Path) -> Piece:
    """Add the keys of the folders between `source`, a folder or a glob, and the piece's file."""
    folders = piece.path.parent.parts
    pairs = (name.split("=", 1) for name in folders if "=" in name and name not in source.parts)
    keys = {unquote(name): unquote(value) for name, value in pairs}
    return KeyedPiece(piece.path, piece.options, piece.n_bytes, piece, keys) if keys else piece


def _constant(text: str, n_rows: int) -> Coded:
    if text in (_NULL, ""):
        return Coded(np.full(n_rows, MISSING, np.int8), ())
    return Coded(np.zeros(n_rows, np.int8), (int(text) if _WHOLE_NUMBER.fullmatch(text) else text,))
