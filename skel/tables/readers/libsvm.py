"""Read LIBSVM (SVMlight) files: on each line a target, then `index:value` pairs."""

from __future__ import annotations

import re
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from skel.tables.cells.arrays import as_array
from skel.tables.cells.numbers import PLAIN_NUMBER
from skel.tables.cells.text import first_row
from skel.tables.files import line_blocks, naming, read_utf8, with_line_feeds
from skel.tables.levels import without_marks
from skel.tables.memory import require_dense_room
from skel.tables.options import ReadOptions
from skel.tables.parallel import each_column
from skel.tables.problems import DataError, counted, quoted, warn
from skel.tables.readers.kinds import require_width, wanted_kinds
from skel.tables.schema import CATEGORICAL, Schema

MAX_INDEX = 100_000_000
_BLOCK_BYTES = 1 << 22
_PAIR = rf"^[0-9]{{1,18}}:{PLAIN_NUMBER[1:]}"


class SparseLayout(NamedTuple):
    """What a LIBSVM file does not say about itself, and a model must remember."""

    index_base: int  # the index of the first column: 0 or 1
    n_columns: int


class _Block(NamedTuple):
    lines: NDArray[np.intp]  # of the rows, counted from 1
    target: NDArray[np.float64]
    lengths: NDArray[np.int64]
    indices: NDArray[np.int64]
    values: NDArray[np.float64]


def read_sparse(
    path: str | PathLike[str], *, layout: SparseLayout | None = None, encoding: str | None = None
) -> tuple[sparse.csr_array, NDArray[np.float64]]:
    """Return the matrix and the target of a LIBSVM file. See `read_libsvm` for `layout`."""
    return read_libsvm(path, layout=layout, encoding=encoding)[:2]


def read_libsvm(
    path: str | PathLike[str], *, layout: SparseLayout | None = None, encoding: str | None = None
) -> tuple[sparse.csr_array, NDArray[np.float64], SparseLayout]:
    """Return the matrix, the target and the layout of a LIBSVM file.

    Indices start at 1, unless the file uses index 0. Read a file for scoring with the `layout` of
    the training file, so that its columns line up; those beyond it are left out, with a warning.
    """
    with naming(path):
        data = with_line_feeds(read_utf8(Path(path), encoding))
        blocks = list(line_blocks(data, _BLOCK_BYTES))
        parts = each_column(lambda block: _parse(data, *block), blocks, _BLOCK_BYTES)
        if not any(len(part.lines) for part in parts):
            raise DataError("the file has no rows")
        whole = _Block(*map(np.concatenate, zip(*parts, strict=True)))
        own = _own_layout(whole, layout)
        matrix = _matrix(whole, own)
    if layout is not None and own.n_columns > layout.n_columns:
        n_entries = matrix.nnz
        matrix = matrix[:, : layout.n_columns]
        left_out = counted(n_entries - matrix.nnz, "value")
        warn(f"{path}: left out {left_out} in columns that training did not have")
    return matrix, whole.target, layout or own


def read_as_columns(path: Path, options: ReadOptions, schema: Schema | None) -> dict[str, Any]:
    """Write the zeros out. Each column is named after its index, as `f7`, and `label` is last."""
    indices = [int(c.name[1:]) for c in schema or () if re.fullmatch(r"f[0-9]{1,9}", c.name)]
    layout = None
    if indices:  # the model may have ignored a first or last column
        base = min(*indices, 1)
        layout = SparseLayout(base, max(indices) + 1 - base)
    matrix, target, (base, width) = read_libsvm(path, layout=layout, encoding=options.encoding)
    require_width(width)
    require_dense_room(len(target), width)
    names = [f"f{base + position}" for position in range(width)]
    columns = dict(zip(names, matrix.toarray(order="F").T, strict=True))
    columns["label"] = as_array(pa.array(target))
    return {
        name: _as_levels(columns[name])
        if kind == CATEGORICAL
        else without_marks(columns[name], options.missing)
        for name, kind in wanted_kinds(list(columns), options, schema, unmodelled=None).items()
    }


def _as_levels(numbers: NDArray[Any]) -> pd.Categorical:
    return pd.Categorical(as_array(pa.array(numbers)))


def _parse(data: bytes, start: int, end: int, first_line: int) -> _Block:
    block = data[start:end]
    lines = pc.split_pattern(pa.array([block], pa.large_string()), "\n").flatten()
    if b"#" in block or b"qid:" in block:
        lines = pc.replace_substring_regex(lines, r"#.*|\sqid:\S+", "")
    lines = pc.ascii_trim_whitespace(lines)
    filled = pc.not_equal(lines, "")
    numbers = first_line + np.flatnonzero(filled.to_numpy(zero_copy_only=False))
    words = pc.ascii_split_whitespace(lines.filter(filled))
    lengths = pc.list_value_length(words).to_numpy().astype(np.int64) - 1
    targets, pairs = pc.list_element(words, 0), pc.list_slice(words, 1).flatten()
    try:
        target, (indices, values) = targets.cast(pa.float64()).to_numpy(), _split_pairs(pairs)
        if np.isfinite(target).all() and np.isfinite(values).all():
            return _Block(numbers, target, lengths, indices, values)
    except pa.ArrowInvalid:
        pass
    _require(targets, PLAIN_NUMBER, numbers, "the target should be a number")
    _require(pairs, _PAIR, np.repeat(numbers, lengths), "expected index:value")
    raise DataError(f"a number is too large, on line {first_line} or soon after")


def _split_pairs(pairs: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    halves = pc.split_pattern(pairs, ":", max_splits=1)
    indices, values = pc.list_element(halves, 0), pc.list_element(halves, 1)
    if not pc.all(pc.ascii_is_decimal(indices), min_count=0).as_py():
        raise pa.ArrowInvalid("Arrow would take signed and hexadecimal indices")
    return indices.cast(pa.int64()).to_numpy(), values.cast(pa.float64()).to_numpy()


def _require(words: pa.Array, pattern: str, lines: NDArray[Any], rule: str) -> None:
    if (index := first_row(pc.invert(pc.match_substring_regex(words, pattern)))) is not None:
        raise DataError(f"line {lines[index]}: {rule}, but found {quoted([words[index].as_py()])}")


def _line_of(whole: _Block, entry: int | np.integer[Any]) -> int:
    return int(whole.lines[np.searchsorted(whole.lengths.cumsum(), entry, side="right")])


def _own_layout(whole: _Block, wanted: SparseLayout | None) -> SparseLayout:
    """Return a layout that holds every entry of the file, and every column that is wanted."""
    lowest, highest = int(whole.indices.min(initial=1)), int(whole.indices.max(initial=-1))
    if highest > MAX_INDEX:
        line = _line_of(whole, whole.indices.argmax())
        raise DataError(f"line {line}: index {highest:,} is above the limit of {MAX_INDEX:,}")
    base, n_columns = wanted or (lowest, 0)
    if lowest < base:
        line = _line_of(whole, whole.indices.argmin())
        raise DataError(f"line {line} has index 0, but the training file's indices start at 1")
    return SparseLayout(base, max(n_columns, highest + 1 - base))


def _matrix(whole: _Block, layout: SparseLayout) -> sparse.csr_array:
    index_type = np.int32 if len(whole.values) < 2**31 else np.int64
    starts = np.append(0, whole.lengths.cumsum()).astype(index_type)
    indices = (whole.indices - layout.index_base).astype(index_type)
    matrix = sparse.csr_array((whole.values, indices, starts), (len(starts) - 1, layout.n_columns))
    matrix.sort_indices()
    if not matrix.has_canonical_format:
        entries = np.setdiff1d(np.flatnonzero(np.diff(matrix.indices) == 0) + 1, starts)
        index = matrix.indices[entries[0]] + layout.index_base
        raise DataError(f"line {_line_of(whole, entries[0])} has index {index} twice")
    return matrix
