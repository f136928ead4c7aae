"""Where shared objects and blocks live on a cluster, and how they come back after a loss.

Every future is bound to one worker, so Dask neither moves nor reruns anything behind our back.
"""

from __future__ import annotations

import itertools
import math
import uuid
import weakref
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from distributed import Client, Future

from skel.runtime.backend import even_runs
from skel.runtime.dask import onworker
from skel.runtime.dask.parcels import Parcel, pack
from skel.runtime.dask.roster import Member
from skel.skeletons.program import name_of
from skel.store.shared import Chunk, Recipe, Shared, lineage

_EMBEDDED_BYTES = 1 << 18  # a larger parcel is scattered, so that the scheduler does not keep it
_TINY_BYTES = 1 << 10  # such a block goes inside the task that needs it, saving a round trip
_SCATTER_SECONDS = 2
_USABLE = ("pending", "finished")
_MEMORY_SHARE = 0.1  # of a worker's limit, for the blocks that its running tasks hold

Copies = dict[str, Future]  # by worker
Made = dict[Shared[Any], Copies]


class Placement:
    def __init__(self, client: Client, members: dict[str, Member], direct: bool | None) -> None:
        self._client = client
        self._members = members
        self._direct = direct
        self._pins = object()  # with self, the keys of this cluster in each handle's `copies`
        self._placed: weakref.WeakSet[Shared[Any]] = weakref.WeakSet()
        self._packed: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()

    def submit(self, name: str, worker: str, function: Callable[..., Any], *args: Any) -> Future:
        return self._client.submit(function, *args, key=new_key(name), workers=[worker])

    def locate(self, handle: Shared[Any], worker: str, made: Made, move: bool = False) -> Future:
        """Give a future of the value for a task on `worker`, making what is missing.

        A block stays where it is unless `move`. `made` keeps the ingredients meanwhile.
        """
        if handle.is_block:
            return self._original(handle, worker, made, move)
        # Of a key that is not in use, Dask keeps any one replica. So each worker's copy gets a
        # key of its own, which no other worker fetches.
        pins = handle.copies.setdefault(self._pins, {})
        if worker not in pins or pins[worker].status not in _USABLE:
            original = self._original(handle, worker, made, False)
            pins[worker] = self.submit("share", worker, onworker.keep, original)
        return pins[worker]

    def _original(self, handle: Shared[Any], worker: str, made: Made, move: bool) -> Future:
        def is_ready(each: Shared[Any]) -> bool:
            return bool(self._copies(each, made)) or (each is not handle and _is_tiny(each))

        for missing in lineage(handle, is_ready):
            home = None if missing is handle else self._birthplace(missing, made)
            home = home if home is not None and home in self._members else worker
            future = self._make(missing, home, made)
            self._copies(missing, made)[home] = future
        copies = self._copies(handle, made)
        if move and worker not in copies:
            copies[worker] = self.submit("move", worker, onworker.keep, copies.popitem()[1])
        return next(iter(copies.values()))

    def function(self, function: Any, worker: str, made: Made) -> tuple[Any, list[Shared[Any]]]:
        """Give a function as a task's argument, and the handles in it. It is pickled once."""
        if function not in self._packed:
            handles: list[Shared[Any]] = []
            parcel = pack(function, handles, grow=True)
            large = parcel.nbytes > _EMBEDDED_BYTES
            self._packed[function] = Shared(parcel) if large else parcel, handles
        sent, handles = self._packed[function]
        return self.locate(sent, worker, made) if isinstance(sent, Shared) else sent, list(handles)

    def argument(self, parcel: Parcel, worker: str) -> Parcel | Future:
        return self._scatter(parcel, worker) if parcel.nbytes > _EMBEDDED_BYTES else parcel

    def _copies(self, handle: Shared[Any], made: Made) -> Copies:
        """Give a value's usable copies, as a dict that can be added to."""
        if handle.is_block and not handle.owners:
            return made.setdefault(handle, {})
        self._placed.add(handle)
        copies = handle.copies.setdefault(self, {})
        for worker, future in list(copies.items()):
            if worker not in self._members or future.status not in _USABLE:
                if handle in made:
                    continue  # lost this very moment: the task will fail and be sent again
                del copies[worker]
        if copies:
            made[handle] = copies
        return copies

    def _birthplace(self, handle: Shared[Any], made: Made) -> str | None:
        """Give the worker that holds a block or else the block that it is made from."""
        function, inputs = handle.recipe or (None, ())
        homes = (home for each in (handle, *inputs[:1]) for home in self._copies(each, made))
        return next(homes, function.worker if isinstance(function, Chunk) else None)

    def _make(self, handle: Shared[Any], worker: str, made: Made) -> Future:
        made.setdefault(handle, {})
        if handle.recipe is not None:
            return self._build(handle.recipe, worker, made)
        return self._scatter(_parcel_of(handle), worker)

    def _build(self, recipe: Recipe, worker: str, made: Made) -> Future:
        if isinstance(recipe.function, Chunk):
            chunk = recipe.function
            future, chunk.future, chunk.worker = chunk.future, None, None
            if future is None or future.client is not self._client:
                future = self._client.compute(chunk.delayed)
            return self.submit("partition", worker, onworker.wrap, future)
        function, handles = self.function(recipe.function, worker, made)
        shared = [self._ingredient(each, worker, made) for each in (*handles, *recipe.inputs)]
        name = name_of(recipe.function)
        return self.submit(name, worker, onworker.build, function, len(recipe.inputs), *shared)

    def _ingredient(self, handle: Shared[Any], worker: str, made: Made) -> Parcel | Future:
        if _is_tiny(handle):
            return self.argument(_parcel_of(handle), worker)
        return self.locate(handle, worker, made)

    def _scatter(self, parcel: Parcel, worker: str) -> Future:
        return self._client.scatter(
            [parcel], workers=[worker], hash=False, direct=self._direct, timeout=_SCATTER_SECONDS
        )[0]

    def spread(
        self, parts: Sequence[Shared[Any]], slots: list[str]
    ) -> list[tuple[str, Sequence[int]]]:
        """Deal out blocks over `slots`, which name a worker for each of its threads."""
        threads, queues = Counter(slots), []
        for worker, indices in self._homes(parts, slots).items():
            memory = self._members[worker].memory or math.inf
            room = _MEMORY_SHARE * memory / threads[worker]
            for run in even_runs(len(indices), threads[worker]):
                groups = _within(room, indices[run.start : run.stop], parts)
                queues.append([(worker, group) for group in groups])
        return [share for turn in itertools.zip_longest(*queues) for share in turn if share]

    def _homes(self, parts: Sequence[Shared[Any]], slots: list[str]) -> dict[str, list[int]]:
        """Leave blocks where they are, except that no worker keeps more than its share."""
        room = {w: math.ceil(len(parts) * n / len(slots)) for w, n in Counter(slots).items()}
        homes: dict[str, list[int]] = {worker: [] for worker in room}

        def settle(index: int, worker: str | None) -> bool:
            if worker is None or len(homes.get(worker, ())) >= room.get(worker, 0):
                return False
            homes[worker].append(index)
            return True

        homeless = [i for i, part in enumerate(parts) if not settle(i, self._birthplace(part, {}))]
        for index in homeless:
            if not settle(index, slots[index * len(slots) // len(parts)]):
                settle(index, max(room, key=lambda worker: room[worker] - len(homes[worker])))
        return {worker: sorted(indices) for worker, indices in homes.items()}

    def forget_unfinished(self) -> None:
        """After a loss, drop whatever may be waiting for something that will never come."""
        for handle in list(self._placed):
            for copies in (handle.copies.get(self, {}), handle.copies.get(self._pins, {})):
                for worker, future in list(copies.items()):
                    if future.status != "finished" or worker not in self._members:
                        copies.pop(worker, None)

    def clear(self) -> None:
        for handle in list(self._placed):
            handle.copies.pop(self, None)
            handle.copies.pop(self._pins, None)
        self._packed.clear()


def _is_tiny(handle: Shared[Any]) -> bool:
    return handle.is_block and handle.recipe is None and handle.estimate_bytes() <= _TINY_BYTES


def _parcel_of(handle: Shared[Any]) -> Parcel:
    try:
        parcel = handle.value if type(handle.value) is Parcel else pack(handle.value)
    except Exception as error:
        raise TypeError(f"{handle!r} cannot be pickled for Dask's workers: {error}") from error
    handle.nbytes = parcel.nbytes
    return parcel


def _within(room: float, indices: list[int], parts: Sequence[Shared[Any]]) -> list[list[int]]:
    """Group blocks to fit in memory together. One that is not yet made goes alone."""
    groups: list[list[int]] = []
    used = math.inf
    for index in indices:
        size = parts[index].estimate_bytes()
        used += size
        if used > room or used == math.inf:
            groups.append([])
            used = size
        groups[-1].append(index)
    return groups


def new_key(name: str) -> str:
    # The dashboard groups tasks by what comes before the last hyphen.
    return f"{name}-{uuid.uuid4().hex}"
