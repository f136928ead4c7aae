"""A tree as one query that agrees with `predict`, unknown values included.

A row with an unknown value follows every branch, so nested CASEs alone would have to repeat each
subtree, and SQLite cannot parse them past about 15 deep. Here they take a row as far as it goes
for certain, which is mostly to a leaf. A recursive query walks the rest, a test at each step.

Tests are numbered from 1, and leaves after them. A row at -N could not answer test N.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from c45.conditions import branch_conditions
from c45.sql.terms import Source, TableName, class_literals, identifier, number, output_names
from c45.tree import LEAF, distributions
from skel.tables import DataError

if TYPE_CHECKING:
    from c45.model import TreeModel

_MOST_NESTED = 8  # leaves room on SQLite's parser stack for a query around this one
_FAN = 16  # a step finds its test among this many, then among this many, and so on
_TIE = 1e-10  # as in `predict`, whose module would load numba


def tree_sql(
    model: TreeModel, table: TableName = "data", id: str | None = None, probabilities: bool = False
) -> str:
    if probabilities and model.merits is not None:
        raise DataError("with costs among more than two classes, the SQL has no probabilities")
    walk = _Walk(model, table, id)
    source, p, classes = walk.source, walk.source.prefix, model.target.levels
    keys = source.row if source.id is None else f"{source.row}, {source.id}"
    carried = ", ".join([keys, *(identifier(column.name) for column in source.columns)])
    labels = "".join(f" WHEN {k} THEN {label}" for k, label in enumerate(class_literals(classes)))
    outputs = [] if id is None else [(id, f"{source.id}")]
    winner = f"MIN(CASE WHEN {p}score >= {p}best - {_TIE} THEN {p}class END)"
    outputs += [("prediction", f"CASE {p}winner{labels} END")]
    totals = [f"{winner} AS {p}winner"]
    for k, level in enumerate(classes if probabilities else ()):
        totals += [f"SUM(CASE {p}class WHEN {k} THEN {p}score ELSE 0 END) AS {p}{k}"]
        outputs += [(f"probability_{level}", f"{p}{k}")]
    names, values = zip(*outputs, strict=True)
    selected = map("{} AS {}".format, values, output_names(names))
    return f"""\
SELECT {", ".join(selected)}
FROM (
WITH RECURSIVE
{p}rows AS (
  {source.select}
),
{p}forks ({p}fork, {p}child, {p}part) AS (VALUES
{_values(walk.forks())}
),
{p}leaves ({p}leaf, {p}class, {p}part) AS (VALUES
{_values(walk.leaves())}
),
{p}walk AS (
  SELECT {carried}, CAST(1 AS DOUBLE PRECISION) AS {p}share,
    {walk.descent(0)} AS {p}node
  FROM {p}rows
  UNION ALL
  SELECT {carried}, {p}share * COALESCE({p}part, 1), COALESCE({p}child,
    {walk.step(range(len(walk.tests)))})
  FROM {p}walk LEFT JOIN {p}forks ON {p}fork = {p}node
  WHERE {p}node <= {len(walk.tests)}
),
{p}scores AS (
  SELECT {keys}, {p}class, SUM({p}share * {p}part) AS {p}score,
    MAX(SUM({p}share * {p}part)) OVER (PARTITION BY {source.row}) AS {p}best
  FROM {p}walk JOIN {p}leaves ON {p}leaf = {p}node
  GROUP BY {keys}, {p}class
)
SELECT {keys}, {", ".join(totals)}
FROM {p}scores
GROUP BY {keys}
) AS {p}result
ORDER BY {source.row}
"""


class _Walk:
    def __init__(self, model: TreeModel, table: TableName, id: str | None) -> None:
        self.model, self.tree = model, model.tree
        is_leaf = self.tree.attribute == LEAF
        self.tests = np.flatnonzero(~is_leaf).tolist()
        self.numbers = (1 + np.argsort(np.argsort(is_leaf, kind="stable"))).tolist()
        tested = np.unique(self.tree.attribute[~is_leaf])
        self.source = Source(table, (model.schema[a] for a in tested), id)

    def descent(self, node: int, depth: int = 0) -> str:
        """Write the node that a row reaches from this one for certain."""
        if self.tree.attribute[node] == LEAF or depth == _MOST_NESTED:
            return str(self.numbers[node])
        margin = "\n" + "  " * (depth + 3)
        whens = "".join(
            f"{margin}WHEN {condition} THEN {self.descent(child, depth + 1)}"
            for child, condition in self._branches(node)
        )
        return f"CASE{whens}{margin}ELSE -{self.numbers[node]} END"

    def step(self, tests: range) -> str:
        """Write the node that follows a row's, which is one of these tests."""
        node = f"{self.source.prefix}node"
        if len(tests) > _FAN:
            size = max(-(-len(tests) // _FAN), _FAN)
            parts = (tests[start : start + size] for start in range(0, len(tests), size))
            whens = [f"WHEN {node} <= {part.stop} THEN {self.step(part)}" for part in parts]
        else:
            whens = [f"WHEN {node} = {t + 1} THEN {self._answer(self.tests[t])}" for t in tests]
        return "\n    ".join(["CASE", *whens, "END"]) if whens else "NULL"

    def forks(self) -> Iterator[tuple[int, int, float]]:
        yield 0, 0, 0.5  # no row meets it: VALUES needs one, and a fraction sets the type
        cases = self.tree.cases.tolist()
        for node in self.tests:
            for child in self._children(node):
                if cases[child] > 0:
                    yield -self.numbers[node], self.numbers[child], cases[child] / cases[node]

    def leaves(self) -> Iterator[tuple[int, int, float]]:
        """Each leaf's probability of each class or, if costs decide, that class's merit."""
        scores, merits = distributions(self.tree), self.model.merits
        scores = scores if merits is None else scores @ merits
        for node in np.flatnonzero(self.tree.attribute == LEAF).tolist():
            for k in np.flatnonzero(scores[node]).tolist():
                yield self.numbers[node], k, scores[node, k]

    def _answer(self, node: int) -> str:
        whens = (f"WHEN {test} THEN {self.numbers[child]}" for child, test in self._branches(node))
        return f"CASE {' '.join(whens)} ELSE -{self.numbers[node]} END"

    def _children(self, node: int) -> range:
        first = int(self.tree.first_child[node])
        return range(first, first + self.tree.n_branches[node])

    def _branches(self, node: int) -> Iterator[tuple[int, str]]:
        conditions = map(self.source.condition, branch_conditions(self.model, node))
        return zip(self._children(node), conditions, strict=True)


def _values(rows: Iterable[tuple[int, int, float]]) -> str:
    cells = [f"({first}, {second}, {number(share)})" for first, second, share in rows]
    return ",\n".join("  " + ", ".join(cells[at : at + 3]) for at in range(0, len(cells), 3))
