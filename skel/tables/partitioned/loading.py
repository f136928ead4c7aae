"""From any source in parts to a `PartitionedTable`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import skel
from skel.store.blocks import OnBlock
from skel.store.shared import Recipe
from skel.tables.memory import Budget
from skel.tables.partitioned.files import TableFiles, open_table
from skel.tables.partitioned.parts import Encoder, Notes, Request, Survey, survey
from skel.tables.partitioned.pieces import Piece
from skel.tables.partitioned.table import PartitionedTable
from skel.tables.partitioned.vocabulary import (
    disputed,
    refuse_stray_words,
    require_dates_throughout,
    require_same_columns,
    usual_spellings,
)
from skel.tables.problems import DataError

_Reader = Callable[[tuple[str, ...]], skel.Blocks]  # from the columns that must be categories


def load(X: Any, y: Any, weights: Any, request: Request) -> PartitionedTable:
    """Read and encode a table on the current runtime's workers.

    `y` and `weights` name columns or, beside a Dask collection, may be the values themselves.
    Off a cluster, this raises `TooLarge` as soon as the table is seen not to fit.
    """
    files = None
    if hasattr(X, "__dask_graph__"):
        from skel.tables.partitioned.dask_frames import unordered_levels

        read, unordered = _dask_reader(X, y, weights, request), unordered_levels(X, y)
    else:
        files = X if isinstance(X, TableFiles) else open_table(X)
        read, unordered = _file_reader(files, y, weights, request), []
    parts, surveys = _surveyed(read(()), weights)
    if names := disputed(surveys):
        refuse_stray_words(parts, names)
    if names := names + _disputed_target(surveys):
        # Numbers have lost their spelling, such as a leading zero, so the text is read again.
        del parts
        parts, surveys = _surveyed(read(tuple(names)), weights)
    spellings = {}
    if files is not None and not files.options.keep_case:
        spellings = usual_spellings(surveys, files.path)
    notes = Notes()
    for each in surveys:
        notes.add(each.notes)
    notes.close()
    return PartitionedTable.of(parts, surveys, unordered, spellings)


def _surveyed(parts: skel.Blocks, weights: Any) -> tuple[skel.Blocks, list[Survey]]:
    """Make the parts, and drop the empty ones."""
    surveys: list[Survey] = skel.map(survey)(parts) if len(parts) else []
    filled = [at for at, each in enumerate(surveys) if each.n_rows]
    if not filled:
        raise DataError("the table has no rows" + ("" if weights is None else " with any weight"))
    surveys = [surveys[at] for at in filled]
    require_same_columns(surveys)
    require_dates_throughout(surveys)
    return skel.Blocks.of_handles([parts.parts[at] for at in filled]), surveys


def _disputed_target(surveys: list[Survey]) -> list[str]:
    """Name the target if its classes are text in some parts and numbers in others."""
    targets = [each.target for each in surveys if each.target.levels]
    is_text = {isinstance(target.levels[0], str) for target in targets}
    return [targets[0].name] if len(is_text) > 1 else []


def _budget() -> Budget | None:
    return None if skel.current().remote else Budget()


def _file_reader(files: TableFiles, target: Any, weights: Any, request: Request) -> _Reader:
    for name, value in (("y", target), ("sample_weight", weights)):
        if not isinstance(value, str | None):
            raise TypeError(f"for a table in files, {name} must be the name of a column")
    pieces, options = files.pieces(), files.options
    total = sum(piece.n_bytes for piece in pieces) or 1

    def read(categorical: tuple[str, ...]) -> skel.Blocks:
        categorical = (*options.categorical, *categorical)
        kinds = categorical, tuple(options.numeric)
        encoder = skel.share(Encoder(request, len(pieces), _budget(), target, weights, *kinds))
        jobs = ((p.with_options(categorical=categorical), p.n_bytes / total) for p in pieces)
        return skel.Blocks(Recipe(OnBlock(_ReadPiece(*job)), (encoder,)) for job in jobs)

    return read


class _ReadPiece:
    """A piece travels inside its recipe's function, which is far cheaper than sharing it."""

    __name__ = "read_piece"

    def __init__(self, piece: Piece, share: float) -> None:
        self.piece, self.share = piece, share

    def __call__(self, encoder: Encoder) -> Any:
        return encoder.read_piece(self.piece, self.share)


def _dask_reader(X: Any, y: Any, weights: Any, request: Request) -> _Reader:
    from skel.tables.partitioned.dask_frames import Misaligned, count_partitions, read_partitions

    if y is None:
        raise DataError("fitting requires y to be passed, but the target y is None")
    names = [each if isinstance(each, str) else None for each in (y, weights)]
    values = [None if isinstance(each, str) else each for each in (y, weights)]

    def read(categorical: tuple[str, ...], in_step: bool = True) -> skel.Blocks:
        encoder = Encoder(request, count_partitions(X), _budget(), names[0], names[1], categorical)
        try:
            return read_partitions(encoder.read_partition, X, *values, in_step=in_step)
        except Misaligned:
            return read(categorical, in_step=False)

    return read
