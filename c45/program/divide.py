"""The farm's task: expand one node into a subtree."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from c45.kernels import growing
from c45.kernels.draft import Draft, Grafter, with_room
from c45.kernels.growing import FRAME, USED, Arena, Bounds
from c45.kernels.routing import count_wanted, set_apart
from c45.kernels.table import Table
from c45.kernels.workspace import Blocks, Histogram, Routes, Scores
from c45.program.cases import UNWEIGHTED, Cases, OpenNode, size
from c45.program.grain import UNBOUNDED, Grain

_SPARE_NODES = 128  # so that a small tree is grown without a stop for more room


class Expansion(NamedTuple):
    """A subtree to put in a node's place, and those of its own nodes that are still open."""

    place: int
    piece: Draft
    open_nodes: list[OpenNode]


def divide(node: OpenNode, table: Table, grain: Grain) -> Expansion:
    """Grow `node` as far as the grain's bounds allow, or to the end if it is small enough."""
    bounds = UNBOUNDED if size(node) <= grain.whole else grain.bounds
    place, piece, waiting = _expand(node.unpacked(table), table, bounds, grain.remote)
    if all(size(child) > bounds.small for child in waiting):
        return Expansion(place, piece, waiting)
    # The small children of a wide test are finished here, one at a time.
    grafter, large = Grafter(piece), []
    while waiting:
        if size(child := waiting.pop()) > bounds.small:
            large.append(child)
        else:
            waiting += graft(grafter, _expand(child.unpacked(table), table, UNBOUNDED, True))
    return Expansion(place, grafter.tree, large)


def graft(grafter: Grafter, expansion: Expansion) -> list[OpenNode]:
    """Put a subtree in its place, and give its open nodes with their places in the whole."""
    offset = grafter.graft(expansion.piece, expansion.place)
    return [node._replace(place=node.place + offset) for node in expansion.open_nodes]


def _expand(node: OpenNode, table: Table, bounds: Bounds, packed: bool) -> Expansion:
    """Run the kernel, and see to whatever stops it. Open nodes have no lists if `packed`."""
    n_cases = size(node)
    piece, used = seedling(node, n_cases // 16 + table.most_branches + _SPARE_NODES)
    arena = _arena_with(node.cases, table)
    stack = np.empty(len(piece.nodes), FRAME)
    stack[0] = 0, 0, 0, 0, len(node.cases.weights) > 0
    used["frames"] = growing.may_split(piece.nodes[0], table.rules)
    routes = Routes.for_cases(table, n_cases)
    blocks, scores = Blocks.for_cases(table, n_cases), Scores.for_table(table)
    workspace = Histogram.for_table(table), blocks, routes, scores

    open_nodes = []
    while status := growing.grow(table, bounds, arena, stack, piece, used, *workspace):
        if status == growing.OUT_OF_BOUNDS:
            used["frames"] -= 1
            open_nodes.append(_leave_open(stack[used["frames"]], arena, piece, packed))
        elif status == growing.WIDE:
            used["frames"] -= 1
            parent = _leave_open(stack[used["frames"]], arena, piece, True)
            open_nodes += split_apart(parent.cases, piece, parent.place, routes)
        elif status == growing.OUT_OF_CASES:
            arena = Arena(*(_widened(rows) for rows in arena))
        else:
            piece = piece.with_room(
                used["nodes"] + table.most_branches, used["groups"] + table.most_branches
            )
            stack = with_room(stack, len(piece.nodes))
    return Expansion(node.place, piece.head(used["nodes"], used["groups"]), open_nodes)


def seedling(node: OpenNode, room: int) -> tuple[Draft, Any]:
    """A draft that holds only `node`, as a leaf, and the record of how much of it is in use."""
    piece = Draft.empty(room, len(node.counts), room)
    piece.counts[0] = node.counts
    growing.start_node(piece.nodes[0], node.counts, node.cases.size, 0)
    used = np.zeros(1, USED)[0]
    used["nodes"] = 1
    return piece, used


def open_children(
    piece: Draft, place: int, children: Cases, routes: Routes, shared: Cases | None = None
) -> list[OpenNode]:
    """The wanted children of a node, given their cases side by side, less those `shared`."""
    first, open_nodes = int(piece.nodes[place]["first_child"]), []
    for branch in routes.wanted[: count_wanted(routes)].tolist():
        child, n_own = first + branch, routes.sizes[branch] - (shared.size if shared else 0)
        piece.nodes[child]["errors"] = growing.UNFINISHED
        own, counts = children.part(routes.starts[branch], n_own), piece.counts[child].copy()
        open_nodes.append(OpenNode(child, counts, own, shared, routes.shares[branch]))
    return open_nodes


def split_apart(cases: Cases, piece: Draft, place: int, routes: Routes) -> list[OpenNode]:
    """Open the children of a node that has just been given a wide test."""
    n_branches = int(piece.nodes[place]["n_branches"])
    children = cases.split(set_apart(n_branches, routes), routes, cases.size)
    shared = children.part(routes.starts[n_branches], routes.sizes[n_branches])
    return open_children(piece, place, children, routes, shared)


def _arena_with(cases: Cases, table: Table) -> Arena:
    room = (cases.size if table.complete else 3 * cases.size // 2) + 1
    lists = np.empty((len(cases.lists) + 1, room), np.int64)
    arena = Arena(lists, np.empty((2, room if cases.need_weights(table) else 0)))
    for row, entries in zip(arena.lists, cases.lists, strict=False):
        row[: cases.size] = entries
    arena.weights[0, : len(cases.weights)] = cases.weights
    return arena


def _widened(rows: Any) -> Any:
    wider = np.empty((len(rows), 2 * rows.shape[1]), rows.dtype)
    wider[:, : rows.shape[1]] = rows
    return wider


def _leave_open(frame: Any, arena: Arena, piece: Draft, packed: bool) -> OpenNode:
    """Copy a node's cases out of the arena, which can then be freed."""
    place, depth, n_rows = int(frame["node"]), int(frame["depth"]), len(arena.lists)
    piece.nodes[place]["errors"] = growing.UNFINISHED
    span = slice(frame["start"], frame["start"] + piece.nodes[place]["size"])
    rows = [growing.row_of(index, depth, n_rows) for index in range(1 if packed else n_rows - 1)]
    weights = arena.weights[depth % 2, span].copy() if frame["weighted"] else UNWEIGHTED
    return OpenNode(
        place, piece.counts[place].copy(), Cases(list(arena.lists[rows, span]), weights)
    )
