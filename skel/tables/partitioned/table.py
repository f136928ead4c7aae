"""A table whose parts stay on their workers."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from skel.runtime.room import make_room
from skel.store.blocks import OnBlock
from skel.store.shared import Recipe
from skel.tables.files import FileError
from skel.tables.partitioned.parts import Block, Part, Survey
from skel.tables.partitioned.vocabulary import (
    Spellings,
    columns_by_name,
    conformed,
    merged,
    respelled,
)
from skel.tables.problems import quoted
from skel.tables.schema import NUMERIC, Column, Schema
from skel.tables.targets import require_few_classes

_BYTES_PER_CELL_IN_USE = 24  # roughly, while a learner turns a block into its own form


class Terms(NamedTuple):
    """The whole table's terms, into which each part is put as it is used."""

    schema: Schema
    target: Column
    dtypes: tuple[np.dtype | None, ...]  # of each numeric column
    spellings: Spellings
    weight_unit: float | None = 1.0  # what weights are divided by; None drops them

    def block(self, part: Part, rows: slice = slice(None)) -> Block:
        assert part.rows is not None
        survey = respelled(part.survey, self.spellings)
        own = {column.name: at for at, column in enumerate(survey.schema)}
        columns = []
        for wanted, dtype in zip(self.schema, self.dtypes, strict=True):
            at = own[wanted.name]
            values = conformed(part.rows.columns[at][rows], survey.schema[at], wanted)
            columns.append(values if dtype is None else values.astype(dtype, copy=False))
        target = conformed(part.rows.target[rows], survey.target, self.target)
        if part.rows.weights is None or self.weight_unit is None:
            return Block(columns, target, None)
        return Block(columns, target, part.rows.weights[rows] / self.weight_unit)


@dataclass(frozen=True)
class PartitionedTable:
    terms: Terms
    parts: skel.Blocks  # none is empty
    surveys: list[Survey]

    @classmethod
    def of(
        cls,
        parts: skel.Blocks,
        surveys: list[Survey],
        unordered: Sequence[str],
        spellings: Spellings,
    ) -> PartitionedTable:
        """Merge the parts' schemas. The levels of `unordered` columns are sorted."""
        surveys = [respelled(survey, spellings) for survey in surveys]
        numbers: dict[str, set[np.dtype]] = {}
        gaps: set[str] = set()
        for survey in surveys:
            for column, missing, dtype in zip(
                survey.schema, survey.n_missing, survey.dtypes, strict=True
            ):
                if column.kind == NUMERIC and missing < survey.n_rows:
                    numbers.setdefault(column.name, set()).add(dtype)
                else:
                    gaps.add(column.name)
        schema = tuple(
            merged(found, name in numbers, name in unordered)
            for name, found in columns_by_name(surveys).items()
        )
        dtypes = tuple(_common_type(numbers.get(c.name), c.name in gaps) for c in schema)
        targets = [survey.target for survey in surveys]
        is_numeric = any(target.kind == NUMERIC for target in targets)
        if is_numeric and (odd := next((s for s in surveys if s.target.levels), None)):
            raise FileError(
                f"{odd.place}: the target {odd.target.name!r} has {quoted(odd.target.levels)}, but "
                f"holds numbers elsewhere; if these are classes, pass --categorical"
            )
        target = merged(targets, is_numeric, targets[0].name in unordered)
        require_few_classes(target.name, len(target.levels))
        return cls(Terms(schema, target, dtypes, spellings), parts, surveys)

    @property
    def schema(self) -> Schema:
        return self.terms.schema

    @property
    def target(self) -> Column:
        return self.terms.target

    @property
    def n_rows(self) -> int:
        return sum(survey.n_rows for survey in self.surveys)

    @property
    def n_levels(self) -> list[int | None]:
        return [column.n_levels for column in self.schema]

    @property
    def weight_spread(self) -> tuple[float, float, float] | None:
        """The least, the greatest and the mean weight."""
        if not (spreads := [survey.weights for survey in self.surveys if survey.weights]):
            return None
        least, greatest, totals = zip(*spreads, strict=True)
        return min(least), max(greatest), sum(totals) / self.n_rows

    def n_missing(self) -> list[int]:
        kinds = {column.name: column.kind for column in self.schema}
        counts = dict.fromkeys(kinds, 0)
        for survey in self.surveys:
            for column, missing in zip(survey.schema, survey.n_missing, strict=True):
                counts[column.name] += (
                    missing if column.kind == kinds[column.name] else survey.n_rows
                )
        return list(counts.values())

    def weighed_in(self, unit: float | None) -> PartitionedTable:
        """Divide the weights by `unit`, or drop them."""
        return PartitionedTable(self.terms._replace(weight_unit=unit), self.parts, self.surveys)

    def map(self, fn: Callable[..., Any], *args: Any) -> list[Any]:
        """Give `fn(block, *args)` for each part, in order."""
        return self._mapping(fn, args)(None)

    def sum(self, fn: Callable[..., Any], *args: Any) -> Any:
        """Add up `fn(block, *args)` over the parts."""
        return skel.pipe(self._mapping(fn, args), skel.reduce(operator.add))(None)

    def blocks(self, n_rows: int, fn: Callable[..., Any] | None = None, *args: Any) -> skel.Blocks:
        """Give unmade blocks of at most `n_rows` rows, or `fn(block, *args)` of each."""
        shared = skel.share((self.terms, fn, args))
        sizes = [survey.n_rows for survey in self.surveys]
        recipes = []
        for runs in _regroup(sizes, n_rows):
            join = OnBlock(functools.partial(join_rows, rows=[rows for _, rows in runs]))
            recipes.append(Recipe(join, (*(self.parts.parts[at] for at, _ in runs), shared)))
        return skel.Blocks(recipes)

    def gather(self) -> Block:
        """Join all the rows in the caller."""
        return _joined([self.terms.block(part) for part in self.parts])

    def _mapping(self, fn: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        return skel.map(on_rows, over=self.parts, using={"job": skel.share((self.terms, fn, args))})


def on_rows(part: Part, _: None, job: tuple[Terms, Callable[..., Any], tuple[Any, ...]]) -> Any:
    terms, fn, args = job
    make_room(part.survey.n_rows * len(terms.schema) * _BYTES_PER_CELL_IN_USE)
    return fn(terms.block(part), *args)


def join_rows(*inputs: Any, rows: list[slice]) -> Any:
    *parts, (terms, fn, args) = inputs
    n_rows = sum(run.stop - run.start for run in rows)
    make_room(n_rows * len(terms.schema) * (8 if fn is None else _BYTES_PER_CELL_IN_USE))
    block = _joined(list(map(terms.block, parts, rows)))
    return block if fn is None else fn(block, *args)


def _regroup(sizes: list[int], most: int) -> list[list[tuple[int, slice]]]:
    """Give the parts, and the rows of each, that make up each block.

    A part that is too long is cut evenly, and short ones join their neighbours.

    >>> _regroup([1, 2, 6], 4)
    [[(0, slice(0, 1, None)), (1, slice(0, 2, None))], [(2, slice(0, 3, None))], \
[(2, slice(3, 6, None))]]
    """
    blocks: list[list[tuple[int, slice]]] = []
    room = 0
    for at, size in enumerate(sizes):
        n_runs = -(-size // most)
        for run in range(n_runs):
            start, stop = size * run // n_runs, size * (run + 1) // n_runs
            if stop - start > room:
                blocks.append([])
                room = most
            blocks[-1].append((at, slice(start, stop)))
            room -= stop - start
    return blocks


def _joined(blocks: list[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    columns, targets, weights = zip(*blocks, strict=True)
    joined: list[NDArray[Any]] = [np.concatenate(runs) for runs in zip(*columns, strict=True)]
    return Block(
        joined, np.concatenate(targets), None if weights[0] is None else np.concatenate(weights)
    )


def _common_type(dtypes: set[np.dtype] | None, has_gaps: bool) -> np.dtype | None:
    return np.result_type(*dtypes, *[np.float32] * has_gaps) if dtypes else None
