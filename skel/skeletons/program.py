"""What a program is: a tree of immutable descriptions, which `skel.runtime` runs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

if TYPE_CHECKING:
    from skel.runtime.failures import Failure
    from skel.store.blocks import Blocks
    from skel.store.shared import Shared

In = TypeVar("In", contravariant=True)
Out = TypeVar("Out", covariant=True)
Stage = Callable[..., Any]  # a program or a plain callable


class Again:
    """A result that sends `items` (none, one or many) back into the innermost loop."""

    __slots__ = ("items",)

    def __init__(self, *items: Any) -> None:
        self.items = items

    def __repr__(self) -> str:
        return f"Again({', '.join(repr(item) for item in self.items)})"


class Program(Generic[In, Out]):
    """Turns a stream of items into a stream of results, on the current runtime."""

    def stream(self, items: Iterable[In], *, progress: bool = False) -> Generator[Out, None, None]:
        """Give results lazily, reading only a bounded way ahead. Closing it cancels the rest."""
        return _engine().stream(self, items, progress)

    def run(self, items: Iterable[In], *, progress: bool = False) -> list[Out]:
        """Give all the results. `progress` shows a bar for each stage on standard error."""
        return list(self.stream(items, progress=progress))

    def __call__(self, item: In, /) -> Out:
        """Give the one result of one item."""
        return only(self.run([item]), self)

    def to_dot(self) -> str:
        """Draw the program in Graphviz's DOT language."""
        from skel.skeletons.drawing import to_dot

        return to_dot(self)

    def _repr_html_(self) -> str:
        from skel.skeletons.drawing import to_html

        return to_html(self)

    def __repr__(self) -> str:
        from skel.skeletons.drawing import to_text

        return to_text(self)


@dataclass(frozen=True, eq=False, repr=False)
class Pipe(Program[In, Out]):
    stages: tuple[Stage, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Farm(Program[In, Out]):
    worker: Stage
    using: Mapping[str, Shared[Any]]
    ordered: bool = True
    workers: int | None = None
    batch: int | Literal["auto"] = "auto"
    retries: int = 0
    on_error: Callable[[Failure], object] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Loop(Program[In, Out]):
    body: Stage
    priority: Callable[[Any], Any] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Reduce(Program[In, Out]):
    op: Stage
    keep: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Map(Program[In, Out]):
    fn: Stage | None  # None in the plan of a reduce that follows no map
    using: Mapping[str, Shared[Any]]
    over: tuple[Blocks, ...] = ()
    then: Reduce[Any, Any] | None = None  # set in a plan, by fusion


class Template(Program[In, Out]):
    """A skeleton made of other skeletons, whose sequential stages need new state for each run."""

    def expand(self) -> Program[In, Out]:
        raise NotImplementedError

    def outline(self) -> tuple[str, list[Stage], dict[str, Any]]:
        """Give the name, arguments and options of the call that made it."""
        raise NotImplementedError


def name_of(stage: Stage | None) -> str:
    """Name a stage by the functions in it, for errors, traces and Dask's dashboard."""
    if not isinstance(stage, Program):
        while isinstance(stage, functools.partial):
            stage = stage.func
        return str(getattr(stage, "__name__", type(stage).__name__)).strip("<>")
    if isinstance(stage, Map):
        return "+".join([name_of(inner) for inner in (stage.fn, stage.then) if inner is not None])
    if isinstance(stage, Farm):
        return name_of(stage.worker)
    if isinstance(stage, Reduce):
        return name_of(stage.op)
    if isinstance(stage, Loop):
        return name_of(stage.body)
    if isinstance(stage, Pipe):
        return "+".join(map(name_of, stage.stages))
    assert isinstance(stage, Template)
    return stage.outline()[0]


def only(results: list[Any], program: Stage) -> Any:
    if len(results) != 1:
        raise ValueError(
            f"{program!r} gave {len(results)} results for one item where exactly one is needed; "
            "run([item]) gives them all"
        )
    return results[0]


@functools.cache
def _engine() -> Any:
    from skel.runtime import engine  # which imports this module

    return engine
