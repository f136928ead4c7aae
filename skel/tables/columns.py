"""Give each column of a file its kind. What one column leaves in doubt, another may settle."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from skel.tables.cells import Parsed, Style, parse_column
from skel.tables.options import ReadOptions
from skel.tables.parallel import each_column
from skel.tables.problems import DataError, require_columns, warn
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


def parse_columns(
    path: Path,
    cells: dict[str, pa.ChunkedArray],
    kinds: Kinds,
    style: Style,
    known_mark: str | None = None,
) -> dict[str, Any]:
    """Parse the columns in `kinds`. `known_mark` is a decimal mark that the file is seen to use."""

    def parse(name: str, style: Style = style) -> Parsed:
        return parse_column(name, cells[name], kinds[name], style)

    n_rows = max(map(len, cells.values()), default=0)
    parsed = dict(zip(kinds, each_column(parse, list(kinds), n_rows), strict=True))
    if not (style.doubt_points or style.decimal) and any(c.decimal == "," for c in parsed.values()):
        # Beside decimal commas, 1.234 may be a thousand and more.
        return parse_columns(path, cells, kinds, style._replace(doubt_points=True), known_mark)
    settled = style._replace(
        decimal=style.decimal or _only({known_mark, *(c.decimal for c in parsed.values())}),
        date_order=style.date_order or _only({c.date_order for c in parsed.values()}),
    )
    for name in kinds:
        if parsed[name].doubt is not None:
            parsed[name] = parse(name, settled)
        if (doubt := parsed[name].doubt) is not None:
            raise doubt
        if note := parsed[name].note:
            warn(f"{path}: {note}")
    return {name: column.values for name, column in parsed.items()}


def _only(found: set[str | None]) -> str | None:
    found = found - {None}
    return found.pop() if len(found) == 1 else None
