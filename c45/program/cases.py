"""What tasks carry: a node's cases, and never the table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from c45.kernels.routing import split_cases
from c45.kernels.table import Entries, Floats, Table
from c45.kernels.workspace import Routes

UNWEIGHTED = np.empty(0)


class Cases(NamedTuple):
    """The cases that reach a node."""

    lists: Sequence[Entries]  # the cases themselves and then, unless left behind, the sorted lists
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

    def without_lists(self) -> Cases:
        return Cases(self.lists[:1], self.weights)

    def with_lists(self, table: Table) -> Cases:
        """These cases with their sorted lists, made again from the table if need be."""
        if len(self.lists) > len(table.listed):
            return self
        cases, (class_shift, rank_shift) = self.lists[0], table.packing
        by_row, case_mask = cases.argsort(kind="stable"), (1 << class_shift) - 1
        in_order, places = cases.take(by_row), np.arange(self.size)
        rows, rest = in_order >> rank_shift, in_order & (1 << rank_shift) - 1 - case_mask | places
        renumbering, lists = by_row - places, [cases]
        for ranks in table.listed:
            entries = np.left_shift(ranks.take(rows), rank_shift, dtype=np.int64)
            entries |= rest
            entries.sort()
            if renumbering.any():
                entries += renumbering.take(entries & case_mask)
            lists.append(entries)
        return Cases(lists, self.weights)


class OpenNode(NamedTuple):
    """A node that is yet to be grown."""

    place: int  # in the tree that it belongs to
    counts: Floats
    cases: Cases
    shared: Cases | None = None  # more of its cases, which its siblings have too
    share: float = 1.0  # of their weight

    def unpacked(self, table: Table) -> OpenNode:
        """The node with all its cases as its own, and with their lists."""
        own, shared = self.cases, self.shared
        if shared is not None:
            cases = np.concatenate((shared.lists[0], own.lists[0]))
            weights = np.ones(len(cases))
            if len(own.weights):
                np.concatenate((shared.weights, own.weights), out=weights)
            weights[: shared.size] *= self.share
            own = Cases([cases], weights)
        return OpenNode(self.place, self.counts, own.with_lists(table))

    def packed(self) -> OpenNode:
        """The node as it travels between processes: its lists are quicker to sort than to send."""
        return self._replace(cases=self.cases.without_lists())


def size(node: OpenNode) -> int:
    return node.cases.size + (node.shared.size if node.shared else 0)
