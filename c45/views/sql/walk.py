"""Trees' nodes as SQL expressions and rows of values.

Tests are numbered from 1, and leaves after them all. A row at -N could not answer test N.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c45.tree import LEAF
from c45.views.conditions import branch_conditions
from c45.views.outline import children
from c45.views.sql.terms import Source, TableName

if TYPE_CHECKING:
    from c45.models.tree import TreeModel

_MOST_NESTED = 8  # leaves room on SQLite's parser stack for a query around this one
_FAN = 16  # a step finds its test among this many, then among this many, and so on


class _Node(NamedTuple):
    member: int
    place: int


class Walk:
    def __init__(self, members: Sequence[TreeModel], table: TableName, id: str | None) -> None:
        self.members = members
        attributes = np.concatenate([member.tree.attribute for member in members])
        tested = np.unique(attributes[attributes != LEAF])
        self.source = Source(table, (members[0].schema[a] for a in tested), id)
        nodes = [_Node(m, at) for m, member in enumerate(members) for at in range(member.n_nodes)]
        self.tests = [nodes[at] for at in np.flatnonzero(attributes != LEAF)]
        self._leaves = [nodes[at] for at in np.flatnonzero(attributes == LEAF)]
        self._numbers = {node: n for n, node in enumerate(self.tests + self._leaves, 1)}

    def start(self) -> str:
        """Write the node that a row reaches for certain."""
        if len(self.members) == 1:
            return self._descent(_Node(0, 0), _MOST_NESTED, "\n      ")
        whens = (
            f"\n    WHEN {tree} THEN " + self._descent(_Node(tree, 0), _MOST_NESTED - 1, "\n      ")
            for tree in range(len(self.members))
        )
        return f"CASE {self.source.prefix}tree{''.join(whens)} END"

    def step(self, tests: range) -> str:
        """Write the node that follows a row's, which is one of these tests."""
        node = f"{self.source.prefix}node"
        if len(tests) > _FAN:
            size = max(-(-len(tests) // _FAN), _FAN)
            parts = (tests[start : start + size] for start in range(0, len(tests), size))
            whens = [f"WHEN {node} <= {part.stop} THEN {self.step(part)}" for part in parts]
        else:
            whens = [
                f"WHEN {node} = {t + 1} THEN {self._descent(self.tests[t], 1, ' ')}" for t in tests
            ]
        return "\n    ".join(["CASE", *whens, "END"]) if whens else "NULL"

    def forks(self) -> Iterator[tuple[int, int, float]]:
        """Yield the share of a row that each branch takes, if the test has no answer."""
        yield 0, 0, 0.5  # no row meets it: VALUES needs one, and a fraction sets the type
        for node in self.tests:
            cases = self.members[node.member].tree.cases
            for child in self._children(node):
                if cases[child.place] > 0:
                    share = cases[child.place] / cases[node.place]
                    yield -self._numbers[node], self._numbers[child], share

    def leaves(
        self, votes: Sequence[NDArray[np.float64]] | None
    ) -> Iterator[tuple[int, int, float]]:
        """Yield what each leaf gives to each class: its `votes`, or else its share of the cases."""
        for node in self._leaves:
            tree, at = self.members[node.member].tree, node.place
            if votes is not None:
                parts = dict(enumerate(votes[node.member][at]))
            elif tree.cases[at] > 0:
                present = np.flatnonzero(tree.counts[at]).tolist()
                parts = {k: tree.counts[at, k] / tree.cases[at] for k in present}
            else:
                parts = {int(tree.label[at]): 1.0}
            yield from ((self._numbers[node], k, part) for k, part in parts.items())

    def _descent(self, node: _Node, depth: int, margin: str) -> str:
        below = self._children(node)
        if not (below and depth):
            return str(self._numbers[node])
        conditions = branch_conditions(self.members[node.member], node.place)
        whens = "".join(
            f"{margin}WHEN {self.source.condition(condition)} "
            f"THEN {self._descent(child, depth - 1, margin + '  ')}"
            for child, condition in zip(below, conditions, strict=True)
        )
        return f"CASE{whens}{margin}ELSE -{self._numbers[node]} END"

    def _children(self, node: _Node) -> list[_Node]:
        tree = self.members[node.member].tree
        return [_Node(node.member, child) for child in children(tree, node.place)]
