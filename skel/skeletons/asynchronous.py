"""The skeleton whose tasks share mutable parameters, rather than meet after every step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from skel.runtime.agents.crew import Crew
from skel.skeletons.compose import require_callable
from skel.skeletons.program import Pipe, Program, Stage, Template
from skel.store.blocks import Blocks, require_aligned
from skel.store.mutable import Parameters


def agents(
    step: Callable[..., object], *, over: Blocks | Sequence[Blocks], parameters: Parameters
) -> Program[int, NDArray[Any]]:
    """Run at most one agent on each thread, each cycling through its share of the blocks.

    An item is a number of rounds, and its result is the array after them. In a round, an agent
    calls `step(block, agent)` for each of its blocks and then ticks, unless the step has. An item
    counts wholly or not at all: after a lost worker it starts again from where the last one ended.

    >>> import skel
    >>> total = skel.parameters([0], staleness=2)
    >>> agents(lambda block, agent: agent.add(block), over=Blocks([1, 2]), parameters=total)(10)
    array([30])
    """
    require_callable("the agents' step", step)
    if not isinstance(parameters, Parameters):
        raise TypeError("parameters must come from skel.parameters(array, staleness=...)")
    return Agents(step, require_aligned(over), parameters)


@dataclass(frozen=True, eq=False, repr=False)
class Agents(Template[int, NDArray[Any]]):
    step: Stage
    over: tuple[Blocks, ...]
    parameters: Parameters

    def expand(self) -> Program[int, NDArray[Any]]:
        return Pipe((Crew(self.step, self.over, self.parameters),))

    def outline(self) -> tuple[str, list[Stage], dict[str, Any]]:
        over = self.over[0] if len(self.over) == 1 else self.over
        return "agents", [self.step], {"over": over, "parameters": self.parameters}
