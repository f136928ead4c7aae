"""Cutting arrays, sparse matrices, frames and lists into blocks, and joining them again."""

from __future__ import annotations

import functools
import itertools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from skel.runtime.backend import require_count
from skel.runtime.choice import current
from skel.store.blocks import Axis, Blocks
from skel.store.readonly import is_frame, is_instance, is_sparse

_WHOLE = slice(None)


def partition(
    data: Any,
    *,
    parts: int | tuple[int, int] | None = None,
    axis: Axis = 0,
    like: Blocks | None = None,
) -> Blocks:
    """Cut an array, sparse matrix, frame or list into `Blocks`, without copying where it can be.

    Args:
        data: What to cut. A Dask array or frame stays on its cluster, and keeps its own chunks
            unless `parts` is given.
        parts: How many; by default one for each worker. There are never more than there are
            rows or columns. A grid also takes `(down, across)`.
        axis: 0 cuts between rows, 1 between columns, and "both" gives a grid. Sparse matrices
            are balanced by their nonzeros.
        like: Cut at the same places as these blocks, as for the target of a sparse matrix.

    >>> list(partition([1, 2, 3, 4, 5], parts=2))
    [[1, 2, 3], [4, 5]]
    """
    if axis not in (0, 1, "both"):
        raise ValueError(f'axis must be 0, 1 or "both", not {axis!r}')
    if like is not None and parts is not None:
        raise ValueError("give parts or like, not both")
    if hasattr(data, "__dask_graph__"):
        from skel.store.collections import from_dask

        return from_dask(data, None if parts is None else grid_of(parts, axis), axis, like)
    if is_sparse(data) and data.format not in ("csr", "csc"):
        data = data.tocsc() if axis == 1 else data.tocsr()
    shape = _shape(data, axis)
    counts = grid_of(current().workers if parts is None else parts, axis)
    down, across = (
        [_WHOLE]
        if axis not in (along, "both")
        else _balanced(data, shape[along], along, counts[along])
        if like is None
        else spans_like(like, along, shape[along])
        for along in (0, 1)
    )
    cells = list(itertools.product(down, across))
    spans = cells if axis == "both" else across if axis == 1 else down
    values = [cut(data, rows, columns) for rows, columns in cells]
    return Blocks(values, axis=axis, grid=(len(down), len(across)), spans=spans)


def _shape(data: Any, axis: Axis) -> tuple[int, ...]:
    shape = (len(data),) if isinstance(data, list | tuple | range) else getattr(data, "shape", ())
    if not shape:
        raise TypeError(
            f"partition takes an array, sparse matrix, frame or list, not {type(data).__name__}"
        )
    if axis != 0 and len(shape) < 2:
        raise ValueError(f"axis={axis!r} needs data with columns, but its shape is {shape}")
    return shape


def grid_of(parts: int | tuple[int, int], axis: Axis) -> tuple[int, int]:
    if axis == "both" and isinstance(parts, tuple | list) and len(parts) == 2:
        for count in parts:
            require_count("parts", count)
        return parts[0], parts[1]
    require_count("parts", parts)
    assert not isinstance(parts, tuple)
    if axis == "both":  # as near to a square as the number allows
        across = max(n for n in range(1, int(parts**0.5) + 1) if parts % n == 0)
        return parts // across, across
    return (parts, 1) if axis == 0 else (1, parts)


def even_spans(length: int, parts: int) -> list[slice]:
    parts = max(1, min(parts, length))
    return spans_between([-(-length * part // parts) for part in range(parts + 1)])


def spans_between(cuts: Sequence[int]) -> list[slice]:
    return [slice(start, stop) for start, stop in itertools.pairwise(cuts)]


def spans_like(like: Blocks, along: int, length: int) -> list[slice]:
    if like.spans is None:
        raise ValueError("like= needs blocks whose cuts are known, and these have none")
    spans = list(like.spans)
    if like.axis == "both":
        across = like.grid[1]
        spans = [cell[along] for cell in (spans[:across] if along else spans[::across])]
    if spans[-1].stop != length:
        raise ValueError(f"like= has blocks that cover {spans[-1].stop}, but the data has {length}")
    return spans


def _balanced(data: Any, length: int, along: int, parts: int) -> list[slice]:
    parts = min(parts, length)
    if parts < 2 or not is_sparse(data) or not data.nnz:
        return even_spans(length, parts)
    if along == (data.format == "csc"):
        before = data.indptr
    else:
        before = np.append(0, np.bincount(data.indices[: data.nnz], minlength=length).cumsum())
    cuts = [0]
    for part in range(1, parts):
        done = int(before[cuts[-1]])
        goal = done + (data.nnz - done) // (parts - part + 1)
        at = int(np.searchsorted(before, before.dtype.type(goal)))
        if at and goal - before[at - 1] < before[at] - goal:
            at -= 1
        cuts.append(min(max(at, cuts[-1] + 1), length - (parts - part)))  # none is empty
    return spans_between([*cuts, length])


def cut(data: Any, rows: slice, columns: slice = _WHOLE) -> Any:
    if is_sparse(data):
        return _cut_sparse(data, rows, columns)
    indexed = data.iloc if is_frame(data) else data
    return indexed[rows] if columns == _WHOLE else indexed[rows, columns]


def _cut_sparse(matrix: Any, rows: slice, columns: slice) -> Any:
    by_rows = matrix.format == "csr"
    major, minor = (rows, columns) if by_rows else (columns, rows)
    n_major, n_minor = matrix.shape if by_rows else matrix.shape[::-1]
    if minor.indices(n_minor)[:2] != (0, n_minor):
        return matrix[rows, columns]
    start, stop, _ = major.indices(n_major)
    shape = (stop - start, n_minor) if by_rows else (n_minor, stop - start)
    # SciPy's slicing and its constructor would both copy the entries.
    block = type(matrix)(shape, dtype=matrix.dtype)
    entries = slice(matrix.indptr[start], matrix.indptr[stop])
    block.data, block.indices = matrix.data[entries], matrix.indices[entries]
    block.indptr = matrix.indptr[start : stop + 1] - matrix.indptr[start]
    return block


def join(values: list[Any], axis: Axis, grid: tuple[int, int]) -> Any:
    if axis == "both":
        across = grid[1]
        rows = [values[start : start + across] for start in range(0, len(values), across)]
        return concatenate([concatenate(row, 1) for row in rows], 0)
    return concatenate(values, axis)


def concatenate(values: Sequence[Any], axis: int = 0) -> Any:
    """Join like values end to end. Values that have no such join are given as a list."""
    first = values[0] if values else None
    if is_sparse(first):
        import scipy.sparse

        stack = scipy.sparse.hstack if axis else scipy.sparse.vstack
        return stack(values, format=values[0].format)
    if is_frame(first):
        import pandas as pd

        return pd.concat(values, axis=axis if values[0].ndim == 2 else 0)
    if is_instance(first, "polars", "DataFrame") and axis:
        return functools.reduce(lambda left, right: left.hstack(right), values)
    if is_instance(first, "polars", "DataFrame") or is_instance(first, "polars", "Series"):
        return sys.modules["polars"].concat(values)
    if is_instance(first, "pyarrow", "Table"):
        return sys.modules["pyarrow"].concat_tables(values)
    if isinstance(first, np.ndarray) and first.ndim:
        join = np.ma.concatenate if np.ma.isMaskedArray(first) else np.concatenate
        return join(values, axis=min(axis, first.ndim - 1))
    if type(first) in (list, tuple, range):
        return list(itertools.chain.from_iterable(values))
    return list(values)
