"""What runs on a worker: a stage, with all that is nested in it, as one plain function."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from time import perf_counter
from typing import Any

from skel.runtime import reduction
from skel.runtime.backend import Cancelled, this_thread
from skel.runtime.failures import Failure, Raised, blame
from skel.runtime.planning import plan
from skel.runtime.waiting import waiting_line
from skel.skeletons.program import Again, Farm, Loop, Map, Program, Stage, name_of, only
from skel.store.blocks import Blocks
from skel.store.shared import Shared

Function = Callable[[Any], Any]  # gives a result, an Again or Many
Keywords = Mapping[str, Any]


class Many(list[Any]):
    """Any number of results of one item."""


class Batch:
    """A farm's task: gives the outcomes of the first items, as many as time allows."""

    def __init__(self, farm: Farm[Any, Any], seconds: float) -> None:
        # on_error stays with the caller, which gets each error as an outcome.
        self.farm: Farm[Any, Any] = Farm(farm.worker, farm.using, retries=farm.retries)
        self.goes_on = farm.on_error is not None
        self.seconds = seconds

    def __call__(self, items: list[Any]) -> list[Any]:
        function, task = _farm(self.farm, {}), this_thread.task
        assert task is not None
        outcomes: list[Any] = []
        deadline = perf_counter() + self.seconds
        for item in items:
            if task.announce is not None:
                task.announce(len(outcomes))
            try:
                outcomes.append(function(item))
            except Exception as error:
                outcomes.append(Raised(error))
                if not self.goes_on:
                    break
            if task.cancelled or perf_counter() > deadline:
                break
        return outcomes


class Parts:
    """A map's task: gives the results of some parts, as subtrees if a reduce follows."""

    def __init__(self, stage: Map[Any, Any], keywords: Keywords | None = None) -> None:
        # Not the stage itself: its blocks must not travel with each task.
        self.fn, self.using, self.over = stage.fn, stage.using, bool(stage.over)
        self.op = stage.then.op if stage.then else None
        self.keep = stage.then is not None and stage.then.keep
        self.keywords = keywords or {}

    def __call__(self, payload: Payload) -> list[reduction.Subtree]:
        indices, parts, stored, item = payload
        function, task = self._function(), this_thread.task
        assert task is not None
        subtrees: list[reduction.Subtree] = []
        for index, part in zip(indices, parts, strict=True):
            if task.cancelled:
                raise Cancelled
            if task.announce is not None:
                task.announce(index)
            if self.over:
                value = self._on_blocks(function, index, [block.view for block in part], item)
            else:
                value = function(part.view if stored else part)
            if type(value) is Many or type(value) is Again:
                value = self._single(value)
            if self.op is None:
                subtrees.append((index, 1, value))
            else:
                reduction.push(subtrees, self.op, index, 1, value)
        return subtrees

    def join(self, item: Any, subtrees: list[reduction.Subtree]) -> Any:
        """Make the map's result from what all its tasks gave."""
        if self.op is None:
            return [value for _, _, value in sorted(subtrees, key=reduction.first_index)]
        total = reduction.total(self.op, subtrees)
        return (item, total) if self.keep else total

    def _function(self) -> Any:
        if self.fn is None:
            return lambda part: part
        if self.over and not isinstance(self.fn, Program):
            return _bound(self.fn, self.using, self.keywords)
        return _worker(self.fn, self.using, self.keywords)

    def _on_blocks(self, function: Stage, index: int, blocks: list[Any], item: Any) -> Any:
        try:
            if isinstance(self.fn, Program):
                return function((*blocks, item))
            return function(*blocks, item)
        except BaseException as error:
            blame(error, f"{name_of(self.fn)}, block {index}", item)
            raise

    def _single(self, value: Many | Again) -> Any:
        assert self.fn is not None
        result = only(value, self.fn) if isinstance(value, Many) else value
        if type(result) is Again:
            raise TypeError(
                f"stage {name_of(self.fn)!r} gave Again for one part of a map; "
                "only a whole item can go round a loop"
            )
        return result


# Indices, their parts, whether those are handles, and the item if each part is to meet it.
Payload = tuple[Sequence[int], Sequence[Any], bool, Any]


def parts_of(stage: Map[Any, Any], item: Any) -> tuple[Sequence[Any], Sequence[Shared[Any]] | None]:
    """Give the parts that a map works on and, if they are blocks, a handle that locates each."""
    if stage.over:
        return list(zip(*(each.parts for each in stage.over), strict=True)), stage.over[0].parts
    if isinstance(item, Blocks):
        return item.parts, item.parts
    if isinstance(item, list | tuple | range):
        return item, None
    error = TypeError(
        f"{'reduce' if stage.fn is None else 'map'} needs an item that is a list, a tuple or "
        f"Blocks, not {type(item).__name__}; skel.partition splits arrays and frames, and farm "
        "works across items"
    )
    blame(error, name_of(stage), item)
    raise error


def _worker(stage: Stage, using: Mapping[str, Shared[Any]], outer: Keywords) -> Function:
    if isinstance(stage, Program):
        return _program(stage, {**outer, **_views(using)})
    return _blaming(_bound(stage, using, outer), stage)


def _views(using: Mapping[str, Shared[Any]]) -> dict[str, Any]:
    return {name: handle.view for name, handle in using.items()}


def _bound(function: Stage, using: Mapping[str, Shared[Any]], outer: Keywords) -> Stage:
    """Bind all of a function's own shared objects, and those from outside that it asks for."""
    keywords = _views(using)
    if outer:
        keywords = {name: outer[name] for name in _parameters(function) if name in outer} | keywords
    return functools.partial(function, **keywords) if keywords else function


def _parameters(function: Stage) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)[1:]
    except ValueError:  # a built-in function without a signature
        return []


def _blaming(function: Stage, stage: Stage) -> Function:
    def call(item: Any) -> Any:
        try:
            return function(item)
        except BaseException as error:
            blame(error, name_of(stage), item)
            raise

    return call


def _program(program: Stage, keywords: Keywords) -> Function:
    functions = [_stage(stage, keywords) for stage in plan(program)]
    return functions[0] if len(functions) == 1 else functools.partial(_through, functions)


def _stage(stage: Stage, keywords: Keywords) -> Function:
    match stage:
        case Farm():
            return _farm(stage, keywords)
        case Loop():
            return functools.partial(_loop, _program(stage.body, keywords), stage.priority)
        case Map():
            return functools.partial(_map, stage, Parts(stage, keywords))
    return _worker(stage, {}, keywords)


def _through(functions: list[Function], value: Any) -> Any:
    for position, function in enumerate(functions, 1):
        value = function(value)
        if type(value) is Again:
            break
        if type(value) is Many:
            rest, results = functions[position:], Many()
            for each in value:
                results += _listed(each if type(each) is Again else _through(rest, each))
            return results
    return value


def _listed(outcome: Any) -> Sequence[Any]:
    return outcome if type(outcome) is Many else (outcome,)


def _farm(farm: Farm[Any, Any], keywords: Keywords) -> Function:
    function = _worker(farm.worker, farm.using, keywords)
    if not farm.retries and farm.on_error is None:
        return function

    def persist(item: Any) -> Any:
        for retries_left in range(farm.retries, -1, -1):
            try:
                return function(item)
            except Exception as error:
                if retries_left:
                    continue
                if farm.on_error is None:
                    raise
                farm.on_error(Failure(name_of(farm), item, error))
        return Many()

    return persist


def _loop(body: Function, priority: Stage | None, item: Any) -> Any:
    waiting, results, task = waiting_line(priority), Many(), this_thread.task
    waiting.add(item, item)
    while waiting:
        if task is not None and task.cancelled:
            raise Cancelled
        for outcome in _listed(body(waiting.take())):
            if type(outcome) is Again:
                for again in outcome.items:
                    waiting.add(again, again)
            else:
                results.append(outcome)
    return results[0] if len(results) == 1 else results


def _map(stage: Map[Any, Any], work: Parts, item: Any) -> Any:
    parts, handles = parts_of(stage, item)
    return work.join(item, work((range(len(parts)), parts, handles is not None, item)))
