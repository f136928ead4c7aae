"""C4.5 on plain arrays: sort, grow, find the thresholds, prune."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from c45.options import Options
from c45.program.cases import Cases, OpenNode
from c45.program.grow import Growth
from c45.program.prune import prune, trim_groups
from c45.program.sort import sort_table
from c45.program.thresholds import as_tree, detached, find_thresholds, gaps_of, set_thresholds
from c45.tree import Tree


class Trees(NamedTuple):
    """A tree as grown and, unless pruning is off, as pruned."""

    unpruned: Tree
    pruned: Tree | None


def learn(
    columns: Sequence[NDArray[Any]],
    n_levels: Sequence[int | None],
    labels: NDArray[Any],
    n_classes: int,
    weights: NDArray[np.float64] | None,
    options: Options,
    progress: Callable[[str, float], None] | None = None,
) -> Trees:
    """Grow and prune a tree on the current runtime.

    A column whose `n_levels` is None holds finite numbers, with NaN for unknown. Any other holds
    level codes, with -1 for unknown. `weights` are positive. `progress` is told of each stage and
    of the share of it that is done.
    """
    report = progress or (lambda stage, share: None)
    report("Sorting", 0)
    sorted_table, legend, cases = sort_table(columns, n_levels, labels, n_classes, weights, options)
    table = skel.share(sorted_table)

    report("Growing", 0)
    counts = np.bincount(labels, weights, n_classes).astype(np.float64)
    growth = Growth(OpenNode(0, counts, cases), table, lambda share: report("Growing", share))
    cases = Cases(cases.lists[:1], cases.weights)  # pruning needs no sorted list
    grown = growth.run(options)
    set_thresholds(grown, find_thresholds(gaps_of(grown, legend), legend), legend)
    unpruned = as_tree(detached(grown, legend))
    if not options.prune:
        return Trees(unpruned, None)

    report("Pruning", 0)
    return Trees(unpruned, as_tree(detached(trim_groups(prune(grown, cases, table)), legend)))
