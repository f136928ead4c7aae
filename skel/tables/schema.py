"""What a table's columns are."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Final, Literal

Kind = Literal["numeric", "categorical"]
Level = str | int | float | bool

NUMERIC: Final = "numeric"
CATEGORICAL: Final = "categorical"


@dataclass(frozen=True)
class Column:
    """A column's name and kind. A category's code is its position in `levels`."""

    name: str
    kind: Kind = NUMERIC
    levels: tuple[Level, ...] = ()

    @property
    def n_levels(self) -> int | None:
        """The number of levels, or None for a numeric column."""
        return len(self.levels) if self.kind == CATEGORICAL else None

    @cached_property
    def text_codes(self) -> dict[str, int]:
        """The code of each level that is text."""
        return {level: code for code, level in enumerate(self.levels) if isinstance(level, str)}


Schema = tuple[Column, ...]


def default_names(n_columns: int) -> list[str]:
    """Name the columns of an array, or of a file with no header."""
    return [f"x{position}" for position in range(n_columns)]
