"""Which of a file's columns are wanted, and of what kind the user or a model says each is."""

from __future__ import annotations

from collections.abc import Sequence

from skel.tables.options import ReadOptions
from skel.tables.problems import DataError, require_columns
from skel.tables.schema import CATEGORICAL, DATE, NUMERIC, Content, Schema

MAX_COLUMNS = 1_000_000

Kinds = dict[str, Content | None]


def require_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise DataError(f"the table has more than {MAX_COLUMNS:,} columns")


def wanted_kinds(
    names: Sequence[str],
    options: ReadOptions,
    schema: Schema | None,
    unmodelled: Content | None = CATEGORICAL,
) -> Kinds:
    """Return the kind of each column that is wanted; None where the file must tell."""
    given: Kinds
    if schema is None:
        forced = [*options.numeric, *options.categorical, *options.date]
        require_columns([*forced, *options.ignore], names)
        given = dict.fromkeys(options.numeric, NUMERIC)
        given.update(dict.fromkeys(options.categorical, CATEGORICAL))
        given.update(dict.fromkeys(options.date, DATE))
        unmodelled = None
    else:
        given = {column.name: column.content for column in schema}
    ignored = set(options.ignore)
    return {name: given.get(name, unmodelled) for name in names if name not in ignored}
