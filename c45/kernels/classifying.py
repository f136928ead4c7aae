"""Send rows down finished trees.

Each test has a run of *links*: one for an unknown value, and then one for each side of its cut or
each level. A link is the number of the next test or, complemented, of the node where the row
stops: a leaf, or the test itself if the row must be shared among its branches.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from c45.kernels import kernel, subkernel
from c45.kernels.counts import TIE
from c45.kernels.table import Floats, Ints, Records

STEP = np.dtype(
    [
        ("threshold", np.float64),  # NaN for a category
        ("share", np.float64),  # of its parent's training weight
        ("column", np.uint32),
        ("first_link", np.uint32),
        ("first_child", np.int32),
        ("n_branches", np.int32),
    ]
)


@subkernel
def _follow(step: Any, links: Ints, value: float) -> Any:
    """The link that a value takes, found without a jump: the processor could not foresee one."""
    level = 0.0 if step["threshold"] == step["threshold"] else value
    place = np.int64(level) + (value == value) + (value > step["threshold"])
    return links[np.uint64(step["first_link"] + place)]


@kernel
def descend(steps: Records, links: Ints, root: int, values: Floats, rows: Ints, ends: Ints) -> None:
    """Set `ends` to the link where each row stops. `values` is (columns, rows); `rows` is spare.

    All rows take one step before any takes the next, so that none waits for its own last step.
    """
    for row in range(len(ends)):
        rows[row], ends[row] = row, root
    n_moving = len(ends) if root >= 0 else 0
    while n_moving:
        n_left = 0
        for i in range(n_moving):
            at = np.uint32(rows[i])
            step = steps[np.uint32(ends[at])]
            link = _follow(step, links, values[step["column"], at])
            ends[at], rows[np.uint32(n_left)] = link, at
            n_left += link >= 0
        n_moving = n_left


@kernel
def add_votes(
    steps: Records,
    links: Ints,
    votes: Floats,
    values: Floats,
    ends: Ints,
    nodes: Ints,
    shares: Floats,
    totals: Floats,
) -> None:
    """Add the votes of the leaves that rows reach from their `ends`. The next two are a stack."""
    for row in range(len(ends)):
        node, share, n_waiting = np.uint32(~ends[row]), 1.0, 0
        while True:
            step = steps[node]
            if step["n_branches"] == 0:
                for k in range(totals.shape[1]):
                    totals[row, k] += share * votes[node, k]
            for child in range(step["first_child"], step["first_child"] + step["n_branches"]):
                nodes[n_waiting], shares[n_waiting] = child, share * steps[child]["share"]
                n_waiting += steps[child]["share"] > 0
            if n_waiting == 0:
                break
            n_waiting -= 1
            link, share = nodes[n_waiting], shares[n_waiting]
            while link >= 0 and steps[link]["n_branches"]:
                link = _follow(steps[link], links, values[steps[link]["column"], row])
            node = np.uint32(max(link, ~link))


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
