"""A tree while it is grown and pruned: tests name columns and ranks, and nodes may be spare."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from c45.kernels import kernel, subkernel
from c45.kernels.counts import copy, first_maximum, total
from c45.kernels.table import Floats, Ints, Records
from c45.tree import LEAF, NO_GROUPS

NODE = np.dtype(
    [
        ("cases", np.float64),
        ("errors", np.float64),
        ("threshold", np.float64),
        ("group_start", np.int64),
        ("column", np.int32),
        ("first_child", np.int32),
        ("n_branches", np.int32),
        ("n_values", np.int32),  # of the column, and so the rank of an unknown value
        ("low", np.int32),  # ranks up to this go left
        ("high", np.int32),  # the node's next rank above the cut; -1 unless a number is tested
        ("label", np.int32),
        ("size", np.int32),  # how many cases reach it, whatever they weigh
        ("pruned", np.bool_),
    ],
    align=True,
)


class Draft(NamedTuple):
    """Node 0 is the root. Siblings are neighbours, and come after their parent."""

    nodes: Records
    counts: Floats  # (nodes, classes)
    groups: Ints

    @classmethod
    def empty(cls, n_nodes: int, n_classes: int, n_groups: int) -> Draft:
        return cls(
            np.empty(n_nodes, NODE), np.empty((n_nodes, n_classes)), np.empty(n_groups, np.int32)
        )

    def head(self, n_nodes: int, n_groups: int) -> Draft:
        return Draft(self.nodes[:n_nodes], self.counts[:n_nodes], self.groups[:n_groups])

    def copy(self) -> Draft:
        nodes = self.nodes.view(np.uint8).copy().view(NODE)  # records copy slowly as such
        return Draft(nodes, self.counts.copy(), self.groups.copy())

    def with_room(self, n_nodes: int, n_groups: int) -> Draft:
        """This draft with room for at least so many. Arrays double, so copying stays linear."""
        nodes, counts = with_room(self.nodes, n_nodes), with_room(self.counts, n_nodes)
        return Draft(nodes, counts, with_room(self.groups, n_groups))

    def parents(self) -> Ints:
        """Each node's parent, and 0 for the root, in a draft as `subtree` gives it."""
        numbers = np.arange(len(self.nodes), dtype=np.int32)
        return np.concatenate((numbers[:1], numbers.repeat(self.nodes["n_branches"])))

    def subtree(self, root: int = 0) -> Draft:
        """A copy of the nodes under `root`, breadth first, with none spare."""
        target = Draft.empty(len(self.nodes), self.counts.shape[1], len(self.groups))
        n_nodes, n_groups = _copy_subtree(self, root, target)
        # In place, since a view would hold on to the rest.
        target.nodes.resize(n_nodes, refcheck=False)
        target.counts.resize((n_nodes, self.counts.shape[1]), refcheck=False)
        target.groups.resize(n_groups, refcheck=False)
        return target


def with_room(array: Records, size: int) -> Records:
    if size <= len(array):
        return array
    larger = np.empty((2 * size, *array.shape[1:]), array.dtype)
    larger[: len(array)].view(np.uint8)[:] = array.view(np.uint8)  # records copy slowly as such
    return larger


@subkernel
def make_leaf(node: Any) -> None:
    node["column"] = LEAF
    node["group_start"] = NO_GROUPS
    node["first_child"] = node["n_branches"] = node["n_values"] = 0
    node["low"] = node["high"] = -1
    node["threshold"] = 0.0


@subkernel
def n_branches_of(node: Any) -> Any:
    """In 64 bits, like Python's numbers, so that kernels which take it are compiled once."""
    return np.int64(node["n_branches"])


@subkernel
def weigh(node: Any, counts: Floats, label: int) -> float:
    """Set a node's weight and class (`label` on a tie), and return its errors as a leaf."""
    node["cases"] = total(counts)
    node["label"] = first_maximum(counts, label)
    return node["cases"] - counts[node["label"]]


@subkernel
def subtree_errors(nodes: Records, node: Any) -> float:
    errors = 0.0
    for child in range(node["first_child"], node["first_child"] + node["n_branches"]):
        errors += nodes[child]["errors"]
    return errors


@subkernel
def _copy_node(source: Draft, index: int, target: Draft, place: int) -> None:
    target.nodes[place] = source.nodes[index]
    copy(source.counts[index], target.counts[place])


@kernel
def _copy_subtree(source: Draft, root: int, target: Draft) -> tuple[int, int]:
    _copy_node(source, root, target, 0)
    done, n_nodes, n_groups = 0, 1, 0
    while done < n_nodes:
        node = target.nodes[done]
        done += 1
        if node["column"] == LEAF:
            continue
        for branch in range(node["n_branches"]):
            _copy_node(source, node["first_child"] + branch, target, n_nodes + branch)
        node["first_child"] = n_nodes
        n_nodes += node["n_branches"]
        if node["group_start"] != NO_GROUPS:
            start = node["group_start"]
            copy(source.groups[start : start + node["n_values"]], target.groups[n_groups:])
            node["group_start"] = n_groups
            n_groups += node["n_values"]
    return n_nodes, n_groups


class Grafter:
    """A tree that is put together from pieces, each in time proportional to its own size."""

    def __init__(self, first_piece: Draft, expected: Iterable[Draft] = ()) -> None:
        """Room is made at once for the pieces that are `expected`."""
        pieces = first_piece, *expected
        n_nodes, n_groups = sum(len(p.nodes) for p in pieces), sum(len(p.groups) for p in pieces)
        self._tree = Draft.empty(n_nodes, first_piece.counts.shape[1], n_groups)
        self._n_nodes, self._n_groups = 1, 0
        self.graft(first_piece, 0)

    def graft(self, piece: Draft, place: int) -> int:
        """Put `piece` in place of a node. Return what its other nodes' numbers have grown by."""
        n_nodes, n_groups = self._n_nodes, self._n_groups
        self._n_nodes += len(piece.nodes) - 1
        self._n_groups += len(piece.groups)
        self._tree = self._tree.with_room(self._n_nodes, self._n_groups)
        _graft(piece, self._tree, place, n_nodes, n_groups)
        return n_nodes - 1

    @property
    def tree(self) -> Draft:
        return self._tree.head(self._n_nodes, self._n_groups)


@kernel
def _graft(piece: Draft, tree: Draft, at: int, n_nodes: int, n_groups: int) -> None:
    for index in range(len(piece.nodes)):
        place = n_nodes + index - 1 if index else at
        _copy_node(piece, index, tree, place)
        node = tree.nodes[place]
        if node["column"] != LEAF:
            node["first_child"] += n_nodes - 1
        if node["group_start"] != NO_GROUPS:
            node["group_start"] += n_groups
    copy(piece.groups, tree.groups[n_groups:])
