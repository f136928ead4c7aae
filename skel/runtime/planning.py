"""From a description to the flat list of stages that runs, with neighbours fused."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from skel.skeletons.program import Farm, Map, Pipe, Reduce, Stage, Template


def plan(program: Stage) -> list[Stage]:
    """Give plain callables, farms, loops and maps. Each reduce becomes the end of a map."""
    stages: list[Stage] = []
    for stage in _flatten(program):
        last = stages[-1] if stages else None
        if isinstance(stage, Reduce):
            if isinstance(last, Map) and last.then is None:
                stages[-1] = Map(last.fn, last.using, last.over, stage)
            else:
                stages.append(Map(None, {}, (), stage))
        else:
            stages.append(stage)
    return stages


def fuse_farms(stages: list[Stage]) -> list[Stage]:
    """Join neighbouring farms, so that an item goes through both in one task."""
    fused: list[Stage] = []
    for stage in stages:
        last = fused[-1] if fused else None
        if isinstance(last, Farm) and isinstance(stage, Farm) and _can_fuse(last, stage):
            ordered = last.ordered and stage.ordered
            fused[-1] = Farm(Pipe((last, stage)), {}, ordered, stage.workers, stage.batch)
        else:
            fused.append(stage)
    return fused


def _can_fuse(first: Farm[Any, Any], second: Farm[Any, Any]) -> bool:
    alike = (first.workers, first.batch) == (second.workers, second.batch)
    return alike and first.on_error is None and second.on_error is None


def _flatten(stage: Stage) -> Iterator[Stage]:
    if isinstance(stage, Template):
        stage = stage.expand()
    if isinstance(stage, Pipe):
        for inner in stage.stages:
            yield from _flatten(inner)
    else:
        yield stage
