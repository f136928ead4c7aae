"""Helpers for text in Arrow arrays."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from skel.tables.levels import one_chunk

Columns = dict[str, pa.ChunkedArray]  # of one length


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


def bytes_of(cells: pa.Array) -> tuple[NDArray[np.uint8], NDArray[Any]]:
    """Give the bytes of all the cells, and the bounds of each within them, without copying."""
    _, bounds, text = cells.buffers()
    dtype = np.int32 if isinstance(cells, pa.StringArray) else np.int64
    return (
        np.frombuffer(text, np.uint8),
        np.frombuffer(bounds, dtype, cells.offset + len(cells) + 1)[cells.offset :],
    )


def joined(columns: Columns) -> pa.ChunkedArray:
    """Put columns end to end. Several are copied, since each chunk costs work later."""
    chunks = [chunk for cells in columns.values() for chunk in cells.chunks]
    return pa.chunked_array(chunks if len(columns) == 1 else [pa.concat_arrays(chunks)])


def parted(cells: pa.ChunkedArray, names: Collection[str]) -> Columns:
    """Undo `joined`."""
    n_rows = len(cells) // len(names)
    return {name: cells.slice(at * n_rows, n_rows) for at, name in enumerate(names)}


def holds_byte(cells: pa.ChunkedArray, byte: bytes) -> bool:
    """Search all the cells at once, which is many times quicker than Arrow's search of each."""
    chunks = (getattr(chunk, "dictionary", chunk) for chunk in cells.chunks)
    texts = (text[bounds[0] : bounds[-1]] for text, bounds in map(bytes_of, chunks))
    found = any(np.count_nonzero(text == byte[0]) for text in texts)
    # A cell that was blanked may keep its bytes.
    return holds_byte(cells.drop_null(), byte) if found and cells.null_count else found


def holds_digits(cells: pa.Array) -> bool:
    text, bounds = bytes_of(cells)
    return bool(np.count_nonzero(text[bounds[0] : bounds[-1]] - ord("0") < 10))  # lower ones wrap


def start_with_letters(cells: pa.Array) -> bool:
    """Tell whether each cell starts with one of A to Z, in either case. None may be empty."""
    text, bounds = bytes_of(cells)
    return bool(((text.take(bounds[:-1]) | 32) - ord("a") < 26).all())


def texts_of(values: pd.Categorical) -> pa.Array:
    """Give the levels of a column that was read from text."""
    return one_chunk(values.categories.array.__arrow_array__())


def written_out(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Give plain text for cells that may be codes into a dictionary."""
    return cells.cast(pa.string()) if isinstance(cells.type, pa.DictionaryType) else cells
