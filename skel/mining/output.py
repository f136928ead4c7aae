"""Write files whole or not at all, and never over an input."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

from skel.tables import DataError


@contextmanager
def atomic_write(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """Open a temporary file that takes the place of `path` if the block ends without an error."""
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
            yield stream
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
    if path.is_dir():
        raise DataError(f"{path} is a folder; name a file to write")
    if not path.parent.is_dir():
        raise DataError(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_file() and any(p and p.exists() and path.samefile(p) for p in inputs):
        raise DataError(f"{path} is an input; choose another file to write")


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
