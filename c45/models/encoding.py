"""Put whatever a model is asked about into the terms of its schema."""

from __future__ import annotations

from collections.abc import Container
from os import PathLike
from typing import Any

from skel.tables import DataError, Schema, Table, encode_as


class Encoder:
    """The columns at the positions `unread` are taken as unknown."""

    def __init__(self, schema: Schema, unread: Container[int] = ()) -> None:
        self._schema, self._unread = schema, unread

    def encode(self, X: Any, owner: str) -> Table:
        """Encode a table in memory or in files, and warn of levels that training did not have."""
        if isinstance(X, Table):
            if X.schema != self._schema:  # kernels would trust its columns and its codes
                raise DataError(f"X was encoded for other columns or levels than {owner} has")
            return X
        if isinstance(X, str | PathLike):
            from skel.tables.partitioned.streaming import TableStream

            return TableStream(X, self._schema).whole()
        table = encode_as(X, self._schema, owner=owner, unread=self._unread)
        table.report_unseen()
        return table
