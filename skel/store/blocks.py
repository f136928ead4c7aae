"""Data in parts that stay on their workers."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal

from skel.runtime.failures import blame
from skel.skeletons.program import Map, name_of
from skel.store.shared import Recipe, Shared, share

Axis = Literal[0, 1, "both"]


class Blocks:
    """Data in parts that stay on their workers. `skel.partition` makes it from a whole.

    `Blocks(values)` takes parts that are already cut, which may be any picklable values.

    Attributes:
        axis: Along which the parts join: 0, 1 or "both".
        grid: The number of parts down and across. A grid's parts are in row-major order.
        spans: The slice of the whole that each part covers (for a grid, a pair of slices), or
            None if that is not known.
    """

    parts: tuple[Shared[Any], ...] = ()

    def __init__(
        self,
        values: Iterable[Any],
        *,
        axis: Axis = 0,
        grid: tuple[int, int] | None = None,
        spans: Sequence[Any] | None = None,
    ) -> None:
        self._hold(_block(value) for value in values)
        self.axis = axis
        self.grid = grid or ((1, len(self)) if axis == 1 else (len(self), 1))
        self.spans = spans

    @classmethod
    def of_handles(cls, parts: Sequence[Shared[Any]]) -> Blocks:
        """Give blocks that share some parts with other blocks."""
        blocks = cls((), grid=(len(parts), 1))
        blocks._hold(parts)
        return blocks

    def _hold(self, parts: Iterable[Shared[Any]]) -> None:
        self.parts = tuple(parts)
        for part in self.parts:
            part.owners += 1

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._hold(self.parts)

    def map(self, fn: Callable[..., Any], *args: Any) -> Blocks:
        """Give the blocks `fn(block, *args)`, each made and kept where its source lives.

        An argument that is `Blocks` gives its matching block, and a shared object its value.
        A lost block is made again, so `fn` must give the same result each time.
        """
        require_aligned([self, *(arg for arg in args if isinstance(arg, Blocks))])
        columns = [self.parts, *(_column(arg, len(self)) for arg in args)]
        function = OnBlock(fn)
        recipes = [Recipe(function, inputs) for inputs in zip(*columns, strict=True)]
        return self.like(recipes).build(name_of(fn))

    def gather(self) -> Any:
        """Join the parts into one array, sparse matrix, frame or list in the caller."""
        from skel.store.layout import join

        return join(list(self), self.axis, self.grid)

    def like(self, values: Iterable[Any]) -> Blocks:
        """Give other parts in the same arrangement."""
        return Blocks(values, axis=self.axis, grid=self.grid, spans=self.spans)

    def build(self, stage: str) -> Blocks:
        """Make the parts that are recipes now, on the workers, so that errors show here."""
        touching: Map[Blocks, list[None]] = Map(_Touch(stage), {})
        touching(self)
        return self

    def __len__(self) -> int:
        return len(self.parts)

    def __getitem__(self, index: int) -> Any:
        """Fetch one part."""
        return _fetch([self.parts[operator.index(index)]])[0]

    def __iter__(self) -> Iterator[Any]:
        """Fetch all the parts."""
        return iter(_fetch(self.parts))

    def __del__(self) -> None:
        # Recipes of later blocks may keep the handles, but need not keep the workers' memory.
        for part in self.parts:
            part.owners -= 1
            if not part.owners:
                part.copies.clear()

    def __repr__(self) -> str:
        down, across = self.grid
        return f"<{down}x{across} blocks>" if self.axis == "both" else f"<{len(self)} blocks>"


def require_aligned(over: Any) -> tuple[Blocks, ...]:
    """Give `Blocks`, or several that must be cut alike, as a tuple."""
    zipped = over if isinstance(over, tuple | list) else (over,)
    if not zipped or not all(isinstance(blocks, Blocks) for blocks in zipped):
        raise TypeError("over must be Blocks, or a tuple of them: make them with skel.partition")
    first = zipped[0]
    for other in zipped[1:]:
        if len(other) != len(first):
            raise ValueError(f"blocks are not aligned: {len(first)} parts against {len(other)}")
        if first.spans and other.spans and first.axis == other.axis and first.spans != other.spans:
            raise ValueError(
                "blocks are not aligned: they are cut at different places; "
                "cut the second with partition(data, like=first)"
            )
    return tuple(zipped)


def require_rows(verb: str, blocks: Any) -> None:
    if not isinstance(blocks, Blocks):
        raise TypeError(f"{verb} takes Blocks, not {type(blocks).__name__}: use skel.partition")
    if blocks.axis != 0:
        raise ValueError(f"{verb} needs blocks of whole rows, but these have axis={blocks.axis!r}")


def _column(arg: Any, count: int) -> Sequence[Shared[Any]]:
    return arg.parts if isinstance(arg, Blocks) else [share(arg)] * count


def _fetch(parts: Sequence[Shared[Any]]) -> list[Any]:
    absent = [part for part in parts if part.recipe is not None]
    if not absent:
        return [part.value for part in parts]
    fetching: Map[Blocks, list[Any]] = Map(gather, {})
    fetched = dict(zip(absent, fetching(Blocks.of_handles(absent)), strict=True))
    fetched |= {part: part.value for part in parts if part not in fetched}
    return [fetched[part] for part in parts]


def _block(value: Any) -> Shared[Any]:
    if isinstance(value, Recipe):
        return Shared(recipe=value, is_block=True)
    return Shared(value, is_block=True)


def gather(block: Any) -> Any:
    return block


class _Touch:
    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, block: Any) -> None:
        pass


class OnBlock:
    """The function of a recipe: it names itself and its block in an error."""

    def __init__(self, fn: Callable[..., Any]) -> None:
        self.fn, self.__name__ = fn, name_of(fn)

    def __call__(self, block: Any, *args: Any) -> Any:
        try:
            return self.fn(block, *args)
        except Exception as error:
            blame(error, self.__name__, block)
            raise
