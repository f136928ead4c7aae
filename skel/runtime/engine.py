"""The one engine. It lives in the caller's thread and holds every queue.

A program becomes a chain of nodes. The engine pulls results from the last node, which pulls from
the one before it only when it has room, so input is read lazily and memory stays bounded. A pull
never waits for a task: when nothing can move, the engine blocks until a task ends.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from typing import Any

from skel.runtime.dispatch import Dispatcher
from skel.runtime.nodes.chain import Feedback, Node, Sequential, Source
from skel.runtime.nodes.farming import FarmNode
from skel.runtime.nodes.looping import Inlet, LoopNode
from skel.runtime.nodes.mapping import MapNode
from skel.runtime.planning import fuse_farms, plan
from skel.skeletons.program import Farm, Loop, Map, Stage


def stream(program: Stage, items: Iterable[Any], progress: bool) -> Generator[Any, None, None]:
    # Not itself a generator: the runtime is the one current now, not at the first result.
    dispatcher = Dispatcher()
    if progress:
        from skel.runtime.tracing.progress import with_bars

        return with_bars(_results(program, iter(items), dispatcher), program, items, dispatcher)
    return _results(program, iter(items), dispatcher)


def _results(
    program: Stage, items: Iterator[Any], dispatcher: Dispatcher
) -> Generator[Any, None, None]:
    pull = _chain(program, Source(items), dispatcher, None).pull
    try:
        while True:
            while (token := pull()) is not None:
                yield token.release()
            if not dispatcher.busy:
                return
            dispatcher.wait()
    finally:
        dispatcher.cancel()


def _chain(program: Stage, node: Node, dispatcher: Dispatcher, loop: Feedback | None) -> Node:
    for stage in fuse_farms(plan(program)):
        if isinstance(stage, Farm):
            node = FarmNode(stage, node, dispatcher, loop)
        elif isinstance(stage, Map):
            node = MapNode(stage, node, dispatcher, loop)
        elif isinstance(stage, Loop):
            inlet = Inlet(stage, node, dispatcher)
            node = LoopNode(inlet, _chain(stage.body, inlet, dispatcher, inlet.waiting))
        else:
            node = Sequential(stage, node, dispatcher, loop)
    return node
