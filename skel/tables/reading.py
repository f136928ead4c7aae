"""Read a table from a file."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from skel.tables.c45_data import read_c45
from skel.tables.delimited import read_delimited
from skel.tables.files import naming
from skel.tables.options import ReadOptions
from skel.tables.schema import Schema

_C45_SUFFIXES = (".data", ".test")


def read_table(
    path: str | PathLike[str], *, schema: Schema | None = None, **options: Any
) -> pd.DataFrame:
    """Read a CSV, TSV or C4.5 file into a frame with categorical columns for categories.

    A `.data` or `.test` file with a `.names` beside it is a C4.5 file; its class comes last.

    With a model's `schema`, the columns that it names take their kinds from it and the others are
    left as text, so nothing is guessed. `options` are the fields of `ReadOptions`.
    """
    path, settings = Path(path), ReadOptions(**options)
    with naming(path):
        read = read_c45 if _is_c45(path, settings.format) else read_delimited
        return pd.DataFrame(read(path, settings, schema), copy=False)


def source_files(path: str | PathLike[str]) -> list[Path]:
    """List the files that `read_table(path)` reads."""
    path = Path(path)
    return [path, path.with_suffix(".names")] if _is_c45(path, None) else [path]


def _is_c45(path: Path, format: str | None) -> bool:
    if format is not None:
        return format == "c45"
    return path.suffix in _C45_SUFFIXES and path.with_suffix(".names").exists()
