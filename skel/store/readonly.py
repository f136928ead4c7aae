"""Read-only views of values, made without copying their data."""

from __future__ import annotations

import copy
import dataclasses
import sys
from typing import Any

_PLAIN = frozenset({int, float, complex, bool, str, bytes, type(None), range, slice})
_DEPTH = 8  # containers are opened this far down, which also ends cycles


def read_only(value: Any, depth: int = _DEPTH) -> Any:
    """Give `value` with each array replaced by a view that cannot be written to.

    It looks inside tuples, lists, dicts, dataclasses and sparse matrices. A container without
    arrays is given back as it is.
    """
    kind = type(value)
    if kind in _PLAIN or not depth:
        return value
    if is_instance(value, "numpy", "ndarray"):
        if value.flags.writeable:
            value = value.view()
            value.flags.writeable = False
        return value
    if kind is tuple or kind is list or (isinstance(value, tuple) and hasattr(kind, "_make")):
        members = _changed(value, depth)
        return value if members is None else getattr(kind, "_make", kind)(members)
    if kind is dict:
        members = _changed(value.values(), depth)
        return value if members is None else dict(zip(value, members, strict=True))
    if is_frame(value):
        return value.copy(deep=False)  # pandas copies on write, so the owner's data is safe
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind) if hasattr(value, field.name)]
        return _with_attributes(value, names, depth)
    if is_sparse(value):
        return _with_attributes(value, list(vars(value)), depth)
    return value


def _changed(members: Any, depth: int) -> list[Any] | None:
    if _PLAIN.issuperset(map(type, members)):
        return None
    views = [read_only(member, depth - 1) for member in members]
    return None if all(a is b for a, b in zip(views, members, strict=True)) else views


def _with_attributes(value: Any, names: list[str], depth: int) -> Any:
    views = _changed([getattr(value, name) for name in names], depth)
    if views is None:
        return value
    twin = copy.copy(value)
    for name, view in zip(names, views, strict=True):
        object.__setattr__(twin, name, view)
    return twin


def is_instance(value: Any, module: str, name: str) -> bool:
    """Test for a class without importing it: if it is not loaded, nothing is of that class."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_frame(value: Any) -> bool:
    return is_instance(value, "pandas", "DataFrame") or is_instance(value, "pandas", "Series")


def is_sparse(value: Any) -> bool:
    return any(is_instance(value, "scipy.sparse", name) for name in ("sparray", "spmatrix"))
