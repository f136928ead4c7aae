"""Grow the top of the tree, whose nodes fit no worker, a level at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import skel
from c45.kernels import growing, tallying
from c45.kernels.draft import Draft, Grafter
from c45.kernels.scoring.columns import NO_TEST, choose_column
from c45.kernels.table import NUMBER, Floats
from c45.kernels.tallying import Tally
from c45.partitioned.job import Job
from c45.partitioned.rows import Route, in_rounds
from c45.partitioned.scoring import Ranges, Test, score_level


class Top:
    """A detached draft. Until the thresholds are found, a cut stands at its lower value."""

    def __init__(self, blocks: skel.Blocks, job: Job, counts: Floats, size: int) -> None:
        self._blocks, self._job = blocks, job
        nothing = np.empty(0, np.int8)  # a table of no rows, for its description of the columns
        self.table, self._legend, _ = job.sort([nothing] * len(job.n_levels), nothing, None)
        root = Draft.empty(1, job.n_classes, 0)
        root.counts[0] = counts
        growing.start_node(root.nodes[0], counts, size, 0)
        self._grafter = Grafter(root)
        self.gaps: dict[int, tuple[int, float, float]] = {}  # by node
        self.frontier: list[int] = []  # the open nodes that fit a worker

    @property
    def tree(self) -> Draft:
        return self._grafter.tree

    def grow(self, ranges: Ranges, report: Callable[[float], None]) -> None:
        def deepen(level: list[int]) -> Any:
            report(1 - self.tree.nodes["size"][level].sum() / self.tree.nodes[0]["size"])
            first_child = len(self.tree.nodes)
            for places in in_rounds(self.tree, level, self._job):
                self._expand(places, ranges)
            below = self._open(list(range(first_child, len(self.tree.nodes))))
            return skel.Again(below) if below else None

        if first_level := self._open([0]):
            skel.loop(deepen)(first_level)

    def _open(self, places: list[int]) -> list[int]:
        """Of these leaves, give the large ones that may split. Small ones join the frontier."""
        nodes, least_large = self.tree.nodes, self._job.least_large
        places = [place for place in places if growing.may_split(nodes[place], self.table.rules)]
        self.frontier += [place for place in places if nodes[place]["size"] < least_large]
        return [place for place in places if nodes[place]["size"] >= least_large]

    def _expand(self, places: list[int], ranges: Ranges) -> None:
        """Give these nodes their tests and children."""
        route, weights = Route.to(self.tree, places), self.tree.nodes["cases"][places]
        tests = score_level(self._blocks, route, weights, ranges, self._job)
        for place, candidates in zip(places, tests, strict=True):
            scores = np.concatenate([candidates[a].score for a in self._legend.attributes])
            if (column := choose_column(self.table, scores)) != NO_TEST:
                self._branch_out(place, column, candidates[self._legend.attributes[column]])

    def _branch_out(self, place: int, column: int, test: Test) -> None:
        """Graft the test onto a node, with leaves for children."""
        described, attribute = self.table.columns[column], self._legend.attributes[column]
        n_branches = test.score["n_branches"][0]
        piece = self._with_empty_leaves(place, n_branches)
        root = piece.nodes[0]
        root["column"], root["n_values"] = attribute, described["n_values"]
        root["first_child"], root["n_branches"], root["errors"] = 1, n_branches, growing.UNFINISHED
        if described["test"] == NUMBER:
            root["low"], root["high"], root["threshold"] = 0, 0, test.below
            self.gaps[place] = attribute, test.below, test.above
        elif test.groups is not None:
            root["group_start"], piece = 0, piece._replace(groups=test.groups.copy())
        assert test.tally is not None  # only an unusable test has none
        _fill_leaves(piece, test.tally.writable())
        self._grafter.graft(piece, place)

    def _with_empty_leaves(self, place: int, n_leaves: int) -> Draft:
        """A copy of a node, and then leaves of its class that no case reaches."""
        piece = Draft.empty(1 + n_leaves, self._job.n_classes, 0)
        piece.counts[0], piece.counts[1:] = self.tree.counts[place], 0
        growing.start_node(piece.nodes[0], piece.counts[0], self.tree.nodes[place]["size"], 0)
        growing.start_node(piece.nodes[1], piece.counts[1], 0, piece.nodes[0]["label"])
        piece.nodes[2:] = piece.nodes[1]
        return piece


def _fill_leaves(piece: Draft, tally: Tally) -> None:
    """Give the leaves that cases reach their counts and classes."""
    shares, old_shares = np.zeros((2, len(piece.nodes)))
    tallying.take_tally(piece, tally, shares, old_shares)
    for leaf in np.flatnonzero(tally.sizes[0]):
        growing.start_node(piece.nodes[leaf], piece.counts[leaf], piece.nodes[leaf]["size"], 0)
