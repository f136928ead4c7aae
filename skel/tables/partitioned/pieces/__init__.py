"""Runs of rows in a file, each of which a worker can read alone."""

from __future__ import annotations

import re
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from skel.tables.options import ReadOptions
from skel.tables.reading import read_table
from skel.tables.schema import Schema


@dataclass(frozen=True)
class Piece:
    """A whole file. Its subclasses are parts of one."""

    path: Path
    options: ReadOptions
    n_bytes: int  # its share of the source's size

    @property
    def memory_needed(self) -> int:
        """Roughly the most bytes in use while it is read and encoded."""
        return 6 * self.n_bytes

    def read(self, schema: Schema | None) -> Any:
        """Return the rows as any table that `encode` takes, or None if there are none."""
        with self.as_file() as path:
            return read_table(path, schema=schema, **vars(self.options))

    def as_file(self) -> AbstractContextManager[Path]:
        """Give a file that holds this piece alone."""
        return nullcontext(self.path)

    def locate(self, message: str) -> str:
        """Reword a message about this piece, so that it points into the file."""
        return message if message.startswith(str(self.path)) else f"{self.path}: {message}"

    def with_options(self, **changes: Any) -> Piece:
        return replace(self, options=replace(self.options, **changes))


def renumbered(message: str, unit: str, by: int, above: int = 0) -> str:
    """Add to each number of a line or row that is past `above`.

    >>> renumbered("line 3 is not as on line 1", "line", 100, above=1)
    'line 103 is not as on line 1'
    """

    def shift(found: re.Match[str]) -> str:
        return f"{unit} {int(found[1]) + by}" if int(found[1]) > above else found[0]

    return re.sub(rf"\b{unit} (\d+)\b", shift, message)
