"""Grow the unpruned tree, as a divide and conquer computation."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any

import skel
from c45.kernels.draft import Draft, Grafter
from c45.kernels.growing import finish_growth
from c45.kernels.table import Table
from c45.options import Options
from c45.program.cases import OpenNode, size
from c45.program.divide import Expansion, divide, graft
from c45.program.grain import ONE_TASK, Grain, in_this_process, is_tiny
from c45.program.spread import spread
from skel import Again, farm, loop, pipe


class Growth:
    """One tree as it grows. It takes over the root's cases, to free them once they are split."""

    def __init__(
        self,
        root: OpenNode,
        table: skel.Shared[Table],
        report: Callable[[float], None] = lambda share: None,
    ) -> None:
        self._table, self._report, self._frontier = table, report, [root]
        self._n_cases = self._n_waiting_cases = size(root)
        self._weight = float(root.counts.sum())
        self._waiting = {root.place: self._n_cases}

    def run(self, options: Options) -> Draft:
        """Grow the tree, and give it breadth first."""
        shape = self._n_cases, len(self._table.value.declared_order)
        if is_tiny(*shape, options):
            tree = divide(self._frontier.pop(), self._table.value, ONE_TASK).piece
        else:
            tree = self._share_out(Grain.choose(*shape, self._weight, options), options)
        finish_growth(tree)
        return tree.subtree()

    def _share_out(self, grain: Grain, options: Options) -> Draft:
        """All workers share each huge node. Then each takes a node, and grows a subtree from it."""
        table, priority = self._table, size if options.largest_first else None
        grafter = Grafter(Draft.empty(1, table.value.n_classes, 0))
        conquer = partial(self._conquer, grafter)
        if self._n_cases >= grain.huge and len(table.value.declared_order):
            conquer_huge = partial(conquer, least=grain.huge)
            # A list takes longer to send than to score, so a cluster shares nodes only if asked.
            with nullcontext() if options.parallel_cases else in_this_process():
                loop(pipe(spread(table), conquer_huge), priority=priority).run(self._drain())

        tasks = farm(partial(divide, grain=grain), ordered=False, batch=1, using={"table": table})
        loop(pipe(tasks, conquer), priority=priority).run(self._drain(priority, grain.remote))
        return grafter.tree

    def _conquer(self, grafter: Grafter, expansion: Expansion, least: int = 0) -> Again:
        """Graft a subtree, and send its open nodes round again or, if under `least`, on."""
        nodes = graft(grafter, expansion)
        self._frontier += [node for node in nodes if size(node) < least]
        self._waiting.update((node.place, size(node)) for node in nodes)
        self._n_waiting_cases += sum(map(size, nodes)) - self._waiting.pop(expansion.place)
        self._report(max(0, 1 - self._n_waiting_cases / self._n_cases))
        return Again(*(node for node in nodes if size(node) >= least))

    def _drain(self, priority: Any = None, packed: bool = False) -> Iterator[OpenNode]:
        """Hand over the frontier, and keep no hold on it."""
        nodes = [node.packed() if packed else node for node in self._frontier]
        self._frontier = []
        if priority is not None:
            nodes.sort(key=priority)
        while nodes:
            yield nodes.pop()
