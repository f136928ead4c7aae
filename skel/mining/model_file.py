"""The one file format for every kind of model: JSON with a schema, parameters and flat arrays."""

from __future__ import annotations

import contextlib
import hashlib
import json
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import orjson
from numpy.typing import NDArray

from skel.mining.output import atomic_write
from skel.tables import CATEGORICAL, NUMERIC, Column, DataError, Schema
from skel.tables.files import naming
from skel.tables.floats import float_texts
from skel.tables.problems import quoted, repeated
from skel.tables.schema import DATE
from skel.tables.storage import read_bytes

Model = TypeVar("Model")

FORMAT = "skelmine-model"
VERSION = 1
_ITEM_TYPES: dict[str, set[type]] = {
    "bool": {bool},
    "int32": {int},
    "int64": {int},
    "float64": {int, float},
}


class DamagedModel(DataError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the model file is damaged: {cause}")


def require(condition: object, cause: str) -> None:
    """State something that must hold of a model that is being loaded."""
    if not condition:
        raise DamagedModel(cause)


@dataclass(frozen=True)
class ModelFile:
    """The content of a model file. It must not depend on where or how fast the model was fitted."""

    kind: str  # such as "c45-tree"
    schema: Schema
    target: Column
    parameters: dict[str, Any]  # the settings that chose the model
    arrays: dict[str, NDArray[Any]]  # bool, int32, int64 or finite float64
    details: dict[str, Any] = field(default_factory=dict)  # small results of the fit

    def array(self, name: str, dtype: type, shape: tuple[int | None, ...]) -> NDArray[Any]:
        """Return an array that must have this type and shape; None stands for any length."""
        require(name in self.arrays, f"it has no array {name!r}")
        array = self.arrays[name]
        require(array.dtype == dtype, f"array {name!r} has the wrong type")
        fits = all(want in (None, got) for want, got in zip(shape, array.shape, strict=False))
        require(array.ndim == len(shape) and fits, f"array {name!r} has the wrong shape")
        return array


def write_model(path: str | PathLike[str], model: ModelFile) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "kind": model.kind,
        "parameters": model.parameters,
        "details": model.details,
        "target": _column_to_json(model.target),
        "schema": [_column_to_json(column) for column in model.schema],
    }
    arrays = {name: _array_to_json(name, array) for name, array in model.arrays.items()}
    texts = {key: _compact(value) for key, value in document.items()}
    texts["arrays"] = orjson.dumps(arrays, option=orjson.OPT_SORT_KEYS | orjson.OPT_SERIALIZE_NUMPY)
    texts["checksum"] = _compact(checksum(document, texts["arrays"]))
    members = (b'"%b": %b' % (key.encode(), text) for key, text in texts.items())
    with atomic_write(path) as stream:
        stream.writelines([b"{\n", b",\n".join(members), b"\n}\n"])


def read_model(
    path: str | PathLike[str], builders: Mapping[str, Callable[[ModelFile], Model]]
) -> Model:
    """Check a model file and hand it to the builder for its kind, which checks the rest."""
    with naming(path):
        document = _read_document(Path(path))
        kind = document.get("kind")
        if not isinstance(kind, str) or kind not in builders:
            raise DataError(f"this model is of kind {kind!r}, not {quoted(list(builders))}")
        try:
            return builders[kind](_from_json(document))
        except DataError:
            raise
        except KeyError as error:
            raise DamagedModel(f"it has no entry {error}") from None
        except (AttributeError, OverflowError, TypeError, ValueError, struct.error) as error:
            raise DamagedModel(str(error)) from None


def checksum(document: dict[str, Any], arrays: bytes | None = None) -> str:
    """Digest a document's content, so that a change of layout or line ends does no harm.

    `arrays` is that member's compact, sorted text, if it is at hand: writing it is slow.
    """
    texts = {} if arrays is None else {"arrays": arrays}
    for key in document.keys() - {"checksum", *texts}:
        texts[key] = _compact(document[key], sort_keys=True)
    members = b",".join(b"%b:%b" % (_compact(key), texts[key]) for key in sorted(texts))
    return "sha256:" + hashlib.sha256(b"{%b}" % members).hexdigest()


def _compact(value: Any, sort_keys: bool = False) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, sort_keys=sort_keys).encode()


def _parse(data: bytes) -> tuple[Any, bool]:
    """Give a document, and tell whether it has its checksum."""
    head, _, rest = data.partition(b'\n"arrays": ')
    arrays, _, tail = rest.partition(b',\n"checksum"')
    with contextlib.suppress(ValueError, AttributeError):  # unless it is laid out as it was written
        document = json.loads(head + b'"checksum"' + tail)
        if document.get("checksum") == checksum(document, arrays):
            return document | {"arrays": orjson.loads(arrays)}, True
    document = json.loads(data)
    return document, isinstance(document, dict) and document.get("checksum") == checksum(document)


def _read_document(path: Path) -> dict[str, Any]:
    data = read_bytes(path)[:]
    try:
        document, is_unchanged = _parse(data)
    except (ValueError, RecursionError):
        require(FORMAT.encode() not in data[:100], "it is cut short, or no longer valid JSON")
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise DataError("this is not a skelmine model file")
    version = document.get("version")
    require(type(version) is int and version >= 1, "it has no version")
    if document["version"] > VERSION:
        raise DataError(
            f"this model file has version {version}, and this skelmine reads up to {VERSION}; "
            "upgrade skelmine"
        )
    require(is_unchanged, "it has changed since it was saved")
    return document


def _from_json(document: dict[str, Any]) -> ModelFile:
    schema = tuple(_column_from_json(column) for column in document["schema"])
    require(not repeated(column.name for column in schema), "two columns have the same name")
    return ModelFile(
        document["kind"],
        schema,
        _column_from_json(document["target"]),
        dict(document["parameters"]),
        {name: _array_from_json(name, array) for name, array in document["arrays"].items()},
        dict(document["details"]),
    )


def _column_to_json(column: Column) -> dict[str, Any]:
    levels = {"levels": column.levels} if column.kind == CATEGORICAL else {}
    missing = {"missing": column.missing} if column.missing else {}
    return {"name": column.name, "kind": column.content, **levels, **missing}


def _column_from_json(entry: dict[str, Any]) -> Column:
    name, kind = entry["name"], entry["kind"]
    known = kind in (NUMERIC, CATEGORICAL, DATE)
    require(isinstance(name, str) and known, "a column is malformed")
    missing = entry.get("missing", [])
    marks = isinstance(missing, list) and set(map(type, missing)) <= {str}
    require(marks, f"the missing marks of {name!r} are malformed")
    if kind == DATE:
        return Column(name, is_date=True, missing=tuple(missing))
    levels = entry["levels"] if kind == CATEGORICAL else []
    plain = isinstance(levels, list) and set(map(type, levels)) <= {str, int, float, bool}
    require(plain and len(set(levels)) == len(levels), f"the levels of {name!r} are malformed")
    return Column(name, kind, tuple(levels), missing=tuple(missing))


def _array_to_json(name: str, array: NDArray[Any]) -> dict[str, Any]:
    if array.dtype.name not in _ITEM_TYPES:
        raise TypeError(f"a model file cannot hold array {name!r}, of type {array.dtype}")
    values: Any = array.ravel()
    if array.dtype.kind == "f":
        if not np.isfinite(values).all():
            raise ValueError(f"a model file cannot hold array {name!r}, which is not finite")
        values = orjson.Fragment(b"[%b]" % float_texts(values))  # the checksum is of this spelling
    return {"type": array.dtype.name, "shape": array.shape, "values": values}


def _array_from_json(name: str, entry: dict[str, Any]) -> NDArray[Any]:
    values, allowed = entry["values"], _ITEM_TYPES.get(entry["type"])
    typed = allowed and isinstance(values, list) and set(map(type, values)) <= allowed
    require(typed, f"array {name!r} holds values of the wrong type")
    array = np.empty(len(values), entry["type"])
    # numpy takes three times as long to convert a list.
    struct.pack_into(f"{len(values)}{array.dtype.char}", array.data, 0, *values)
    return array.reshape(entry["shape"])
