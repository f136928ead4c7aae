"""A stable sample sort across blocks.

A sample gives splitters; each block is cut at them into a piece for every other; and each new
block sorts the pieces meant for it.
Elements are ordered by key, then block, then position, so equal keys spread evenly too.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skel.skeletons import compose
from skel.store.blocks import Blocks, require_rows
from skel.store.layout import concatenate
from skel.store.readonly import is_frame
from skel.store.shuffling import shuffle

_SAMPLE = 512  # elements from each block
_FEW_RUNS = 32


class _Splitters(NamedTuple):
    elements: Any
    blocks: NDArray[np.intp]  # where each was drawn from
    positions: NDArray[np.intp]


def sort(blocks: Blocks, *, key: Any = None) -> Blocks:
    """Give as many blocks, of about equal size, that hold the same elements in stable order.

    The elements are those of a list, or the rows of an array or frame. `key` is a function of an
    element, as for `sorted`, or (much faster) a column or a list of columns. Without it, rows
    compare column by column. Missing values go last. The caller sees only a small sample.

    >>> from skel import partition
    >>> sort(partition([3, -1, 2, -4], parts=2), key=abs).gather()
    [-1, 2, 3, -4]
    """
    require_rows("sort", blocks)
    splitters = (
        _choose_splitters(compose.map(sort_sample)(blocks), key) if len(blocks) > 1 else None
    )
    if splitters is None:
        return blocks.map(lambda block: sort_merge([block], None, key))
    return shuffle(blocks, sort_split, sort_merge, Blocks(range(len(blocks))), splitters, key)


def sort_sample(block: Any) -> tuple[int, NDArray[np.intp], Any]:
    if not (isinstance(block, list | tuple | range | np.ndarray) or is_frame(block)):
        raise TypeError(f"sort takes blocks of lists, arrays or frames, not {type(block).__name__}")
    drawn = np.random.default_rng(0).choice(len(block), min(len(block), _SAMPLE), replace=False)
    positions = np.sort(drawn)
    return len(block), positions, _take(block, positions)


def _choose_splitters(samples: list[Any], key: Any) -> _Splitters | None:
    lengths, positions, elements = zip(*samples, strict=True)
    if not sum(lengths):
        return None
    counts = [len(drawn) for drawn in positions]
    blocks = np.repeat(np.arange(len(samples)), counts)
    pooled = _joined(elements)
    order = _order(pooled, key)
    weights = (np.array(lengths) / np.maximum(counts, 1))[blocks[order]]
    goals = sum(lengths) * np.arange(1, len(samples)) / len(samples)
    chosen = order[np.searchsorted(weights.cumsum(), goals, "right").clip(max=len(order) - 1)]
    return _Splitters(_take(pooled, chosen), blocks[chosen], np.concatenate(positions)[chosen])


def sort_split(block: Any, index: int, splitters: _Splitters, key: Any) -> list[Any]:
    elements, blocks, positions = splitters
    earlier, own, later = (
        np.flatnonzero(m) for m in (blocks < index, blocks == index, blocks > index)
    )
    cuts = np.empty(len(blocks), np.intp)
    if _is_plain(block, key):
        ordered = np.sort(block)
        cuts[:] = np.searchsorted(ordered, elements)
        cuts[later] = np.searchsorted(ordered, elements[later], "right")
        for at in own:
            before, value = block[: positions[at]], elements[at]
            cuts[at] += np.count_nonzero(before == value if value == value else before != before)
        return [piece.copy() for piece in np.split(ordered, cuts)]
    # Sorting the splitters along with the block needs no second way to compare keys.
    order = _order(_joined([_take(elements, earlier), block, _take(elements, later)]), key)
    first = len(earlier)
    inside = (order >= first) & (order < first + len(block))
    cut_at = np.empty(len(order), np.intp)
    cut_at[order] = inside.cumsum() - inside
    cuts[earlier], cuts[later] = cut_at[:first], cut_at[first + len(block) :]
    cuts[own] = cut_at[first + positions[own]]
    return [_take(block, rows) for rows in np.split(order[inside] - first, cuts)]


def sort_merge(pieces: list[Any], _: _Splitters | None, key: Any) -> Any:
    joined = _joined(pieces)
    if _is_plain(joined, key):
        joined.sort(kind="stable" if len(pieces) == 2 else None)  # which merges runs in one pass
        return joined
    return _take(joined, _order(joined, key))


def _joined(pieces: Sequence[Any]) -> Any:
    # An empty piece may have another dtype, and would change that of the rest.
    return concatenate([piece for piece in pieces if len(piece)] or pieces[:1])


def _is_plain(block: Any, key: Any) -> bool:
    """Say whether equal elements are alike, so that numpy's fastest sort will do."""
    return (
        key is None and type(block) is np.ndarray and block.ndim == 1 and block.dtype.kind in "biuf"
    )


def _take(block: Any, rows: NDArray[np.intp]) -> Any:
    if isinstance(block, np.ndarray) or is_frame(block):
        return block.take(rows, axis=0)
    return list(map(block.__getitem__, rows.tolist()))


def _order(block: Any, key: Any) -> NDArray[np.intp]:
    """Give the permutation that sorts a block, stably."""
    if (numbers := _numeric_key(block, key)) is not None:
        return _order_of_numbers(numbers)
    columns = key if isinstance(key, list) else [key]
    if is_frame(block) and not callable(key):
        by = {"by": list(block.columns) if key is None else columns} if block.ndim == 2 else {}
        return block.reset_index(drop=True).sort_values(**by, kind="stable").index.to_numpy()
    if isinstance(block, np.ndarray) and block.dtype == object and not callable(key):
        block = block.tolist()  # numpy has no place for a missing object
    if isinstance(block, np.ndarray) and not callable(key):
        if key is None and block.ndim == 1:
            return np.argsort(block, kind="stable")
        keys = block.T if key is None else [block.T[column] for column in columns]
        return np.lexsort(keys[::-1])
    return _order_by_function(
        block, key if key is None or callable(key) else operator.itemgetter(*columns)
    )


def _numeric_key(block: Any, key: Any) -> NDArray[Any] | None:
    """Give the keys as an array, if each is one number that numpy can compute."""
    if isinstance(key, list) and len(key) == 1:
        (key,) = key
    if not (isinstance(block, np.ndarray) or is_frame(block)) or isinstance(key, list):
        return None
    keys: Any
    if block.ndim == 1:
        keys = block if key is None else key(block) if isinstance(key, np.ufunc) else None
    elif key is None or callable(key):
        return None
    else:
        keys = block[key] if is_frame(block) else block.T[key]
    dtype = getattr(keys, "dtype", None)
    is_numeric = isinstance(dtype, np.dtype) and dtype.kind in "iuf" and keys.ndim == 1
    return np.asarray(keys) if is_numeric and not np.ma.isMaskedArray(keys) else None


def _order_of_numbers(keys: NDArray[Any]) -> NDArray[np.intp]:
    """Numpy's unstable sort is several times the faster, so use it and then settle the ties."""
    if np.count_nonzero(keys[1:] < keys[:-1]) < _FEW_RUNS or len(keys) >= 2**31:
        return np.argsort(keys, kind="stable")  # which merges runs
    order = np.argsort(keys)
    ordered = keys[order]
    rises = (ordered[1:] != ordered[:-1]) & (ordered[:-1] == ordered[:-1])  # NaNs are last, and tie
    if not rises.all():
        order[1:] |= rises.cumsum() << 32
        order.sort()
        order &= 2**32 - 1
    return order


def _order_by_function(block: Any, key: Any) -> NDArray[np.intp]:
    if is_frame(block) and block.ndim == 2:
        block = (row for _, row in block.astype(object).iterrows())
    # Not `map`, which would take a StopIteration from `key` for the end of the block.
    keys = list(block) if key is None else [key(element) for element in block]
    kinds = set(map(type, keys))
    if kinds == {float}:
        return _order_of_numbers(np.array(keys))
    if not kinds <= {int, str} and any(map(_has_missing, keys)):
        keys = [_missing_last(each) for each in keys]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)


def _has_missing(key: Any) -> bool:
    if isinstance(key, tuple | list):
        return any(map(_has_missing, key))
    if key is None or (differs := key != key) is True or differs is np.True_:
        return True
    return differs is not False and key is getattr(sys.modules.get("pandas"), "NA", None)


def _missing_last(key: Any) -> tuple[bool, Any]:
    if isinstance(key, tuple | list):
        return False, [_missing_last(column) for column in key]
    return (True, None) if _has_missing(key) else (False, key)
