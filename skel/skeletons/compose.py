"""The five skeletons. Each checks its arguments and gives a description."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Concatenate, Literal, TypeVar, overload

from skel.runtime.backend import require_count
from skel.runtime.failures import Failure
from skel.skeletons.program import Again, Farm, Loop, Map, Pipe, Program, Reduce, Stage
from skel.store.blocks import Blocks, require_aligned
from skel.store.shared import Shared, share

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
E = TypeVar("E")


@overload
def pipe(a: Callable[[A], B], /) -> Program[A, B]: ...
@overload
def pipe(a: Callable[[A], B | Again], b: Callable[[B], C], /) -> Program[A, C]: ...
@overload
def pipe(
    a: Callable[[A], B | Again], b: Callable[[B], C | Again], c: Callable[[C], D], /
) -> Program[A, D]: ...
@overload
def pipe(
    a: Callable[[A], B | Again],
    b: Callable[[B], C | Again],
    c: Callable[[C], D | Again],
    d: Callable[[D], E],
    /,
) -> Program[A, E]: ...
@overload
def pipe(
    a: Stage, b: Stage, c: Stage, d: Stage, e: Stage, /, *more: Stage
) -> Program[Any, Any]: ...
def pipe(*stages: Stage) -> Program[Any, Any]:
    """Compose stages, which overlap in time.

    A plain callable is a sequential stage: it takes one item at a time in the caller's thread,
    so it may keep state.

    >>> pipe(farm(abs), str).run([-3, 1])
    ['3', '1']
    """
    if not stages:
        raise TypeError("pipe needs at least one stage")
    require_callable("a stage of a pipe", *stages)
    return Pipe(stages)


def farm(
    worker: Callable[Concatenate[A, ...], B],
    *,
    ordered: bool = True,
    workers: int | None = None,
    batch: int | Literal["auto"] = "auto",
    using: Mapping[str, Any] | None = None,
    retries: int = 0,
    on_error: Callable[[Failure], object] | None = None,
) -> Program[A, B]:
    """Apply `worker` to many items at once, handing them out on demand.

    Args:
        worker: A function or a program. It runs on a worker and keeps no state between items.
        ordered: Give results in input order, rather than as they finish.
        workers: Work on at most this many items at once.
        batch: Items to a task. "auto" goes by the time that they take.
        using: Shared objects, which `worker` gets as keyword arguments. In a program, each
            function gets those that it has a parameter for.
        retries: How many more times to try an item that raises.
        on_error: Gets a `Failure` for each item that still raises, and the stream goes on
            without that item.

    >>> farm(round, using={"ndigits": share(1)}).run([0.26, 1.44])
    [0.3, 1.4]
    """
    require_callable("a farm's worker", worker)
    if workers is not None:
        require_count("workers", workers)
    if batch != "auto":
        require_count('batch, unless "auto",', batch)
    require_count("retries", retries, least=0)
    if on_error is not None:
        require_callable("on_error", on_error)
    return Farm(worker, _shared(using), ordered, workers, batch, retries, on_error)


def loop(
    body: Callable[[A], B | Again], *, priority: Callable[[A], Any] | None = None
) -> Program[A, B]:
    """Run `body`, sending the items of each `Again` back in. Any other result leaves.

    One input may give no result or many; they leave grouped in input order. The waiting item of
    highest `priority(item)` goes next, and among equals the one that has waited longest.

    >>> loop(lambda n: Again(n // 2) if n % 2 == 0 else n).run([40, 7])
    [5, 7]
    """
    require_callable("a loop's body", body)
    if priority is not None:
        require_callable("priority", priority)
    return Loop(body, priority)


def map(
    fn: Callable[..., B],
    *,
    over: Blocks | Sequence[Blocks] | None = None,
    using: Mapping[str, Any] | None = None,
) -> Program[Any, list[B]]:
    """Work on the parts of one item at once, giving a list in part order.

    The item is a list, a tuple or `Blocks`, and `fn(part)` is called for each part. With
    `over=blocks` the item is anything, and `fn(block, item)` is called where each block lives;
    with `over=(a, b)`, `fn(block_of_a, block_of_b, item)`. `using` is as in `farm`.

    >>> map(len)(["ab", "c"])
    [2, 1]
    """
    require_callable("a map's function", fn)
    return Map(fn, _shared(using), () if over is None else require_aligned(over))


@overload
def reduce(op: Callable[[A, A], A], *, keep: Literal[False] = False) -> Program[Any, A]: ...
@overload
def reduce(op: Callable[[A, A], A], *, keep: bool) -> Program[Any, Any]: ...
def reduce(op: Stage, *, keep: bool = False) -> Program[Any, Any]:
    """Combine the parts of an item with an associative `op`, along a fixed binary tree.

    Timing and placement never change the result. It fuses with a `map` before it, and `keep`
    then gives `(item, total)`, with the item that entered the map.

    >>> pipe(map(len), reduce(max, keep=True))(["ab", "c"])
    (['ab', 'c'], 2)
    """
    require_callable("reduce's op", op)
    if isinstance(op, Program):
        raise TypeError("reduce's op takes two values, so it cannot be a program; it may call one")
    return Reduce(op, keep)


def require_callable(role: str, *stages: object) -> None:
    for stage in stages:
        if not callable(stage):
            raise TypeError(f"{role} must be callable, not {type(stage).__name__}")


def _shared(using: Mapping[str, Any] | None) -> dict[str, Shared[Any]]:
    if using is None:
        return {}
    if not isinstance(using, Mapping) or not all(isinstance(name, str) for name in using):
        raise TypeError('using must map keyword names to shared objects, as in {"table": table}')
    return {name: share(value) for name, value in using.items()}
