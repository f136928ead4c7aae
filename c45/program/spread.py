"""Expand one huge node with all workers, which share out its columns."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

import skel
from c45.kernels import growing
from c45.kernels.routing import is_wide, set_apart
from c45.kernels.scoring import NO_TEST, choose_column, score_columns
from c45.kernels.table import GROUPS, Entries, Floats, Ints, Records, Table
from c45.kernels.workspace import SCORE, Blocks, Histogram, Routes
from c45.program.cases import Cases, OpenNode, split_sorted
from c45.program.divide import Expansion, open_children, seedling

_NO_GROUPS = np.empty(0, np.int32)


class Scoring(NamedTuple):
    """Some of a node's columns, to be scored."""

    first: int
    last: int
    entries: Entries
    weights: Floats


class _Splitting(NamedTuple):
    """One of a node's lists, to be split."""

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
        lambda node: _by_columns(node.joined(), table.value),
        skel.map(score, using=using),
        skel.reduce(_join, keep=True),
        lambda scored: _choose(scored[0].whole, scored[1], table.value),
        skel.map(_split, using=using),
        skel.reduce(list.__add__, keep=True),
        lambda split: _collect(split[0].whole, split[1], table.value),
    )


def _by_columns(node: OpenNode, table: Table) -> _Parts:
    (cases, *lists), weights = node.cases
    n_counted = table.counted.shape[1]
    n_parts = min(n_counted, max(1, skel.current().workers - len(lists) // 2))
    edges = [n_counted * part // n_parts for part in range(n_parts + 1)] if n_counted else []
    counted = [Scoring(first, last, cases, weights) for first, last in pairwise(edges)]
    listed = [Scoring(c, c + 1, entries, weights) for c, entries in enumerate(lists, n_counted)]
    return _Parts(counted + listed, node)


def score(part: Scoring, table: Table, groups: Ints = _NO_GROUPS) -> Records:
    scores = np.empty(part.last, SCORE)
    workspace = Histogram.for_table(table), Blocks.for_cases(table, len(part.entries))
    score_columns(table, *part, *workspace, scores, groups)
    return scores[part.first :]


def _join(left: Records, right: Records) -> Records:
    return np.concatenate((left, right))


def _choose(node: OpenNode, scores: Records, table: Table) -> _Parts:
    piece, used = seedling(node, table.most_branches + 1)
    column = choose_column(table, scores)
    routes, lists = Routes.for_cases(table, node.cases.size), node.cases.lists
    if column == NO_TEST:
        return _Parts([None], (Expansion(node.place, piece.head(1, 0), []), node.cases, routes))
    weights, root = node.cases.weights, piece.nodes[0]
    if table.columns[column]["test"] == GROUPS:
        entries = lists[growing.list_of_column(column, table.counted.shape[1])]
        score(Scoring(column, column + 1, entries, weights), table, piece.groups)
    n_cases = growing.branch_out(
        table, column, scores, lists[0], weights, piece, root, used, routes
    )
    root["errors"], n_branches = growing.UNFINISHED, root["n_branches"]
    if is_wide(table, node.cases.size, n_cases):
        set_apart(n_branches, routes)
        n_branches, n_cases = n_branches + 1, node.cases.size
    children = node.cases.split(n_branches, routes, n_cases)
    parts = [_Splitting(entries, n_branches, routes, n_cases) for entries in lists[1:]]
    expansion = Expansion(node.place, piece.head(used["nodes"], used["groups"]), [])
    return _Parts(parts or [None], (expansion, children, routes))


def _split(part: _Splitting | None, table: Table) -> list[Entries]:
    if part is None:
        return []
    return [split_sorted(part.entries, table.packing, part.n_branches, part.routes, part.n_cases)]


def _collect(
    chosen: tuple[Expansion, Cases, Routes], lists: list[Entries], table: Table
) -> Expansion:
    expansion, children, routes = chosen
    children = Cases([*children.lists, *lists], children.weights)
    return expansion._replace(open_nodes=open_children(expansion.piece, 0, children, routes, table))
