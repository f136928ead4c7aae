"""C4.5 on plain arrays: sort, grow, find the thresholds, prune."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from c45.kernels.draft import Draft
from c45.kernels.table import Table
from c45.options import Options
from c45.program.cases import Cases, OpenNode
from c45.program.grow import Growth
from c45.program.prune import prune, trim_groups
from c45.program.sample import Problem, Sample
from c45.program.sort import Legend
from c45.program.thresholds import as_tree, attributes_of, find_thresholds, gaps_of, set_thresholds
from c45.tree import Tree

Report = Callable[[str, float], None]


class Trees(NamedTuple):
    """A tree as grown and, unless pruning is off, as pruned."""

    unpruned: Tree
    pruned: Tree | None

    @property
    def final(self) -> Tree:
        """The tree to use."""
        return self.unpruned if self.pruned is None else self.pruned


def quietly(stage: str, share: float) -> None:
    """Report no progress."""


def learn(
    columns: Sequence[NDArray[Any]],
    n_levels: Sequence[int | None],
    labels: NDArray[Any],
    n_classes: int,
    weights: NDArray[np.float64] | None,
    options: Options,
    progress: Report | None = None,
) -> Trees:
    """Grow and prune a tree on the current runtime.

    A column whose `n_levels` is None holds finite numbers, with NaN for unknown. Any other holds
    level codes, with -1 for unknown. `weights` are positive. `progress` is told of each stage and
    of the share of it that is done.
    """
    report = progress or quietly
    report("Sorting", 0)
    sample = Sample.sort(Problem(columns, n_levels, labels, n_classes, weights), options)
    table, legend, cases = skel.share(sample.table), sample.legend, sample.unsorted_cases

    report("Growing", 0)
    growth = Growth(sample.root(), table, partial(report, "Growing"))
    del sample  # so that its lists can be freed once the root is split
    grown = with_thresholds(growth.run(options), legend, legend)
    unpruned = finished(grown, legend)
    if not options.prune:
        return Trees(unpruned, None)

    report("Pruning", 0)
    return Trees(unpruned, pruned(grown, cases, table, legend))


def grow(root: OpenNode, table: skel.Shared[Table], options: Options) -> Draft:
    """Grow a tree from these cases. Its cuts have no thresholds yet."""
    return Growth(root, table).run(options)


def with_thresholds(tree: Draft, legend: Legend, present: Legend) -> Draft:
    """Give a grown tree its thresholds, which are among the values `present`."""
    set_thresholds(tree, find_thresholds(gaps_of(tree, legend), present), legend)
    return tree


def pruned(tree: Draft, cases: Cases, table: skel.Shared[Table], legend: Legend) -> Tree:
    """Prune a tree, which is used up, on the cases that it was grown on."""
    return finished(trim_groups(prune(tree, cases, table)), legend)


def finished(tree: Draft, legend: Legend) -> Tree:
    """The fitted form of a draft that has its thresholds."""
    return as_tree(tree)._replace(attribute=attributes_of(tree, legend))
