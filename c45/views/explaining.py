"""Why a tree gives a row its class, in words."""

from __future__ import annotations

import functools
import heapq
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from c45.outline import children, parents
from c45.tree import LEAF, NO_BRANCH, NO_GROUPS
from c45.views.conditions import Condition, branches_of
from skel.mining.terminal import percent, printable
from skel.tables import CATEGORICAL, Table

if TYPE_CHECKING:
    from c45.models.tree import TreeModel

_MOST_PATHS = 3

_Path = dict[tuple[str, str], tuple[Condition, str]]  # by column and operator, with its words


def explanations(model: TreeModel, table: Table, ends: NDArray[np.intp]) -> list[str]:
    """Say what each row's class is, and why. `ends` are the nodes where the rows stop."""
    # Rows that reach the same leaf have the same line, so only one of them is put into words.
    # A row that stops at a test gets a key of its own, below 0.
    keys = np.where(model.tree.n_branches[ends] > 0, -1 - np.arange(len(ends)), ends)
    _, rows, line_of = np.unique(keys, return_index=True, return_inverse=True)
    table = Table(table.schema, [column[rows] for column in table.columns], len(rows), {})
    probabilities = model.probabilities(table)
    labels, narrator = model.choose(probabilities).tolist(), _Narrator(model, table)
    lines = [
        f"{narrator.classes[label]} ({percent(probabilities.item(row, label), 1)}): "
        + narrator.reason(row, node)
        for row, (label, node) in enumerate(zip(labels, ends[rows].tolist(), strict=True))
    ]
    return np.array(lines, object).take(line_of).tolist()


class _Narrator:
    def __init__(self, model: TreeModel, table: Table) -> None:
        self.model, self.tree, self.table = model, model.tree, table
        self.classes = [printable(level) for level in model.target.levels]
        self._parents = parents(self.tree)
        self._conditions = functools.cache(lambda test: dict(branches_of(model, test)))
        self._paths: dict[tuple[int, int], _Path] = {}

    def reason(self, row: int, node: int) -> str:
        """Put into words the path to the node where a row stopped, and what it did there."""
        if self.tree.attribute[node] == LEAF:
            return self._words(0, node) or "the tree has no tests"
        paths = self._heaviest_paths(row, node)
        parts = [
            f"{percent(share, 1)} to {self.classes[self.tree.label[leaf]]} "
            f"by {self._words(node, leaf)}"
            for share, leaf in paths
        ]
        if (rest := 1 - sum(share for share, _ in paths)) > 1e-9:
            parts.append(f"{percent(rest, 1)} by other paths")
        start = f"{self._words(0, node)}, then " if node else ""
        return f"{start}{self._doubt(row, node)}, so the row is shared: {'; '.join(parts)}"

    def _doubt(self, row: int, node: int) -> str:
        attribute = self.tree.attribute[node]
        column, value = self.model.schema[attribute], self.table.columns[attribute][row]
        if column.kind == CATEGORICAL and value >= 0:
            return f"{Condition(column, 'in', levels=(column.levels[value],))} has no branch"
        return f"{printable(column.name)} is unknown"

    def _heaviest_paths(self, row: int, start: int) -> list[tuple[float, int]]:
        """The leaves that get most of a row, each after its share."""
        weight, waiting = self.tree.cases.item, [(-1.0, start)]  # negated: heaps give the least
        paths: list[tuple[float, int]] = []
        while waiting and len(paths) < _MOST_PATHS:
            negated, node = heapq.heappop(waiting)
            if not (below := children(self.tree, node)):
                paths.append((-negated, node))
            elif (branch := self._branch(row, node)) != NO_BRANCH:
                heapq.heappush(waiting, (negated, below[branch]))
            else:
                for child in filter(weight, below):
                    heapq.heappush(waiting, (negated * weight(child) / weight(node), child))
        return paths

    def _branch(self, row: int, node: int) -> int:
        tree, attribute = self.tree, self.tree.attribute.item(node)
        value, start = self.table.columns[attribute].item(row), tree.group_start.item(node)
        if self.model.schema[attribute].kind != CATEGORICAL:
            return NO_BRANCH if value != value else int(float(value) > tree.threshold.item(node))
        return int(value if start == NO_GROUPS or value < 0 else tree.groups[start + value])

    def _words(self, top: int, node: int) -> str:
        return " and ".join([words for _, words in self._path(top, node).values()])

    def _path(self, top: int, node: int) -> _Path:
        """The conditions between two nodes, less those that a later one makes needless."""
        steps = []
        while node != top and (top, node) not in self._paths:
            parent = self._parents.item(node)
            steps.append((node, self._conditions(parent)[node]))
            node = parent
        path = self._paths.get((top, node), {})
        for node, condition in reversed(steps):
            key = condition.column.name, condition.operator
            condition = _both(path[key][0], condition) if key in path else condition
            path = self._paths[top, node] = path | {key: (condition, str(condition))}
        return path


def _both(earlier: Condition, later: Condition) -> Condition:
    if later.operator == "in":
        allowed = set(earlier.levels)
        return later._replace(levels=tuple(level for level in later.levels if level in allowed))
    tighter = min if later.operator == "<=" else max
    return tighter(earlier, later, key=lambda condition: condition.threshold)
