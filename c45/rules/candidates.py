"""A rule from each of the tree's paths, in parallel."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from c45.kernels.counts import TIE
from c45.kernels.estimates import deviate_for
from c45.kernels.table import Floats, Ints, Records, Rules
from c45.rules.branches import Branches
from c45.rules.indexing import new_queue
from c45.rules.kernels.generalising import NO_CONDITION, Batch, Scratch, generalise
from c45.rules.kernels.matching import Conjunctions, Index
from c45.rules.kernels.words import WIDTH, Words
from c45.rules.ruleset import starts_of
from c45.tree import NO_GROUPS, Tree
from skel import read_only

_SLIGHT = 1 / 8000  # of all the cases
_NOISY = 0.2  # estimated errors, as a share of a subtree's cases
_FIRST_WAVE = 1024  # paths; each later wave doubles the total
_TASKS_PER_WORKER = 8
_MOST_PATHS_IN_TASK = 512
_LEAST_WORK = 1 << 19  # paths times rows, to repay a task's hand-over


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
        lengths = used.sum(axis=1).tolist() + [0] * with_default
        return Conjunctions(starts_of(lengths), self.members[used])


class _Job(NamedTuple):
    nodes: Records
    floors: Floats  # by node
    settings: Rules
    width: int  # no rule has more conditions


def path_ends(tree: Tree) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Mark the leaves, and the tests, whose paths may give rules.

    A slight and noisy subtree counts as a leaf. Its branches would give much the same rule, and
    in a large table they are most of the tree.
    """
    blurred = (tree.cases < _SLIGHT * tree.cases[0]) & (tree.errors > _NOISY * tree.cases + TIE)
    wanted = (tree.cases > 0) & np.append(False, ~blurred.repeat(tree.n_branches))
    is_leaf = blurred | (tree.n_branches == 0)
    return wanted & is_leaf, wanted & ~is_leaf


def generalise_paths(
    ends: NDArray[np.bool_],
    tree: Tree,
    branches: Branches,
    index: skel.Shared[Index],
    confidence: float,
    report: Callable[[float], None],
) -> Candidates:
    """Return the distinct rules from the paths to the nodes that are `ends`.

    Nodes go in waves, the heaviest first. Most of a noisy tree's small nodes would only repeat
    what earlier waves' rules say, so they are passed over.
    """
    nodes, n_rows = branches.nodes, index.value.cells.shape[1]
    waiting = np.flatnonzero(ends).astype(np.int32)
    waiting = waiting[np.lexsort((nodes["place"][waiting], -tree.cases[waiting]))]
    floors = tree.errors.copy()
    floors[waiting[:_FIRST_WAVE]] = -1
    most = 2 * len(branches.attributes) + np.count_nonzero(tree.group_start != NO_GROUPS)
    settings = Rules(0.0, False, float(confidence), deviate_for(confidence))
    job = skel.share(_Job(nodes, floors, settings, int(min(most, nodes["depth"].max()))))

    explained = np.zeros(n_rows // WIDTH, np.uint64)
    members, figures = np.empty((0, job.value.width), np.int32), np.empty(0)
    parts, start = [Candidates(members, waiting[:0], figures, figures)], 0
    while len(wave := waiting[start : max(2 * start, _FIRST_WAVE)]):
        tasks = _tasks(wave[nodes["place"][wave].argsort()], n_rows)  # neighbours read alike
        using = {"index": index, "job": job, "explained": skel.share(explained)}
        results = skel.farm(_generalise, using=using).stream(tasks)
        for task, (rules, rows) in zip(tasks, results, strict=True):
            parts.append(rules)
            explained, start = explained | rows, start + len(task)
            report(start / len(waiting))
    return _distinct(joined(*parts))


def joined(*parts: Candidates) -> Candidates:
    return Candidates(*map(np.concatenate, zip(*parts, strict=True)))


def _tasks(ends: Ints, n_rows: int) -> list[Ints]:
    n_shared = min(_TASKS_PER_WORKER * skel.current().workers, len(ends) * n_rows // _LEAST_WORK)
    n_tasks = max(n_shared, len(ends) // _MOST_PATHS_IN_TASK, 1)
    return np.array_split(ends, min(n_tasks, len(ends)))


def _generalise(ends: Ints, index: Index, job: _Job, explained: Words) -> tuple[Candidates, Words]:
    nodes, floors, settings, width = read_only(job)
    members, tallies = np.empty((len(ends), width), np.int32), np.empty((len(ends), 2))
    batch = Batch(read_only(ends), floors[ends], members, tallies, np.zeros_like(explained))
    scratch = Scratch(new_queue(index), np.empty(width, np.uint64), *np.empty((2, width)))
    generalise(read_only(index), nodes, read_only(explained), settings, scratch, batch)
    rules = Candidates(members, nodes["label"][ends], *tallies.T)
    return rules.take(members[:, 0] != NO_CONDITION), batch.explained


def _distinct(rules: Candidates) -> Candidates:
    """Keep the first of equal rules."""
    keys = np.column_stack([np.sort(rules.members), rules.label])
    _, firsts = np.unique(keys.view(f"V{keys.strides[0]}"), return_index=True)
    return rules.take(np.sort(firsts))
