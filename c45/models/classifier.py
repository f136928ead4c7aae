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

_UNDECIDED = -1
_VALUES_IN_CACHE = 1 << 17
_LEAST_BLOCK, _MOST_BLOCK = 1 << 9, 1 << 14
_LEAST_ROWS_ON_THREADS = 1 << 14
_LEAST_ROWS_ON_DASK = 1 << 18

Columns = Sequence[NDArray[Any]]
_Rows = tuple[Columns, int]


class _Voter(NamedTuple):
    """One tree, as the kernels walk it."""

    steps: Records
    links: Ints
    votes: Floats  # (nodes, classes)
    labels: Ints  # the class that each leaf favours; _UNDECIDED at a test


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
            _lay_out(tree, np.ascontiguousarray(own), tested, widths)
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
        return in_parallel(work, [columns[a] for a in self.attributes], n_rows, self.voters)


def in_parallel(
    work: Callable[..., NDArray[Any]], columns: Columns, n_rows: int, model: Any
) -> NDArray[Any]:
    """Join the results of `work((columns, n_rows), model)` for runs of the rows."""
    step = n_rows
    if n_rows > _LEAST_ROWS_ON_THREADS and (runtime := skel.current()).workers > 1:
        least = _LEAST_ROWS_ON_DASK if runtime.remote else _LEAST_ROWS_ON_THREADS
        step = max(least, -(-n_rows // (4 * runtime.workers)))
    if n_rows <= step:
        return work((columns, n_rows), model)
    parts = (
        ([column[start : start + step] for column in columns], min(step, n_rows - start))
        for start in range(0, n_rows, step)
    )
    work_on_all = skel.farm(work, batch=1, using={"model": skel.share(model)})
    return np.concatenate(work_on_all.run(parts))


def first_maximum(totals: Floats) -> Ints:
    """Each row's first class that ties with its greatest."""
    labels = np.empty(len(totals), np.int32)
    classifying.choose(np.require(totals, np.float64, ["C", "W"]), labels)
    return labels


def _lay_out(tree: Tree, votes: Floats, tested: Ints, n_levels: NDArray[np.int64]) -> _Voter:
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
    labels = first_maximum(votes)
    labels[tests] = _UNDECIDED
    return _Voter(steps, links.astype(np.int32), votes, labels)


def _typed(model: list[_Voter]) -> list[_Voter]:
    """Read-only, as they are when shared, so that the kernels are compiled once."""
    return [_Voter(*map(read_only, voter)) for voter in model]


def _totals(rows: _Rows, model: list[_Voter]) -> Floats:
    model = _typed(model)
    totals = np.zeros((rows[1], model[0].votes.shape[1]))
    for span, values in _blocks(rows, totals.shape[1]):
        for voter in model:
            _add_votes(voter, values, _descend(voter, values), totals[span])
    return totals


def _labels(rows: _Rows, model: list[_Voter]) -> Ints:
    model = _typed(model)
    labels, n_classes = np.empty(rows[1], np.int32), model[0].votes.shape[1]
    for span, values in _blocks(rows, n_classes):
        if len(model) == 1:
            labels[span] = _labels_by_one(model[0], values)
            continue
        totals = np.zeros((values.shape[1], n_classes))
        for voter in model:
            _add_votes(voter, values, _descend(voter, values), totals)
        labels[span] = first_maximum(totals)
    return labels


def _labels_by_one(voter: _Voter, values: Floats) -> Ints:
    """A row that reaches one leaf has that leaf's label, so only the others need totals."""
    ends = _descend(voter, values)
    labels = voter.labels.take(~ends)
    if len(shared := (labels == _UNDECIDED).nonzero()[0]):
        totals = np.zeros((len(shared), voter.votes.shape[1]))
        _add_votes(voter, values.take(shared, axis=1), ends[shared], totals)
        labels[shared] = first_maximum(totals)
    return labels


def _blocks(rows: _Rows, n_classes: int) -> Iterator[tuple[slice, Floats]]:
    """As many rows at a time as stay in the cache, as an array of shape (columns, rows)."""
    columns, n_rows = rows
    size = min(max(_VALUES_IN_CACHE // (len(columns) + n_classes), _LEAST_BLOCK), _MOST_BLOCK)
    for start in range(0, n_rows, size):
        span = slice(start, min(start + size, n_rows))
        values = np.empty((len(columns), span.stop - start))
        if columns:  # in one call, as threads wait for each other between calls
            np.concatenate([column[span] for column in columns], out=values.reshape(-1))
        yield span, values


def _descend(voter: _Voter, values: Floats) -> Ints:
    spare, ends = np.empty((2, values.shape[1]), np.int32)
    root = 0 if len(voter.steps) > 1 else ~0
    classifying.descend(voter.steps, voter.links, root, values, spare, ends)
    return np.asarray(ends)


def _add_votes(voter: _Voter, values: Floats, ends: Ints, totals: Floats) -> None:
    stack = np.empty(len(voter.steps), np.int32), np.empty(len(voter.steps))
    classifying.add_votes(voter.steps, voter.links, voter.votes, values, ends, *stack, totals)
