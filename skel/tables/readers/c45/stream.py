"""Cut C4.5 data into names as `names.scan` does, but by whole-file passes in Arrow."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from skel.tables.cells.text import filled_lines
from skel.tables.problems import DataError
from skel.tables.readers.c45.names import tidy

# Unicode keeps U+FDD0 and on for a program's own use. The backslash must come first.
_STAND_INS = {chr(0xFDD0 + at): f"\\{mark}" for at, mark in enumerate("\\,:|. \t\n")}
_RESTORED = str.maketrans(_STAND_INS)
_ANY_STAND_IN = re.compile(b"|".join(stand_in.encode() for stand_in in _STAND_INS))


class Names(NamedTuple):
    texts: pa.Array  # each is for `tidied`
    lines: NDArray[Any]  # the numbers of those that hold names
    lengths: NDArray[Any]  # the names on each

    def line_of(self, index: int) -> int:
        return int(self.lines[np.searchsorted(self.lengths.cumsum(), index, side="right")])


def split_names(data: bytes) -> Names:
    """Split UTF-8 text whose lines end in a line feed."""
    if not data.isascii() and _ANY_STAND_IN.search(data):
        raise DataError("this is not text: it holds code points that are no characters")
    *within_lines, line_end = _STAND_INS
    data = _with_stand_ins(data, within_lines)
    if b"|" in data:
        data = re.sub(rb"\|[^\n]*", b"", data)
    data = _with_stand_ins(data, [line_end])  # only now, since a comment escapes nothing
    for end, plain in ((b":", b","), (b". ", b", "), (b".\t", b",\t"), (b".\n", b",\n")):
        data = data.replace(end, plain)
    texts, lines = filled_lines(data[:-1] + b"," if data.endswith(b".") else data)
    # A line's end closes a name only if a comma has not.
    closed = pc.ends_with(texts, ",")
    if pc.any(closed).as_py():
        texts = pc.if_else(closed, pc.utf8_slice_codeunits(texts, 0, -1), texts)
    by_line = pc.split_pattern(texts, ",")
    return Names(by_line.flatten(), lines, pc.list_value_length(by_line).to_numpy())


def _with_stand_ins(data: bytes, stand_ins: list[str]) -> bytes:
    for stand_in in stand_ins:
        if b"\\" in data:
            data = data.replace(_STAND_INS[stand_in].encode(), stand_in.encode())
    return data


def tidied(name: str) -> str:
    return tidy(name.lstrip(" \t").translate(_RESTORED))
