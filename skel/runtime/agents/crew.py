"""A run of agents, from the caller's side: start them together, and start again after a loss."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from numpy.typing import NDArray

from skel.runtime.agents.agent import Absent, Cycle, Duty, ServerLost
from skel.runtime.agents.ledger import Ledger, Outcome
from skel.runtime.backend import Task, require_count
from skel.runtime.dispatch import Dispatcher
from skel.runtime.failures import WorkerDied
from skel.skeletons.program import name_of
from skel.store.blocks import Blocks
from skel.store.mutable import Parameters

_MOST_LOSSES = 3  # in one run; beyond that, it is the step that kills its workers
_SETTLE_SECONDS = 0.25  # for the news of a death to arrive
_boarding = threading.Lock()  # two runs must not each get half of the threads


class Crew:
    """The sequential stage behind `skel.agents`."""

    def __init__(
        self, step: Callable[..., object], over: Sequence[Blocks], parameters: Parameters
    ) -> None:
        self.__name__ = name_of(step)
        self._cycle, self._over, self._parameters = Cycle(step), over, parameters

    def __call__(self, rounds: int) -> NDArray[Any]:
        require_count("the number of rounds for agents", rounds, least=0)
        parameters = self._parameters
        with parameters.held() as array:
            if not len(self._over[0]):
                return array.copy()
            outcome = self._persist(array, rounds)
            array[...] = outcome.array
            parameters.lags.update(outcome.lags)
            parameters.delays.update(outcome.delays)
        return outcome.array

    def _persist(self, start: NDArray[Any], rounds: int) -> Outcome:
        losses = 0
        while True:
            try:
                return self._attempt(start, rounds)
            except Absent:
                for blocks in self._over:  # ends when the workers are free and have their blocks
                    blocks.build(self.__name__)
            except (WorkerDied, ServerLost):
                losses += 1
                if losses > _MOST_LOSSES:
                    raise
                self._parameters.restarts += 1
                time.sleep(_SETTLE_SECONDS)

    def _attempt(self, start: NDArray[Any], rounds: int) -> Outcome:
        dispatcher = Dispatcher()
        outcomes: list[Outcome] = []

        def collect(task: Task) -> None:
            if task.error is not None:
                raise task.error
            if task.result is not None:
                outcomes.append(task.result)

        with ExitStack() as cleanup:
            tasks = self._tasks(dispatcher.runtime, start, rounds, cleanup)
            cleanup.callback(dispatcher.cancel)
            own = None if dispatcher.runtime.remote else tasks.pop()
            with _boarding:
                for task in tasks:
                    dispatcher.start(task, collect)
            if own is not None:
                dispatcher.start(own, collect, here=True)
            while dispatcher.busy:
                dispatcher.wait()
        return outcomes[0]

    def _tasks(
        self, runtime: Any, start: NDArray[Any], rounds: int, cleanup: ExitStack
    ) -> list[Task]:
        parts, staleness = self._over[0].parts, self._parameters.staleness
        server: Any
        if runtime.remote:
            from skel.runtime.dask.server import seats, serving

            crew = seats(runtime, parts)
            server = cleanup.enter_context(serving(runtime, crew[0][0], len(crew), staleness))
        else:
            crew = runtime.spread(parts)
            server = Ledger(len(crew), staleness)
        tasks = []
        for index, (home, indices) in enumerate(crew):
            blocks: Any = {at: [each.parts[at] for each in self._over] for at in indices}
            duty = Duty(index, server, staleness, None if index else start, blocks, rounds)
            task = Task(self.__name__, self._cycle, duty, len(indices) * rounds)
            task.home, task.once = home, True
            tasks.append(task)
        return tasks
