"""Algorithmic skeletons on threads and on Dask.

>>> pipe(farm(abs), str).run([-3, 1, -2])
['3', '1', '2']
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from skel.runtime.backend import Runtime
from skel.runtime.choice import cluster, current, limit, processes, serial, threads
from skel.runtime.failures import ClusterError, Failure, RemoteError, WorkerDied
from skel.runtime.room import make_room
from skel.runtime.tracing import Trace, trace
from skel.skeletons.compose import farm, loop, map, pipe, reduce
from skel.skeletons.divide import divide_and_conquer
from skel.skeletons.program import Again, Program
from skel.store.blocks import Blocks
from skel.store.shared import Shared, share
from skel.store.shuffling import shuffle

if TYPE_CHECKING:
    from skel.runtime.agent import Agent
    from skel.skeletons.asynchronous import agents
    from skel.store.layout import partition
    from skel.store.mutable import Parameters, parameters
    from skel.store.scanning import scan
    from skel.store.sorting import sort
    from skel.tables import open_table, read_sparse, read_table

__version__ = "0.1.0"

__all__ = [
    "Again",
    "Agent",
    "Blocks",
    "ClusterError",
    "Failure",
    "Parameters",
    "Program",
    "RemoteError",
    "Runtime",
    "Shared",
    "Trace",
    "WorkerDied",
    "agents",
    "cluster",
    "current",
    "divide_and_conquer",
    "farm",
    "limit",
    "loop",
    "make_room",
    "map",
    "open_table",
    "parameters",
    "partition",
    "pipe",
    "processes",
    "read_sparse",
    "read_table",
    "reduce",
    "scan",
    "serial",
    "share",
    "shuffle",
    "sort",
    "threads",
    "trace",
]

# These need numpy or pandas, which `import skel` does not load.
_LAZY = {
    "Agent": "skel.runtime.agent",
    "Parameters": "skel.store.mutable",
    "agents": "skel.skeletons.asynchronous",
    "parameters": "skel.store.mutable",
    "open_table": "skel.tables",
    "partition": "skel.store.layout",
    "read_sparse": "skel.tables",
    "read_table": "skel.tables",
    "scan": "skel.store.scanning",
    "sort": "skel.store.sorting",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'skel' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(_LAZY[name]), name)
    return value


def __dir__() -> list[str]:
    return __all__
