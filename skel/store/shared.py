"""Handles that stand for immutable values."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from skel.runtime.backend import this_thread
from skel.runtime.grain import rough_bytes
from skel.store.readonly import read_only

Value = TypeVar("Value")
_ABSENT: Any = object()


class Recipe(NamedTuple):
    """How to make a value, and make it again: `function(*values of inputs)`."""

    function: Callable[..., Any]
    inputs: Sequence[Shared[Any]]


class Chunk:
    """The function of a recipe for one chunk of a Dask collection."""

    def __init__(self, delayed: Any, sources: list[Any], future: Any, worker: str | None) -> None:
        self.delayed = delayed
        self.sources = sources  # futures that the chunk is made of, which must not be released
        self.future = future  # of its first computation, until a block takes that over
        self.worker = worker

    def __call__(self) -> Any:
        client = self.sources[0].client if self.sources else None
        return self.delayed.compute(scheduler=client or "synchronous")


class Shared(Generic[Value]):
    """A small handle for an immutable value, which reaches each worker at most once.

    A handle belongs to no runtime. The workers' copies are freed when it goes.
    """

    def __init__(
        self, value: Value = _ABSENT, recipe: Recipe | None = None, *, is_block: bool = False
    ) -> None:
        self._value = value
        self._view = _ABSENT
        self.recipe = recipe  # None once the value is in this process
        self.is_block = is_block  # a block has one home; anything else is copied to all who ask
        self.owners = 0  # the Blocks that hold it; with none, it is only an ingredient
        self.nbytes: int | None = None
        self.copies: dict[Any, Any] = {}  # for each cluster, its record of where the value is

    @property
    def value(self) -> Value:
        """The caller's copy or, inside a worker, a read-only view."""
        return self._own() if this_thread.task is None else self.view

    @property
    def view(self) -> Value:
        """The value with its arrays read-only, as workers get it."""
        if self._view is _ABSENT:
            self._view = read_only(self._own())
        return self._view

    def estimate_bytes(self) -> float:
        """Give the value's size, or infinity if it is not yet made."""
        if self.nbytes is None and self.recipe is None:
            self.nbytes = rough_bytes(self._value)
        return math.inf if self.nbytes is None else self.nbytes

    def _own(self) -> Value:
        if self.recipe is not None:
            for handle in lineage(self, lambda handle: handle.recipe is None):
                if (recipe := handle.recipe) is not None:
                    handle._value = recipe.function(*(each.view for each in recipe.inputs))
                    handle.recipe = None
        return self._value

    def __reduce__(self) -> tuple[Any, ...]:
        return Shared, (self._own(),)

    def __repr__(self) -> str:
        return "<Shared>" if self.recipe else f"<Shared {type(self._value).__name__}>"


def share(value: Value | Shared[Value]) -> Shared[Value]:
    """Give a handle for `value`, for `using=`. On threads nothing is copied.

    The value must not change while it is shared.
    """
    return value if isinstance(value, Shared) else Shared(value)


def lineage(handle: Shared[Any], exists: Callable[[Shared[Any]], bool]) -> Iterator[Shared[Any]]:
    """Give what must be made for `handle`, inputs first and without recursion.

    The caller makes each before it asks for the next, so that `exists` is then true of it.
    """
    stack = [handle]
    while stack:
        recipe = stack[-1].recipe
        if exists(stack[-1]):
            stack.pop()
        elif missing := [each for each in (recipe.inputs if recipe else ()) if not exists(each)]:
            stack += missing
        else:
            yield stack.pop()
