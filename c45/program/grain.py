"""How large the tasks of a fit are, and where they run. None of it changes the tree."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import skel
from c45.kernels.growing import Bounds
from c45.options import Options

# Tasks smaller than this many values (cases times columns) do not repay their hand-over.
_LEAST_VALUES_ON_THREADS = 1 << 16
_LEAST_VALUES_ON_DASK = 1 << 20
# Larger ones would leave progress, and Ctrl-C, unanswered for over a second.
_MOST_VALUES = 1 << 24
# Work on a shorter column is mostly Python's, which threads can only take turns at.
SHORTEST_SHARED_COLUMN = 1 << 12
_LEAST_HUGE = 1 << 14  # for the same reason

_TASKS_PER_WORKER = 3
_TASK_DEPTH = 4
_TASK_NODES = 1 << 14
_LIGHT = 0.125  # of what a small node weighs on average


class Grain(NamedTuple):
    """Sizes are in cases."""

    huge: int  # from here up, all workers share a node
    whole: int  # up to here, a task grows its node to the end
    bounds: Bounds  # for tasks between the two
    remote: bool  # tasks cross to other processes

    @classmethod
    def choose(cls, n_cases: int, n_columns: int, weight: float, options: Options) -> Grain:
        """Sizes that suit the current runtime, but for those that the options give."""
        runtime, width = skel.current(), max(n_columns, 1)
        least = (_LEAST_VALUES_ON_DASK if runtime.remote else _LEAST_VALUES_ON_THREADS) // width
        fair_share = n_cases // runtime.workers
        whole = n_cases if runtime.workers == 1 else max(fair_share // _TASKS_PER_WORKER, least)
        whole = min(whole, _MOST_VALUES // width)
        small = whole // 2
        if options.task_depth or options.task_nodes:
            whole, small = 0, min(small, fair_share // 64)
        huge = max(3 * fair_share // 2, 4 * least, _LEAST_HUGE)
        if runtime.workers == 1:
            huge = sys.maxsize
        # A root that is not shared comes back sooner, since the other workers wait for it.
        depth = _TASK_DEPTH // 2 if n_cases < huge < sys.maxsize else _TASK_DEPTH
        limits = options.task_depth or depth, options.task_nodes or _TASK_NODES
        depth, nodes = (min(int(limit), sys.maxsize) for limit in limits)
        bounds = Bounds(depth, nodes, small, _LIGHT * weight * small / max(n_cases, 1))
        return cls(int(options.parallel_cases or huge), whole, bounds, runtime.remote)


UNBOUNDED = Bounds(sys.maxsize, sys.maxsize, sys.maxsize, 0.0)
ONE_TASK = Grain(sys.maxsize, sys.maxsize, UNBOUNDED, remote=False)


def is_tiny(n_cases: int, n_columns: int, options: Options) -> bool:
    """Whether a tree would be grown before a worker had woken, unless options size its tasks."""
    sized = options.task_depth or options.task_nodes or options.parallel_cases
    return not sized and n_cases * n_columns <= _LEAST_VALUES_ON_THREADS


@contextmanager
def in_this_process() -> Iterator[None]:
    """Put threads in the place of a cluster, for work that is quicker to do than to send."""
    if not (runtime := skel.current()).remote:
        yield
        return
    with skel.threads(), skel.limit(runtime.workers):
        yield
