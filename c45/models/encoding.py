"""Put whatever a model is asked about into the terms of its schema."""

from __future__ import annotations

from collections.abc import Container
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skel.tables import NUMERIC, DataError, Schema, Table, encode_as
from skel.tables.frames import Frame


class Encoder:
    """The columns at the positions `unread` are taken as unknown."""

    def __init__(self, schema: Schema, unread: Container[int] = ()) -> None:
        self._schema, self._unread = schema, unread
        self._all_numbers = all(c.content == NUMERIC and not c.missing for c in schema)

    def encode(self, X: Any, owner: str) -> Table:
        """Encode a table in memory or in files, and warn of levels that training did not have."""
        if isinstance(X, Table):
            if X.schema != self._schema:  # kernels would trust its columns and its codes
                raise DataError(f"X was encoded for other columns or levels than {owner} has")
            return X
        if self._is_ready(X):
            return Table(self._schema, X.T, len(X), {})
        if isinstance(X, str | PathLike):
            return self._read(X)
        table = encode_as(X, self._schema, owner=owner, unread=self._unread)
        table.report_unseen()
        return table

    def _is_ready(self, X: Any) -> bool:
        """Whether this is a matrix that kernels can read as it is."""
        return (
            self._all_numbers
            and type(X) is np.ndarray
            and X.shape[1:] == (len(self._schema),)
            and X.dtype in (np.float64, np.float32)
            and not np.isinf(X).any()
        )

    def _read(self, path: Any) -> Table:
        from skel.tables.partitioned.files import TableFiles, open_table
        from skel.tables.partitioned.streaming import TableStream

        stream = TableStream(
            path if isinstance(path, TableFiles) else open_table(path), self._schema
        )
        columns = [np.concatenate(parts) for parts in zip(*stream.map(_columns), strict=True)]
        return Table(self._schema, columns, len(columns[0]), stream.unseen)


def _columns(_: Frame, table: Table) -> list[NDArray[Any]]:
    return table.columns
