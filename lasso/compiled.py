"""Methods of named tuples that kernels can call, and the array types that they take.

A kernel that calls `penalty.shrink(...)` is compiled once for each class of penalty that it
meets, with that class's method inlined, so it needs to know none of them by name.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba import types
from numba.core.typing import templates
from numba.extending import overload

from lasso.arrays import Floats
from skel import read_only

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which lets them vectorise. Without numba's runtime a kernel cannot
# allocate, and in return it counts no references.
TIGHT_LOOP: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz"}, "_nrt": False}

_methods: dict[str, set[Callable[..., Any]]] = {}


def method(function: Function) -> Function:
    """Let kernels call this method of a named tuple. In Python it stays as it is.

    It must not allocate, and methods that share a name must share their parameters' names.
    """
    if function.__name__ not in _methods:
        _register(function)
    _methods.setdefault(function.__name__, set()).add(function)
    return function


def _find(tuple_type: Any, name: str) -> Any:
    found = getattr(tuple_type.instance_class, name, None)
    return found if found in _methods[name] else None


def _register(example: Callable[..., Any]) -> None:
    """As numba's `overload_method`, which would hide every named tuple's field of that name."""
    name = example.__name__

    class WhereDefined(templates._OverloadMethodTemplate):
        def _resolve(self, typ: Any, attr: str) -> Any:
            return super()._resolve(typ, attr) if _find(typ, name) else None

    @functools.wraps(example)
    def choose(self: Any, *arguments: Any, **keywords: Any) -> Any:
        return _find(self, name)

    options: Any = TIGHT_LOOP | {"error_model": "numpy", "forceinline": True}
    overload(choose, jit_options=options, strict=False)(choose)
    templates.infer_getattr(
        templates.make_overload_attribute_template(
            types.BaseNamedTuple, name, choose, base=WhereDefined
        )
    )


def as_input(vector: Any) -> Floats:
    """Return a vector in the one form that kernels are compiled for: aligned and read-only."""
    vector = np.ascontiguousarray(vector, dtype=np.float64)
    return read_only(vector if vector.flags.aligned else vector.copy())
