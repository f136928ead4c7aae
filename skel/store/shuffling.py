"""An exchange of pieces among all blocks. Dask moves them between workers, and spills them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from skel.runtime.backend import require_count
from skel.skeletons.compose import require_callable
from skel.skeletons.program import name_of
from skel.store.blocks import Blocks, OnBlock, require_aligned
from skel.store.shared import Recipe, Shared, share


def shuffle(
    blocks: Blocks,
    split: Callable[..., Sequence[Any]],
    merge: Callable[..., Any],
    *args: Any,
    parts: int | None = None,
) -> Blocks:
    """Give new blocks, each made from one piece of every old one.

    `split(block, *args)` gives `parts` pieces, by default as many as there are blocks. Block i of
    the result is `merge(pieces, *args)`, with every block's piece i in block order. As in
    `Blocks.map`, an argument that is `Blocks` gives `split` its matching block; `merge` does not
    get it.

    >>> by_parity = lambda block: [[n for n in block if n % 2 == rest] for rest in (0, 1)]
    >>> list(shuffle(Blocks([[1, 2], [3], [4, 5]]), by_parity, lambda p: sum(p, []), parts=2))
    [[2, 4], [1, 3, 5]]
    """
    require_callable("split and merge", split, merge)
    require_aligned([blocks, *(arg for arg in args if isinstance(arg, Blocks))])
    count = len(blocks) if parts is None else parts
    require_count("parts", count)
    given = [arg if isinstance(arg, Blocks) else share(arg) for arg in args]
    pieces = _pieces(blocks, _Split(split, count), given)
    shared = [arg for arg in given if isinstance(arg, Shared)]
    merging = OnBlock(_Merge(merge, len(blocks)))
    recipes = (Recipe(merging, (*pieces.parts[to::count], *shared)) for to in range(count))
    return Blocks(recipes).build(name_of(merge))


def _pieces(blocks: Blocks, split: _Split, args: list[Any]) -> Blocks:
    """Give each block's pieces in turn. They are made block by block, so each is read once."""
    count, splitting = split.count, OnBlock(split)
    takes = [OnBlock(operator.itemgetter(to)) for to in range(count)]
    recipes = []
    for index, part in enumerate(blocks.parts):
        inputs = [arg.parts[index] if isinstance(arg, Blocks) else arg for arg in args]
        run: Shared[Any] = Shared(recipe=Recipe(splitting, (part, *inputs)), is_block=True)
        recipes += [Recipe(take, (run,)) for take in takes]
    pieces = Blocks(recipes)
    rows = (pieces.parts[start : start + count] for start in range(0, len(pieces), count))
    wait = OnBlock(await_pieces)
    waits = [Recipe(wait, (part, *row)) for part, row in zip(blocks.parts, rows, strict=True)]
    Blocks(waits).build(name_of(split))
    return pieces


def await_pieces(*pieces: Any) -> None:
    """Do nothing, once all the pieces exist."""


class _Split:
    def __init__(self, split: Callable[..., Sequence[Any]], count: int) -> None:
        self.split, self.count, self.__name__ = split, count, name_of(split)

    def __call__(self, block: Any, *args: Any) -> list[Any]:
        pieces = list(self.split(block, *args))
        if len(pieces) != self.count:
            raise ValueError(f"{self.__name__} gave {len(pieces)} pieces for {self.count} parts")
        return pieces


class _Merge:
    def __init__(self, merge: Callable[..., Any], count: int) -> None:
        self.merge, self.count, self.__name__ = merge, count, name_of(merge)

    def __call__(self, *inputs: Any) -> Any:
        return self.merge(list(inputs[: self.count]), *inputs[self.count :])
