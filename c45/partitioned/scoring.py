"""Score all the large nodes of a level in one shuffle, exactly.

Each block adds up its cases by value, node and class, and cuts each attribute into ranges of
values. A task gets one range from every block, with the class counts below and above it, which is
all that the in-memory rules need to find the range's best cut and to count its cuts.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from c45.kernels.counts import TIE
from c45.kernels.table import GROUPS, Entries, Floats, Ints, Records
from c45.kernels.tallying import Tally
from c45.kernels.workspace import SCORE, UNUSABLE
from c45.partitioned.job import Job
from c45.partitioned.rows import Route, Rows, arrivals_of
from c45.program.spread import Scoring, score

_SAMPLE = 256  # rows from each block
_WEIGHTS, _SIZES = range(2)  # along the second axis of `_Stretch.outside`


class Ranges(NamedTuple):
    number: int
    bounds: list[Floats | None]  # by attribute; a category goes whole into one range


class Test(NamedTuple):
    """The best test on one attribute, at one node."""

    score: Records  # of length 1
    below: float = 0.0  # the values on either side of a cut
    above: float = 0.0
    groups: Ints | None = None
    tally: Tally | None = None  # of the node and then its children


class _Level(NamedTuple):
    route: Route
    n_nodes: int
    ranges: Ranges


class _Summed(NamedTuple):
    """Each rank and cell that occurs, in order, with its weight and its number of cases."""

    ranks: NDArray[Any]
    cells: NDArray[Any]
    weights: NDArray[Any]
    sizes: NDArray[Any]


class _Stretch(NamedTuple):
    """One block's cases in one range of one attribute. A cell is a node and a class."""

    values: NDArray[Any]
    cells: NDArray[Any]
    weights: NDArray[Any]
    sizes: NDArray[Any]  # how many cases make up each weight
    outside: Floats  # (3, 2, cells): the weights and sizes below the range, above it, and unknown


class _Found(NamedTuple):
    """What one range holds for one node."""

    test: Test
    lowest: float
    highest: float


def choose_ranges(samples: list[dict[int, Floats]], job: Job, count: int) -> Ranges:
    """Ranges of about as many rows each. They share out the work, and affect no result."""
    bounds: list[Floats | None] = [None] * len(job.n_levels)
    for attribute in samples[0]:
        pooled = np.concatenate([sample[attribute] for sample in samples])
        pooled = np.append(np.sort(pooled[~np.isnan(pooled)]), np.inf)
        bounds[attribute] = pooled[np.arange(1, count) * (len(pooled) - 1) // count]
    return Ranges(count, bounds)


def sample_values(rows: Rows) -> dict[int, Floats]:
    drawn = np.random.default_rng(0).choice(len(rows.labels), min(len(rows.labels), _SAMPLE))
    numeric = [a for a, values in enumerate(rows.legend.values) if values is not None]
    return {a: rows.values(a)[rows.ranks(a)[drawn]].astype(np.float64) for a in numeric}


def score_level(
    blocks: skel.Blocks, route: Route, weights: Floats, ranges: Ranges, job: Job
) -> list[list[Test]]:
    """For each of the route's ends, which have these weights, the best test on each attribute."""
    level = _Level(route, len(weights), ranges)
    found = list(skel.shuffle(blocks, cut_ranges, score_range, level, job, parts=ranges.number))
    return [
        [
            _best_of([part[slot, a] for part in found if (slot, a) in part], weight)
            for a in range(len(job.n_levels))
        ]
        for slot, weight in enumerate(weights)
    ]


def cut_ranges(rows: Rows, level: _Level, job: Job) -> list[dict[int, _Stretch]]:
    skel.make_room(job.working_bytes // 2)
    slots, indices, weights = arrivals_of(rows, level.route)
    n_cells, count = level.n_nodes * job.n_classes, level.ranges.number
    cells = slots * job.n_classes + rows.labels[indices]
    pieces: list[dict[int, _Stretch]] = [{} for _ in range(count)]
    for attribute, bounds in enumerate(level.ranges.bounds):
        values = rows.values(attribute)
        summed = _add_up(rows.ranks(attribute)[indices], len(values), cells, n_cells, weights)
        n_known = len(values) - 1
        starts: Any = (
            [] if bounds is None else values[:n_known].astype(np.float64).searchsorted(bounds)
        )
        stretches = _cut(values, summed, np.array([0, *starts, n_known]), n_cells)
        for to, stretch in enumerate(stretches, attribute):  # so that categories spread out
            pieces[to % count][attribute] = stretch
    return pieces


def _add_up(
    ranks: NDArray[Any], n_ranks: int, cells: Ints, n_cells: int, weights: Floats
) -> _Summed:
    """Count in a table if it is no longer than the list, and otherwise sort."""
    bits = (n_cells - 1).bit_length()
    keys = np.left_shift(ranks, bits, dtype=np.int32 if n_ranks << bits < 1 << 31 else np.int64)
    keys |= cells
    if n_ranks << bits <= len(keys):
        sizes = np.bincount(keys)
        found = np.flatnonzero(sizes)
        sizes, sums = sizes[found], np.bincount(keys, weights)[found] if len(weights) else None
    elif len(weights):
        found, places, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        sums = np.bincount(places, weights)
    else:
        (found, sizes), sums = np.unique(keys, return_counts=True), None
    sizes = sizes.astype(np.min_scalar_type(sizes.max(initial=0)))
    found_cells = (found & ((1 << bits) - 1)).astype(np.min_scalar_type(n_cells))
    return _Summed(found >> bits, found_cells, sizes if sums is None else sums, sizes)


def _cut(values: NDArray[Any], summed: _Summed, starts: Entries, n_cells: int) -> list[_Stretch]:
    """Cut a list before each of the ranks in `starts`, the last of which is the unknown one."""
    ranks, cells, weights, sizes = summed

    def totals(span: slice) -> Floats:
        weight = np.bincount(cells[span], weights[span], n_cells)
        size = weight if sizes is weights else np.bincount(cells[span], sizes[span], n_cells)
        return np.array([weight, size], np.float64)

    edges = [*ranks.searchsorted(starts.astype(ranks.dtype)), len(ranks)]
    spans = [slice(start, stop) for start, stop in pairwise(edges)]
    *inside, unknown = map(totals, spans)
    below = np.cumsum([0 * unknown, *inside[:-1]], axis=0)
    above = np.cumsum([0 * unknown, *inside[:0:-1]], axis=0)[::-1]
    return [
        _Stretch(
            values[ranks[span]],
            cells[span].copy(),  # copies, so that each stretch can be freed alone
            weights[span].copy(),
            sizes[span].copy(),
            np.array([low, high, unknown]),
        )
        for span, low, high in zip(spans[:-1], below, above, strict=True)
    ]


def score_range(
    pieces: list[dict[int, _Stretch]], level: _Level, job: Job
) -> dict[tuple[int, int], _Found]:
    skel.make_room(job.working_bytes)
    found = {}
    for attribute in pieces[0]:
        *parts, outsides = zip(*(piece[attribute] for piece in pieces), strict=True)
        values, cells, weights, sizes = map(np.concatenate, parts)
        outside = np.sum(outsides, axis=0).reshape(3, 2, level.n_nodes, -1)
        slots, labels = np.divmod(cells, cells.dtype.type(job.n_classes))
        ends = np.bincount(slots, minlength=level.n_nodes).cumsum()
        alone = job._replace(n_levels=[job.n_levels[attribute]])
        for slot, chosen in enumerate(np.split(slots.argsort(kind="stable"), ends[:-1])):
            if len(chosen):
                own = values[chosen], labels[chosen], weights[chosen], sizes[chosen]
                stretch = _Stretch(*own, outside[:, :, slot])
                found[slot, attribute] = _score_stretch(stretch, alone)
    return found


def _score_stretch(stretch: _Stretch, job: Job) -> _Found:
    """Score one node's range as a whole list, in which stand-ins weigh as much as all the rest.

    There is one for each class that has cases below the range, above it or unknown. Those above
    share its highest value, which leaves the cut after it to the next range.
    """
    n_levels = job.n_levels[0]
    lowest, highest = float(stretch.values.min()), float(stretch.values.max())
    sides, classes = np.nonzero(stretch.outside[:, _SIZES])
    stand_ins = [-1] * 3 if n_levels else [math.nextafter(lowest, -math.inf), highest, math.nan]
    values = np.concatenate([stretch.values, np.array(stand_ins)[sides]])
    labels = np.concatenate([stretch.cells, classes.astype(stretch.cells.dtype)])
    weights = np.concatenate([stretch.weights, stretch.outside[sides, _WEIGHTS, classes]])
    table, legend, cases = job.sort([values], labels, weights)
    scoring = Scoring(0, 1, cases.lists[-1], cases.weights, float(weights.sum()))
    scored, groups = score(scoring, table)
    if scored["gain"][0] == UNUSABLE:
        return _Found(Test(scored), lowest, highest)

    n_branches = scored["n_branches"][0]  # and so the branch of unknown values
    if legend.values[0] is not None:
        below, above = legend.values[0][[scored["low"][0], scored["high"][0]]]
        test = Test(scored, below, above)
        branches = np.where(np.isnan(values), 2, values > below)
    elif table.columns["test"][0] == GROUPS:
        test, branches = Test(scored, groups=groups), np.append(groups, n_branches)[values]
    else:
        test, branches = Test(scored), np.where(values < 0, n_branches, values)
    sizes = np.concatenate([stretch.sizes, stretch.outside[sides, _SIZES, classes]])
    tally = _tally(branches, labels, weights, sizes, (n_branches + 1, job.n_classes))
    return _Found(test._replace(tally=tally), lowest, highest)


def _tally(
    branches: NDArray[Any],
    labels: NDArray[Any],
    weights: Floats,
    sizes: Floats,
    shape: tuple[int, int],
) -> Tally:
    """Count a node's cases by branch, of which the last is for unknown values."""
    counts = np.bincount(branches * shape[1] + labels, weights, shape[0] * shape[1]).reshape(shape)
    by_branch, tally = np.bincount(branches, sizes, shape[0]), Tally.empty(*shape)
    tally.known[1:], tally.unknown[0] = counts[:-1], counts[-1]
    tally.sizes[0, 1:], tally.sizes[1, 0] = by_branch[:-1], by_branch[-1]
    return tally


def _best_of(found: Sequence[_Found], weight: float) -> Test:
    """Choose among the ranges' best cuts, each now charged for the cuts of all the ranges."""
    if len(found) < 2:
        return found[0].test if found else Test(_unusable())
    found = sorted(found, key=lambda part: part.lowest)
    scores = np.concatenate([part.test.score for part in found])
    all_cuts = max(scores["n_cuts"].sum(dtype=np.int64), 1)
    scores["gain"] -= np.log2(all_cuts / np.maximum(scores["n_cuts"], 1)) / weight
    if scores["gain"].max() <= TIE:
        return Test(_unusable())
    best = int(np.argmax(scores["gain"] >= scores["gain"].max() - TIE))
    test, lowest, _ = found[best]
    # A cut before the range's first value has a stand-in for its lower side.
    below = test.below if test.below >= lowest else found[best - 1].highest
    return test._replace(score=scores[best : best + 1], below=below)


def _unusable() -> Records:
    score = np.zeros(1, SCORE)
    score["gain"] = UNUSABLE
    return score
