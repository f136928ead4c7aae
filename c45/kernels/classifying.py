"""Send rows down finished trees.

Each test has a run of *links*: one for an unknown value, and then one for each side of its cut or
each level. A link is the number of the next test or, complemented, of the node where the row
stops: a leaf, or the test itself if the row must be shared among its branches.

A row's value in a column is `cells[starts[column] + row * stride]`, which suits a block of rows
that is stored either by column or by row.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from c45.kernels import kernel, subkernel
from c45.kernels.counts import TIE
from c45.kernels.table import Entries, Floats, Ints, Records

_MOST_IN_BATCH, _MOST_PARTS = 1 << 11, 1 << 20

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
# The parts from `start` to `stop` are bound for the siblings from `low` up to `high`.
VISIT = np.dtype([(name, np.int64) for name in ("low", "high", "start", "stop")])
_PLACE_BITS = 32


class Parts(NamedTuple):
    """Shares of rows, on their way down a tree. They are stacked in the order of the `visits`.

    A key packs a node and the place of a row. The node is the child that the last test chose or,
    for an unknown value, that test, which comes before all its children.
    """

    keys: Entries
    shares: Floats
    visits: Records
    batch: int  # rows that go down together

    @classmethod
    def empty(cls, n_halvings: int, n_rows: int) -> Parts:
        """Room for a tree in which no path halves a test's branches more often than this."""
        batch = min(n_rows, _MOST_IN_BATCH, 1 + _MOST_PARTS // (n_halvings + 1))
        size, visits = batch * (n_halvings + 1), np.empty(n_halvings + 2, VISIT)
        return cls(np.empty(size, np.int64), np.empty(size), visits, batch)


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
    parts: Parts,
    totals: Floats,
) -> None:
    """Add to `totals[place]` the votes of the leaves that `rows[place]` reaches.

    Rows that did not end at a leaf go down again in batches, and visit each node together.
    """
    keys, shares, n_shared = parts.keys, parts.shares, 0
    for place, row in enumerate(rows):
        end = steps[np.uint32(ends[row])]
        if end["n_branches"]:
            keys[np.uint32(n_shared)], shares[np.uint32(n_shared)] = place, 1.0
            n_shared += 1
        else:
            _vote(votes, end["first"], 1.0, totals, place)
        if n_shared == parts.batch or (n_shared and place == len(rows) - 1):
            _set_visit(parts.visits[0], 0, 1, 0, n_shared)
            _share_out(steps, links, votes, cells, starts, stride, rows, parts, totals)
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
    parts: Parts,
    totals: Floats,
) -> None:
    """Go depth first, and halve a test's branches until one is left, so each split is in two."""
    n_waiting = 1
    while n_waiting:
        n_waiting -= 1
        visit = parts.visits[n_waiting]
        low, high, start, stop = visit["low"], visit["high"], visit["start"], visit["stop"]
        if high - low == 1:  # they have arrived at a node
            step, keys, shares = steps[low], parts.keys[start:stop], parts.shares[start:stop]
            share, first, threshold = step["share"], step["first"], step["threshold"]
            for i in range(len(keys)):
                shares[i] *= share if keys[i] < low << _PLACE_BITS else 1.0
            if step["n_branches"] == 0:
                for i in range(len(keys)):
                    _vote(votes, first, shares[i], totals, keys[i])
                continue
            column = cells[starts[step["column"]] :]
            for i in range(len(keys)):
                place = np.uint32(keys[i])
                link = _follow(links, first, threshold, column[np.uint64(rows[place] * stride)])
                keys[i] = max(link, ~link) << _PLACE_BITS | place
            low, high = step["first_child"], step["first_child"] + step["n_branches"]
        middle = (low + high + 1) // 2
        left, right = _halve(steps, low, middle, high, parts, start, stop)
        _set_visit(parts.visits[n_waiting], low, middle, start, left)
        n_waiting += left > start
        _set_visit(parts.visits[n_waiting], middle, high, stop, right)
        n_waiting += right > stop


@subkernel
def _set_visit(visit: Any, low: int, high: int, start: int, stop: int) -> None:
    visit["low"], visit["high"], visit["start"], visit["stop"] = low, high, start, stop


@subkernel
def _halve(
    steps: Records, low: int, middle: int, high: int, parts: Parts, start: int, stop: int
) -> tuple[int, int]:
    """Keep the parts for the siblings before `middle`, stack the others, and say where each end.

    Keys under `low` are unknowns, which go to each side that had training cases. A part is
    written to both sides, and they advance only if it belongs there: nothing branches.
    """
    left_from = (0 if _has_cases(steps[low:middle]) else low) << _PLACE_BITS
    right_to = (low if _has_cases(steps[middle:high]) else 0) << _PLACE_BITS
    keys, shares, boundary = parts.keys, parts.shares, middle << _PLACE_BITS
    left, right = start, stop
    for at in range(start, stop):
        key, share = keys[np.uint64(at)], shares[np.uint64(at)]
        keys[np.uint64(left)], shares[np.uint64(left)] = key, share
        keys[np.uint64(right)], shares[np.uint64(right)] = key, share
        left += _within(key, left_from, boundary)
        right += not _within(key, right_to, boundary)
    return left, right


@subkernel
def _has_cases(steps: Records) -> bool:
    at = 0
    while at < len(steps) and steps[at]["share"] == 0:
        at += 1
    return at < len(steps)


@subkernel
def _within(key: int, low: int, high: int) -> Any:
    return np.uint64(key - low) < np.uint64(high - low)


@subkernel
def _vote(votes: Records, at: int, share: float, totals: Floats, key: int) -> None:
    """Add a share of a leaf's votes to the row whose place is in the low bits of `key`."""
    done = False
    while not done:
        vote = votes[np.uint32(at)]
        totals[np.uint32(key), vote["label"]] += share * vote["amount"]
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
