"""Send rows down finished trees.

Each test has a run of *links*: one for an unknown value, and then one for each side of its cut or
each level. A link is the number of the next test or, complemented, of the node where the row
stops: a leaf, or the test itself if the row must be shared among its branches.

A row's value in a column is `cells[starts[column] + row * stride]`, which suits a block of rows
that is stored either by column or by row.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from c45.kernels import kernel, subkernel
from c45.kernels.counts import TIE
from c45.kernels.table import Entries, Floats, Ints, Records

_MOST_IN_BATCH, _MOST_PARTS = 1 << 10, 1 << 20

STEP = np.dtype(
    [
        ("threshold", np.float64),  # NaN for a category
        ("share", np.float64),  # of its parent's training weight
        ("column", np.uint32),
        ("first", np.uint32),  # of a test's links, or of a leaf's votes
        ("first_child", np.int32),
        ("n_branches", np.int32),
    ]
)
# Most leaves vote for few of the classes, so only those are listed.
VOTE = np.dtype([("amount", np.float64), ("label", np.uint32), ("is_last", np.bool_)], align=True)
# A share of a row. The parts that go the same way form a chain, which ends at -1.
PART = np.dtype([("share", np.float64), ("place", np.uint32), ("next", np.int32)])
# A node that is yet to be visited, the parts that its parent shares out, and the first free part.
VISIT = np.dtype([("node", np.uint32), ("shared", np.int32), ("free", np.int32)])


# The size of a batch, its parts at every depth, and a chain and a visit for each node.
Room = tuple[int, Records, Ints, Records]


def make_room(n_nodes: int, depth: int, n_rows: int) -> Room:
    batch = min(n_rows, _MOST_IN_BATCH, 1 + _MOST_PARTS // (depth + 1))
    parts = np.empty(batch * (depth + 1), PART)
    return batch, parts, np.empty(n_nodes, np.int32), np.empty(n_nodes, VISIT)


@subkernel
def _follow(links: Ints, first: int, threshold: float, value: float) -> Any:
    """The link that a value takes, found without a jump: the processor could not foresee one."""
    level = 0.0 if threshold == threshold else value
    return links[np.uint64(first + np.int64(level) + (value == value) + (value > threshold))]


@kernel
def descend(
    steps: Records, links: Ints, cells: Floats, starts: Entries, stride: int, rows: Ints, ends: Ints
) -> None:
    """Set `ends` to the node where each row stops. `rows` is spare.

    All rows take one step before any takes the next, so that none waits for its own last step.
    """
    n_moving = len(ends) if len(steps) > 1 else 0
    for row in range(len(ends)):
        rows[row], ends[row] = row, 0 if n_moving else ~0
    while n_moving:
        n_left = 0
        for i in range(n_moving):
            at = np.uint32(rows[i])
            step = steps[np.uint32(ends[at])]
            value = cells[np.uint64(starts[step["column"]] + at * stride)]
            link = _follow(links, step["first"], step["threshold"], value)
            ends[at], rows[np.uint32(n_left)] = link, at
            n_left += link >= 0
        n_moving = n_left
    for row in range(len(ends)):
        ends[row] = ~ends[row]


@kernel
def add_votes(
    steps: Records,
    links: Ints,
    votes: Records,
    cells: Floats,
    starts: Entries,
    stride: int,
    rows: Entries,
    ends: Ints,
    room: Room,
    totals: Floats,
) -> None:
    """Add to `totals[place]` the votes of the leaves that `rows[place]` reaches.

    Rows that did not end at a leaf go down again in batches, and visit each node together.
    """
    n_shared = 0
    for place, row in enumerate(rows):
        end = steps[np.uint32(ends[row])]
        if end["n_branches"]:
            _set_part(room[1][n_shared], 1.0, place, n_shared - 1)
            n_shared += 1
        else:
            _vote(votes, end["first"], 1.0, totals, place)
        if n_shared == room[0] or (n_shared and place == len(rows) - 1):
            _share_out(steps, links, votes, cells, starts, stride, rows, n_shared, room, totals)
            n_shared = 0


@subkernel
def _share_out(
    steps: Records,
    links: Ints,
    votes: Records,
    cells: Floats,
    starts: Entries,
    stride: int,
    rows: Entries,
    n_rows: int,
    room: Room,
    totals: Floats,
) -> None:
    """Go depth first. A node gets its own chain of parts, and a share of its parent's unknowns."""
    _, parts, chains, stack = room
    chains[0], n_waiting = n_rows - 1, 1
    stack[0]["node"], stack[0]["shared"], stack[0]["free"] = 0, -1, n_rows
    while n_waiting:
        n_waiting -= 1
        visit = stack[n_waiting]
        node, shared, free = visit["node"], visit["shared"], visit["free"]
        step, own = steps[node], chains[node]
        threshold, start, first = step["threshold"], starts[step["column"]], step["first"]
        children = range(step["first_child"], step["first_child"] + step["n_branches"])
        is_leaf = step["n_branches"] == 0
        chains[node] = -1  # from here on, the parts that this test cannot answer
        for child in children:
            chains[child] = -1
        for at, factor in ((own, 1.0), (shared, step["share"])):
            while at >= 0:
                part = parts[np.uint32(at)]
                share, place, at = factor * part["share"], part["place"], part["next"]
                if is_leaf:
                    _vote(votes, first, share, totals, place)
                    continue
                value = cells[np.uint64(start + rows[place] * stride)]
                link = _follow(links, first, threshold, value)
                taken = np.uint32(max(link, ~link))
                _set_part(parts[np.uint32(free)], share, place, chains[taken])
                chains[taken], free = free, free + 1
        for child in children:
            visit, shared = stack[n_waiting], chains[node] if steps[child]["share"] > 0 else -1
            visit["node"], visit["shared"], visit["free"] = child, shared, free
            n_waiting += max(chains[child], shared) >= 0


@subkernel
def _set_part(part: Any, share: float, place: int, following: int) -> None:
    part["share"], part["place"], part["next"] = share, place, following


@subkernel
def _vote(votes: Records, at: int, share: float, totals: Floats, place: int) -> None:
    done = False
    while not done:
        vote = votes[np.uint32(at)]
        totals[np.uint32(place), vote["label"]] += share * vote["amount"]
        at, done = at + 1, vote["is_last"]


@kernel
def choose(totals: Floats, labels: Ints) -> None:
    """Give each row the first class that ties with its greatest total."""
    for row in range(len(labels)):
        best, label = totals[row, 0], 0
        for k in range(totals.shape[1]):
            best = max(best, totals[row, k])
        for k in range(totals.shape[1] - 1, -1, -1):
            label = k if totals[row, k] >= best - TIE else label
        labels[row] = label
