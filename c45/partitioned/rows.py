"""The table as blocks of ranked rows, which never change: a pass sends them down the tree anew.

That costs a few steps a row, and leaves a lost block with nothing to redo but its ranking.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from c45.kernels import tallying
from c45.kernels.draft import Draft, make_leaf
from c45.kernels.table import Floats, Ints, Table
from c45.kernels.tallying import UNWANTED, Arrivals, Tally
from c45.partitioned.job import Job
from c45.program.sort import Legend
from c45.program.thresholds import attached
from skel import read_only

_MOST_COPIES = 2  # of the table's rows, in one round
_BYTES_PER_COPY = 256  # a small table may have more, as far as a task's memory goes


class Rows(NamedTuple):
    """One block. Its ranks are its own."""

    table: Table
    legend: Legend
    labels: NDArray[Any]
    weights: Floats  # empty if each row weighs 1

    def ranks(self, attribute: int) -> NDArray[Any]:
        column, n_counted = self.table.declared_order[attribute], self.table.counted.shape[1]
        if column < n_counted:
            return self.table.counted[:, column]
        return self.table.listed[column - n_counted]

    def values(self, attribute: int) -> NDArray[Any]:
        """What each rank stands for, the unknown one too."""
        numbers = self.legend.values[attribute]
        if numbers is None:
            n_levels = self.table.columns["n_values"][self.table.declared_order[attribute]]
            return np.append(np.arange(n_levels), -1).astype(np.min_scalar_type(-1 - n_levels))
        return np.append(numbers, np.float32("nan"))


class Route(NamedTuple):
    """A detached tree to send rows down, and the leaves at which they are wanted."""

    tree: Draft
    shares: Floats
    slots: Ints

    @classmethod
    def to(cls, tree: Draft, places: Any = ()) -> Route:
        """A route that ends at `places`, and numbers them in order."""
        tree, shares = tree.copy(), np.zeros(len(tree.nodes))
        tallying.find_shares(tree, shares)
        slots = np.full(len(tree.nodes), UNWANTED, np.int32)
        for slot, place in enumerate(places):
            slots[place] = slot
            make_leaf(tree.nodes[place])
        if len(places):
            tallying.drop_detours(tree, slots, shares)
        return cls(tree, shares, slots)

    def stop_at(self, places: Any) -> None:
        """Send no row on from these nodes."""
        for place in places:
            make_leaf(self.tree.nodes[place])


def in_rounds(tree: Draft, places: list[int], job: Job) -> Iterator[list[int]]:
    """These nodes, some at a time, or copies of rows with unknown values could fill memory."""
    sizes = tree.nodes["size"]
    most = max(_MOST_COPIES * int(sizes[0]), job.working_bytes // _BYTES_PER_COPY)
    for first, last in pairwise(runs_up_to(most, sizes[places].tolist())):
        yield places[first:last]


def runs_up_to(most: int, sizes: list[int]) -> list[int]:
    """The edges of runs whose sizes add up to `most` or less. A larger size is a run of its own.

    >>> runs_up_to(5, [2, 3, 1, 9, 4])
    [0, 2, 3, 4, 5]
    """
    edges, held = [], math.inf
    for index, size in enumerate(sizes):
        if held + size > most:
            edges.append(index)
            held = 0
        held += size
    return [*edges, len(sizes)]


def rank_rows(block: tuple[Any, Any, Any], job: Job) -> Rows:
    skel.make_room(job.working_bytes)
    columns, labels, weights = block
    table, legend, cases = job.sort(columns, labels, weights)
    legend = legend._replace(values=[None if v is None else _narrowed(v) for v in legend.values])
    return Rows(table, legend, labels.astype(np.min_scalar_type(job.n_classes)), cases.weights)


def _narrowed(numbers: Floats) -> NDArray[Any]:
    """Single precision, where that loses nothing: there is less to spill and to send."""
    with np.errstate(over="ignore"):
        narrow = numbers.astype(np.float32)
    return narrow if (narrow == numbers).all() else numbers


def arrivals_of(rows: Rows, route: Route) -> Arrivals:
    """The cases that reach the route's ends, by row. Their weights are empty if all are 1."""
    room = len(rows.labels) * (1 if rows.table.complete else 2)
    while True:
        arrivals = _arrivals(room)
        count = _send_down(rows, route, Tally.empty(0, rows.table.n_classes), arrivals)
        if count <= room:
            weights = arrivals.weights[:count]
            weights = np.empty(0) if (weights == 1).all() else weights
            return Arrivals(arrivals.slots[:count], arrivals.rows[:count], weights)
        room = count


def recount(blocks: skel.Blocks, route: Route) -> None:
    """Give the route's tree the counts and sizes that all the rows bring to it.

    A test's shares depend on those above it, so where values are unknown, it may take a round for
    each level whose shares were wrong.
    """

    def settle(counted: tuple[Route, Tally]) -> Any:
        tally = counted[1].writable()
        settled = tallying.take_tally(route.tree, tally, route.shares, route.shares.copy())
        return None if settled else skel.Again(route)

    count_all = skel.pipe(skel.map(tally_rows, over=blocks), skel.reduce(_add, keep=True), settle)
    skel.loop(count_all)(route)


def tally_rows(rows: Rows, route: Route) -> Tally:
    tally = Tally.empty(*route.tree.counts.shape)
    _send_down(rows, route, tally, _arrivals(0))
    return tally


def _add(left: Tally, right: Tally) -> Tally:
    return Tally._make(map(np.add, left, right))


def _arrivals(room: int) -> Arrivals:
    return Arrivals(np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room))


def _send_down(rows: Rows, route: Route, tally: Tally, arrivals: Arrivals) -> int:
    return tallying.send_down(
        rows.table,
        attached(route.tree, rows.table, rows.legend),
        read_only(route.shares),
        rows.labels.astype(np.int32),
        read_only(rows.weights),
        read_only(route.slots),
        _arrivals(len(route.slots)),
        tally,
        arrivals,
    )
