"""What a table's columns are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Final, Literal

from skel.store.readonly import holds_no_arrays

Kind = Literal["numeric", "categorical"]
Content = Literal["numeric", "categorical", "date"]
Level = str | int | float | bool

NUMERIC: Final = "numeric"
CATEGORICAL: Final = "categorical"
DATE: Final = "date"


@holds_no_arrays
@dataclass(frozen=True)
class Column:
    """A column's name and kind. A category's code is its position in `levels`.

    To a learner a column of dates is numeric: it holds days since 1970-01-01.
    """

    name: str
    kind: Kind = NUMERIC
    levels: tuple[Level, ...] = ()
    is_date: bool = False
    missing: tuple[str, ...] = ()  # the training file's own marks for an unknown value

    @property
    def content(self) -> Content:
        """The kind as users see it."""
        return DATE if self.is_date else self.kind

    @property
    def n_levels(self) -> int | None:
        """The number of levels, or None for a numeric column."""
        return len(self.levels) if self.kind == CATEGORICAL else None

    @cached_property
    def is_plain(self) -> bool:
        """Whether it holds numbers that a learner takes as they are."""
        return self.content == NUMERIC and not self.missing

    @cached_property
    def text_codes(self) -> dict[str, int]:
        """The code of each level that is text."""
        return {level: code for code, level in enumerate(self.levels) if isinstance(level, str)}


Schema = tuple[Column, ...]


def with_marks(schema: Schema, marks: Sequence[str] | None) -> Schema:
    """Record the marks that a file was read with, lest a model later take -999 for a value."""
    return tuple(replace(column, missing=tuple(marks)) for column in schema) if marks else schema


def default_names(n_columns: int) -> list[str]:
    """Name the columns of an array, or of a file with no header."""
    return list(_default_names(n_columns))


@lru_cache(maxsize=4)
def _default_names(n_columns: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(n_columns))
