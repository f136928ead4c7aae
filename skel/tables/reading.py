"""Read a table from a file."""

from __future__ import annotations

import importlib
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from skel.tables.files import naming
from skel.tables.formats import format_of
from skel.tables.options import ReadOptions
from skel.tables.problems import DataError
from skel.tables.schema import Schema
from skel.tables.storage import keeping_streams

# Each is `read(path, options, schema)` and gives columns by name. Some load slow libraries.
_READERS = {
    "csv": ("delimited", "read_delimited"),
    "c45": ("c45_data", "read_c45"),
    "parquet": ("parquet", "read_parquet"),
    "excel": ("excel", "read_excel"),
    "arff": ("arff_data", "read_arff"),
    "libsvm": ("libsvm", "read_as_columns"),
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
        module, name = _READERS[format]
        read = getattr(importlib.import_module(f"skel.tables.{module}"), name)
        return pd.DataFrame(read(path, settings, schema), copy=False)
