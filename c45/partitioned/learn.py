"""The program: rank, grow the top, grow the subtrees, find the thresholds, prune."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

import skel
from c45.kernels.draft import Draft, Grafter, make_leaf
from c45.kernels.growing import finish_growth
from c45.kernels.table import Floats, Records
from c45.learn import Report, Trees, quietly
from c45.options import Options
from c45.partitioned import subtrees
from c45.partitioned.job import Job, cases_per_task, working_bytes
from c45.partitioned.pruning import TopPruning
from c45.partitioned.rows import Route, Rows, in_rounds, rank_rows
from c45.partitioned.scoring import choose_ranges, sample_values
from c45.partitioned.subtrees import Finished
from c45.partitioned.top import Top
from c45.program.prune import trim_groups
from c45.program.thresholds import GAP, as_tree, find_thresholds
from c45.tree import LEAF

_MOST_ROWS = 2_000_000_000
_LEAST_LARGE = 1 << 18  # a smaller node is quicker on one worker than on all
_BYTES_PER_ENTRY = 10  # of a range, while it waits
_BYTES_PER_SORTED_ENTRY = 60


class _Census(NamedTuple):
    n_rows: int
    counts: Floats
    n_listed: int
    complete: bool
    samples: list[dict[int, Floats]]  # by block and attribute


def learn_blocks(
    blocks: skel.Blocks,
    n_levels: Sequence[int | None],
    n_classes: int,
    options: Options,
    progress: Report | None = None,
) -> Trees:
    """Grow and prune the tree that `c45.learn.learn` would, on the current runtime.

    Each block is `(columns, labels, weights)`, as that function takes them, and may have no rows.
    """
    report = progress or quietly
    report("Sorting", 0)
    job = Job(tuple(n_levels), n_classes, options, working_bytes())
    rows = blocks.map(rank_rows, job)
    census = skel.pipe(skel.map(take_census), skel.reduce(_add))(rows)
    if census.n_rows > _MOST_ROWS:
        raise ValueError(f"a table may have {_MOST_ROWS:,} rows, and this has {census.n_rows:,}")
    job = _sized(job, census)

    top = Top(rows, job, census.counts, census.n_rows)
    ranges = choose_ranges(census.samples, job, _count_ranges(job, census))
    top.grow(ranges, partial(report, "Growing the top"))
    report("Growing subtrees", 0)
    places = sorted(top.frontier, key=lambda place: -top.tree.nodes[place]["size"])
    rounds = list(in_rounds(top.tree, places, job)) or [[]]  # the top's thresholds need one
    finished = [part for some in rounds for part in _finish_subtrees(rows, top, some, job)]
    unpruned = _assemble(top.tree, [(part.place, part.unpruned) for part in finished])
    finish_growth(unpruned)
    if not options.prune:
        return Trees(as_tree(unpruned.subtree()), None)

    report("Pruning", 0)
    tree = _assemble(top.tree, [(part.place, part.pruned or part.unpruned) for part in finished])
    collapsed = unpruned.nodes["column"][: len(top.tree.nodes)] == LEAF  # by `finish_growth`
    for place in np.flatnonzero(collapsed & (top.tree.nodes["column"] != LEAF)):
        make_leaf(tree.nodes[place])
    pruned = skel.loop(TopPruning(rows, job, top.table.rules).step)(tree)
    return Trees(as_tree(unpruned.subtree()), as_tree(trim_groups(pruned)))


def take_census(rows: Rows) -> _Census:
    table, _, labels, weights = rows
    counts = np.bincount(labels, weights if len(weights) else None, table.n_classes).astype(float)
    return _Census(len(labels), counts, len(table.listed), table.complete, [sample_values(rows)])


def _add(a: _Census, b: _Census) -> _Census:
    return _Census(
        a.n_rows + b.n_rows,
        a.counts + b.counts,
        max(a.n_listed, b.n_listed),
        a.complete and b.complete,
        a.samples + b.samples,
    )


def _sized(job: Job, census: _Census) -> Job:
    workers, n_listed = skel.current().workers, census.n_listed
    most = cases_per_task(n_listed, len(job.n_levels) - n_listed, census.complete)
    fair_share = census.n_rows + 1 if workers == 1 else 3 * census.n_rows // (2 * workers)
    return job._replace(
        total_weight=float(census.counts.sum()),
        complete=census.complete,
        most_in_task=most,
        least_large=min(most, job.options.parallel_cases or max(fair_share, _LEAST_LARGE)),
    )


def _count_ranges(job: Job, census: _Census) -> int:
    """The same number for each worker, and enough that a range fits a task's memory."""
    workers, per_row = skel.current().workers, census.n_listed * _BYTES_PER_ENTRY
    n_bytes = census.n_rows * (per_row + _BYTES_PER_SORTED_ENTRY) * (1 if job.complete else 2)
    return max(2, workers * math.ceil(n_bytes / (workers * job.working_bytes)))


def _finish_subtrees(rows: skel.Blocks, top: Top, places: list[int], job: Job) -> list[Finished]:
    """Grow these nodes' subtrees, give them their thresholds, and prune them.

    The same search finds the thresholds that the top still lacks.
    """
    tests = sorted(top.gaps)
    gaps = [np.array([top.gaps.pop(place) for place in tests], GAP)]
    if places:
        route = Route.to(top.tree, places)
        grown = subtrees.move(rows, route, places, job, subtrees.grow_subtrees)
        gaps += skel.map(subtrees.list_gaps)(grown)

    search = skel.pipe(skel.map(search_thresholds, over=rows), skel.reduce(np.maximum))
    ends = np.cumsum([len(part) for part in gaps])
    of_top, *of_parts = np.split(search(np.concatenate(gaps)), ends[:-1])
    top.tree.nodes["threshold"][tests] = of_top
    if not places:
        return []
    finish = skel.map(subtrees.finish_subtrees, over=(grown, skel.Blocks(of_parts)))
    return [subtree for part in finish(job) for subtree in part]


def search_thresholds(rows: Rows, gaps: Records) -> Floats:
    return find_thresholds(gaps, rows.legend)


def _assemble(top: Draft, pieces: list[tuple[int, Draft]]) -> Draft:
    grafter = Grafter(top)
    for place, piece in pieces:
        grafter.graft(piece, place)
    return grafter.tree
