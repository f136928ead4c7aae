"""Files and frames as typed columns with a schema. numpy and pandas load on first use."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from skel.tables.problems import DataError, DataWarning
from skel.tables.schema import CATEGORICAL, NUMERIC, Column, Level, Schema

if TYPE_CHECKING:
    from skel.tables.encoding import Table, encode, encode_as
    from skel.tables.formats import source_files
    from skel.tables.libsvm import SparseLayout, read_libsvm, read_sparse
    from skel.tables.partitioned.files import open_table
    from skel.tables.reading import read_table
    from skel.tables.targets import (
        check_weights,
        class_array,
        encode_classes,
        encode_classes_as,
        numeric_target,
    )

__all__ = [
    "CATEGORICAL",
    "NUMERIC",
    "Column",
    "DataError",
    "DataWarning",
    "Level",
    "Schema",
    "SparseLayout",
    "Table",
    "check_weights",
    "class_array",
    "encode",
    "encode_as",
    "encode_classes",
    "encode_classes_as",
    "numeric_target",
    "open_table",
    "read_libsvm",
    "read_sparse",
    "read_table",
    "source_files",
]

_MODULES = {
    "encoding": "Table encode encode_as",
    "formats": "source_files",
    "libsvm": "SparseLayout read_libsvm read_sparse",
    "partitioned.files": "open_table",
    "reading": "read_table",
    "targets": "check_weights class_array encode_classes encode_classes_as numeric_target",
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
