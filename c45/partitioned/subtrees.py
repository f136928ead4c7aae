"""Move each small node's cases to one worker, where the in-memory learner takes over."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from c45.kernels.draft import Draft
from c45.kernels.table import Floats, Records, Table
from c45.partitioned.job import Job
from c45.partitioned.rows import Route, Rows, arrivals_of, runs_up_to
from c45.program import thresholds
from c45.program.cases import Cases, OpenNode
from c45.program.grow import Growth
from c45.program.prune import prune
from c45.program.sort import Legend


class Grown(NamedTuple):
    """A subtree that waits on its worker for its thresholds."""

    place: int
    tree: Draft
    table: Table
    legend: Legend
    cases: Cases


class Finished(NamedTuple):
    """A subtree's detached drafts."""

    place: int
    unpruned: Draft
    pruned: Draft | None


class _Move(NamedTuple):
    route: Route
    places: Sequence[int]
    edges: list[int]  # task t takes `places[edges[t] : edges[t + 1]]`
    job: Job


class _Parcel(NamedTuple):
    """One block's cases for one task, node by node."""

    first_slot: int
    edges: NDArray[np.intp]
    columns: list[NDArray[Any]]
    labels: NDArray[Any]
    weights: Floats


def move(
    blocks: skel.Blocks,
    route: Route,
    places: Sequence[int],
    job: Job,
    work: Callable[..., Any],
    *args: Any,
) -> skel.Blocks:
    """Bring together the cases of the route's ends, for `work`: as many as a task can hold."""
    sizes = route.tree.nodes["size"][list(places)].tolist()
    fair_share = math.ceil(sum(sizes) / skel.current().workers)
    edges = runs_up_to(min(job.most_in_task, fair_share), sizes)
    plan = _Move(route, places, edges, job)
    return skel.shuffle(blocks, pack_cases, work, plan, *args, parts=len(edges) - 1)


def pack_cases(rows: Rows, plan: _Move, *_: Any) -> list[_Parcel]:
    skel.make_room(plan.job.working_bytes // 2)
    slots, indices, weights = arrivals_of(rows, plan.route)
    order = slots.astype(np.min_scalar_type(len(plan.places))).argsort(kind="stable")
    starts = np.append(0, np.bincount(slots, minlength=len(plan.places)).cumsum())
    values = [rows.values(attribute) for attribute in range(len(plan.job.n_levels))]
    parcels = []
    for first, last in pairwise(plan.edges):
        chosen = order[starts[first] : starts[last]]
        taken = indices[chosen]
        parcels.append(
            _Parcel(
                first,
                starts[first : last + 1] - starts[first],
                [own[rows.ranks(attribute)[taken]] for attribute, own in enumerate(values)],
                rows.labels[taken],
                weights[chosen] if len(weights) else weights,
            )
        )
    return parcels


def _unpack(parcels: list[_Parcel], plan: _Move) -> Iterator[tuple[int, Table, Legend, Cases]]:
    """Each node's place and its cases, sorted."""
    skel.make_room(plan.job.working_bytes)
    for index in range(len(parcels[0].edges) - 1):
        spans = [(parcel, slice(*parcel.edges[index : index + 2])) for parcel in parcels]
        yield plan.places[parcels[0].first_slot + index], *plan.job.sort(*_joined(spans))


def _joined(spans: list[tuple[_Parcel, slice]]) -> tuple[Any, NDArray[Any], Floats | None]:
    n_columns = len(spans[0][0].columns)
    columns = (np.concatenate([p.columns[a][span] for p, span in spans]) for a in range(n_columns))
    labels = np.concatenate([parcel.labels[span] for parcel, span in spans])
    if not any(len(parcel.weights) for parcel, _ in spans):
        return columns, labels, None
    weights = [p.weights[s] if len(p.weights) else np.ones(s.stop - s.start) for p, s in spans]
    return columns, labels, np.concatenate(weights)


def grow_subtrees(parcels: list[_Parcel], plan: _Move) -> list[Grown]:
    grown, options = [], replace(plan.job.options, parallel_cases=None)
    for place, table, legend, cases in _unpack(parcels, plan):
        root = OpenNode(0, plan.route.tree.counts[place].copy(), cases)
        tree = Growth(root, skel.share(table)).run(options).copy()
        grown.append(Grown(place, tree, table, legend, cases.without_lists()))
        del root, cases  # their sorted lists
    return grown


def list_gaps(subtrees: list[Grown]) -> Records:
    return np.concatenate([thresholds.gaps_of(grown.tree, grown.legend) for grown in subtrees])


def finish_subtrees(subtrees: list[Grown], found: Floats, job: Job) -> list[Finished]:
    """Give the subtrees their thresholds, which are in the order of `list_gaps`, and prune them."""
    skel.make_room(job.working_bytes // 2)
    finished = []
    for place, tree, table, legend, cases in subtrees:
        tree = tree.copy()
        own, found = np.split(found, [len(thresholds.numeric_tests(tree))])
        thresholds.set_thresholds(tree, own, legend)
        unpruned = thresholds.detached(tree, legend)
        pruned = _prune(tree, table, legend, cases) if job.options.prune else None
        finished.append(Finished(place, unpruned, pruned))
    return finished


def prune_subtrees(parcels: list[_Parcel], plan: _Move, tree: Draft) -> list[tuple[int, Draft]]:
    """Prune afresh the subtrees of `tree` that subtree raising has brought other cases to."""
    tree, pieces = tree.copy(), []
    for place, table, legend, cases in _unpack(parcels, plan):
        subtree = thresholds.attached(tree.subtree(place), table, legend)
        pieces.append((place, _prune(subtree, table, legend, cases)))
    return pieces


def _prune(tree: Draft, table: Table, legend: Legend, cases: Cases) -> Draft:
    own = Cases([cases.lists[0].copy()], cases.weights.copy())  # kernels are typed for writable
    return thresholds.detached(prune(tree, own, skel.share(table)), legend)
