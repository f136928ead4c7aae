"""Text as one Arrow array of words, for the formats whose rows are not CSV's."""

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
