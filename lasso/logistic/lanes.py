"""Short vectors that stay in the processor's registers, with one lane for each class.

A loop over twenty classes is too short for numba to vectorise, and takes four times as long.
"""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

Lanes = tuple[int, ...] | None  # only its length matters, which is part of a kernel's signature

_STEP, _MOST = 4, 24
_instruction: Any = intrinsic  # callers leave out the first parameter, which mypy cannot know


def lanes_for(n_outputs: int) -> tuple[int, Lanes]:
    """The width to which rows of outputs are padded, and the lanes that divide it.

    >>> [(width, len(lanes)) for width, lanes in map(lanes_for, (3, 20, 50))]
    [(4, 4), (20, 20), (60, 20)]
    """
    if n_outputs == 1:
        return 1, None
    n_runs = -(-n_outputs // _MOST)
    length = -(-n_outputs // (n_runs * _STEP)) * _STEP
    return n_runs * length, (0,) * length


class _Vector(types.Type):
    def __init__(self, dtype: Any, length: int) -> None:
        self.dtype, self.length = dtype, length
        super().__init__(f"Vector({dtype}, {length})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        entry = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(entry, vector.length))


def _address(context: Any, builder: Any, array_type: Any, values: Any, vector: Any) -> Any:
    data = context.make_array(array_type)(context, builder, values[0]).data
    entry = builder.gep(data, [values[1]], inbounds=True)
    return builder.bitcast(entry, context.get_value_type(vector).as_pointer())


@_instruction
def load(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    """`array[at : at + len(lanes)]`, of a contiguous array."""
    vector = _Vector(array.dtype, len(lanes))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values, vector), align=1)

    return vector(array, types.intp, lanes), emit


@_instruction
def store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values, vector), align=1)

    return types.void(array, types.intp, vector), emit


@_instruction
def add_scaled(typing: Any, total: Any, factor: Any, vector: Any) -> Any:
    """`total + factor * vector`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        factors = context.get_value_type(vector)(ir.Undefined)
        for lane in range(vector.length):
            factors = builder.insert_element(factors, values[1], cgutils.int32_t(lane))
        product = builder.fmul(factors, values[2], flags=["contract"])
        return builder.fadd(values[0], product, flags=["contract"])

    return vector(vector, vector.dtype, vector), emit
