"""Write files whole or not at all, and never over an input."""

from __future__ import annotations

import bz2
import json
import lzma
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

from isal import igzip

from skel.tables import DataError
from skel.tables.storage import STANDARD_INPUT

_COMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": lambda file: igzip.IGzipFile("", "wb", 2, file, mtime=0),
    ".bz2": partial(bz2.BZ2File, mode="wb"),
    ".xz": partial(lzma.LZMAFile, mode="wb"),
}
_NEVER_WRITTEN = (".parquet", ".xlsx", ".xls", ".ods", ".arff", ".zip", ".zst")


@contextmanager
def atomic_write(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """Open a temporary file that takes the place of `path` if the block ends without an error.

    It is compressed if its suffix says so.
    """
    path = Path(path)
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    temporary = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        with temporary.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, temporary)
            with _COMPRESSORS.get(path.suffix.lower(), nullcontext)(stream) as packed:
                yield packed
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(target)
    except OSError as error:
        if error.filename == str(temporary):
            error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def check_output(path: Path | None, inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work is done, an output that cannot be written or that is an input."""
    if path is None:
        return
    if path == STANDARD_INPUT:
        raise DataError("to write to standard output, leave out -o")
    if path.suffix.lower() in _NEVER_WRITTEN:
        raise DataError(f"{path}: no {path.suffix} file is written here; tables are written as CSV")
    if path.is_dir():
        raise DataError(f"{path} is a folder; name a file to write")
    if not path.parent.is_dir():
        raise DataError(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_file() and any(_is_same_file(path, each) for each in inputs if each):
        raise DataError(f"{path} is an input; choose another file to write")


def _is_same_file(output: Path, source: Path) -> bool:
    if source == STANDARD_INPUT:  # the shell may have opened the output for it
        source = Path("/dev/stdin")
    return source.exists() and output.samefile(source)


class _Syntax(str):
    """Text that goes into JSON as it is."""


def json_text(value: Any) -> str:
    """Write dicts and lists as JSON, however deeply they nest.

    >>> json_text({"a": [1, {"b": None}]})
    '{"a": [1, {"b": null}]}'
    """
    encode = json.JSONEncoder(allow_nan=False).encode
    pieces: list[str] = []
    pending = [value]
    while pending:
        item = pending.pop()
        members = item.values() if isinstance(item, dict) else item
        if isinstance(item, _Syntax):
            pieces.append(item)
        elif isinstance(item, dict | list) and any(isinstance(m, dict | list) for m in members):
            keyed = isinstance(item, dict)
            keys = [f"{encode(str(key))}: " if keyed else "" for key in item]
            pieces.append("{" if keyed else "[")
            pending.append(_Syntax("}" if keyed else "]"))
            for index, member in reversed(list(enumerate(members))):
                pending += [member, _Syntax((", " if index else "") + keys[index])]
        else:
            pieces.append(encode(item))
    return "".join(pieces)
