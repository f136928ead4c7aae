"""Read a table from a file."""

from __future__ import annotations

import pkgutil
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks

from skel.tables.files import naming
from skel.tables.formats import format_of
from skel.tables.options import ReadOptions
from skel.tables.problems import DataError
from skel.tables.schema import Schema
from skel.tables.storage import keeping_streams

# Each is imported when it is needed, since some load slow libraries.
_READERS = {
    "csv": "delimited.table:read_delimited",
    "c45": "c45.cases:read_c45",
    "parquet": "parquet:read_parquet",
    "excel": "excel:read_excel",
    "arff": "arff.rows:read_arff",
    "libsvm": "libsvm:read_as_columns",
}


def read_table(
    path: str | PathLike[str], *, schema: Schema | None = None, **options: Any
) -> pd.DataFrame:
    """Read a CSV, TSV, C4.5, Parquet, Excel, ARFF or LIBSVM file into a frame.

    Categories are categorical columns, and dates are datetimes. The file may be compressed, and
    `-` is standard input. A `.data` or `.test` file with a `.names` beside it is a C4.5 file; its
    class comes last.

    With a model's `schema`, the columns that it names take their kinds from it and the others are
    left as they are, so nothing is guessed. `options` are the fields of `ReadOptions`.
    """
    path, settings = Path(path), ReadOptions(**options).for_schema(schema)
    with naming(path), keeping_streams():
        format = format_of(path, settings.format)
        if settings.sheet is not None and format != "excel" and schema is None:
            raise DataError("--sheet is for a workbook, and this is not one")
        read = pkgutil.resolve_name(f"skel.tables.readers.{_READERS[format]}")
        return as_frame(read(path, settings, schema))


def as_frame(columns: dict[str, Any]) -> pd.DataFrame:
    """Do what `pd.DataFrame(columns)` does, with no copy and a third of its work on each column."""
    blocks = [
        (_as_block(values), at)
        for values, at in zip(columns.values(), np.arange(len(columns))[:, None], strict=True)
    ]
    n_rows = max(map(len, columns.values()), default=0)
    return create_dataframe_from_blocks(blocks, pd.RangeIndex(n_rows), pd.Index(list(columns)))


def _as_block(values: Any) -> Any:
    if not isinstance(values, np.ndarray):
        return values
    return (values if values.flags.writeable else values.copy())[None]  # Arrow's are read-only
