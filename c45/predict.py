"""Classify rows with a tree, or with several that vote, in blocks and in parallel."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from c45.kernels import classifying
from c45.kernels.table import Floats, Ints, Records
from c45.program.sort import read_only
from c45.tree import LEAF, NO_BRANCH, NO_GROUPS, Tree, distributions

_VALUES_IN_CACHE = 1 << 16
_LEAST_BLOCK, _MOST_BLOCK = 1 << 9, 1 << 13
_LEAST_ROWS_ON_THREADS = 1 << 14
_LEAST_ROWS_ON_DASK = 1 << 18

Columns = Sequence[NDArray[Any]]
_Rows = tuple[Columns, int]


class _Voter(NamedTuple):
    """One tree, as the kernels walk it."""

    steps: Records
    links: Ints
    votes: Floats  # (nodes, classes)


class Classifier(NamedTuple):
    """Trees laid out for speed. Columns are as `c45.learn.learn` takes them."""

    attributes: list[int]  # those that are tested; no other column is read
    voters: list[_Voter]

    @classmethod
    def of(
        cls,
        trees: Sequence[Tree],
        n_levels: Sequence[int | None],
        votes: Sequence[Floats] | None = None,
    ) -> Classifier:
        """A leaf's `votes` are by default its class distribution."""
        tested = np.unique(np.concatenate([t.attribute[t.attribute != LEAF] for t in trees]))
        widths = np.array([-1 if n_levels[a] is None else n_levels[a] for a in tested], np.int64)
        voters = [
            _Voter(*_lay_out(tree, tested, widths), np.ascontiguousarray(own))
            for tree, own in zip(trees, votes or map(distributions, trees), strict=True)
        ]
        return cls(tested.tolist(), voters)

    def totals(self, columns: Columns, n_rows: int) -> Floats:
        """The votes for each row and class."""
        return self._in_parallel(_totals, columns, n_rows)

    def labels(self, columns: Columns, n_rows: int) -> Ints:
        """`first_maximum` of the totals, which are never all held at once."""
        return self._in_parallel(_labels, columns, n_rows)

    def _in_parallel(
        self, work: Callable[..., NDArray[Any]], columns: Columns, n_rows: int
    ) -> NDArray[Any]:
        columns, step = [columns[a] for a in self.attributes], n_rows
        if n_rows > _LEAST_ROWS_ON_THREADS and (runtime := skel.current()).workers > 1:
            least = _LEAST_ROWS_ON_DASK if runtime.remote else _LEAST_ROWS_ON_THREADS
            step = max(least, -(-n_rows // (4 * runtime.workers)))
        if n_rows <= step:
            return work((columns, n_rows), self.voters)
        parts = (
            ([column[start : start + step] for column in columns], min(step, n_rows - start))
            for start in range(0, n_rows, step)
        )
        work_on_all = skel.farm(work, batch=1, using={"voters": skel.share(self.voters)})
        return np.concatenate(work_on_all.run(parts))


def class_probabilities(
    tree: Tree, columns: Columns, n_levels: Sequence[int | None], n_rows: int
) -> Floats:
    """An array of shape (rows, classes)."""
    return Classifier.of([tree], n_levels).totals(columns, n_rows)


def first_maximum(totals: Floats) -> Ints:
    """Each row's first class that ties with its greatest."""
    labels = np.empty(len(totals), np.int32)
    classifying.choose(np.require(totals, np.float64, "CW"), labels)
    return labels


def _lay_out(tree: Tree, tested: Ints, n_levels: NDArray[np.int64]) -> tuple[Records, Ints]:
    """`n_levels` has an entry for each `tested` attribute, which is -1 for a number."""
    tests = np.flatnonzero(tree.attribute != LEAF)
    columns = tested.searchsorted(tree.attribute[tests])
    numeric = n_levels[columns] < 0
    n_links = np.where(numeric, 3, 1 + n_levels[columns])
    first_link = n_links.cumsum() - n_links

    steps = np.zeros(len(tree.attribute), classifying.STEP)
    steps["first_child"], steps["n_branches"] = tree.first_child, tree.n_branches
    steps["share"][1:] = tree.cases[1:] / tree.cases.repeat(tree.n_branches)
    steps["threshold"][tests] = np.where(numeric, tree.threshold[tests], np.nan)
    steps["column"][tests], steps["first_link"][tests] = columns, first_link

    test = tests.repeat(n_links)
    branch = np.arange(len(test)) - first_link.repeat(n_links) - 1
    grouped = (tree.group_start[test] != NO_GROUPS) & (branch != NO_BRANCH)
    branch[grouped] = tree.groups[tree.group_start[test[grouped]] + branch[grouped]]
    child = tree.first_child[test] + branch
    links = np.where(branch == NO_BRANCH, ~test, np.where(tree.n_branches[child], child, ~child))
    return steps, links.astype(np.int32)


def _totals(rows: _Rows, voters: list[_Voter]) -> Floats:
    result = np.empty((rows[1], voters[0].votes.shape[1]))
    for span, totals in _blocks(rows, voters):
        result[span] = totals
    return result


def _labels(rows: _Rows, voters: list[_Voter]) -> Ints:
    result = np.empty(rows[1], np.int32)
    for span, totals in _blocks(rows, voters):
        classifying.choose(totals, result[span])
    return result


def _blocks(rows: _Rows, voters: list[_Voter]) -> Iterator[tuple[slice, Floats]]:
    """Total the votes for as many rows at a time as stay in the cache."""
    (columns, n_rows), n_classes = rows, voters[0].votes.shape[1]
    size = min(max(_VALUES_IN_CACHE // (len(columns) + n_classes), _LEAST_BLOCK), _MOST_BLOCK)
    room, most_nodes = min(size, n_rows), max(len(voter.steps) for voter in voters)
    values, spare = np.empty((len(columns), room)), np.empty(room, np.int32)
    stack = np.empty(most_nodes, np.int32), np.empty(most_nodes)
    fixed = [[read_only(array) for array in voter] for voter in voters]
    for start in range(0, n_rows, size):
        span, length = slice(start, start + size), min(size, n_rows - start)
        for place, column in enumerate(columns):
            values[place, :length] = column[span]
        ends, totals = np.empty(length, np.int32), np.zeros((length, n_classes))
        for steps, links, votes in fixed:
            classifying.descend(steps, links, 0 if len(steps) > 1 else ~0, values, spare, ends)
            classifying.add_votes(steps, links, votes, values, ends, *stack, totals)
        yield span, totals
