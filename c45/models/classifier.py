"""Classify rows with a tree, or with several that vote."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c45.kernels import classifying
from c45.kernels.table import Floats, Ints, Records
from c45.models.blocks import Block, Columns, Rows
from c45.outline import depth_of, heaviest_children
from c45.tree import LEAF, NO_BRANCH, NO_GROUPS, Tree, distributions
from skel import read_only

_UNDECIDED = -1


class _Voter(NamedTuple):
    """One tree. Kernels get it read-only, as it is when shared, so that they compile once."""

    steps: Records
    links: Ints
    votes: Records
    labels: Ints  # the class that each leaf favours; _UNDECIDED at a test
    n_halvings: int  # no path halves a test's branches more often

    def descend(self, block: Block, span: slice) -> Ints:
        n_rows = span.stop - span.start
        spare, ends = np.empty(n_rows, np.int32), np.empty(n_rows, np.int32)
        classifying.descend(read_only(self.steps), read_only(self.links), *block, spare, ends)
        return ends

    def add_votes(self, block: Block, rows: NDArray[np.intp], ends: Ints, totals: Floats) -> None:
        steps, links, votes = map(read_only, self[:3])
        parts = classifying.Parts.empty(self.n_halvings, len(rows))
        classifying.add_votes(steps, links, votes, *block, rows, ends, parts, totals)


class Classifier(NamedTuple):
    """Trees laid out for speed."""

    attributes: NDArray[np.intp]  # those that are tested; no other column is read
    voters: list[_Voter]
    n_classes: int

    @classmethod
    def of(
        cls,
        trees: Sequence[Tree],
        n_levels: Sequence[int | None],
        votes: Sequence[Floats] | None = None,
        *,
        sharing: bool = True,
    ) -> Classifier:
        """A leaf's `votes` are by default its class distribution.

        Without `sharing`, a row that cannot answer a test takes its heaviest branch.
        """
        tested = np.flatnonzero(np.bincount(np.concatenate([t.attribute for t in trees]) + 1)[1:])
        widths = np.array([-1 if n is None else n for n in n_levels], np.int64)[tested]
        voters = [
            _lay_out(tree, own, tested, widths, sharing)
            for tree, own in zip(trees, votes or map(distributions, trees), strict=True)
        ]
        return cls(tested, voters, trees[0].counts.shape[1])

    def totals(self, columns: Columns, n_rows: int) -> Floats:
        """The votes for each row and class."""
        return Rows(columns, self.attributes, n_rows).in_parallel(_totals, self, self.n_classes)

    def labels(self, columns: Columns, n_rows: int) -> Ints:
        """`first_maximum` of the totals, which are never all held at once."""
        return Rows(columns, self.attributes, n_rows).in_parallel(_labels, self)

    def ends(self, columns: Columns, n_rows: int) -> NDArray[np.intp]:
        """For each row and tree, its leaf or else the first test that shares it."""
        return Rows(columns, self.attributes, n_rows).in_parallel(_ends, self)

    def reordered(self, order: Sequence[int]) -> Classifier:
        """The same trees, for `totals` that have the classes in this order."""
        voters = [voter._replace(votes=voter.votes.copy()) for voter in self.voters]
        for voter in voters:
            voter.votes["label"] = np.argsort(order)[voter.votes["label"]]
        return self._replace(voters=voters)


def first_maximum(totals: Floats) -> Ints:
    """Each row's first class that ties with its greatest."""
    labels = np.empty(len(totals), np.int32)
    classifying.choose(np.require(totals, np.float64, ["C", "W"]), labels)
    return labels


def _totals(rows: Rows, model: Classifier) -> Floats:
    totals = np.zeros((rows.size, model.n_classes))
    for span, block in rows.blocks(model.n_classes):
        _add_all_votes(model, block, span, totals[span])
    return totals


def _labels(rows: Rows, model: Classifier) -> Ints:
    labels = np.empty(rows.size, np.int32)
    for span, block in rows.blocks(model.n_classes):
        if len(model.voters) == 1:
            labels[span] = _labels_by_one(model, block, span)
        else:
            totals = np.zeros((span.stop - span.start, model.n_classes))
            _add_all_votes(model, block, span, totals)
            labels[span] = first_maximum(totals)
    return labels


def _ends(rows: Rows, model: Classifier) -> NDArray[np.intp]:
    ends = np.empty((rows.size, len(model.voters)), np.intp)
    for span, block in rows.blocks(len(model.voters)):
        for at, voter in enumerate(model.voters):
            ends[span, at] = voter.descend(block, span)
    return ends


def _add_all_votes(model: Classifier, block: Block, span: slice, totals: Floats) -> None:
    rows = np.arange(len(totals))
    for voter in model.voters:
        voter.add_votes(block, rows, voter.descend(block, span), totals)


def _labels_by_one(model: Classifier, block: Block, span: slice) -> Ints:
    """A row that reaches one leaf has that leaf's label, so only the others need totals."""
    (voter,) = model.voters
    ends = voter.descend(block, span)
    labels = voter.labels.take(ends)
    if len(shared := (labels == _UNDECIDED).nonzero()[0]):
        totals = np.zeros((len(shared), model.n_classes))
        voter.add_votes(block, shared, ends, totals)
        labels[shared] = first_maximum(totals)
    return labels


def _lay_out(
    tree: Tree, votes: Floats, tested: NDArray[np.intp], n_levels: NDArray[np.int64], sharing: bool
) -> _Voter:
    """`n_levels` has an entry for each `tested` attribute, which is -1 for a number."""
    tests = np.flatnonzero(tree.attribute != LEAF)
    columns = tested.searchsorted(tree.attribute[tests])
    numeric = n_levels[columns] < 0
    n_links = np.where(numeric, 3, 1 + n_levels[columns])
    first_link = n_links.cumsum() - n_links
    labels = first_maximum(votes)

    steps = np.zeros(len(tree.attribute), classifying.STEP)
    steps["first_child"], steps["n_branches"] = tree.first_child, tree.n_branches
    steps["share"][1:] = tree.cases[1:] / tree.cases.repeat(tree.n_branches)
    steps["threshold"][tests] = np.where(numeric, tree.threshold[tests], np.nan)
    listed, steps["first"] = _list_votes(votes, labels, tests)
    steps["column"][tests], steps["first"][tests] = columns, first_link
    labels[tests] = _UNDECIDED

    test = tests.repeat(n_links)
    branch = np.arange(len(test)) - first_link.repeat(n_links) - 1
    grouped = (tree.group_start[test] != NO_GROUPS) & (branch != NO_BRANCH)
    branch[grouped] = tree.groups[tree.group_start[test[grouped]] + branch[grouped]]
    unanswered = test if sharing else heaviest_children(tree)[test]
    node = np.where(branch == NO_BRANCH, unanswered, tree.first_child[test] + branch)
    links = np.where((tree.n_branches[node] == 0) | (node == test), ~node, node)
    n_halvings = depth_of(tree) * max(int(tree.n_branches.max()) - 1, 1).bit_length()
    return _Voter(steps, links.astype(np.int32), listed, labels, n_halvings)


def _list_votes(
    votes: Floats, labels: Ints, tests: NDArray[np.intp]
) -> tuple[Records, NDArray[np.intp]]:
    """The leaves' votes that are not 0, and where each node's start. Every node has one."""
    kept = votes != 0
    kept[tests] = False
    kept[np.arange(len(labels)), labels] = True
    cells = np.flatnonzero(kept)
    listed = np.zeros(len(cells), classifying.VOTE)
    listed["amount"], listed["label"] = votes.take(cells), cells % votes.shape[1]
    firsts = cells.searchsorted(np.arange(0, votes.size, votes.shape[1]))
    listed["is_last"][firsts - 1] = True
    return listed, firsts
