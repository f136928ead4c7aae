"""What tasks carry: a node's cases, and never the table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from c45.kernels.routing import split_cases, split_list
from c45.kernels.table import Entries, Floats, Packing, Table
from c45.kernels.workspace import Routes

UNWEIGHTED = np.empty(0)


class Cases(NamedTuple):
    """The cases that reach a node."""

    lists: Sequence[Entries]  # the cases themselves, and then each listed column in order
    weights: Floats  # empty if each weighs 1

    @property
    def size(self) -> int:
        return len(self.lists[0])

    def need_weights(self, table: Table) -> bool:
        """Whether these cases have weights, or may get them further down."""
        return len(self.weights) > 0 or not table.complete

    def part(self, start: int, size: int) -> Cases:
        """A view of one child, if these are the cases of all the children."""
        span = slice(start, start + size)
        return Cases([entries[span] for entries in self.lists], self.weights[span])

    def split(self, n_branches: int, routes: Routes, n_cases: int) -> Cases:
        """The children's cases side by side, without their sorted lists."""
        weighted = len(self.weights) or routes.sizes[n_branches]
        cases, weights = np.empty(n_cases, np.int64), np.empty(n_cases if weighted else 0)
        split_cases(self.lists[0], self.weights, n_branches, routes, cases, weights)
        return Cases([cases], weights)


def split_sorted(
    entries: Entries, packing: Packing, n_branches: int, routes: Routes, n_cases: int
) -> Entries:
    """After `Cases.split`, the children's parts of one sorted list, side by side."""
    new_entries = np.empty(n_cases + 1, np.int64)
    routes = routes._replace(cursors=np.empty_like(routes.cursors))  # lists are split at once
    split_list(entries, packing, n_branches, routes, new_entries)
    return new_entries[:-1]


class OpenNode(NamedTuple):
    """A node that is yet to be grown."""

    place: int  # in the tree that it belongs to
    counts: Floats
    cases: Cases
    shared: Cases | None = None  # more of its cases, which its siblings have too
    share: float = 1.0  # of their weight

    def joined(self) -> OpenNode:
        """The node with all its cases as its own."""
        if (shared := self.shared) is None:
            return self
        own = self.cases
        lists = [np.concatenate((shared.lists[0], own.lists[0]))]
        for first, second in zip(shared.lists[1:], own.lists[1:], strict=True):
            lists.append(np.concatenate((first, second + shared.size)))
            lists[-1].sort()
        weights = np.ones(len(lists[0]))
        if len(own.weights):
            np.concatenate((shared.weights, own.weights), out=weights)
        weights[: shared.size] *= self.share
        return OpenNode(self.place, self.counts, Cases(lists, weights))


def size(node: OpenNode) -> int:
    return node.cases.size + (node.shared.size if node.shared else 0)
