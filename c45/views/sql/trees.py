"""A tree, or several that vote, as one query that agrees with `predict`.

A row with an unknown value follows every branch, so nested CASEs alone would have to repeat each
subtree, and SQLite cannot parse them past about 15 deep. Here they take a row as far as it goes
for certain, which is mostly to a leaf. A recursive query walks the rest, a test at each step.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from c45.views.sql.terms import Source, TableName, class_literals, identifier, number
from c45.views.sql.walk import Walk

if TYPE_CHECKING:
    from c45.models.forest import Forest

Floats = NDArray[np.float64]

_TIE = 1e-10  # as in `predict`, whose module would load numba


def trees_sql(model: Forest, table: TableName, id: str | None, probabilities: bool) -> str:
    """If the model has `votes`, their sums are log-probabilities."""
    votes, merits = getattr(model, "votes", None), model.merits
    walk = Walk(model.members, table, id)
    source, p, classes = walk.source, walk.source.prefix, model.target.levels
    stages, scores = _scores(walk, votes), f"{p}scores"
    if votes is not None and (probabilities or merits is not None):
        stages, scores = stages | _softmax(source), f"{p}shares"
    stages |= _ranking(source, scores, merits)

    labels = "".join(f" WHEN {k} THEN {label}" for k, label in enumerate(class_literals(classes)))
    outputs = [("prediction", f"CASE {p}winner{labels} END")]
    totals = [f"MIN(CASE WHEN {p}merit >= {p}best - {_TIE} THEN {p}class END) AS {p}winner"]
    for k, level in enumerate(classes if probabilities else ()):
        totals += [f"SUM(CASE {p}class WHEN {k} THEN {p}score ELSE 0 END) AS {p}{k}"]
        outputs += [(f"probability_{level}", f"{p}{k}")]
    steps = ",\n".join(f"{name} AS (\n  {query}\n)" for name, query in stages.items())
    return f"""\
SELECT {", ".join(source.outputs(outputs))}
FROM (
WITH RECURSIVE
{steps}
SELECT {source.keys}, {", ".join(totals)}
FROM {p}ranking
GROUP BY {source.keys}
) AS {p}result
ORDER BY {source.row}
"""


def _scores(walk: Walk, votes: Sequence[Floats] | None) -> dict[str, str]:
    """The named queries that lead from the table to each row's total for each class."""
    source, p = walk.source, walk.source.prefix
    carried = ", ".join([source.keys, *(identifier(column.name) for column in source.columns)])
    stages, rows = {f"{p}rows": source.select}, f"{p}rows"
    if (n_trees := len(walk.members)) > 1:
        stages[f"{p}trees ({p}tree)"] = "VALUES " + ", ".join(map("({})".format, range(n_trees)))
        rows += f" CROSS JOIN {p}trees"
    return stages | {
        f"{p}forks ({p}fork, {p}child, {p}part)": _values(walk.forks()),
        f"{p}leaves ({p}leaf, {p}class, {p}part)": _values(walk.leaves(votes)),
        f"{p}walk": f"""\
SELECT {carried}, CAST(1 AS DOUBLE PRECISION) AS {p}share,
    {walk.start()} AS {p}node
  FROM {rows}
  UNION ALL
  SELECT {carried}, {p}share * COALESCE({p}part, 1), COALESCE({p}child,
    {walk.step(range(len(walk.tests)))})
  FROM {p}walk LEFT JOIN {p}forks ON {p}fork = {p}node
  WHERE {p}node <= {len(walk.tests)}""",
        f"{p}scores": f"""\
SELECT {source.keys}, {p}class, SUM({p}share * {p}part) AS {p}score
  FROM {p}walk JOIN {p}leaves ON {p}leaf = {p}node
  GROUP BY {source.keys}, {p}class""",
    }


def _softmax(source: Source) -> dict[str, str]:
    """The named queries that turn each row's scores into probabilities."""
    p, of_row = source.prefix, f"OVER (PARTITION BY {source.row})"
    start = f"SELECT {source.keys}, {p}class,"
    # PostgreSQL takes an underflow for an error.
    power = f"CASE WHEN {p}score > -600 THEN EXP({p}score) ELSE 0 END"
    return {
        f"{p}gaps": f"{start} {p}score - MAX({p}score) {of_row} AS {p}score FROM {p}scores",
        f"{p}odds": f"{start} {power} AS {p}score FROM {p}gaps",
        f"{p}shares": f"{start} {p}score / SUM({p}score) {of_row} AS {p}score FROM {p}odds",
    }


def _ranking(source: Source, scores: str, merits: Floats | None) -> dict[str, str]:
    """Give each class the merit by which it is chosen: its score, unless there are costs."""
    p, of_row = source.prefix, f"OVER (PARTITION BY {source.row})"
    if merits is None:
        return {
            f"{p}ranking": f"SELECT {source.keys}, {p}class, {p}score, {p}score AS {p}merit, "
            f"MAX({p}score) {of_row} AS {p}best\n  FROM {scores}"
        }
    cells = ((actual, choice, merit) for (actual, choice), merit in np.ndenumerate(merits))
    return {
        f"{p}merits ({p}actual, {p}choice, {p}part)": _values(cells),
        f"{p}ranking": f"""\
SELECT {source.keys}, {p}choice AS {p}class,
    SUM(CASE {p}actual WHEN {p}choice THEN {p}score ELSE 0 END) AS {p}score,
    SUM({p}score * {p}part) AS {p}merit, MAX(SUM({p}score * {p}part)) {of_row} AS {p}best
  FROM {scores} JOIN {p}merits ON {p}actual = {p}class
  GROUP BY {source.keys}, {p}choice""",
    }


def _values(rows: Iterable[tuple[int, int, float]]) -> str:
    cells = [f"({key}, {other}, {number(part)})" for key, other, part in rows]
    lines = (", ".join(cells[at : at + 3]) for at in range(0, len(cells), 3))
    return "VALUES\n  " + ",\n  ".join(lines)
