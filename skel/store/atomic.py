"""Addition for kernels that change one array from several threads at once."""

from __future__ import annotations

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _add(context: Any, array: Any, index: Any, change: Any) -> Any:
    """In a kernel, add `change` to `array[index]` without losing it, and give the old value.

    The array is a writable vector of floats, and the index is not checked.
    """
    is_vector = isinstance(array, types.Array) and array.ndim == 1 and array.mutable
    if not (is_vector and isinstance(array.dtype, types.Float)):
        return None

    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = target.make_array(array)(target, builder, arguments[0])
        pointer = cgutils.get_item_pointer(target, builder, array, data, [arguments[1]])
        return builder.atomic_rmw("fadd", pointer, arguments[2], "monotonic")

    return array.dtype(array, types.intp, array.dtype), generate


atomic_add: Any = intrinsic(_add)
