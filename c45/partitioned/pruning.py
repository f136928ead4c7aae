"""Prune the top of the tree, by the in-memory rules but with counts from all the blocks."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

import skel
from c45.kernels import pruning, tallying
from c45.kernels.draft import Draft, Grafter
from c45.kernels.table import Rules
from c45.partitioned.job import Job
from c45.partitioned.rows import Route, in_rounds, recount
from c45.partitioned.subtrees import move, prune_subtrees

Places = NDArray[np.intp]


class TopPruning:
    """Prunes a detached draft upwards from the nodes that are marked as pruned."""

    def __init__(self, blocks: skel.Blocks, job: Job, rules: Rules) -> None:
        self._blocks, self._job, self._rules = blocks, job, rules

    def step(self, tree: Draft) -> Any:
        """One round of the loop: prune the small subtrees or, if none waits, the next large nodes.

        No row need go past the roots of the subtrees that are `done`, unless they may be raised.
        """
        pruning.prune_by_counts(tree, self._rules)
        tree = tree.subtree()
        nodes = tree.nodes
        if nodes[0]["pruned"]:
            return tree
        parents = tree.parents()
        waiting = ~nodes["pruned"]
        large = waiting & (nodes["size"] >= self._job.least_large)
        small = waiting & ~large
        small[1:] &= large[parents[1:]]  # only the root of each small subtree
        done = np.flatnonzero(~waiting & waiting[parents])
        if small.any():
            return skel.Again(self._prune_on_workers(tree, np.flatnonzero(small), done))
        held_up = parents[1:][waiting[1:]]  # by a child
        ready = np.setdiff1d(np.flatnonzero(waiting), held_up)
        return skel.Again(self._try_raising(tree, ready, done[~np.isin(parents[done], ready)]))

    def _prune_on_workers(self, tree: Draft, places: Places, done: Places) -> Draft:
        grafter = Grafter(tree)
        for some in in_rounds(tree, places.tolist(), self._job):
            route = Route.to(tree, some)
            route.stop_at(done)
            for pieces in move(self._blocks, route, some, self._job, prune_subtrees, tree):
                for place, piece in pieces:
                    grafter.graft(piece.copy(), place)
        return grafter.tree

    def _try_raising(self, tree: Draft, ready: Places, elsewhere: Places) -> Draft:
        """Count the tree with each ready node's largest branch raised, and keep what is better."""
        trial, grafter = Route.to(tree), Grafter(tree)
        trial.stop_at(elsewhere)
        for place in ready:
            largest = pruning.largest_child(tree.nodes, tree.nodes[place])
            trial.tree.nodes[place] = tree.nodes[largest]
            trial.tree.nodes[place]["size"] = tree.nodes[place]["size"]
            trial.stop_at([largest])  # or its children would have two parents
        before = [trial.tree.subtree(int(place)).nodes["size"].copy() for place in ready]
        recount(self._blocks, trial)

        for place, sizes in zip(ready.tolist(), before, strict=True):
            raised = trial.tree.subtree(place)
            errors = tallying.reweigh(raised, self._rules)
            if not pruning.should_raise(tree, place, errors, self._rules):
                pruning.keep_or_cut(grafter.tree, place, self._rules)
                continue
            # With no unknown values, a node with as many cases as before has the same ones.
            raised.nodes["pruned"] = self._job.complete & (raised.nodes["size"] == sizes)
            raised.nodes["pruned"][0] = False
            grafter.graft(raised, place)
        return grafter.tree
