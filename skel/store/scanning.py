"""Running totals across blocks."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from skel.skeletons import compose
from skel.store.blocks import Blocks, require_rows
from skel.store.readonly import is_frame

Op = Callable[[Any, Any], Any]
_UFUNCS = (
    (operator.add, np.add),
    (operator.mul, np.multiply),
    (max, np.maximum),
    (min, np.minimum),
)


def scan(blocks: Blocks, op: Op) -> Blocks:
    """Give blocks in which each element is combined with all before it by an associative `op`.

    The elements are those of a list, the rows of an array, or the values in each column of a
    frame; any other block is one element. A ufunc, `operator.add`, `operator.mul`, `min` and
    `max` run at numpy's speed. Only each block's total passes through the caller.

    >>> from skel import partition
    >>> scan(partition([1, 2, 3, 4], parts=2), operator.add).gather()
    [1, 3, 6, 10]
    """
    require_rows("scan", blocks)
    compose.require_callable("scan's op", op)
    totals = compose.map(functools.partial(scan_totals, op=op))(blocks)
    carries: list[list[Any]] = [[]]  # for each block, the total before it in each column
    for total in totals[:-1]:
        carry = carries[-1]
        combined = [_combine(op, *pair) for pair in zip(carry, total, strict=False)]
        carries.append(combined or carry or total)
    return blocks.map(scan_block, Blocks(carries[: len(blocks)]), op)


def scan_totals(block: Any, op: Op) -> list[Any]:
    return [_total(column, op) for column in _columns(block) if len(column)]


def scan_block(block: Any, carry: list[Any], op: Op) -> Any:
    scanned = [
        _running(column, carry[at : at + 1], op) for at, column in enumerate(_columns(block))
    ]
    if not is_frame(block):
        return scanned[0] if _is_sequence(block) else scanned[0][0]
    if block.ndim == 1:
        return type(block)(scanned[0], index=block.index, name=block.name)
    frame = type(block)(dict(enumerate(scanned)), index=block.index)
    return frame.set_axis(block.columns, axis=1)


def _is_sequence(block: Any) -> bool:
    return isinstance(block, list | tuple | range) or (
        isinstance(block, np.ndarray) and block.ndim > 0
    )


def _columns(block: Any) -> list[Any]:
    if not is_frame(block):
        return [block if _is_sequence(block) else [block]]
    return [block.to_numpy()] if block.ndim == 1 else [c.to_numpy() for _, c in block.items()]


def _ufunc(op: Op, values: Any) -> np.ufunc | None:
    if not isinstance(values, np.ndarray | np.generic) or values.dtype.kind not in "biufcmM":
        return None
    return op if isinstance(op, np.ufunc) else next((u for f, u in _UFUNCS if f is op), None)


def _combine(op: Op, left: Any, right: Any) -> Any:
    return (_ufunc(op, left) or op)(left, right)


def _total(column: Any, op: Op) -> Any:
    ufunc = _ufunc(op, column)
    return ufunc.reduce(column) if ufunc else functools.reduce(op, column)


def _running(column: Any, carry: list[Any], op: Op) -> Any:
    if ufunc := _ufunc(op, column):
        running = ufunc.accumulate(column)
        if not carry:
            return running
        in_place = np.asarray(carry[0]).dtype == running.dtype
        return ufunc(carry[0], running, out=running if in_place else None)
    values = list(itertools.accumulate(itertools.chain(carry, column), op))
    if len(values) < len(carry) + len(column):  # `list` took an error of `op` for the end
        raise StopIteration
    del values[: len(carry)]
    if not isinstance(column, np.ndarray):
        return values
    return np.array(values, dtype=object if column.dtype.hasobject else None) if values else column
