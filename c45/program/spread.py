"""Expand one huge node with all workers, which share out its columns."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

import skel
from c45.kernels import growing
from c45.kernels.counts import total
from c45.kernels.routing import is_wide, split_list
from c45.kernels.scoring.columns import NO_TEST, choose_column, score_columns
from c45.kernels.table import Entries, Floats, Table
from c45.kernels.workspace import Blocks, Histogram, Routes, Scores
from c45.program.cases import Cases, OpenNode
from c45.program.divide import Expansion, open_children, seedling, split_apart


class Scoring(NamedTuple):
    """Some of a node's columns, to be scored."""

    first: int
    last: int
    entries: Entries
    weights: Floats
    weight: float  # of the node


class _Splitting(NamedTuple):
    """One of a node's lists, to be split."""

    column: int
    entries: Entries
    n_branches: int
    routes: Routes
    n_cases: int


class _Parts(list[Any]):
    """The parts of an item, which also remember what they are parts of."""

    def __init__(self, parts: Any, whole: Any) -> None:
        super().__init__(parts)
        self.whole = whole


def spread(table: skel.Shared[Table]) -> skel.Program[OpenNode, Expansion]:
    """The data-parallel counterpart of `divide`. It goes one level down."""
    using = {"table": table}
    return skel.pipe(
        lambda node: _by_columns(node.unpacked(table.value), table.value),
        skel.map(score, using=using),
        skel.reduce(_join, keep=True),
        lambda scored: _choose(scored[0].whole, scored[1], table.value),
        skel.map(_split, using=using),
        skel.reduce(list.__add__, keep=True),
        lambda split: _collect(split[0].whole, split[1]),
    )


def _by_columns(node: OpenNode, table: Table) -> _Parts:
    (cases, *lists), n_counted = node.cases.lists, table.counted.shape[1]
    weighing = node.cases.weights, total(node.counts)
    n_parts = min(n_counted, max(1, skel.current().workers - len(lists) // 2))
    edges = [n_counted * part // n_parts for part in range(n_parts + 1)] if n_counted else []
    counted = [Scoring(first, last, cases, *weighing) for first, last in pairwise(edges)]
    listed = [Scoring(c, c + 1, own, *weighing) for c, own in enumerate(lists, n_counted)]
    return _Parts(counted + listed, node)


def score(part: Scoring, table: Table) -> Scores:
    """The scores of just these columns."""
    scores, blocks = Scores.for_table(table), Blocks.for_cases(table, len(part.entries))
    score_columns(table, *part, 0, Histogram.for_table(table), blocks, scores)
    first_level, last_level = table.columns["first_level"][[part.first, part.last]]
    own = scores.columns[part.first : part.last], scores.groups[first_level:last_level]
    return Scores(*(array.copy() for array in own))


def _join(left: Scores, right: Scores) -> Scores:
    return Scores(*map(np.concatenate, zip(left, right, strict=True)))


def _choose(node: OpenNode, scores: Scores, table: Table) -> _Parts:
    """Give the node its test and split its cases. The parts are its lists, if they need it too."""
    piece, used = seedling(node, table.most_branches + 1)
    column, n_counted = choose_column(table, scores.columns), table.counted.shape[1]
    if column == NO_TEST:
        return _Parts([None], (Expansion(node.place, piece.head(1, 0), []), None, None))
    (lists, weights), root = node.cases, piece.nodes[0]
    routes = Routes.for_cases(table, node.cases.size)
    n_cases = growing.branch_out(
        table, column, scores, lists[0], weights, piece, root, used, routes
    )
    root["errors"], n_branches = growing.UNFINISHED, int(root["n_branches"])
    expansion = Expansion(node.place, piece.head(used["nodes"], used["groups"]), [])
    if is_wide(table, node.cases.size, n_cases):
        expansion.open_nodes.extend(split_apart(node.cases, piece, 0, routes))
        return _Parts([None], (expansion, None, None))
    children = node.cases.split(n_branches, routes, n_cases)
    numbered = enumerate(lists[1:], n_counted)
    parts = [_Splitting(c, entries, n_branches, routes, n_cases) for c, entries in numbered]
    return _Parts(parts or [None], (expansion, children, routes))


def _split(part: _Splitting | None, table: Table) -> list[Entries]:
    """The children's parts of one sorted list, side by side."""
    if part is None:
        return []
    new_entries = np.empty(part.n_cases + 1, np.int64)
    routes = part.routes._replace(cursors=np.empty_like(part.routes.cursors))  # this task's own
    split_list(table, part.column, part.entries, part.n_branches, routes, new_entries)
    return [new_entries[:-1]]


def _collect(chosen: tuple[Expansion, Cases | None, Routes], lists: list[Entries]) -> Expansion:
    expansion, children, routes = chosen
    if children is None:
        return expansion
    children = Cases([*children.lists, *lists], children.weights)
    return expansion._replace(open_nodes=open_children(expansion.piece, 0, children, routes))
