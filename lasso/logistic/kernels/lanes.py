"""Short vectors that stay in the processor's registers, with one lane for each class.

A loop over twenty classes is too short for numba to vectorise, and takes four times as long.
Lanes of None stand for one output, whose loops the compiler does vectorise.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

Lanes = tuple[int, ...] | None  # only its length matters, which is part of a kernel's signature

_STEP, _REGISTER_BITS = 4, 256
_MOST_SPARSE, _MOST_DENSE = 24, 12  # lanes that the registers hold; dense lines come four at a time
_instruction: Any = intrinsic  # callers leave out the first parameter, which mypy cannot know


def lanes_for(n_outputs: int, is_sparse: bool) -> tuple[int, Lanes]:
    """The width to which rows of outputs are padded, and the lanes that divide it.

    >>> [(width, len(lanes)) for width, lanes in map(lanes_for, (3, 20, 50), [True] * 3)]
    [(4, 4), (20, 20), (60, 20)]
    """
    if n_outputs == 1:
        return 1, None
    n_runs = -(-n_outputs // (_MOST_SPARSE if is_sparse else _MOST_DENSE))
    length = -(-n_outputs // (n_runs * _STEP)) * _STEP
    return n_runs * length, (0,) * length


def zeros(size: int, lanes: Lanes, dtype: Any = float) -> NDArray[Any]:
    """For lanes they start on a cache line: vectors that straddle two take half as long again."""
    if lanes is None:
        return np.zeros(size, dtype)
    spare = np.zeros(size + 16, dtype)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][:size]


class _Vector(types.Type):
    """In pieces of one register each: a loop would take a vector of any other length apart."""

    def __init__(self, dtype: Any, length: int) -> None:
        self.dtype, most = dtype, _REGISTER_BITS // dtype.bitwidth
        self.pieces = {start: min(most, length - start) for start in range(0, length, most)}
        super().__init__(f"Vector({dtype}, {length})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        entry = manager.lookup(vector.dtype).get_value_type()
        pieces = [ir.VectorType(entry, n) if n > 1 else entry for n in vector.pieces.values()]
        super().__init__(manager, vector, ir.LiteralStructType(pieces))


def _addresses(context: Any, builder: Any, array_type: Any, values: Any, vector: Any) -> list[Any]:
    data = context.make_array(array_type)(context, builder, values[0]).data
    first = builder.gep(data, [values[1]], inbounds=True)
    return [
        builder.bitcast(builder.gep(first, [cgutils.intp_t(start)]), piece.as_pointer())
        for start, piece in zip(vector.pieces, context.get_value_type(vector), strict=True)
    ]


def _count(lanes: Any) -> int:
    return 1 if lanes == types.none else len(lanes)


@_instruction
def n_lanes(typing: Any, lanes: Any) -> Any:
    """`len(lanes)`, or 1 for None."""
    return types.intp(lanes), lambda *_: cgutils.intp_t(_count(lanes))


@_instruction
def load(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    """`array[at : at + n_lanes(lanes)]`, of a contiguous array."""
    vector = _Vector(array.dtype, _count(lanes))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = _addresses(context, builder, array, values, vector)
        return cgutils.pack_struct(builder, [builder.load(each, align=4) for each in addresses])

    return vector(array, types.intp, lanes), emit


@_instruction
def store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for k, address in enumerate(_addresses(context, builder, array, values, vector)):
            builder.store(builder.extract_value(values[2], k), address, align=4)

    return types.void(array, types.intp, vector), emit


@_instruction
def add_scaled(typing: Any, total: Any, factor: Any, vector: Any) -> Any:
    """`total + factor * vector`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = []
        for k, length in enumerate(vector.pieces.values()):
            own, other = builder.extract_value(values[0], k), builder.extract_value(values[2], k)
            factors = values[1] if length == 1 else own.type(ir.Undefined)
            for lane in range(length if length > 1 else 0):
                factors = builder.insert_element(factors, values[1], cgutils.int32_t(lane))
            product = builder.fmul(factors, other, flags=["contract"])
            sums.append(builder.fadd(own, product, flags=["contract", "reassoc", "nsz"]))
        return cgutils.pack_struct(builder, sums)

    return vector(vector, vector.dtype, vector), emit
