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
PART = np.dtype([("share", np.float64), ("node", np.uint32)], align=True)  # of a shared row


@subkernel
def _follow(step: Any, links: Ints, cells: Floats, starts: Entries, offset: int) -> Any:
    """The link that a row takes, found without a jump: the processor could not foresee one."""
    value = np.float64(cells[np.uint64(starts[step["column"]] + offset)])
    level = 0.0 if step["threshold"] == step["threshold"] else value
    place = np.int64(level) + (value == value) + (value > step["threshold"])
    return links[np.uint64(step["first"] + place)]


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
            link = _follow(steps[np.uint32(ends[at])], links, cells, starts, int(at) * stride)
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
    tests: Records,
    leaves: Records,
    totals: Floats,
) -> None:
    """Add to `totals[i]` the votes of the leaves that `rows[i]` reaches from where it stopped.

    `tests` and `leaves` have room for a `PART` at every node.
    """
    for i, row in enumerate(rows):
        n_done = 0
        n_tests, n_leaves = _visit(steps, ends[row], 1.0, tests, 0, leaves, 0)
        while n_done < n_tests:
            node, share = tests[n_done]["node"], tests[n_done]["share"]
            step, n_done = steps[node], n_done + 1
            link = _follow(step, links, cells, starts, row * stride)
            taken, first, n_tried = max(link, ~link), step["first_child"], step["n_branches"]
            if n_tried > 2 and taken != node:  # with two, trying both costs less than a jump
                first, n_tried = taken, 1
            for child in range(first, first + n_tried):
                part = (taken == node) * steps[np.uint32(child)]["share"] + (taken == child)
                n_tests, n_leaves = _visit(
                    steps, child, share * part, tests, n_tests, leaves, n_leaves
                )
        for leaf in leaves[:n_leaves]:
            at, done = steps[leaf["node"]]["first"], False
            while not done:
                vote = votes[np.uint32(at)]
                totals[i, vote["label"]] += leaf["share"] * vote["amount"]
                at, done = at + 1, vote["is_last"]


@subkernel
def _visit(
    steps: Records,
    node: int,
    share: float,
    tests: Records,
    n_tests: int,
    leaves: Records,
    n_leaves: int,
) -> tuple[int, int]:
    """Write a part of a row in both lists, and count it in the one where it belongs, if any."""
    test, leaf = tests[np.uint32(n_tests)], leaves[np.uint32(n_leaves)]
    test["node"] = leaf["node"] = node
    test["share"] = leaf["share"] = share
    is_leaf = steps[np.uint32(node)]["n_branches"] == 0
    return n_tests + ((share > 0) & (not is_leaf)), n_leaves + ((share > 0) & is_leaf)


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
