"""Cut a Parquet file between its row groups or, where one is too large, inside it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from skel.tables.options import ReadOptions
from skel.tables.parallel import local_workers
from skel.tables.partitioned.pieces import Piece, renumbered
from skel.tables.readers.parquet import opened, stored_kinds, typed_columns
from skel.tables.reading import as_frame
from skel.tables.schema import Schema

_BATCH_ROWS = 1 << 16
_LARGEST_GROUP = 4  # pieces' worth that is still read whole: a later run must decode all before it


@dataclass(frozen=True)
class ParquetPiece(Piece):
    groups: range
    first_row: int  # in the file
    rows: range | None = None  # within its one group, if it is not all of that

    @property
    def memory_needed(self) -> int:
        return 2 * self.n_bytes

    def read(self, schema: Schema | None) -> Any:
        with opened(self.path) as file:
            kinds = stored_kinds(self.path, file, self.options, schema)
            names = list(kinds)
            if self.rows is None:
                table = file.read_row_groups(self.groups, names, use_threads=local_workers() > 1)
            else:
                table = pa.Table.from_batches(_batches(file, self.groups, self.rows, names))
        if not table.num_rows:
            return None
        return as_frame(typed_columns(self.path, table, kinds, self.options, schema))

    def locate(self, message: str) -> str:
        return super().locate(renumbered(message, "row", self.first_row))


def parquet_pieces(path: Path, options: ReadOptions, n_bytes: int) -> list[Piece]:
    with opened(path) as file:
        groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
    pieces: list[Piece] = []
    first = first_row = row = size = 0
    for at, group in enumerate(groups):
        own = max(group.total_byte_size, 8 * group.num_rows * group.num_columns)
        if size and size + own > n_bytes:
            pieces.append(ParquetPiece(path, options, size, range(first, at), first_row))
            first, first_row, size = at, row, 0
        if own > _LARGEST_GROUP * n_bytes:
            step = max(group.num_rows * 2 * n_bytes // own, 1)
            for start in range(0, group.num_rows, step):
                rows = range(start, min(start + step, group.num_rows))
                share = own * len(rows) // group.num_rows
                pieces.append(
                    ParquetPiece(path, options, share, range(at, at + 1), row + start, rows)
                )
            first, first_row, own = at + 1, row + group.num_rows, 0
        row, size = row + group.num_rows, size + own
    if size:
        pieces.append(ParquetPiece(path, options, size, range(first, len(groups)), first_row))
    return pieces


def _batches(
    file: parquet.ParquetFile, groups: range, rows: range, names: list[str]
) -> Iterator[pa.RecordBatch]:
    start = 0
    for batch in file.iter_batches(min(_BATCH_ROWS, len(rows)), groups, names, use_threads=False):
        if start + len(batch) > rows.start:
            yield batch[max(rows.start - start, 0) : rows.stop - start]
        start += len(batch)
        if start >= rows.stop:
            return
