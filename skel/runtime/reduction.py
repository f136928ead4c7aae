"""The fixed binary tree along which parts are combined.

Parts pair up as (0, 1), (2, 3), ..., then those pairs do, and so on; an odd one out moves up as
it is. The tree depends on the number of parts alone.
"""

from __future__ import annotations

import operator
from typing import Any

from skel.runtime.failures import blame
from skel.skeletons.program import Stage, name_of

Subtree = tuple[int, int, Any]  # its first index, its number of parts, its value
first_index = operator.itemgetter(0)


def push(subtrees: list[Subtree], op: Stage, start: int, width: int, value: Any) -> None:
    """Append a subtree, in index order, and combine every subtree that it completes."""
    while subtrees and start // width % 2 and subtrees[-1][:2] == (start - width, width):
        value = _combine(op, subtrees.pop()[2], value)
        start, width = start - width, 2 * width
    subtrees.append((start, width, value))


def total(op: Stage, pieces: list[Subtree]) -> Any:
    """Combine subtrees that, in some order, cover all the parts."""
    if not pieces:
        raise ValueError(f"reduce({name_of(op)}) got no parts, so there is nothing to combine")
    subtrees: list[Subtree] = []
    for piece in sorted(pieces, key=first_index):
        push(subtrees, op, *piece)
    value = subtrees.pop()[2]
    while subtrees:
        value = _combine(op, subtrees.pop()[2], value)
    return value


def _combine(op: Stage, left: Any, right: Any) -> Any:
    try:
        return op(left, right)
    except BaseException as error:
        blame(error, name_of(op), (left, right))
        raise
