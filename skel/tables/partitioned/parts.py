"""What a worker makes of one piece: its rows, encoded in their own terms, and a survey of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from skel.runtime.room import make_room
from skel.tables.contents import as_coded, as_numbers
from skel.tables.encoding import Table, encode
from skel.tables.files import FileError
from skel.tables.frames import Frame, single_column, split_columns, values_of
from skel.tables.memory import Budget
from skel.tables.partitioned.pieces import Piece
from skel.tables.problems import (
    DataError,
    collecting_warnings,
    require_attributes,
    require_columns,
    warn,
)
from skel.tables.schema import Column, Schema
from skel.tables.targets import check_weights, encode_classes, weightless_note

_MOST_DISTINCT_LEVELS = 5_000_000
_MOST_NOTES = 10


class Block(NamedTuple):
    """Rows as the learners take them."""

    columns: list[NDArray[Any]]
    target: NDArray[Any]  # class codes or numbers
    weights: NDArray[np.float64] | None


class Survey(NamedTuple):
    """All that the caller learns of a part."""

    place: str
    notes: list[str]
    n_rows: int = 0
    schema: Schema = ()
    target: Column = Column("")
    n_missing: tuple[int, ...] = ()
    dtypes: tuple[np.dtype, ...] = ()
    weights: tuple[float, float, float] | None = None  # least, greatest and total


class Part(NamedTuple):
    survey: Survey
    rows: Block | None = None


@dataclass(frozen=True)
class Request:
    """What a learner wants of a table."""

    classes: bool  # whether the target must hold classes; if not, it is read as any column is
    bytes_per_cell: float  # that the learner needs to fit the table in one process
    keep_weightless: bool = False  # whether rows of weight zero stay


@dataclass(frozen=True)
class Encoder:
    request: Request
    n_parts: int
    budget: Budget | None  # None on a cluster, whose workers spill
    target: str | None = None  # columns, unless the values come apart; by default the last
    weights: str | None = None
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()

    def read_piece(self, piece: Piece, share: float) -> Part:
        make_room(piece.memory_needed)
        with located(piece.locate) as notes:
            frame = piece.read(None)
            part = self._encode(str(piece.path), notes, frame, None, None)
        del frame
        pa.default_memory_pool().release_unused()  # or Dask takes it for memory in use
        return self._charged(part, share, is_share_known=True)

    def read_partition(self, index: int, X: Any, y: Any, weights: Any) -> Part:
        place = f"partition {index}"
        with located(lambda message: f"{place}: {message}") as notes:
            part = self._encode(place, notes, X, y, weights)
        return self._charged(part, 1 / self.n_parts, is_share_known=False)

    def _encode(self, place: str, notes: list[str], X: Any, y: Any, weights: Any) -> Part:
        if X is None or not len(X):
            return Part(Survey(place, notes))
        frame, y, weights = self._split(split_columns(X), y, weights)
        rows = None
        if weights is not None:
            weights = _checked_weights(weights, frame.n_rows)
            if not (self.request.keep_weightless or weights.all()):
                rows = np.flatnonzero(weights)
                if self.weights:
                    warn(weightless_note(len(weights) - len(rows)))
                weights = weights[rows]
            if not len(weights):
                return Part(Survey(place, notes))
        table = encode(frame, rows=rows)
        self._refuse_identifiers(table)
        if self.request.classes:
            target, values = encode_classes(y, frame.n_rows, rows=rows)
        else:
            name, found = single_column(y, "y")
            (target,), (values,), *_ = encode(Frame([name], [found], frame.n_rows, True), rows=rows)
        spread = None if weights is None else (weights.min(), weights.max(), weights.sum())
        dtypes = tuple(column.dtype for column in table.columns)
        facts = table.n_rows, table.schema, target, tuple(table.n_missing()), dtypes, spread
        return Part(Survey(place, notes, *facts), Block(table.columns, values, weights))

    def _split(self, frame: Frame, y: Any, weights: Any) -> tuple[Frame, Any, Any]:
        columns = dict(zip(frame.names, frame.columns, strict=True))
        require_columns([name for name in (self.target, self.weights) if name], frame.names)
        for names, convert in ((self.categorical, as_coded), (self.numeric, as_numbers)):
            for name in columns.keys() & names:
                columns[name] = convert(name, values_of(columns[name]))
        if self.weights:
            weights = columns.pop(self.weights)
        if y is None:
            name = self.target or next(reversed(columns))
            y = Frame([name], [columns.pop(name)], frame.n_rows, named=True)
        require_attributes(len(columns))
        return frame._replace(names=list(columns), columns=list(columns.values())), y, weights

    def _refuse_identifiers(self, table: Table) -> None:
        """The caller holds every level, so levels that are as many as the rows would fill it."""
        for column in table.schema if self.budget is None else ():
            n_levels = len(column.levels)
            if 2 * n_levels > table.n_rows and n_levels * self.n_parts > _MOST_DISTINCT_LEVELS:
                raise DataError(
                    f"column {column.name!r} has {n_levels:,} levels in {table.n_rows:,} rows, "
                    f"and the limit for a whole table is {_MOST_DISTINCT_LEVELS:,}: if it is an "
                    "ID, leave it out (--ignore)"
                )

    def _charged(self, part: Part, share: float, is_share_known: bool) -> Part:
        if self.budget is not None:
            n_cells = part.survey.n_rows * (len(part.survey.schema) + 1)
            self.budget.charge(n_cells * self.request.bytes_per_cell, share, is_share_known)
        return part


class Notes:
    """Passes the workers' warnings on in the caller: each once, and not too many."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def add(self, notes: list[str]) -> None:
        for note in notes:
            if note not in self._seen and len(self._seen) < _MOST_NOTES:
                warn(note)
            self._seen.add(note)

    def close(self) -> None:
        if len(self._seen) > _MOST_NOTES:
            warn(f"there are {len(self._seen) - _MOST_NOTES:,} more such notes")


@contextmanager
def located(locate: Callable[[str], str]) -> Iterator[list[str]]:
    """Make errors say where they are. Warnings go to a list, as a worker cannot show them."""
    try:
        with collecting_warnings() as notes:
            yield notes
    except DataError as error:
        raise FileError(locate(str(error))) from None
    notes[:] = map(locate, notes)


def survey(part: Part) -> Survey:
    return part.survey


def _checked_weights(weights: Any, n_rows: int) -> NDArray[np.float64]:
    """One part's weights may all be zero."""
    if not np.isscalar(weights):
        weights = as_numbers(*single_column(weights, "sample_weight"))
    return check_weights(weights, n_rows) if np.any(weights) else np.zeros(n_rows)
