"""Helpers for text in Arrow arrays."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


class Lines(NamedTuple):
    """The lines that are not blank, trimmed."""

    texts: pa.Array
    numbers: NDArray[Any]


def filled_lines(text: bytes, first_line: int = 1) -> Lines:
    """Split UTF-8 text whose lines end in a line feed."""
    whole = pa.array([text], pa.large_binary()).view(pa.large_string())
    lines = pc.ascii_trim(pc.split_pattern(whole, "\n").flatten(), " \t")
    filled = pc.not_equal(lines, "")
    return Lines(lines.filter(filled), first_line + np.flatnonzero(filled.to_numpy(False)))


def every(words: pa.Array, start: int, stop: int, step: int) -> pa.Array:
    return words.take(np.arange(start, stop, step))


def first_row(mask: Any) -> int | None:
    row: int = pc.index(mask, True).as_py()
    return None if row < 0 else row


def matching(cells: Any, pattern: str) -> NDArray[np.bool_]:
    """Tell for each cell whether it holds `pattern`. A null does not."""
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy(False)


def any_match(cells: Any, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def bytes_of(cells: pa.StringArray) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """Give the bytes of all the cells, and the bounds of each within them, without copying."""
    _, bounds, text = cells.buffers()
    return (
        np.frombuffer(text, np.uint8),
        np.frombuffer(bounds, np.int32, len(cells) + 1, 4 * cells.offset),
    )


def holds_byte(cells: pa.ChunkedArray, byte: bytes) -> bool:
    """Search all the cells at once, which is many times quicker than Arrow's search of each."""
    chunks = (getattr(chunk, "dictionary", chunk) for chunk in cells.chunks)
    texts = (text[bounds[0] : bounds[-1]] for text, bounds in map(bytes_of, chunks))
    found = any(np.count_nonzero(text == byte[0]) for text in texts)
    # A cell that was blanked may keep its bytes.
    return holds_byte(cells.drop_null(), byte) if found and cells.null_count else found


def holds_digits(cells: pa.StringArray) -> bool:
    text, _ = bytes_of(cells)
    return bool(np.count_nonzero(text - ord("0") < 10))  # the bytes below wrap round


def written_out(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Give plain text for cells that may be codes into a dictionary."""
    return cells.cast(pa.string()) if isinstance(cells.type, pa.DictionaryType) else cells
