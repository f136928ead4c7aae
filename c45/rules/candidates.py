"""A rule from each of the tree's paths, in parallel."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from c45.kernels.estimates import deviate_for
from c45.kernels.table import Floats, Ints, Records, Rules
from c45.program.sort import read_only
from c45.rules.branches import Branches
from c45.rules.indexing import frozen, new_queue
from c45.rules.kernels.generalising import NO_CONDITION, Batch, Scratch, generalise
from c45.rules.kernels.matching import Conjunctions, Index
from c45.rules.kernels.words import WIDTH, Words
from c45.rules.ruleset import starts_of
from c45.tree import NO_GROUPS, Tree

_FIRST_WAVE = 1024  # leaves; each later wave doubles the total
_TASKS_PER_WORKER = 8
_MOST_LEAVES_IN_TASK = 512


class Candidates(NamedTuple):
    """One entry for each rule."""

    members: Ints  # (rules, width): the numbers of its conditions, padded with NO_CONDITION
    label: Ints
    cases: Floats
    errors: Floats

    def take(self, which: NDArray[Any]) -> Candidates:
        return Candidates(*(field[which] for field in self))

    def conjunctions(self, *, with_default: bool = False) -> Conjunctions:
        used = self.members != NO_CONDITION
        return Conjunctions(starts_of([*used.sum(axis=1), *[0] * with_default]), self.members[used])


class _Job(NamedTuple):
    nodes: Records
    floors: Floats  # by node
    settings: Rules
    width: int  # no rule has more conditions


def generalise_paths(
    tree: Tree,
    branches: Branches,
    index: skel.Shared[Index],
    confidence: float,
    report: Callable[[float], None],
) -> Candidates:
    """Return the distinct rules.

    Leaves go in waves, the heaviest first. Most of a noisy tree's small leaves would only repeat
    what earlier waves' rules say, so they are passed over.
    """
    nodes = branches.nodes
    leaves = np.flatnonzero((tree.n_branches == 0) & (tree.cases > 0)).astype(np.int32)
    leaves = leaves[np.lexsort((nodes["place"][leaves], -tree.cases[leaves]))]
    floors = tree.errors.copy()
    floors[leaves[:_FIRST_WAVE]] = -1
    most = 2 * len(branches.attributes) + np.count_nonzero(tree.group_start != NO_GROUPS)
    settings = Rules(0.0, False, float(confidence), deviate_for(confidence))
    job = skel.share(_Job(nodes, floors, settings, int(min(most, nodes["depth"].max()))))

    explained = np.zeros(index.value.cells.shape[1] // WIDTH, np.uint64)
    parts, start = [], 0
    while len(wave := leaves[start : max(2 * start, _FIRST_WAVE)]):
        tasks = _tasks(wave[nodes["place"][wave].argsort()])  # neighbours read the same rows
        using = {"index": index, "job": job, "explained": skel.share(explained)}
        results = skel.farm(_generalise, using=using).stream(tasks)
        for task, (rules, rows) in zip(tasks, results, strict=True):
            parts.append(rules)
            explained, start = explained | rows, start + len(task)
            report(start / len(leaves))
    return _distinct(Candidates(*map(np.concatenate, zip(*parts, strict=True))))


def _tasks(leaves: Ints) -> list[Ints]:
    n_tasks = max(_TASKS_PER_WORKER * skel.current().workers, len(leaves) // _MOST_LEAVES_IN_TASK)
    return np.array_split(leaves, min(n_tasks, len(leaves)))


def _generalise(
    leaves: Ints, index: Index, job: _Job, explained: Words
) -> tuple[Candidates, Words]:
    nodes, floors, settings, width = frozen(job)
    members, tallies = np.empty((len(leaves), width), np.int32), np.empty((len(leaves), 2))
    batch = Batch(read_only(leaves), floors[leaves], members, tallies, np.zeros_like(explained))
    scratch = Scratch(new_queue(index), np.empty(width, np.uint64), *np.empty((2, width)))
    generalise(frozen(index), nodes, read_only(explained), settings, scratch, batch)
    rules = Candidates(members, nodes["label"][leaves], *tallies.T)
    return rules.take(members[:, 0] != NO_CONDITION), batch.explained


def _distinct(rules: Candidates) -> Candidates:
    """Keep the first of equal rules."""
    keys = np.column_stack([np.sort(rules.members), rules.label])
    _, firsts = np.unique(keys.view(f"V{keys.strides[0]}"), return_index=True)
    return rules.take(np.sort(firsts))
