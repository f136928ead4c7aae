"""Read-only views of values, made without copying their data."""

from __future__ import annotations

import copy
import dataclasses
import functools
import operator
import sys
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

Kind = TypeVar("Kind", bound=type)
Viewer = Callable[[Any, int], Any]

_DEPTH = 8  # containers are opened this far down, which also ends cycles
_plain: set[type] = {int, float, complex, bool, str, bytes, type(None), range, slice}


def holds_no_arrays(kind: Kind) -> Kind:
    """Mark a class whose instances `read_only` need not look into."""
    _plain.add(kind)
    return kind


def read_only(value: Any, depth: int = _DEPTH) -> Any:
    """Give `value` with each array replaced by a view that cannot be written to.

    It looks inside tuples, lists, dicts, dataclasses and sparse matrices. A container without
    arrays is given back as it is.
    """
    kind: type = type(value)
    return value if kind in _plain or not depth else _viewer(kind)(value, depth)


@functools.lru_cache(maxsize=1024)
def _viewer(kind: type) -> Viewer:
    if issubclass(kind, _loaded("numpy", "ndarray")):
        return _array_view
    if kind is tuple or kind is list or (issubclass(kind, tuple) and hasattr(kind, "_make")):
        return functools.partial(_sequence_view, getattr(kind, "_make", kind))
    if kind is dict:
        return _dict_view
    if issubclass(kind, _loaded("pandas", "DataFrame", "Series")):
        return _frame_view
    if dataclasses.is_dataclass(kind):
        return functools.partial(_object_view, [field.name for field in dataclasses.fields(kind)])
    if issubclass(kind, _loaded("scipy.sparse", "sparray", "spmatrix")):
        return _sparse_view
    return lambda value, depth: value


def _array_view(array: Any, depth: int) -> Any:
    if array.flags.writeable:
        array = array.view()
        array.setflags(False)
    return array


def _frame_view(frame: Any, depth: int) -> Any:
    return frame.copy(deep=False)  # pandas copies on write, so the owner's data is safe


def _sparse_view(matrix: Any, depth: int) -> Any:
    return _object_view(list(vars(matrix)), matrix, depth)


def _sequence_view(make: Callable[[list[Any]], Any], sequence: Sequence[Any], depth: int) -> Any:
    views = _views(sequence, depth)
    return sequence if views is None else make(views)


def _dict_view(mapping: dict[Any, Any], depth: int) -> Any:
    views = _views(mapping.values(), depth)
    return mapping if views is None else dict(zip(mapping, views, strict=True))


def _object_view(names: list[str], value: Any, depth: int) -> Any:
    members = [getattr(value, name, None) for name in names]
    if (views := _views(members, depth)) is None:
        return value
    twin = copy.copy(value)
    for name, member, view in zip(names, members, views, strict=True):
        if view is not member:
            object.__setattr__(twin, name, view)
    return twin


def _views(members: Collection[Any], depth: int) -> list[Any] | None:
    """Give a view of each member, or None if none needs one."""
    if _plain.issuperset(map(type, members)):
        return None
    views = [read_only(member, depth - 1) for member in members]
    return views if any(map(operator.is_not, views, members)) else None


def _loaded(module: str, *names: str) -> tuple[Any, ...]:
    """Give classes without importing them: if they are not loaded, nothing is one of them."""
    return tuple(getattr(sys.modules.get(module), name, ()) for name in names)


def is_instance(value: Any, module: str, name: str) -> bool:
    """Test for a class without importing it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_frame(value: Any) -> bool:
    kind: type = type(value)
    return _viewer(kind) is _frame_view


def is_sparse(value: Any) -> bool:
    kind: type = type(value)
    return _viewer(kind) is _sparse_view
