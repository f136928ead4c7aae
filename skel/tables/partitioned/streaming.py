"""Work through files a piece at a time, in order and in bounded memory."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

import skel
from skel.tables.encoding import Table, Unseen, encode_as, holding_unseen
from skel.tables.files import FileError
from skel.tables.frames import Frame, split_columns
from skel.tables.partitioned.files import TableFiles, open_table
from skel.tables.partitioned.parts import Notes, located
from skel.tables.partitioned.pieces import Piece
from skel.tables.schema import Level, Schema

Result = TypeVar("Result")

PIECE_BYTES = 1 << 24
_MOST_UNSEEN_LEVELS = 10_000  # that are told apart in one column


def stream_pieces(pieces: Sequence[Piece], work: Callable[[Piece], Result]) -> Iterator[Result]:
    """Yield `work(piece)` for each, and pass its warnings on. A lone piece stays in the caller."""
    farm = skel.farm(score_piece, batch=1, using={"work": skel.share(work)})
    results = farm.stream(pieces) if len(pieces) > 1 else (score_piece(p, work) for p in pieces)
    notes = Notes()
    for result, own in results:
        notes.add(own)
        yield result
    notes.close()


def score_piece(piece: Piece, work: Callable[[Piece], Result]) -> tuple[Result, list[str]]:
    with located(piece.locate) as notes:
        return work(piece), notes


class TableStream:
    """Files whose pieces are encoded as a model's `schema` says, and handed to a function."""

    def __init__(
        self, source: str | PathLike[str], schema: Schema, more_kinds: Schema = ()
    ) -> None:
        """`more_kinds` are columns that the function reads from the frame, such as a target."""
        files = source if isinstance(source, TableFiles) else open_table(source)
        files = TableFiles(files.path, files.options.for_schema(schema))
        self.files, self.pieces = files, files.pieces(most_bytes=PIECE_BYTES)
        self.schema, self.kinds = schema, schema + more_kinds
        self.unseen: Unseen = {}

    def check(self, work: Callable[[Frame, Table], Any]) -> None:
        """Try the first piece, so that a wrong file is refused before a long fit."""
        on_rows = functools.partial(_on_table, self.schema, work)
        for piece in self.pieces[:1]:
            score_piece(piece, functools.partial(_on_rows, self.kinds, on_rows))

    def map_rows(
        self, work: Callable[[Any], Result], progress: Callable[[float], None] | None = None
    ) -> Iterator[Result]:
        """Yield `work(rows)` for each piece with rows, and then warn of all the unseen levels."""
        self.unseen, is_empty = {}, True
        results = stream_pieces(self.pieces, functools.partial(_on_rows, self.kinds, work))
        for count, done in enumerate(results, 1):
            if progress is not None:
                progress(count / len(self.pieces))
            if done is not None:
                is_empty, (result, unseen) = False, done
                for name, rows in unseen.items():
                    add_counts(self.unseen.setdefault(name, {}), rows)
                yield result
        if is_empty:
            raise FileError(f"{self.files.path}: the table has no rows")
        Table(self.schema, [], 0, self.unseen).report_unseen()

    def map(
        self,
        work: Callable[[Frame, Table], Result],
        progress: Callable[[float], None] | None = None,
    ) -> Iterator[Result]:
        """Do as `map_rows` does, with each piece as a frame and as an encoded table."""
        return self.map_rows(functools.partial(_on_table, self.schema, work), progress)

    def whole(self) -> Table:
        """Join all the pieces, once they are encoded."""
        columns = [np.concatenate(parts) for parts in zip(*self.map(_columns), strict=True)]
        return Table(self.schema, columns, len(columns[0]), self.unseen)


def _on_rows(
    kinds: Schema, work: Callable[[Any], Result], piece: Piece
) -> tuple[Result, Unseen] | None:
    rows = piece.read(kinds or None)  # a linear model of an array has no schema
    with holding_unseen() as unseen:
        return None if rows is None else (work(rows), unseen)


def _on_table(schema: Schema, work: Callable[[Frame, Table], Result], rows: Any) -> Result:
    frame = split_columns(rows)
    table = encode_as(frame, schema)
    table.report_unseen()
    return work(frame, table)


def _columns(_: Frame, table: Table) -> list[NDArray[Any]]:
    return table.columns


def add_counts(total: dict[Level, int], more: dict[Level, int]) -> None:
    """Add rows by level. Past a limit, new levels are counted as one, lest they fill memory."""
    for level, rows in more.items():
        key = level if level in total or len(total) < _MOST_UNSEEN_LEVELS else "(others)"
        total[key] = total.get(key, 0) + rows
