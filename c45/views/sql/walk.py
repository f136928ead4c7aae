"""Trees' nodes as SQL expressions and rows of values.

Tests are numbered from 1, and leaves after them all. A row at -N could not answer test N.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from c45.outline import parents
from c45.tree import LEAF, distributions
from c45.views.conditions import branches_of
from c45.views.sql.terms import Source, TableName

if TYPE_CHECKING:
    from c45.models.tree import TreeModel

_MOST_NESTED = 8  # leaves room on SQLite's parser stack for a query around this one
_FAN = 16  # a step finds its test among this many, then among this many, and so on

Triples = Iterator[tuple[int, int, float]]


class Walk:
    def __init__(self, members: Sequence[TreeModel], table: TableName, id: str | None) -> None:
        self.members = members
        attributes = np.concatenate([member.tree.attribute for member in members])
        is_leaf = attributes == LEAF
        tested = np.unique(attributes[~is_leaf])
        self.source = Source(table, (members[0].schema[a] for a in tested), id)
        self.tests = [  # each as its tree and its node
            (at, node)
            for at, member in enumerate(members)
            for node in member.tree.n_branches.nonzero()[0].tolist()
        ]
        numbers = np.where(is_leaf, len(self.tests) + is_leaf.cumsum(), (~is_leaf).cumsum())
        self._numbers = np.split(
            numbers, np.cumsum([member.n_nodes for member in members[:-1]], dtype=int)
        )

    def start(self) -> str:
        """Write the node that a row reaches for certain."""
        if len(self.members) == 1:
            return self._descent(0, 0, _MOST_NESTED, "\n      ")
        whens = (
            f"\n    WHEN {tree} THEN " + self._descent(tree, 0, _MOST_NESTED - 1, "\n      ")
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
                f"WHEN {node} = {t + 1} THEN {self._descent(*self.tests[t], 1, ' ')}" for t in tests
            ]
        return "\n    ".join(["CASE", *whens, "END"]) if whens else "NULL"

    def forks(self) -> Triples:
        """Yield the share of a row that each branch takes, if the test has no answer."""
        yield 0, 0, 0.5  # no row meets it: VALUES needs one, and a fraction sets the type
        for member, numbers in zip(self.members, self._numbers, strict=True):
            cases = member.tree.cases
            below = 1 + cases[1:].nonzero()[0]
            above = parents(member.tree)[below]
            yield from _triples(-numbers[above], numbers[below], cases[below] / cases[above])

    def leaves(self, votes: Sequence[NDArray[np.float64]] | None) -> Triples:
        """Yield what each leaf gives to each class: its `votes`, or else its share of the cases."""
        for at, member in enumerate(self.members):
            parts = distributions(member.tree) if votes is None else votes[at]
            listed = (member.tree.attribute == LEAF)[:, None] & ((parts != 0) | (votes is not None))
            leaves, labels = listed.nonzero()
            yield from _triples(self._numbers[at][leaves], labels, parts[listed])

    def _descent(self, tree: int, node: int, depth: int, margin: str) -> str:
        """Write nested CASEs that take a row from a node down through up to `depth` tests."""
        member, number = self.members[tree], self._numbers[tree].item(node)
        if depth == 0 or member.tree.attribute.item(node) == LEAF:
            return str(number)
        whens = "".join(
            f"{margin}WHEN {self.source.condition(condition)} "
            f"THEN {self._descent(tree, child, depth - 1, margin + '  ')}"
            for child, condition in branches_of(member, node)
        )
        return f"CASE{whens}{margin}ELSE -{number} END"


def _triples(*columns: NDArray[np.number]) -> Triples:
    return zip(*(column.tolist() for column in columns), strict=True)
