"""Words: sets of up to 64 neighbouring rows, one bit each."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

from c45.kernels import inlined, subkernel
from c45.kernels.table import Floats

Word = np.uint64
Words = NDArray[np.uint64]

WIDTH = 64
NO_ROWS, ALL_ROWS, _ONE = Word(0), ~Word(0), Word(1)

# Callers of an intrinsic leave out its first argument, which its own type does not say.
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic


@intrinsic
def between(_: Any, cells: Any, column: Any, word: Any, low: Any, high: Any) -> Any:
    """The rows of a word whose cells are above `low` and at most `high`. NaN is neither.

    `cells` is a contiguous (columns, rows) array of floats or signed integers. numba cannot turn
    a loop into a vector comparison that yields a mask, so this asks LLVM for one.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(cells)(context, builder, arguments[0])
        place = [arguments[1], builder.mul(arguments[2], arguments[2].type(WIDTH))]
        first = cgutils.get_item_pointer(context, builder, cells, array, place)
        vector = ir.VectorType(arguments[3].type, WIDTH)
        values = builder.load(builder.bitcast(first, vector.as_pointer()), align=1, typ=vector)
        lane = ir.IntType(32)
        everywhere = ir.Constant(ir.VectorType(lane, WIDTH), None)
        lows, highs = (
            builder.shuffle_vector(
                builder.insert_element(vector(None), bound, lane(0)), vector(None), everywhere
            )
            for bound in arguments[3:]
        )
        compare = builder.fcmp_ordered if cells.dtype in types.real_domain else builder.icmp_signed
        inside = builder.and_(compare(">", values, lows), compare("<=", values, highs))
        return builder.bitcast(inside, ir.IntType(WIDTH))

    return types.uint64(cells, types.intp, types.intp, cells.dtype, cells.dtype), generate


@inlined
def equal_to(cells: NDArray[Any], column: int, word: int, value: int) -> Word:
    """The rows of a word whose cells, which are whole numbers, have this value."""
    return between(cells, column, word, value - 1, value)


@intrinsic
def _count(_: Any, rows: Any) -> Any:
    """The number of bits that are set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@intrinsic
def _first(_: Any, rows: Any) -> Any:
    """The place of the lowest bit that is set. There must be one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.uint64), generate


@subkernel
def first_row(word: int, rows: Word) -> int:
    return WIDTH * word + _first(rows)


@subkernel
def but_first(rows: Word) -> Word:
    return rows & (rows - _ONE)


@subkernel
def weigh(word: int, rows: Word, weights: Floats) -> float:
    """An empty `weights` means that every row weighs 1."""
    if not len(weights):
        return float(_count(rows))
    total = 0.0
    while rows:
        total += weights[np.uintp(first_row(word, rows))]
        rows = but_first(rows)
    return total
