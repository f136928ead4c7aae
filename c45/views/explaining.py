"""Why a tree says what it does: where rows go, and how much each column matters."""

from __future__ import annotations

import functools
import heapq
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from c45.tree import LEAF, NO_BRANCH, NO_GROUPS, Tree
from c45.views.conditions import Condition, branch_conditions
from c45.views.outline import children
from skel.mining.terminal import percent, printable
from skel.tables import CATEGORICAL, Table

if TYPE_CHECKING:
    from c45.models.tree import TreeModel

_MOST_PATHS = 3


def leaves_reached(model: TreeModel, table: Table) -> NDArray[np.intp]:
    """Give each row's leaf. Where a test has no answer, the row takes the heaviest branch."""
    return _descend(model, table, onward=True)


def explanations(model: TreeModel, table: Table) -> list[str]:
    """Say for each row what its class is, and by which path."""
    probabilities = model.probabilities(table)
    labels, narrator = model.choose(probabilities).tolist(), _Narrator(model, table)
    return [
        f"{narrator.classes[label]} ({percent(probabilities[row, label], 1)}): "
        + narrator.reason(row, node)
        for row, (label, node) in enumerate(
            zip(labels, _descend(model, table, onward=False).tolist(), strict=True)
        )
    ]


def attribute_usage(trees: Sequence[Tree], n_columns: int) -> NDArray[np.float64]:
    """Give the share of training cases whose path tests each column, averaged over the trees."""
    usage = np.zeros(n_columns)
    for tree in trees:
        tested_above = [0] * len(tree.cases)  # a bit for each column
        for node in np.flatnonzero(tree.attribute != LEAF).tolist():
            attribute = int(tree.attribute[node])
            if not tested_above[node] >> attribute & 1:
                usage[attribute] += tree.cases[node] / tree.cases[0]
            for child in children(tree, node):
                tested_above[child] = tested_above[node] | 1 << attribute
    return np.minimum(usage / len(trees), 1)


def importances(trees: Sequence[Tree], n_columns: int) -> NDArray[np.float64]:
    """Give each column's share of the information that the tests gain on the training cases."""
    gains = np.zeros(n_columns)
    for tree in trees:
        left = _n_log_n(tree.cases) - _n_log_n(tree.counts).sum(axis=1)
        gain = left - np.bincount(_parents(tree)[1:], left[1:], len(left))
        tests = tree.attribute != LEAF
        gains += np.bincount(tree.attribute[tests], gain[tests].clip(0), n_columns) / tree.cases[0]
    return gains / (gains.sum() or 1)


def _n_log_n(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    return counts * np.log2(np.where(counts > 0, counts, 1))


def _parents(tree: Tree) -> NDArray[np.intp]:
    return np.append(-1, np.arange(len(tree.cases)).repeat(tree.n_branches))


def _descend(model: TreeModel, table: Table, onward: bool) -> NDArray[np.intp]:
    """Give each row's leaf or, unless it goes `onward`, the first test that it cannot answer."""
    tree, ends = model.tree, np.zeros(table.n_rows, np.intp)
    waiting = [(0, np.arange(table.n_rows))] if tree.n_branches[0] else []
    while waiting:
        node, rows = waiting.pop()
        below = children(tree, node)
        branches = _branches(model, node, table.columns[tree.attribute[node]][rows])
        if onward:
            branches[branches == NO_BRANCH] = tree.cases[below.start : below.stop].argmax()
        ends[rows] = np.where(branches == NO_BRANCH, node, below.start + branches)
        for branch in np.flatnonzero(tree.n_branches[below.start : below.stop]).tolist():
            if len(taken := rows[branches == branch]):
                waiting.append((below[branch], taken))
    return ends


def _branches(model: TreeModel, node: int, values: NDArray[Any]) -> NDArray[np.intp]:
    tree = model.tree
    if model.schema[tree.attribute[node]].kind != CATEGORICAL:
        return np.where(np.isnan(values), NO_BRANCH, values > tree.threshold[node])
    codes = values.astype(np.intp)
    if tree.group_start[node] == NO_GROUPS:
        return codes
    return np.where(codes < 0, NO_BRANCH, tree.groups[tree.group_start[node] + codes.clip(0)])


class _Narrator:
    def __init__(self, model: TreeModel, table: Table) -> None:
        self.model, self.tree, self.table = model, model.tree, table
        self.classes = [printable(level) for level in model.target.levels]
        self._parents = _parents(model.tree).tolist()
        self._conditions = functools.cache(functools.partial(branch_conditions, model))
        self._path = functools.cache(self._write_path)

    def reason(self, row: int, node: int) -> str:
        """Put into words the path to the node where a row stopped, and what it did there."""
        if self.tree.attribute[node] == LEAF:
            return self._path(0, node) or "the tree has no tests"
        paths = self._heaviest_paths(row, node)
        parts = [
            f"{percent(share, 1)} to {self.classes[self.tree.label[leaf]]} "
            f"by {self._path(node, leaf)}"
            for share, leaf in paths
        ]
        if (rest := 1 - sum(share for share, _ in paths)) > 1e-9:
            parts.append(f"{percent(rest, 1)} by other paths")
        start = f"{self._path(0, node)}, then " if node else ""
        return f"{start}{self._doubt(row, node)}, so the row is shared: {'; '.join(parts)}"

    def _doubt(self, row: int, node: int) -> str:
        attribute = self.tree.attribute[node]
        column, value = self.model.schema[attribute], self.table.columns[attribute][row]
        if column.kind == CATEGORICAL and value >= 0:
            return f"{Condition(column, 'in', levels=(column.levels[value],))} has no branch"
        return f"{printable(column.name)} is unknown"

    def _heaviest_paths(self, row: int, start: int) -> list[tuple[float, int]]:
        tree, waiting = self.tree, [(-1.0, start)]
        paths: list[tuple[float, int]] = []
        while waiting and len(paths) < _MOST_PATHS:
            rank, node = heapq.heappop(waiting)
            if (attribute := tree.attribute[node]) == LEAF:
                paths.append((-rank, node))
                continue
            below = children(tree, node)
            branch = _branches(self.model, node, self.table.columns[attribute][row : row + 1])[0]
            if branch != NO_BRANCH:
                heapq.heappush(waiting, (rank, below[branch]))
                continue
            for child in below:
                if tree.cases[child] > 0:
                    heapq.heappush(waiting, (rank * tree.cases[child] / tree.cases[node], child))
        return paths

    def _write_path(self, top: int, node: int) -> str:
        """Join the conditions between two nodes, less those that a later one makes needless."""
        kept: dict[tuple[str, str], Condition] = {}
        while node != top:
            parent = self._parents[node]
            condition = self._conditions(parent)[node - self.tree.first_child[parent]]
            key = condition.column.name, condition.operator
            kept[key] = _both(kept.pop(key), condition) if key in kept else condition
            node = parent
        return " and ".join(map(str, reversed(kept.values())))


def _both(one: Condition, other: Condition) -> Condition:
    if one.operator == "in":
        allowed = set(other.levels)
        return one._replace(levels=tuple(level for level in one.levels if level in allowed))
    tighter = min if one.operator == "<=" else max
    return one._replace(threshold=tighter(one.threshold, other.threshold))
