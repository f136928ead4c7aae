from . import tables as tables
from .runtime.agents.agent import Agent as Agent
from .runtime.backend import (
    Runtime as Runtime,
    even_runs as even_runs,
    require_count as require_count,
)
from .runtime.choice import (
    cluster as cluster,
    current as current,
    limit as limit,
    processes as processes,
    serial as serial,
    threads as threads,
)
from .runtime.failures import (
    ClusterError as ClusterError,
    Failure as Failure,
    RemoteError as RemoteError,
    WorkerDied as WorkerDied,
)
from .runtime.room import make_room as make_room
from .runtime.tracing.records import Trace as Trace, trace as trace
from .skeletons.asynchronous import agents as agents
from .skeletons.compose import (
    farm as farm,
    loop as loop,
    map as map,
    pipe as pipe,
    reduce as reduce,
)
from .skeletons.divide import divide_and_conquer as divide_and_conquer
from .skeletons.program import Again as Again, Program as Program
from .store.blocks import Blocks as Blocks
from .store.collections import is_persisted as is_persisted
from .store.layout import partition as partition
from .store.mutable import Parameters as Parameters, parameters as parameters
from .store.readonly import read_only as read_only
from .store.scanning import scan as scan
from .store.shared import Shared as Shared, share as share
from .store.shuffling import shuffle as shuffle
from .store.sorting import sort as sort
from .tables import open_table as open_table, read_sparse as read_sparse, read_table as read_table

__version__: str
